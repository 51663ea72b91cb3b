import { pausedRefusal } from '../requests/pause.ts';
import { formatDuration, MINUTE } from '../model/duration.ts';
import type { Step } from '../model/plan.ts';
import { renewLease } from '../store/leases.ts';
import type { Db } from '../store/store.ts';
import { resolveUnanswered } from './unanswered.ts';
import { createEvent } from './event.ts';
import { RunStopped, throwIfShuttingDown, sleep } from './stop.ts';
import type { Journal } from './journal.ts';
import type { GuardChecker } from './guard-checker.ts';
import { type WriteResult, sendStep } from './send.ts';
import type { Setup } from './setup.ts';

/** The least time from one step to the next. A write sets controllers and drivers to work, and a dry run does not. */
const WRITE_PACE = 25;
const DRY_RUN_PACE = 5;
const MAX_THROTTLING = 2 * MINUTE;
const MAX_ATTEMPTS = 3;

/** An answer that no further attempt would change. */
type Final = { readonly step: Step; readonly answer: WriteResult };

export async function throwIfPaused(db: Db): Promise<void> {
  const paused = await pausedRefusal(db);
  if (paused) throw new RunStopped(paused.reason, 'cancelled');
}

/** Takes a run's steps to the API server, one at a time. */
export class Writer {
  readonly #setup: Setup;
  readonly #journal: Journal;
  readonly #guardChecker: GuardChecker;
  #nextAt = 0;
  /** After one fails, the rest of a large plan does not wait for each to fail in turn. */
  #createsEvents = true;

  constructor(setup: Setup, journal: Journal, guardChecker: GuardChecker) {
    this.#setup = setup;
    this.#journal = journal;
    this.#guardChecker = guardChecker;
  }

  /** Tries a step as a server-side dry run. Gives the words of a disruption budget that would block it. */
  async rehearse(approved: Step): Promise<string | undefined> {
    const { client, store, lease } = this.#setup;
    const final = await this.#persist(approved, DRY_RUN_PACE, async (step) => {
      await throwIfPaused(store.db);
      // Throws if the lease has passed on. Admission webhooks see even a dry run.
      if (!lease.surelyHeld()) await this.#journal.transaction(() => Promise.resolve());
      return sendStep(client, step, this.#journal.request.id, true);
    });
    if (!final || final.answer.type === 'accepted') return undefined;
    if (final.answer.type === 'blocked') return final.answer.message;
    throw new RunStopped(`The dry run of "${approved.text}" failed: ${final.answer.message}`);
  }

  async write(approved: Step): Promise<void> {
    const journal = this.#journal;
    const final = await this.#persist(approved, WRITE_PACE, (step) => this.#send(step));
    if (!final) return;
    const { step, answer } = final;
    this.#guardChecker.finish(step);
    if (answer.type === 'blocked') return journal.mark([step], 'blocked', answer.message);
    if (answer.type === 'accepted') await journal.mark([step], 'written');
    else if (answer.type !== 'unknown') throw new RunStopped(`"${step.text}" was rejected: ${answer.message}`, 'write');
    else if (!(await resolveUnanswered(this.#setup, journal, step))) {
      throw new RunStopped(`A write got no clear answer: ${answer.message}`, 'write');
    }
    if (this.#createsEvents) this.#createsEvents = await createEvent(this.#setup, journal.request, step);
  }

  /** Repeats only what was certainly not written, and only on fresh guards. Gives nothing for a skipped step. */
  async #persist(approved: Step, pace: number, send: (step: Step) => Promise<WriteResult>): Promise<Final | undefined> {
    let attempts = 0;
    let throttled = 0;
    for (;;) {
      await sleep(this.#setup, this.#nextAt - this.#setup.clock.now());
      throwIfShuttingDown(this.#setup);
      const step = await this.#guardChecker.current(approved);
      if (!step) return undefined;
      this.#nextAt = this.#setup.clock.now() + pace;
      const answer = await send(step);
      if (answer.type === 'throttled') {
        throttled += answer.wait;
        if (throttled > MAX_THROTTLING) {
          throw new RunStopped(
            `The API server was too busy to take a step for ${formatDuration(MAX_THROTTLING)}.`,
            'write',
          );
        }
        this.#nextAt = this.#setup.clock.now() + answer.wait;
      } else if (answer.type !== 'outdated' || ++attempts === MAX_ATTEMPTS) return { step, answer };
      this.#guardChecker.invalidate();
    }
  }

  async #send(step: Step): Promise<WriteResult> {
    const { client, store, lease } = this.#setup;
    const journal = this.#journal;
    if (!lease.surelyHeld()) await renewLease(store, lease);
    await journal.sending(step, ({ db }) => throwIfPaused(db));
    // Nothing is awaited between this check and the call. A process that was frozen since the commit stops here.
    const answer: WriteResult =
      lease.surelyHeld() && this.#guardChecker.isFresh()
        ? await sendStep(client, step, journal.request.id, false)
        : { type: 'outdated', message: 'stuckbot was held up, and did not send it' };
    if (answer.type === 'throttled' || answer.type === 'outdated' || answer.type === 'denied') {
      await journal.mark([step], 'unwritten', answer.message);
    }
    return answer;
  }
}
