import { replicaSetsOfOwner } from '../cluster/indexes.ts';
import { DaemonSet, Deployment, StatefulSet } from '../cluster/kinds.ts';
import { conditionOf } from '../cluster/records/meta.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import type { WorkloadRecord } from '../cluster/records/workloads.ts';
import { ifFound, known, type View } from '../cluster/view.ts';
import { MINUTE } from '../model/duration.ts';
import { byName, latest } from '../model/order.ts';
import { formatRef } from '../model/ref.ts';
import { oncePerRecord } from './context.ts';
import { isLive, isOnLiveNode, waitingSince } from './pod-states.ts';
import { livePodsOfWorkload } from './workloads.ts';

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
  const isNew = (pod: PodRecord): number => Number(pod.owner?.name === newest);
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

export interface Stall {
  readonly since?: number;
  /** Its controller has said so, which needs no further wait. */
  readonly pastDeadline: boolean;
  /** See `statefulSetStuckOn`. */
  readonly outdated?: PodRecord;
}

/** Whether some of its pods are still of an older revision. */
export function isRollingOut({ kind, stateful, updated, created = 0, wanted }: WorkloadRecord): boolean {
  if (stateful)
    return stateful.currentRevision !== stateful.updateRevision && (updated ?? 0) < Math.max(wanted, created);
  return (kind === Deployment.name || kind === DaemonSet.name) && updated !== undefined && updated < created;
}

/** A rollout that does not go on. */
export const stallOf = oncePerRecord(({ view }, workload: WorkloadRecord): Stall | undefined => {
  if (workload.paused || workload.deletedAt !== undefined || workload.strategy === 'OnDelete') return undefined;
  const progress = conditionOf(workload, 'Progressing');
  if (progress)
    return progress.reason === 'ProgressDeadlineExceeded' ? { since: progress.since, pastDeadline: true } : undefined;
  const rolling = isRollingOut(workload);
  if (!rolling && !(workload.stateful && workload.ready < (workload.created ?? 0))) return undefined;
  const unready = unreadyPodsOf(view, workload);
  const outdated = unready.find((pod) => statefulSetStuckOn(view, pod));
  if (!outdated && !(rolling && unready.length > 0)) return undefined;
  return { since: latest((outdated ? [outdated] : unready).map(waitingSince)), pastDeadline: false, outdated };
});
