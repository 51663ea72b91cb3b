import { SECOND } from '../model/duration.ts';
import type { Step } from '../model/plan.ts';
import { hasLanded } from '../remediations/progress.ts';
import { readCluster, sleep } from './stop.ts';
import type { Journal } from './journal.ts';
import type { Setup } from './setup.ts';

/** A write may land a little after its sender has given up. */
const WAIT_FOR_LANDING = 5 * SECOND;
/** Long enough for an API server to restart. */
const WAIT_FOR_ANSWER = 60 * SECOND;

/** Finds out, by reading its object, what became of a write that got no clear answer. Says whether it is in effect. */
export async function resolveUnanswered(setup: Setup, journal: Journal, step: Step): Promise<boolean> {
  const { store, stopping } = setup;
  const began = await store.now();
  for (;;) {
    const landed = (await readCluster(setup, (view) => hasLanded(view, step))) ?? 'unread';
    if (landed === true) {
      await journal.mark([step], 'written', 'No answer was recorded, but the object shows it in effect.');
      return true;
    }
    if (stopping.aborted || (await store.now()) - began >= (landed ? WAIT_FOR_ANSWER : WAIT_FOR_LANDING)) {
      const why = landed ? 'the object could not be read, so it may be in effect' : 'the object shows no sign of it';
      await journal.mark([step], 'unconfirmed', why);
      return false;
    }
    await sleep(setup, SECOND / 2);
  }
}
