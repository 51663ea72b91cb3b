import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { SECOND } from '../../model/duration.ts';
import type { Kind } from '../kind.ts';
import { Snapshot } from '../snapshot.ts';
import type { View } from '../view.ts';
import type { ApiClient } from './client.ts';
import { Feed, FIRST_PAUSE, type WatchTiming } from './feed.ts';
import { Latch } from './latch.ts';
import { Ticker } from './ticker.ts';

/** With these, a kind is stale after a minute of silence. */
const TIMING: WatchTiming = { lifetime: 30 * SECOND, patience: 15 * SECOND };

/** Lists every kind once and then watches it, so that a scan asks the API server for nothing. */
export class Watcher {
  /** Resolves when every kind has been listed or has failed once. Never rejects. */
  readonly loaded: Promise<void>;
  readonly #client: ApiClient;
  readonly #feeds: readonly Feed[];
  readonly #ending = new AbortController();
  readonly #latch = new Latch();
  #start = (): void => undefined;

  constructor(client: ApiClient, kinds: readonly Kind[], log: Logger, timing = TIMING) {
    const { signal } = this.#ending;
    setMaxListeners(0, signal);
    this.#client = client;
    const ticker = new Ticker(FIRST_PAUSE, timing.lifetime, signal);
    this.#feeds = kinds.map((kind) => new Feed(kind, { client, log, timing, signal, ticker, latch: this.#latch }));
    this.loaded = new Promise<void>((start) => (this.#start = start)).then(() => this.#load());
  }

  start(): void {
    this.#start();
  }

  /** The cluster now. The view shares the watcher's tables, so use it before the next `await`. */
  view(): View {
    const readings = this.#feeds.map((feed) => [feed.kind, feed.reading()] as const);
    return new Snapshot(readings, this.#client.now());
  }

  /** For work that awaits: the view stays as it is until `read` is done, and changes wait their turn. */
  withView<T>(read: (view: View) => Promise<T>): Promise<T> {
    return this.#latch.hold(() => read(this.view()));
  }

  /** Leaves the client open. */
  stop(): void {
    this.#ending.abort();
  }

  async #load(): Promise<void> {
    await Promise.all(this.#feeds.map((feed) => new Promise<void>((tried) => void feed.run(tried).then(tried))));
  }
}
