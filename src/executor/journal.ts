import { recordNodeChange } from '../requests/node-changes.ts';
import { noteProgress } from '../requests/runs.ts';
import { record } from '../audit/log.ts';
import { readEntries } from '../audit/read.ts';
import type { AuditEvent } from '../model/audit.ts';
import { stepMeaning } from '../model/digest.ts';
import { SECOND } from '../model/duration.ts';
import type { Plan, Progress, Step } from '../model/plan.ts';
import { formatRef } from '../model/ref.ts';
import type { FixRequest } from '../model/request.ts';
import type { Tx } from '../store/store.ts';
import type { Setup } from './setup.ts';

const NOTE_INTERVAL = SECOND;
/** With fewer steps, the first write comes before anyone wonders. */
const LARGE_PLAN = 50;

/** What became of a step. Its audit entry is `step.<state>`. */
export type StepState =
  /** It may be on its way. */
  | 'sending'
  | 'written'
  /** Its target was gone, or no longer needed it. */
  | 'skipped'
  /** A disruption budget message no. */
  | 'blocked'
  /** Certainly not written. */
  | 'unwritten'
  /** Sent with no clear answer, and not seen in effect. */
  | 'unconfirmed';

interface Line {
  readonly state: StepState;
  readonly why?: string;
}

/** A run's record. All of it is in the audit log, so that a successor knows as much as the process that it follows. */
export class Journal {
  readonly request: FixRequest;
  readonly dryRun: boolean;
  /** The latest that was seen. */
  progress: Progress | undefined;
  /** As of the run's start. A taint removes whatever is on its node by then, not what was there when it was asked for. */
  displaces: Plan['displaces'];
  readonly #setup: Setup;
  /** Steps are numbered from 1, in the order of the approved plan. */
  readonly #numbers: Map<string, number>;
  readonly #lines = new Map<number, Line>();
  #notedAt = Number.NEGATIVE_INFINITY;

  constructor(setup: Setup, request: FixRequest) {
    this.#setup = setup;
    this.request = request;
    this.dryRun = setup.settings.dryRun || request.plan.dryRun === true;
    this.displaces = request.plan.displaces;
    this.#numbers = new Map(request.plan.steps.map((step, position) => [stepMeaning(step), position + 1]));
  }

  static async resume(setup: Setup, request: FixRequest): Promise<Journal> {
    const journal = new Journal(setup, request);
    for await (const { action, outcome, details } of readEntries(setup.store.db, { requestId: request.id })) {
      if (action === 'run.intent') journal.displaces = details?.displaces as Plan['displaces'];
      const [subject, state] = action.split('.') as [string, StepState];
      if (subject !== 'step') continue;
      for (const number of (details?.steps ?? []) as number[]) journal.#lines.set(number, { state, why: outcome });
    }
    return journal;
  }

  numberOf(step: Step): number {
    return this.#numbers.get(stepMeaning(step)) ?? 0;
  }

  /** The approved steps with one of these states. `undefined` is that of a step which nothing has been done about. */
  steps(...states: (StepState | undefined)[]): (Step & { readonly why?: string })[] {
    return this.request.plan.steps.flatMap((step, position) => {
      const line = this.#lines.get(position + 1);
      return states.includes(line?.state) ? [{ ...step, why: line?.why }] : [];
    });
  }

  /** The plan by which success is judged. */
  planInForce(): Plan {
    const { plan } = this.request;
    const steps = plan.steps.filter((_, position) => this.#lines.get(position + 1)?.state !== 'skipped');
    return { ...plan, steps, displaces: this.displaces };
  }

  /** Commits an entry about the run, provided that this process still holds the lease and `also` does not throw. */
  record(event: AuditEvent, also?: (tx: Tx) => Promise<void>): Promise<void> {
    const { id: requestId, cluster, incidentId, requester: actor } = this.request;
    return this.transaction(async (tx) => {
      await also?.(tx);
      await record(tx, { actor, cluster, incidentId, requestId, ...event });
    });
  }

  /** For a step that is about to be sent. */
  async sending(step: Step, check: (tx: Tx) => Promise<void>): Promise<void> {
    const number = this.numberOf(step);
    const details = { steps: [number], sent: step };
    await this.record({ action: 'step.sending', objects: [formatRef(step.target)], why: step.text, details }, check);
    this.#lines.set(number, { state: 'sending' });
  }

  async mark(steps: readonly Step[], state: StepState, why?: string): Promise<void> {
    const numbers = steps.map((step) => this.numberOf(step));
    const objects = steps.map(({ target }) => formatRef(target));
    for (const number of numbers) this.#lines.set(number, { state, why });
    await this.record({ action: `step.${state}`, objects, outcome: why, details: { steps: numbers } }, async (tx) => {
      if (state === 'written') for (const step of steps) await recordNodeChange(tx, this.request, step);
      if (this.#setup.clock.now() - this.#notedAt >= NOTE_INTERVAL) await this.#note(tx);
    });
  }

  /** Tells people what was seen, if it is news. */
  async observe(progress: Progress): Promise<void> {
    if (JSON.stringify(progress) === JSON.stringify(this.progress)) return;
    this.progress = progress;
    await this.transaction((tx) => this.#note(tx));
  }

  /** Tells people what a large plan is busy with before its first write. */
  async preparing(stage: string): Promise<void> {
    if (this.request.plan.steps.length < LARGE_PLAN || this.#setup.clock.now() - this.#notedAt < NOTE_INTERVAL) return;
    const progress = { worked: false, done: 0, total: 0, seen: [], pending: [stage], settling: false };
    await this.transaction((tx) => this.#note(tx, progress));
  }

  transaction<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    return this.#setup.store.transaction(work, this.#setup.lease);
  }

  #note(tx: Tx, progress = this.progress): Promise<void> {
    this.#notedAt = this.#setup.clock.now();
    return noteProgress(tx, this.request, { written: this.steps('written').length, progress });
  }
}
