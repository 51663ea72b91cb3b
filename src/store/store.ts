import type { AuditEntry } from '../model/audit.ts';
import { type Db, type Engine, StoreUnavailable } from './engine.ts';
import { assertHeld, type Lease } from './lease.ts';
import { openEngine } from './location.ts';
import { existingFormat, migrate } from './migrate.ts';

export { type Db, StoreUnavailable };

export interface StoreOptions {
  /** Signs audit entries. */
  readonly auditKey?: string;
  /** Gets each audit entry of this process, in order, once it is committed. */
  readonly onAudit?: (entry: AuditEntry) => void;
  /** Neither creates nor migrates the store. */
  readonly readOnly?: boolean;
  /** Milliseconds to add to the database's clock, by which tests move time. */
  readonly clockOffset?: () => number;
}

export interface Tx {
  readonly db: Db;
  /** The database's clock when the transaction got the write lock. */
  readonly now: number;
  readonly audit: { readonly key?: string; readonly recorded: AuditEntry[] };
}

export class Store {
  readonly #engine: Engine;
  readonly #options: StoreOptions;
  #queue: Promise<unknown> = Promise.resolve();
  #outage?: StoreUnavailable;

  /** For reads. It sees only what is committed. */
  readonly db: Db;
  /** Where it is, with no password. */
  readonly label: string;

  constructor(engine: Engine, options: StoreOptions) {
    this.#engine = engine;
    this.#options = options;
    this.db = engine.db;
    this.label = engine.label;
  }

  /** The database's clock, which every replica shares. */
  now(): Promise<number> {
    return this.#clock(this.db);
  }

  /**
   * Runs `work` with no other write in any process, and commits it durably. Everyone else waits, so `work` must not
   * wait on the network, or on another transaction. With a `lease`, throws `LeaseLost` unless that is still held.
   */
  transaction<T>(work: (tx: Tx) => Promise<T>, lease?: Lease): Promise<T> {
    const knownOutage = this.#outage;
    const result = this.#queue.then(() => {
      // Transactions that were queued during an outage fail with it. Otherwise each would wait for its own timeout.
      if (this.#outage !== knownOutage) throw this.#outage;
      return this.#commit(work, lease);
    });
    this.#queue = result.catch((error: unknown) => {
      if (error instanceof StoreUnavailable) this.#outage = error;
    });
    return result;
  }

  /** Finishes the queued transactions first. */
  async close(): Promise<void> {
    await this.#queue;
    await this.#engine.close();
  }

  async #commit<T>(work: (tx: Tx) => Promise<T>, lease?: Lease): Promise<T> {
    const { auditKey, onAudit, readOnly } = this.#options;
    if (readOnly) throw new Error('This store was opened for reading only.');
    const audit: Tx['audit'] = { key: auditKey, recorded: [] };
    const result = await this.#engine.exclusively(async (db) => {
      if (lease) await assertHeld(db, lease);
      return work({ db, now: await this.#clock(db), audit });
    });
    for (const entry of audit.recorded) onAudit?.(entry);
    if (audit.recorded.length > 0) await this.#engine.checkpoint?.();
    return result;
  }

  async #clock(db: Db): Promise<number> {
    const { now } = await db.selectNoFrom(this.#engine.clock.as('now')).executeTakeFirstOrThrow();
    return now + (this.#options.clockOffset?.() ?? 0);
  }
}

/** Opens a SQLite file or a `postgres://` URL, and brings it to this release's format. */
export async function openStore(location: string, options: StoreOptions = {}): Promise<Store> {
  const engine = await openEngine(location, options.readOnly ?? false);
  try {
    await (options.readOnly ? existingFormat(engine) : migrate(engine));
    return new Store(engine, options);
  } catch (error) {
    await engine.close();
    throw error;
  }
}
