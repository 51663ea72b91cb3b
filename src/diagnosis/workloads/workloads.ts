import { budgetsInNamespace, podsInNamespace, podsOfOwner, replicaSetsOfOwner } from '../../cluster/indexes.ts';
import {
  DaemonSet,
  Deployment,
  Job,
  PersistentVolume,
  PersistentVolumeClaim,
  ReplicaSet,
  StatefulSet,
} from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { BudgetRecord, WorkloadRecord } from '../../cluster/records/workloads.ts';
import { ifFound, isFound, known, type Listing, type Lookup, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { gather, latest } from '../../lib/order.ts';
import { byName, formatRef, plainRef, type Ref } from '../../model/ref.ts';
import { oncePerRecord } from '../engine/context.ts';
import { cannotBeCreated, hasCrashed, isLive, isOnLiveNode, waitingSince } from '../pods/pods.ts';
import { selecting } from './label-search.ts';

/** What people deploy: a Deployment, not its ReplicaSet. Absent for a bare or static pod. */
export function workloadOf(view: View, { owner, namespace, labels }: PodRecord): Ref | undefined {
  if (!owner || owner.kind === 'Node') return undefined;
  const direct = plainRef(owner);
  if (owner.kind !== 'ReplicaSet') return direct;
  const replicaSet = view.get(ReplicaSet, owner.name, namespace);
  if (isFound(replicaSet)) {
    return replicaSet.owner ? plainRef(replicaSet.owner) : direct;
  }
  // A Deployment names each ReplicaSet after itself and the hash that its pods carry.
  const suffix = `-${labels['pod-template-hash']}`;
  return owner.name.endsWith(suffix)
    ? { kind: 'Deployment', namespace, name: owner.name.slice(0, -suffix.length) }
    : direct;
}

/** The pods for which `workloadOf` gives this workload. */
export function podsOfWorkload(view: View, workload: Ref): Listing<PodRecord> {
  const key = formatRef(workload);
  const belongs = (pod: PodRecord): boolean => {
    const found = workloadOf(view, pod);
    return found?.kind === workload.kind && found.name === workload.name;
  };
  if (['StatefulSet', 'DaemonSet', 'Job'].includes(workload.kind)) return view.find(podsOfOwner, key);
  const replicaSets = view.find(replicaSetsOfOwner, key);
  // Pods can outlast their ReplicaSets.
  if (replicaSets === 'unread' || (replicaSets.length === 0 && workload.kind === Deployment.name)) {
    const pods = view.find(podsInNamespace, workload.namespace ?? '');
    return pods === 'unread' ? pods : pods.filter(belongs);
  }
  const listings = [key, ...replicaSets.map(formatRef)].map((owner) => view.find(podsOfOwner, owner));
  return listings.every((listing) => listing !== 'unread') ? gather(listings, (pods) => pods) : 'unread';
}

/** A storage system that runs pods for each volume names them after its PV. */
export function claimServedBy(view: View, { name }: Ref): Ref[] {
  const [volumeName] = /pvc-[\da-f-]{36}/.exec(name) ?? [];
  const claim = volumeName && ifFound(view.get(PersistentVolume, volumeName))?.claim;
  return claim ? [{ kind: PersistentVolumeClaim.name, namespace: claim.namespace, name: claim.name }] : [];
}

export function budgetsOf(view: View, pod: PodRecord): Listing<BudgetRecord> {
  const budgets = view.find(budgetsInNamespace, pod.namespace ?? '');
  return budgets === 'unread' ? budgets : selecting(view, budgets, pod.labels);
}

export const WORKLOAD_KINDS = [Deployment, StatefulSet, DaemonSet, ReplicaSet, Job];

export function workloadRecord(view: View, { kind, name, namespace }: Ref): Lookup<WorkloadRecord> {
  const found = WORKLOAD_KINDS.find((each) => each.name === kind);
  return found ? view.get(found, name, namespace) : 'unread';
}

/** The pods of a workload that are meant to run, in order of their names. */
export function livePodsOfWorkload(view: View, workload: Ref): PodRecord[] {
  return byName(known(podsOfWorkload(view, workload)).filter(isLive));
}

export function newestReplicaSet(view: View, deployment: WorkloadRecord): WorkloadRecord | undefined {
  const revision = ({ annotations }: WorkloadRecord): number =>
    Number(annotations['deployment.kubernetes.io/revision']) || 0;
  return byName(known(view.find(replicaSetsOfOwner, formatRef(deployment))))
    .sort((a, b) => revision(b) - revision(a) || (b.createdAt ?? 0) - (a.createdAt ?? 0))
    .at(0);
}

/** The label in which a pod of a StatefulSet or DaemonSet names its revision. */
const REVISION = 'controller-revision-hash';
/** For a workload that has no progress deadline of its own. */
export const ROLLOUT_PATIENCE = 10 * MINUTE;

/** Its unready pods that are meant to run, those of the newest revision first. Never an evicted one. */
export function unreadyPodsOf(view: View, workload: WorkloadRecord): PodRecord[] {
  const newest = workload.kind === Deployment.name ? newestReplicaSet(view, workload)?.name : undefined;
  const isNew = (pod: PodRecord): number =>
    Number(workload.stateful ? revisionOf(pod) === workload.stateful.updateRevision : pod.owner?.name === newest);
  return livePodsOfWorkload(view, workload)
    .filter(({ ready }) => !ready)
    .sort((a, b) => isNew(b) - isNew(a) || (b.createdAt ?? 0) - (a.createdAt ?? 0));
}

export function revisionOf(pod: PodRecord): string | undefined {
  return pod.labels[REVISION];
}

function ordinalOf({ name }: PodRecord): number {
  return Number(name.slice(name.lastIndexOf('-') + 1));
}

/**
 * The StatefulSet that waits for this unready pod though it wants another revision. It replaces a pod only once that
 * pod is ready, so neither a rollback nor a new image reaches this one.
 */
export function statefulSetStuckOn(view: View, pod: PodRecord): WorkloadRecord | undefined {
  if (pod.owner?.kind !== StatefulSet.name || pod.ready || !isLive(pod) || (pod.nodeName && !isOnLiveNode(view, pod)))
    return undefined;
  const set = ifFound(view.get(StatefulSet, pod.owner.name, pod.namespace));
  if (!set?.stateful?.ordered || set.strategy === 'OnDelete') return undefined;
  const { updateRevision, partition } = set.stateful;
  const outdated = updateRevision && (revisionOf(pod) ?? updateRevision) !== updateRevision;
  return outdated && ordinalOf(pod) >= partition ? set : undefined;
}

/**
 * A pod that shows that the revision on which this one would come back does not work. A StatefulSet or DaemonSet
 * creates a deleted pod from its current template.
 */
export function failingSuccessorOf(view: View, pod: PodRecord): PodRecord | undefined {
  const { owner } = pod;
  if (!owner || !revisionOf(pod) || (owner.kind !== StatefulSet.name && owner.kind !== DaemonSet.name))
    return undefined;
  const set = ifFound(workloadRecord(view, owner));
  if (!set || (set.stateful && ordinalOf(pod) < set.stateful.partition)) return undefined;
  // A DaemonSet does not name its revision, but a later pod with its images is of it.
  const isUpdated = (other: PodRecord): boolean =>
    set.stateful
      ? revisionOf(other) === set.stateful.updateRevision
      : (other.createdAt ?? 0) > (pod.createdAt ?? 0) &&
        set.template.images.every((image) => other.containers.some((each) => each.image === image));
  const updated = known(podsOfWorkload(view, set)).filter(
    (other) => revisionOf(other) !== revisionOf(pod) && isLive(other) && isUpdated(other),
  );
  const unready = byName(updated.filter((other) => !other.ready && (!other.nodeName || isOnLiveNode(view, other))));
  const broken = unready.find(({ containers }) => containers.some((each) => hasCrashed(each) || cannotBeCreated(each)));
  return broken ?? (updated.some(({ ready }) => ready) ? undefined : unready[0]);
}

export interface Stall {
  readonly since?: number;
  /** Its controller has said so, which needs no further wait. */
  readonly pastDeadline: boolean;
  /** See `statefulSetStuckOn`. Not while the new revision fails too, since that is then the fault. */
  readonly outdated?: PodRecord;
}

/** Whether some of its pods are still of an older revision. */
export function isRollingOut({ kind, stateful, updated, created = 0, wanted }: WorkloadRecord): boolean {
  if (stateful)
    return stateful.currentRevision !== stateful.updateRevision && (updated ?? 0) < Math.max(wanted, created);
  return (kind === Deployment.name || kind === DaemonSet.name) && updated !== undefined && updated < created;
}

function mayHaveStalled(workload: WorkloadRecord): boolean {
  const { paused, deletedAt, strategy, stateful, ready, created = 0 } = workload;
  if (paused || deletedAt !== undefined || strategy === 'OnDelete') return false;
  const progress = conditionOf(workload, 'Progressing');
  if (progress) return progress.reason === 'ProgressDeadlineExceeded';
  return isRollingOut(workload) || (stateful !== undefined && ready < created);
}

/** A rollout that does not go on. */
export const stallOf = oncePerRecord(({ view }, workload: WorkloadRecord): Stall | undefined => {
  const progress = conditionOf(workload, 'Progressing');
  if (progress) return { since: progress.since, pastDeadline: true };
  const unready = unreadyPodsOf(view, workload);
  const stuck = unready.find((pod) => statefulSetStuckOn(view, pod));
  const outdated = stuck && !failingSuccessorOf(view, stuck) ? stuck : undefined;
  if (!stuck && !(isRollingOut(workload) && unready.length > 0)) return undefined;
  return { since: latest((outdated ? [outdated] : unready).map(waitingSince)), pastDeadline: false, outdated };
}, mayHaveStalled);
