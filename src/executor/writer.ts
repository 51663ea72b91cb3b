import { formatDuration, MINUTE, SECOND } from '../lib/duration.ts';
import { isCordon, isPool, type PowerStep, type Step } from '../model/plan.ts';
import { renewLease } from '../store/leases.ts';
import { createEvent } from './event.ts';
import type { GuardChecker } from './guard-checker.ts';
import type { Journal } from './journal.ts';
import { checkRoles, throwIfStopped } from './people.ts';
import { runnerOf } from './runners.ts';
import type { WriteResult } from './send.ts';
import type { Setup } from './setup.ts';
import { RunStopped, sleep, throwIfShuttingDown } from './stop.ts';
import type { Turn } from './turn.ts';
import { resolveUnanswered } from './unanswered.ts';
import { waitToGoOn } from './verify.ts';

/** The least time between two steps. A write gives work to controllers and drivers, and a dry run does not. */
const WRITE_PACE = 25;
const DRY_RUN_PACE = 5;
/** The same as `kubectl drain`. */
const RETRY_BLOCKED_AFTER = 5 * SECOND;
const MAX_THROTTLING = 2 * MINUTE;
const MAX_ATTEMPTS = 3;

const STALE: WriteResult = {
  type: 'outdated',
  message: 'the safety checks were out of date before it could be sent. The API server or the database is slow',
};

/** The step as it was last sent, and the answer. */
interface Attempt {
  readonly step: Step;
  readonly result: WriteResult;
}

/** Sends the steps of one run, one at a time. */
export class Writer {
  readonly #setup: Setup;
  readonly #journal: Journal;
  readonly #guards: GuardChecker;
  readonly #turn: Turn;
  /** Steps that are blocked now, and may be allowed later. */
  #retries: Step[] = [];
  #retryAt = 0;
  #nextAt = 0;
  /** False after the first failure, so that a large plan does not wait for each Event to fail. */
  #createsEvents = true;

  constructor(setup: Setup, journal: Journal, guards: GuardChecker, turn: Turn) {
    this.#setup = setup;
    this.#journal = journal;
    this.#guards = guards;
    this.#turn = turn;
  }

  get pendingRetries(): number {
    return this.#retries.length;
  }

  /** Tries a step as a server-side dry run. Returns the reason if it would be blocked. */
  async dryRun(approved: Step): Promise<string | undefined> {
    const { result } = (await this.#attempt(approved, DRY_RUN_PACE, (step) => this.#sendDryRun(step))) ?? {};
    if (!result || result.type === 'accepted') return undefined;
    if (result.type === 'blocked') return result.message;
    throw new RunStopped(`The dry run of "${approved.text}" failed: ${result.message}`);
  }

  async write(approved: Step): Promise<void> {
    const journal = this.#journal;
    if (approved.after && this.#guards.isNeeded(approved)) {
      this.#turn.release();
      await waitToGoOn(this.#setup, journal, approved.after);
      await this.#retakeTurn();
    }
    const attempt = await this.#attempt(approved, WRITE_PACE, (step) => this.#send(step));
    if (!attempt) return;
    const { step, result } = attempt;
    if (result.type === 'blocked' && result.temporary) this.#retryLater(step);
    else this.#guards.finish(step);
    if (result.type === 'blocked') return journal.mark([step], 'blocked', result.message);
    if (result.type === 'accepted') await journal.written(step, result.power?.switched);
    else if (result.type !== 'unknown') throw new RunStopped(`"${step.text}" failed: ${result.message}`, 'write');
    else if (step.verb === 'power') await this.#stopAfterAgentFailed(step, result.message);
    else if (!(await resolveUnanswered(this.#setup, journal, step))) {
      throw new RunStopped(`A write got no clear answer: ${result.message}`, 'write');
    }
    if (this.#createsEvents) this.#createsEvents = await createEvent(this.#setup, journal.request, step);
  }

  /** Call it without the turn. A dry run comes first, so that a long wait does not fill the audit log with attempts. */
  async retryBlocked(): Promise<void> {
    if (this.#retries.length === 0) return;
    await throwIfStopped(this.#setup.store.db, this.#journal.request);
    if (this.#setup.clock.now() < this.#retryAt) return;
    await this.#retakeTurn();
    for (const step of this.#retries.splice(0)) {
      const { result } = (await this.#attempt(step, DRY_RUN_PACE, (fresh) => this.#sendDryRun(fresh))) ?? {};
      if (result?.type === 'accepted') await this.write(step);
      else if (result) this.#retryLater(step);
    }
    this.#turn.release();
  }

  /** After any error from an agent the run goes no further, whatever the agent might say next. */
  async #stopAfterAgentFailed(step: PowerStep, problem: string): Promise<never> {
    await this.#journal.mark([step], 'unconfirmed', `the agent did not confirm that the machine is ${step.state}`);
    throw new RunStopped(`"${step.text}" failed: ${problem}`, 'write');
  }

  #retryLater(step: Step): void {
    this.#retries.push(step);
    this.#retryAt = this.#setup.clock.now() + RETRY_BLOCKED_AFTER;
  }

  /** Repeats only what was certainly not written, and only on fresh guards. Returns undefined for a skipped step. */
  async #attempt(
    approved: Step,
    pace: number,
    send: (step: Step) => Promise<WriteResult>,
  ): Promise<Attempt | undefined> {
    const { clock } = this.#setup;
    let attempts = 0;
    let throttled = 0;
    for (;;) {
      await this.#waitToSend();
      const step = await this.#guards.current(approved);
      if (!step) return undefined;
      this.#nextAt = clock.now() + pace;
      const result = await send(step);
      if (result.type === 'throttled') {
        throttled += result.wait;
        if (throttled > MAX_THROTTLING) {
          const duration = formatDuration(MAX_THROTTLING);
          throw new RunStopped(`The API server was too busy to take a step for ${duration}.`, 'write');
        }
        this.#nextAt = clock.now() + result.wait;
      } else if (result.type !== 'outdated' || ++attempts === MAX_ATTEMPTS) return { step, result };
      this.#guards.invalidate();
    }
  }

  /** Lets other runs write during a long wait, and between the steps of a large plan. */
  async #waitToSend(): Promise<void> {
    const wait = this.#nextAt - this.#setup.clock.now();
    // The cordon budget counts only written cordons, so no other run may check it before ours is written.
    const releasesTurn =
      (wait > WRITE_PACE || this.#turn.isOverdue()) &&
      (isPool(this.#journal.request.plan) || !this.#journal.steps(undefined, 'unwritten').some(isCordon));
    if (releasesTurn) this.#turn.release();
    await sleep(this.#setup, wait);
    if (releasesTurn) await this.#retakeTurn();
    throwIfShuttingDown(this.#setup);
  }

  async #retakeTurn(): Promise<void> {
    await this.#turn.take();
    this.#guards.invalidate();
  }

  async #sendDryRun(step: Step): Promise<WriteResult> {
    const { store, lease } = this.#setup;
    await throwIfStopped(store.db, this.#journal.request);
    // Admission webhooks see even a dry run, so only the leader may send one.
    if (!lease.isHeld()) await this.#journal.assertLeaseHeld();
    return this.#run(step, true);
  }

  async #send(step: Step): Promise<WriteResult> {
    const { store, lease } = this.#setup;
    const journal = this.#journal;
    // A large plan shares its lookups, and Slack's silence leaves none half done. The config is never cached.
    await checkRoles(this.#setup, journal.request, 'last-known');
    if (!lease.isHeld()) await renewLease(store, lease);
    await journal.sending(step, async ({ db }) => {
      if (this.#setup.settings.dryRun) throw new RunStopped('dryRun was turned on in the config.', 'cancelled');
      await throwIfStopped(db, journal.request);
    });
    await this.#guards.checkHeartbeat();
    // Nothing is awaited between this check and the call. A process that was frozen since the commit stops here.
    const result = lease.isHeld() && this.#guards.isFresh() ? await this.#run(step, false) : STALE;
    if (result.type === 'throttled' || result.type === 'outdated' || result.type === 'denied') {
      await journal.mark([step], 'unwritten', result.message);
    }
    return result;
  }

  async #run(step: Step, dryRun: boolean): Promise<WriteResult> {
    const sent = runnerOf(step).send(this.#setup, step, { requestId: this.#journal.request.id, dryRun });
    if (step.verb !== 'power') return sent;
    // An agent can take a minute, and other runs need not wait for it.
    this.#turn.release();
    const result = await sent;
    if (result.type === 'accepted' && result.power) this.#guards.sawPower(step, result.power.askedAt);
    await this.#retakeTurn();
    return result;
  }
}
