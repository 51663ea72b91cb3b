import { setImmediate as nextTurn } from 'node:timers/promises';

/** In milliseconds. */
const MAX_TURN = 20;

/** Work that yields wherever it may be paused. */
export type Pausable<T> = Generator<void, T>;

export function atOnce<T>(work: Pausable<T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** Lets the event loop run now and then. */
export async function withPauses<T>(work: Pausable<T>): Promise<T> {
  for (let turnBegan = performance.now(); ; ) {
    const step = work.next();
    if (step.done) return step.value;
    if (performance.now() - turnBegan < MAX_TURN) continue;
    await nextTurn();
    turnBegan = performance.now();
  }
}
