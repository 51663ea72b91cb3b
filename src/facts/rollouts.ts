import { replicaSetsOfOwner } from '../cluster/indexes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import type { WorkloadRecord } from '../cluster/records/workloads.ts';
import { known, type View } from '../cluster/view.ts';
import { byName } from '../model/order.ts';
import { formatRef } from '../model/ref.ts';
import { isLive } from './pod-states.ts';
import { podsOfWorkload } from './workloads.ts';

export function newestReplicaSet(view: View, deployment: WorkloadRecord): WorkloadRecord | undefined {
  const revision = ({ annotations }: WorkloadRecord): number =>
    Number(annotations['deployment.kubernetes.io/revision']) || 0;
  return byName(known(view.find(replicaSetsOfOwner, formatRef(deployment))))
    .sort((a, b) => revision(b) - revision(a) || (b.createdAt ?? 0) - (a.createdAt ?? 0))
    .at(0);
}

/** Its unready pods that are meant to run, those of the newest revision first. Never an evicted one. */
export function unreadyPodsOf(view: View, deployment: WorkloadRecord): PodRecord[] {
  const newest = newestReplicaSet(view, deployment)?.name;
  const isNew = (pod: PodRecord): number => Number(pod.owner?.name === newest);
  return byName(known(podsOfWorkload(view, deployment)).filter((pod) => isLive(pod) && !pod.ready)).sort(
    (a, b) => isNew(b) - isNew(a) || (b.createdAt ?? 0) - (a.createdAt ?? 0),
  );
}
