import type { BudgetRecord } from '../cluster/records/workloads.ts';
import type { Context, FactHooks } from '../facts/context.ts';

/** What an outside project can tell the scanners. */
export interface ScanHooks extends FactHooks {
  readonly finalizers?: readonly FinalizerOwner[];
  /** Its taints that should not stay on a Ready node. */
  readonly temporaryTaints?: readonly TemporaryTaint[];
  /** What to do about each of its storage driver's well-known errors. */
  readonly driverErrors?: readonly (readonly [error: RegExp, advice: string])[];
  /** What to do about a PodDisruptionBudget that it manages. */
  budgetAdvice?(budget: BudgetRecord): string | false;
}

export interface FinalizerOwner {
  /** May contain `*`. */
  readonly name: string;
  readonly owner: string;
}

export interface TemporaryTaint {
  readonly key: string;
  readonly after: number;
  /** Follows the node's name. */
  readonly title: string;
  readonly meaning: string;
  readonly advice: string;
  readonly harm?: string;
}

/** What scanners look at. */
export type Scan = Context<ScanHooks>;
