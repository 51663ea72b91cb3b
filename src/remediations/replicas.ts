import { podsOfOwner } from '../cluster/indexes.ts';
import { StatefulSet } from '../cluster/kinds.ts';
import type { Meta } from '../cluster/records/meta.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { isFound } from '../cluster/view.ts';
import { findController } from '../diagnosis/cluster/controllers.ts';
import { nameOf } from '../diagnosis/engine/vertex.ts';
import { isLive, isOnLiveNode } from '../diagnosis/pods/pods.ts';
import { claimsOf, statefulSetThatMakes } from '../diagnosis/volumes/volumes.ts';
import { formatRef, plainRef, type Ref, shortName } from '../model/ref.ts';
import { ordinalOf } from '../scheduling/successor.ts';
import { read, sorted, withhold } from './guard.ts';
import type { PlanContext, Replication } from './hooks.ts';

/** A pod as one of several that may each hold a copy of the same data. */
export interface Replica {
  readonly pod: PodRecord;
  /** What makes the pod and its PVCs again. */
  readonly controller: Ref;
  /** The names of the PVCs that are this replica's alone. */
  readonly claims: readonly string[];
  /** How many replicas there should be, with this one. */
  readonly wanted: number;
  readonly others: readonly PodRecord[];
  /** Set where an operator labels the pods with their roles. */
  readonly replication?: Replication;
}

/** Withholds the fix unless something would make both the pod and its PVCs again. */
export function replicaOf(context: PlanContext, pod: PodRecord): Replica {
  const { view, integrations } = context;
  const { owner } = pod;
  const unknown = `${shortName(pod)} has no StatefulSet or known operator that would make it and its PVC again.`;
  if (!owner?.controller) withhold(unknown);
  const controller = plainRef(owner);
  const pods = sorted(read(view.find(podsOfOwner, formatRef(controller)), `The pods of ${nameOf(controller)}`));
  const others = pods.filter(({ name }) => name !== pod.name);
  const replication = integrations
    .flatMap((each) => each.replication ?? [])
    .find(({ roleLabel }) => pods.some(({ labels }) => roleLabel in labels));
  const common = { pod, controller, others, replication };
  if (owner.kind === StatefulSet.name) return { ...common, ...ofStatefulSet(context, pod, controller, others) };
  const { operator } = replication ?? {};
  if (!operator) withhold(unknown);
  const running = read(findController(context, operator.workload), 'The workloads');
  if (running === 'absent' || running.ready === 0) {
    withhold(`The operator of ${nameOf(controller)} is not running, so nothing would make ${pod.name} again.`);
  }
  const claims = claimsOf(view, pod).map((claim) => read(claim, `The PVCs of ${shortName(pod)}`));
  const own = claims.filter(isFound).filter(({ labels }) => labels[operator.instanceLabel] === pod.name);
  return { ...common, claims: own.map(({ name }) => name), wanted: pods.length };
}

function ofStatefulSet(
  { view }: PlanContext,
  pod: PodRecord,
  controller: Ref,
  others: readonly PodRecord[],
): Pick<Replica, 'claims' | 'wanted'> {
  const name = nameOf(controller);
  const set = read(view.get(StatefulSet, controller.name, controller.namespace), name);
  if (set === 'absent' || set.deletedAt !== undefined || Math.max(ordinalOf(pod), others.length) >= set.wanted) {
    withhold(`${name} is deleted or is scaling down, so it may not make ${pod.name} again.`);
  }
  const earlier = others.filter((other) => other.ready && ordinalOf(other) < ordinalOf(pod));
  if (set.stateful?.ordered && earlier.length < ordinalOf(pod)) {
    withhold(`${name} would not make ${pod.name} again until the pods before it are ready.`);
  }
  const claims = pod.claims.filter((claim) => statefulSetThatMakes(view, pod, { kind: '', name: claim.name }));
  return { claims: claims.map((claim) => claim.name), wanted: set.wanted };
}

/** Any label that calls it a primary counts, also one of an operator that stuckbot does not know. */
export function primaryLabel({ labels }: Meta, replication?: Replication): string | undefined {
  const isPrimary = ([key, value]: [string, string]): boolean =>
    (key === replication?.roleLabel && !replication.replica.includes(value)) ||
    (/(role|component)$/i.test(key) && /(primary|master|leader)$/i.test(value)) ||
    (/(primary|master|leader|active)$/i.test(key) && value === 'true');
  return Object.entries(labels).find(isPrimary)?.join('=');
}

/** Withholds the fix unless the others can do without this replica's data. Gives the primary, where labels show it. */
export function checkDispensable({ view, onRequest }: PlanContext, replica: Replica): PodRecord | undefined {
  const { pod, controller, wanted, others, replication } = replica;
  for (const object of [pod, ...claimsOf(view, pod).filter(isFound)]) {
    const label = primaryLabel(object, replication);
    if (label) withhold(`${nameOf(object)} has the label ${label}, so it may be the primary, with the newest data.`);
  }
  const sound = others.filter(
    (other) =>
      other.ready &&
      isLive(other) &&
      isOnLiveNode(view, other) &&
      claimsOf(view, other).every(
        (claim) => isFound(claim) && claim.phase === 'Bound' && claim.deletedAt === undefined,
      ),
  );
  if (sound.length === 0) withhold(`No other replica of ${nameOf(controller)} is ready, so this may be the only copy.`);
  const primaries = sound.filter(({ labels }) => replication?.primary.includes(labels[replication.roleLabel] ?? ''));
  if (replication && primaries.length !== 1) {
    withhold(`${nameOf(controller)} does not have exactly one ready primary, so ${pod.name} may have the newest data.`);
  }
  // A primary with one standby serves without it.
  const needed = replication && wanted === 2 ? 1 : Math.floor(wanted / 2) + 1;
  if (sound.length < needed) {
    withhold(
      `Only ${sound.length} of the ${wanted} replicas of ${nameOf(controller)} are ready, which is no majority.`,
    );
  }
  // Started empty, such a primary can make the others drop their data too.
  if (!replication && ordinalOf(pod) === 0 && !onRequest) {
    withhold(
      `No label shows the primary of ${nameOf(controller)}, and the first pod often is it. If ${pod.name} is not, ask for rebuild-replica with /stuck fix or stuckbot fix.`,
    );
  }
  return primaries[0];
}
