import { setMaxListeners } from 'node:events';
import { claimNext, finishRun, runningRequests } from '../requests/runs.ts';
import { messageOf } from '../model/failure.ts';
import { LeaseLost } from '../store/leases.ts';
import { systemClock } from './clock.ts';
import { Journal } from './journal.ts';
import { run, recoverInterrupted } from './run.ts';
import type { ExecutorOptions, Setup } from './setup.ts';
import { followReplacements } from './verify.ts';

export type { ExecutorSettings } from './setup.ts';

/** How often to call `poll`, in milliseconds. */
export const POLL_INTERVAL = 250;

/** Runs the approved requests of one cluster, one at a time. Nothing else writes to a cluster. */
export class Executor {
  readonly #setup: Setup;
  readonly #stopper = new AbortController();
  readonly #tasks = new Set<Promise<void>>();
  #lastProblem: string | undefined;

  constructor(options: ExecutorOptions) {
    // Every read and wait in flight listens to it.
    setMaxListeners(0, this.#stopper.signal);
    this.#setup = { clock: systemClock, ...options, stopping: this.#stopper.signal };
  }

  /** Runs the next request, if there is one. Does nothing after `stop`, or once the lease is lost. */
  async poll(): Promise<void> {
    if (!this.#setup.stopping.aborted) await this.#track(this.#runNext());
  }

  /** Finishes the current step, and records how far its run got. Release the lease afterwards. */
  async stop(): Promise<void> {
    this.#stopper.abort();
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }

  async #runNext(): Promise<void> {
    const setup = this.#setup;
    const { store, lease, settings, log } = setup;
    // We are not running anything, so a request marked running was left by a crashed leader or a store outage.
    const [interrupted] = await runningRequests(store.db, settings.cluster);
    const request = interrupted ?? (await claimNext(store, lease, settings.cluster));
    if (request) {
      const journal = interrupted ? await Journal.resume(setup, request) : new Journal(setup, request);
      const ending = await (interrupted ? recoverInterrupted : run)(setup, journal);
      await journal.transaction((tx) => finishRun(tx, request, ending));
      log.info({ requestId: request.id, fix: request.plan.fix, state: ending.state }, 'a run ended');
      if (ending.state === 'succeeded') void this.#track(followReplacements(setup, journal));
    }
    this.#lastProblem = undefined;
  }

  #track(work: Promise<void>): Promise<void> {
    const task = work.catch((error: unknown) => this.#logError(error)).finally(() => this.#tasks.delete(task));
    this.#tasks.add(task);
    return task;
  }

  /** Once for each outage, not four times a second. */
  #logError(error: unknown): void {
    const problem = messageOf(error);
    if (error instanceof LeaseLost) this.#stopper.abort();
    if (problem !== this.#lastProblem) this.#setup.log.error({ err: error }, 'fixes cannot run');
    this.#lastProblem = problem;
  }
}
