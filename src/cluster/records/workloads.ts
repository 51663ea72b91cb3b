import type { Fields } from './fields.ts';
import { type Condition, type Meta, readConditions } from './meta.ts';
import { readLabelSelector, type Selector } from './selectors.ts';

/** A Deployment, ReplicaSet, StatefulSet, DaemonSet or Job. */
export interface WorkloadRecord extends Meta {
  readonly wanted: number;
  readonly ready: number;
  readonly paused: boolean;
  readonly conditions: readonly Condition[];
}

export interface BudgetRecord extends Meta {
  /** Without one it covers no pod; an empty one covers all in its namespace. */
  readonly selector?: Selector;
  /** Such as `minAvailable: 1`. */
  readonly rule?: string;
  /** Absent until the controller has counted. */
  readonly allowed?: number;
  readonly healthy: number;
  readonly needed: number;
  readonly alwaysEvictsUnready: boolean;
  readonly conditions: readonly Condition[];
}

export function readWorkload(object: Fields): Omit<WorkloadRecord, keyof Meta> {
  const spec = object.at('spec');
  const status = object.at('status');
  return {
    wanted: spec.number('replicas') ?? status.number('desiredNumberScheduled') ?? 1,
    ready: status.number('readyReplicas') ?? status.number('numberReady') ?? 0,
    paused: spec.flag('paused') ?? false,
    conditions: readConditions(status),
  };
}

export function readBudget(object: Fields): Omit<BudgetRecord, keyof Meta> {
  const spec = object.at('spec');
  const status = object.at('status');
  const field = ['minAvailable', 'maxUnavailable'].find((each) => spec.has(each));
  return {
    selector: spec.has('selector') ? readLabelSelector(spec.at('selector')) : undefined,
    rule: field && `${field}: ${spec.text(field)}`,
    allowed: status.number('disruptionsAllowed'),
    healthy: status.number('currentHealthy') ?? 0,
    needed: status.number('desiredHealthy') ?? 0,
    alwaysEvictsUnready: spec.text('unhealthyPodEvictionPolicy') === 'AlwaysAllow',
    conditions: readConditions(status),
  };
}
