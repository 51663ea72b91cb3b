/** A read lock: changes to the tables wait while a scan reads them over several turns of the event loop. */
export class Latch {
  readonly #readers = new Set<Promise<unknown>>();

  async hold<T>(read: () => Promise<T>): Promise<T> {
    const reading = read();
    this.#readers.add(reading);
    try {
      return await reading;
    } finally {
      this.#readers.delete(reading);
    }
  }

  /** Makes a change as soon as nothing is reading. */
  async change(apply: () => void): Promise<void> {
    while (this.#readers.size > 0) await Promise.allSettled(this.#readers);
    apply();
  }
}
