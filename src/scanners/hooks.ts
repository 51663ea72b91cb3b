import type { Kind } from '../cluster/kind.ts';
import type { BudgetRecord } from '../cluster/records/workloads.ts';
import type { View } from '../cluster/view.ts';
import type { Context } from '../facts/context.ts';
import type { Ref } from '../model/ref.ts';
import type { WaitHooks } from '../waits/wait.ts';

/** What an outside project can tell the scanners. */
export interface ScanHooks extends WaitHooks {
  /** What to do about each of its storage driver's well-known errors. */
  readonly driverErrors?: readonly (readonly [error: RegExp, advice: string])[];
  /** What to do about a PodDisruptionBudget that it manages. */
  budgetAdvice?(budget: BudgetRecord): string | false;
  /** Node updates that it has given up on. */
  failedUpdates?(view: View): readonly FailedUpdate[];
  /** By type, the status at which a condition that it sets on a Node is bad. */
  readonly badConditions?: Readonly<Record<string, string>>;
}

export interface FailedUpdate {
  /** The Node, or else the pool that cannot be updated at all. */
  readonly cause: Ref;
  /** The object that reports it. */
  readonly reportedBy?: Ref;
  readonly error?: string;
  readonly since?: number;
  readonly advice: string;
  readonly harm?: string;
  readonly basis: readonly Kind[];
}

/** What scanners look at. */
export type Scan = Context<ScanHooks>;
