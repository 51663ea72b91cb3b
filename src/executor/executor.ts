import { setMaxListeners } from 'node:events';
import { claimNext, finishRun, runningRequests } from '../requests/runs.ts';
import { messageOf } from '../model/failure.ts';
import { LeaseLost } from '../store/leases.ts';
import { rest } from './halt.ts';
import { Journal } from './journal.ts';
import { run, settleInterrupted } from './run.ts';
import type { ExecutorOptions, Setup } from './setup.ts';
import { followReplacements } from './watch.ts';

export type { ExecutorSettings } from './setup.ts';

const POLL_INTERVAL = 250;

/** Runs the approved requests of one cluster, one at a time. Nothing else writes to a cluster. */
export class Executor {
  readonly #setup: Setup;
  readonly #stopper = new AbortController();
  readonly #tasks = new Set<Promise<void>>();
  #lastProblem: string | undefined;

  constructor(options: ExecutorOptions) {
    // Every read and wait in flight listens to it.
    setMaxListeners(0, this.#stopper.signal);
    this.#setup = { ...options, stopping: this.#stopper.signal };
  }

  /** Returns at once. It works until it is stopped or loses its lease, and cannot be started again. */
  start(): void {
    this.#track(this.#loop());
  }

  /** Finishes the step in hand, and records how far its run got. Release the lease afterwards. */
  async stop(): Promise<void> {
    this.#stopper.abort();
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }

  async #loop(): Promise<void> {
    while (!this.#setup.stopping.aborted) {
      const worked = await this.#turn().catch((error: unknown) => this.#complain(error));
      if (!worked) await rest(this.#setup, POLL_INTERVAL);
    }
  }

  async #turn(): Promise<boolean> {
    const setup = this.#setup;
    const { store, lease, settings, log } = setup;
    // Nothing is in hand, so a running request is a predecessor's, or one that a failing store cut short.
    const [interrupted] = await runningRequests(store.db, settings.cluster);
    const request = interrupted ?? (await claimNext(store, lease, settings.cluster));
    if (request) {
      const journal = interrupted ? await Journal.resume(setup, request) : new Journal(setup, request);
      const ending = await (interrupted ? settleInterrupted : run)(setup, journal);
      await journal.transaction((tx) => finishRun(tx, request, ending));
      log.info({ requestId: request.id, fix: request.plan.fix, state: ending.state }, 'a run ended');
      if (ending.state === 'succeeded') this.#track(followReplacements(setup, journal));
    }
    this.#lastProblem = undefined;
    return request !== undefined;
  }

  #track(work: Promise<void>): void {
    const task = work.catch((error: unknown) => this.#complain(error)).finally(() => this.#tasks.delete(task));
    this.#tasks.add(task);
  }

  /** Once for each outage, not four times a second. */
  #complain(error: unknown): void {
    const problem = messageOf(error);
    if (error instanceof LeaseLost) this.#stopper.abort();
    if (problem !== this.#lastProblem) this.#setup.log.error({ err: error }, 'fixes cannot run');
    this.#lastProblem = problem;
  }
}
