import { canItStartAgain } from './can-it-start-again.ts';
import { canItStop } from './can-it-stop.ts';
import { isItAtWork } from './is-it-at-work.ts';
import { isItTheOne } from './is-it-the-one.ts';
import type { Guard } from './proposal.ts';
import { wasItRead } from './was-it-read.ts';
import { whatIsLost } from './what-is-lost.ts';
import { wouldItHelp } from './would-it-help.ts';

/** Every plan passes all of these. The first that withholds it gives the reason. */
export const GUARDS: readonly Guard[] = [
  isItTheOne,
  isItAtWork,
  wouldItHelp,
  whatIsLost,
  canItStop,
  canItStartAgain,
  wasItRead,
];
