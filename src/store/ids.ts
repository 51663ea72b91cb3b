import { randomBytes } from 'node:crypto';

const PROCESS = randomBytes(4).toString('hex');
let made = 0;

/** A unique id that sorts by time and, within one millisecond, in the order that this process made it. */
export function orderedId(now: number): string {
  return `${now.toString(16).padStart(12, '0')}${(made++).toString(16).padStart(10, '0')}${PROCESS}`;
}
