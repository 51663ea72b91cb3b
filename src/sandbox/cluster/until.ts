import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, MINUTE } from '../../model/duration.ts';
import { Failure } from '../../model/failure.ts';

/** Only there to end a hang. */
const LIMIT = 2 * MINUTE;

/** Asks until the answer is truthy, and gives it. */
export async function until<T>(what: string, ask: () => T | Promise<T>): Promise<NonNullable<T>> {
  const deadline = performance.now() + LIMIT;
  while (performance.now() < deadline) {
    const answer = await ask();
    if (answer) return answer;
    await sleep(100);
  }
  throw new Failure(`The sandbox waited ${formatDuration(LIMIT)} in vain for ${what}.`);
}
