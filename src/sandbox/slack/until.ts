import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE } from '../../model/duration.ts';

/** Waits for `look` to find something, and gives it. */
export async function until<T>(what: string, look: () => T | undefined | false, timeout = MINUTE): Promise<T> {
  const deadline = performance.now() + timeout;
  for (;;) {
    const found = look();
    if (found) return found;
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(20);
  }
}
