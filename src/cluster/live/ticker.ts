import { setTimeout as sleep } from 'node:timers/promises';

/** Wakes all who wait at the same moment, so that they can share a request. The pause doubles up to `longest`. */
export class Ticker {
  readonly #longest: number;
  readonly #signal: AbortSignal;
  #pause: number;
  #next: Promise<void> | undefined;

  constructor(first: number, longest: number, signal: AbortSignal) {
    this.#pause = first;
    this.#longest = longest;
    this.#signal = signal;
  }

  /** Also resolves when the signal aborts. */
  next(): Promise<void> {
    return (this.#next ??= this.#wait());
  }

  async #wait(): Promise<void> {
    await sleep(this.#pause, undefined, { signal: this.#signal }).catch(() => undefined);
    this.#pause = Math.min(2 * this.#pause, this.#longest);
    this.#next = undefined;
  }
}
