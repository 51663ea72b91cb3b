import { setImmediate } from 'node:timers/promises';

/** More turns of the event loop than the executor takes between two calls to the API or the clock. */
const IDLE_TURNS = 30;

/** Time that passes only when the test moves it. */
export class FakeClock {
  #now = 0;
  #idleTurns = 0;
  readonly #timers = new Set<{ at: number; wake: () => void }>();

  now() {
    this.noteActivity();
    return this.#now;
  }

  sleep(duration: number, signal?: AbortSignal) {
    return new Promise<void>((resolve) => {
      const wake = () => {
        this.#timers.delete(timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = { at: this.now() + duration, wake };
      this.#timers.add(timer);
      signal?.addEventListener('abort', wake);
      if (signal?.aborted) wake();
    });
  }

  noteActivity() {
    this.#idleTurns = 0;
  }

  /** Lets all work run until it sleeps, then moves to the next timer, but by no more than `limit`. */
  async step(limit: number) {
    for (this.#idleTurns = 0; this.#idleTurns < IDLE_TURNS; this.#idleTurns++) await setImmediate();
    this.#now = Math.min(this.#now + limit, ...[...this.#timers].map(({ at }) => at));
    for (const timer of this.#timers) if (timer.at <= this.#now) timer.wake();
  }
}
