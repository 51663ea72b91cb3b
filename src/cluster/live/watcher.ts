import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { SECOND } from '../../lib/duration.ts';
import type { Kind } from '../kind.ts';
import { undiscoveredKinds } from '../kinds.ts';
import { type Reading, type Readings, Snapshot } from '../snapshot.ts';
import type { ApiClient } from './client.ts';
import { Feed, type FeedSetting, FIRST_PAUSE, type WatchTiming } from './feed.ts';
import { discoverKinds, readDeletionBlockers } from './generic-kinds.ts';
import { Latch } from './latch.ts';
import { failedReading } from './list.ts';
import { Ticker } from './ticker.ts';

/** With these, a kind is stale after a minute of silence. */
const TIMING: WatchTiming = { lifetime: 30 * SECOND, patience: 15 * SECOND };

/** All kinds are listed again when an API server comes back. With more, pages wait long enough to pile up as garbage. */
const PAGES_AT_ONCE = 2;

/** Lists every kind once and then watches it. A scan asks the API server only for kinds that block a deletion. */
export class Watcher {
  /** Resolves when every kind has been listed or has failed once. Never rejects. */
  readonly loaded: Promise<void>;
  readonly #setting: FeedSetting;
  readonly #feeds: Feed[];
  /** The watched API groups whose discovery has not worked yet. */
  readonly #undiscovered = new Map<string, Reading>();
  readonly #ending = new AbortController();
  #start = (_groups: readonly string[]): void => undefined;

  constructor(client: ApiClient, kinds: readonly Kind[], log: Logger, timing = TIMING) {
    const { signal } = this.#ending;
    setMaxListeners(0, signal);
    const ticker = new Ticker(FIRST_PAUSE, timing.lifetime, signal);
    this.#setting = { client, log, timing, signal, ticker, latch: new Latch(), limit: pLimit(PAGES_AT_ONCE) };
    this.#feeds = kinds.map((kind) => new Feed(kind, this.#setting));
    this.loaded = new Promise<readonly string[]>((start) => (this.#start = start)).then((groups) => this.#load(groups));
  }

  /** Also watches every kind of these API groups, including kinds that are installed later. */
  start(groups: readonly string[] = []): void {
    this.#start(groups);
  }

  /** The cluster now. The view shares the watcher's tables, so use it before the next `await`. */
  view(more: Readings = []): Snapshot {
    const watched = this.#feeds.map((feed) => [feed.kind, feed.reading()] as const);
    const undiscovered = [...this.#undiscovered].map(
      ([group, reading]) => [undiscoveredKinds(group), reading] as const,
    );
    const ids = new Set([...watched, ...undiscovered].map(([{ id }]) => id));
    const others = more.filter(([{ id }]) => !ids.has(id));
    return new Snapshot([...watched, ...undiscovered, ...others], this.#setting.client.now());
  }

  /** For a scan. The view also has the kinds that block a deletion, and does not change until `read` is done. */
  async withView<T>(read: (view: Snapshot) => Promise<T>, more: Readings = []): Promise<T> {
    const { client, timing, latch } = this.#setting;
    const blockers = await readDeletionBlockers(client, this.view(), { signal: AbortSignal.timeout(timing.patience) });
    return latch.hold(() => read(this.view([...blockers, ...more])));
  }

  /** Leaves the client open. */
  stop(): void {
    this.#ending.abort();
  }

  async #load(groups: readonly string[]): Promise<void> {
    for (const group of groups) this.#undiscovered.set(group, { state: 'unread', reason: 'not listed yet' });
    await Promise.all([...this.#feeds.map(startFeed), ...groups.map((group) => this.#addKindsOf(group))]);
    for (const group of groups) void this.#followGroup(group);
  }

  async #followGroup(group: string): Promise<void> {
    const { signal, ticker } = this.#setting;
    for (await ticker.next(); !signal.aborted; await ticker.next()) await this.#addKindsOf(group);
  }

  async #addKindsOf(group: string): Promise<void> {
    try {
      const watched = this.#feeds.map(({ kind }) => kind);
      const feeds = (await discoverKinds(this.#setting.client, group, watched)).map(
        (kind) => new Feed(kind, this.#setting),
      );
      // They join the view only now, so that a new kind does not look like an outage while it loads.
      await Promise.all(feeds.map(startFeed));
      this.#feeds.push(...feeds);
      this.#undiscovered.delete(group);
    } catch (error) {
      // Once a group has feeds, they report its failures.
      if (this.#undiscovered.has(group)) this.#undiscovered.set(group, failedReading(error));
    }
  }
}

/** Resolves when the kind has been listed or has failed once. */
function startFeed(feed: Feed): Promise<void> {
  return new Promise((tried) => void feed.run(tried).then(tried));
}
