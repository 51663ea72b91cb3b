import type { View } from '../cluster/view.ts';
import { stepMeaning } from '../model/digest.ts';
import { SECOND } from '../model/duration.ts';
import type { Plan, Step } from '../model/plan.ts';
import { reconsider, type Verdict } from '../remediations/reconsider.ts';
import { RunStopped, readCluster, throwShutdown } from './stop.ts';
import type { Journal } from './journal.ts';
import type { Setup } from './setup.ts';
import { progressIn } from './verify.ts';

/** Guards are checked again when they are this old, and nothing is sent on guards twice as old. */
const FRESH_FOR = 5 * SECOND;

/** Keeps the guards fresh for the steps that remain, however long a run takes. */
export class GuardChecker {
  readonly #setup: Setup;
  readonly #journal: Journal;
  /** By meaning, each with operations for the object as it was last seen. */
  #remaining: Map<string, Step>;
  #lookedAt = Number.NEGATIVE_INFINITY;

  constructor(setup: Setup, journal: Journal) {
    this.#setup = setup;
    this.#journal = journal;
    this.#remaining = byMeaning(journal.request.plan.steps);
  }

  /** Plans again on direct reads, and halts on any danger. Gives the plan, with what `also` finds in the same reads. */
  async check<T>(also?: (view: View, plan: Plan) => T): Promise<{ plan?: Plan; found?: T }> {
    const journal = this.#journal;
    const left = { ...journal.request.plan, steps: [...this.#remaining.values()] };
    const begun = journal.steps('written', 'blocked').length > 0;
    const result = await readCluster(this.#setup, (view) => {
      const verdict = reconsider(view, left);
      const found = 'plan' in verdict ? also?.(view, verdict.plan) : undefined;
      return { verdict, found, progress: begun ? progressIn(view, journal.planInForce()) : undefined, view };
    });
    const { verdict, found, progress, view } = result ?? throwShutdown();
    this.#lookedAt = this.#setup.clock.now();
    if ('reason' in verdict && !(verdict.needless && begun)) throw new RunStopped(explain(verdict, view));
    const plan = 'plan' in verdict ? verdict.plan : undefined;
    this.#remaining = byMeaning(plan?.steps ?? []);
    const dropped = left.steps.filter((step) => !this.#remaining.has(stepMeaning(step)));
    if (dropped.length > 0) await journal.mark(dropped, 'skipped', 'It is gone, or no longer needs this.');
    if (progress) await journal.observe(progress);
    return { plan, found };
  }

  /** The step as it should be sent now, or nothing if it is no longer needed. */
  async current(step: Step): Promise<Step | undefined> {
    const meaning = stepMeaning(step);
    if (this.#remaining.has(meaning) && this.#age() > FRESH_FOR) await this.check();
    return this.#remaining.get(meaning);
  }

  /** False after the process was held up, as by a freeze or a locked store. */
  isFresh(): boolean {
    return this.#age() <= 2 * FRESH_FOR;
  }

  invalidate(): void {
    this.#lookedAt = Number.NEGATIVE_INFINITY;
  }

  finish(step: Step): void {
    this.#remaining.delete(stepMeaning(step));
  }

  #age(): number {
    return this.#setup.clock.now() - this.#lookedAt;
  }
}

function byMeaning(steps: readonly Step[]): Map<string, Step> {
  return new Map(steps.map((step) => [stepMeaning(step), step]));
}

function explain({ reason }: Extract<Verdict, { reason: string }>, view: View): string {
  const [unread] = view.unread();
  return unread ? `${reason} Reading ${unread.kind} failed: ${unread.reason}` : reason;
}
