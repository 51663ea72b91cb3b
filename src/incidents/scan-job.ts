import { createTask, type ScheduledTask } from 'node-cron';
import type { Logger } from 'pino';
import { MINUTE } from '../lib/duration.ts';
import { messageOf } from '../lib/failure.ts';
import type { CheckIdentity } from '../model/cluster-identity.ts';
import type { Diagnose, Diagnosis, Memory, ScanSettings } from '../model/diagnosis.ts';
import { type Lease, LeaseLost } from '../store/lease.ts';
import type { Store } from '../store/store.ts';
import { type FixPolicy, noteFailedScan, readMemory, recordScan } from './clusters.ts';
import { withContinuedIds } from './continuation.ts';
import { Fingerprints } from './fingerprints.ts';
import { followUp } from './follow-up.ts';
import type { Rules } from './lifecycle.ts';
import { reconcile } from './reconcile.ts';

export interface ScanJobOptions {
  readonly store: Store;
  readonly lease: Lease;
  readonly diagnose: Diagnose;
  readonly checkIdentity: CheckIdentity;
  readonly schedule: string;
  readonly settings: Omit<ScanSettings, 'memory'>;
  readonly rules: Rules;
  readonly policy: FixPolicy;
  /** Called once a scan is recorded, before the next one starts. */
  readonly afterScan: () => Promise<void>;
  readonly onScanned: (seconds: number) => void;
  readonly log: Logger;
}

/** Scans one cluster on a schedule, for as long as this process holds its lease. */
export class ScanJob {
  readonly #options: ScanJobOptions;
  readonly #task: ScheduledTask;
  readonly #fingerprints = new Fingerprints();
  #latest: Promise<void> = Promise.resolve();
  #diagnosis?: Diagnosis;
  #isUnrecorded = false;

  constructor(options: ScanJobOptions) {
    this.#options = options;
    const { log } = options;
    const quietly = (message: string | Error): void => log.debug(messageOf(message));
    this.#task = createTask(options.schedule, () => this.scan(), {
      timezone: 'UTC',
      noOverlap: true,
      // A scan that a busy event loop delayed still runs.
      missedExecutionTolerance: MINUTE,
      logger: { debug: quietly, info: quietly, warn: quietly, error: quietly },
    });
  }

  /** That of the last scan, unless it may be of another cluster. */
  get diagnosis(): Diagnosis | undefined {
    return this.#diagnosis;
  }

  /** Whether the last scan failed, so that the store still shows an earlier one. */
  get isUnrecorded(): boolean {
    return this.#isUnrecorded;
  }

  /** Resolves after the first scan. */
  async start(): Promise<void> {
    await this.#task.start();
    await this.scan();
  }

  /** Scans after the current scan, if there is one. */
  scan(): Promise<void> {
    this.#latest = this.#latest.then(() => this.#scan()).catch((error: unknown) => this.#noteFailure(error));
    return this.#latest;
  }

  async stop(): Promise<void> {
    await this.#task.destroy();
    await this.#latest;
  }

  /** The store may still take a small write, by which every replica learns not to trust the last scan. */
  async #noteFailure(error: unknown): Promise<void> {
    const { store, lease, log } = this.#options;
    log.error(`A scan could not be recorded: ${messageOf(error)}`);
    if (error instanceof LeaseLost) return;
    this.#isUnrecorded = true;
    await store.clusterTransaction(lease.name, (tx) => noteFailedScan(tx, lease.name), lease).catch(() => undefined);
  }

  async #scan(): Promise<void> {
    const { store, lease, diagnose, checkIdentity, settings, rules, policy, onScanned, log } = this.#options;
    const started = performance.now();
    const memory = await readMemory(store.db, settings.cluster);
    const found = await withContinuedIds(store.db, await diagnose({ ...settings, memory }));
    // Checked after the diagnosis, since the watch may have reconnected to another cluster at any time before it.
    const problem = await checkIdentity();
    this.#diagnosis = problem ? undefined : found;
    if (problem?.different) return;
    if (!problem) await reconcile({ store, lease, fingerprints: this.#fingerprints }, found, rules);
    const diagnosis = problem ? unidentified(found, problem.reason, memory) : found;
    const untilNext = Math.max(0, (this.#task.getNextRun()?.getTime() ?? 0) - Date.now());
    await store.clusterTransaction(
      settings.cluster,
      async (tx) => {
        await recordScan(tx, diagnosis, policy, untilNext);
        await followUp(tx, settings.cluster);
      },
      lease,
    );
    this.#isUnrecorded = false;
    onScanned((performance.now() - started) / 1000);
    if (problem) return;
    await this.#options.afterScan().catch((error: unknown) => log.error(`Automatic fixes failed: ${messageOf(error)}`));
  }
}

/** What was read may be from another cluster, so the scan counts as one that could read nothing. */
function unidentified(diagnosis: Diagnosis, reason: string, memory: Memory): Diagnosis {
  const unread =
    diagnosis.heldNodes || diagnosis.unread.length === 0 ? [{ kind: 'Namespace', reason }] : diagnosis.unread;
  return { ...diagnosis, unread, waiting: [], failing: [], heldNodes: undefined, memory };
}
