import { setTimeout as sleep } from 'node:timers/promises';
import type { LimitFunction } from 'p-limit';
import type { Logger } from 'pino';
import { formatDuration, SECOND } from '../../lib/duration.ts';
import { Failure } from '../../lib/failure.ts';
import type { Kind } from '../kind.ts';
import type { Reading } from '../snapshot.ts';
import { Table } from '../table.ts';
import type { ApiClient } from './client.ts';
import { Unserved } from './discovery.ts';
import type { Latch } from './latch.ts';
import { failedReading, listInto, type Position, putOrSkip } from './list.ts';
import { fetchPage } from './page.ts';
import { withQuery } from './paths.ts';
import { isRefusal, Refusal } from './refusal.ts';
import type { Ticker } from './ticker.ts';
import { watch, type WatchEvent } from './watch.ts';

/** A watch is answered with 200 before it fails, so it counts only once it has stayed open this long. */
const SETTLE = SECOND / 2;
export const FIRST_PAUSE = SECOND / 4;
const MAX_PAUSE_TO_RECONNECT = 4 * SECOND;

export interface WatchTiming {
  /** The shortest life of one watch request, and the longest wait before a refused kind is asked for again. */
  readonly lifetime: number;
  /** How late an answer may be. */
  readonly patience: number;
}

export interface FeedSetting {
  readonly client: ApiClient;
  readonly log: Logger;
  readonly timing: WatchTiming;
  readonly latch: Latch;
  readonly limit: LimitFunction;
  /** For kinds that are normally missing, so that they share one discovery. */
  readonly ticker: Ticker;
  readonly signal: AbortSignal;
}

type Trouble = ReturnType<typeof failedReading>;

/** Keeps the table of one kind current, and knows when it is not. */
export class Feed {
  readonly kind: Kind;
  readonly #setting: FeedSetting;
  #table: Table;
  /** Absent when the kind has to be listed. */
  #position: Position | undefined;
  #trouble: Trouble | undefined = { state: 'unread', reason: 'not listed yet' };
  /** The `performance.now()` of the latest proof that the table is current. */
  #heardAt = 0;
  /** Failures in a row, since a watch last worked. */
  #streak: { readonly cause: unknown; readonly length: number } | undefined;
  /** The latest that was logged, so that an outage or a malformed object is logged once. */
  #logged: { trouble?: string; odd?: string } = {};

  constructor(kind: Kind, setting: FeedSetting) {
    this.kind = kind;
    this.#setting = setting;
    this.#table = new Table(kind);
  }

  reading(): Reading {
    if (this.#trouble) return this.#trouble;
    const { lifetime, patience } = this.#setting.timing;
    const limit = 1.5 * lifetime + patience;
    if (performance.now() - this.#heardAt <= limit) return { state: 'read', table: this.#table };
    return { state: 'unread', reason: `stale: no word from the API server for over ${formatDuration(limit)}` };
  }

  /** Runs until the signal ends it. `onTried` is called whenever the kind has been listed or has failed. */
  async run(onTried: () => void): Promise<void> {
    const { signal } = this.#setting;
    while (!signal.aborted) {
      try {
        if (this.#position && this.#streak && (await this.#wasRolledBack(this.#position))) this.#position = undefined;
        this.#position ??= await this.#list();
        onTried();
        await this.#watch(this.#position);
      } catch (error) {
        const pause = signal.aborted ? 0 : this.#recover(error);
        onTried();
        await this.#waitToRetry(error, pause);
      }
    }
    this.#trouble = { state: 'unread', reason: 'no longer watched' };
  }

  async #waitToRetry(error: unknown, pause: number): Promise<void> {
    const { signal, ticker, timing } = this.#setting;
    if (error instanceof Unserved) return ticker.next();
    const notGranted = this.#isNotGranted(error);
    await sleep(notGranted ? timing.lifetime / 2 : pause, undefined, { signal }).catch(() => undefined);
    if (notGranted) await ticker.next();
  }

  #isNotGranted(error: unknown): boolean {
    return this.kind.optional === true && isRefusal(error, 403);
  }

  async #list(): Promise<Position> {
    const { client, signal, latch, limit } = this.#setting;
    const position = await listInto(client, this.#table, { signal, latch, limit, onSkipped: this.#onSkipped });
    this.#confirm();
    return position;
  }

  /** After etcd is restored from a backup, a watch from a version that lies in its future stays quiet for ever. */
  async #wasRolledBack({ path, resourceVersion }: Position): Promise<boolean> {
    const { client, signal, timing } = this.#setting;
    const latest = await fetchPage(client, withQuery(path, { limit: '1' }), { signal, timeout: timing.patience });
    return Number(latest.resourceVersion) < Number(resourceVersion);
  }

  async #watch(from: Position): Promise<void> {
    const { client, signal, timing, latch } = this.#setting;
    const startedAt = performance.now();
    const works = (): void => {
      this.#streak = undefined;
      this.#confirm();
    };
    let settling: NodeJS.Timeout | undefined;
    try {
      await watch(client, from, {
        // Spread out, so that the kinds do not all reconnect at once.
        lifetime: timing.lifetime * (1 + Math.random() / 3),
        patience: timing.patience,
        signal,
        onOpen: () => (settling = setTimeout(works, SETTLE)),
        onEvent: (event) => latch.change(() => this.#apply(from.path, event)),
      });
    } finally {
      clearTimeout(settling);
    }
    if (performance.now() - startedAt < SETTLE) {
      throw new Failure(`Watches on ${client.server} end as soon as they open. Check any proxy before it.`);
    }
    works();
  }

  #apply(path: string, { type, object }: WatchEvent): void {
    const { name, namespace, resourceVersion } = object.metadata;
    if (type === 'DELETED') this.#table.remove(name, namespace);
    else if (type !== 'BOOKMARK') putOrSkip(this.#table, object, this.#onSkipped);
    this.#position = { path, resourceVersion };
    this.#heardAt = performance.now();
  }

  #confirm(): void {
    if (this.#logged.trouble) this.#setting.log.info({ kind: this.kind.id }, 'Reading again');
    this.#logged.trouble = undefined;
    this.#trouble = undefined;
    this.#heardAt = performance.now();
  }

  /** Records a failure, and returns the pause before the next try. */
  #recover(error: unknown): number {
    const answered = error instanceof Refusal || error instanceof Unserved;
    const cause = error instanceof Refusal ? error.status : answered;
    // Cut connections and expired watches are normal, so only a second failure in a row counts.
    const routine = !this.#streak && !this.#trouble && (!answered || isRefusal(error, 410));
    this.#streak = { cause, length: this.#streak?.cause === cause ? this.#streak.length + 1 : 1 };
    if (isRefusal(error, 404, 410)) this.#position = undefined;
    if (error instanceof Unserved) this.#table = new Table(this.kind);
    if (routine) return 0;

    const trouble = failedReading(error);
    this.#trouble = trouble;
    if (trouble.state === 'unread' && trouble.reason !== this.#logged.trouble) {
      this.#logged.trouble = trouble.reason;
      const level = this.#isNotGranted(error) ? 'info' : 'warn';
      this.#setting.log[level]({ kind: this.kind.id, reason: trouble.reason }, 'Cannot read');
    }
    const longest = answered ? this.#setting.timing.lifetime : MAX_PAUSE_TO_RECONNECT;
    return Math.min(FIRST_PAUSE * 2 ** (this.#streak.length - 1), longest) * (1 - Math.random() / 4);
  }

  readonly #onSkipped = (problem: string): void => {
    if (problem !== this.#logged.odd) this.#setting.log.warn({ problem }, 'Skipped an object that makes no sense');
    this.#logged.odd = problem;
  };
}
