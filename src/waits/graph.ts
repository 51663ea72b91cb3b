import { isBeingDeleted } from '../facts/machines.ts';
import { isFenced, isNodeReady, isReady } from '../facts/nodes.ts';
import { isFinished, isTerminating } from '../facts/pods.ts';
import { claimOf, holdersOf, isSingleNode } from '../facts/volumes.ts';
import { podsOfWorkload } from '../facts/workloads.ts';
import type { Kind } from '../cluster/kinds.ts';
import type {
  AttachmentRecord,
  ClaimRecord,
  NamespaceRecord,
  NodeRecord,
  PodRecord,
  Records,
  VolumeRecord,
  WorkloadRecord,
} from '../cluster/records/index.ts';
import { ifFound, isFound, known } from '../cluster/view.ts';
import type { Ref } from '../model/ref.ts';
import { heldMachines } from '../scanners/nodes/machine-deleting.ts';
import { isFlapping } from '../scanners/nodes/node-flapping.ts';
import { pressureEvicted, pressuresOn } from '../scanners/nodes/node-pressure.ts';
import { byName, distinct } from '../model/order.ts';
import { remainsOf } from '../scanners/cluster/namespace-deleting.ts';
import { isOverdue } from '../scanners/pods/pod-deleting.ts';
import { unreadyPodsOf } from '../scanners/pods/rollout-stalled.ts';
import { isStarting } from '../facts/pod-states.ts';
import type { Scan } from '../facts/context.ts';
import { type Hold, type Need, needsOf, standsInTheWay } from '../facts/volume-needs.ts';
import { misfitOf } from '../facts/volume-placement.ts';

/** The kinds through which one object can be seen to wait on another. */
export const WAITING_KINDS: readonly Kind[] = [
  'Node',
  'Pod',
  'PersistentVolumeClaim',
  'PersistentVolume',
  'VolumeAttachment',
];

/**
 * Who waits on what. An object waits only on what is in its way now: a pod that has mounted its volume no longer
 * waits on its claim. The rules allow no circle, which is what lets folding ignore the order of objects.
 */
const WAITS: { [K in Kind]?: (scan: Scan, record: Records[K]) => readonly Ref[] } = {
  Namespace: ofNamespace,
  Deployment: ofDeployment,
  Pod: ofPod,
  PersistentVolumeClaim: ofClaim,
  PersistentVolume: ofVolume,
  VolumeAttachment: ofAttachment,
};

export function waitsOf(scan: Scan, { kind, name, namespace }: Ref): readonly Ref[] {
  const follow = <K extends Kind>(recordKind: K): readonly Ref[] => {
    const record = scan.view.get(recordKind, name, namespace);
    return isFound(record) ? (WAITS[recordKind]?.(scan, record) ?? []) : [];
  };
  return Object.hasOwn(WAITS, kind) ? follow(kind as Kind) : [];
}

function nodeNamed(name: string): Ref {
  return { kind: 'Node', name };
}

function ofNamespace(scan: Scan, namespace: NamespaceRecord): readonly Ref[] {
  if (namespace.deletedAt === undefined) return [];
  const machines = heldMachines(scan).filter(({ cause }) => cause.namespace === namespace.name);
  return [...remainsOf(scan.view, namespace), ...machines.map(({ subject }) => subject)];
}

/** Old pods matter only when no new one is trying to start, as under the Recreate strategy. */
function ofDeployment({ view }: Scan, deployment: WorkloadRecord): readonly Ref[] {
  const unready = unreadyPodsOf(view, deployment);
  if (unready.length > 0) return unready;
  return byName(known(podsOfWorkload(view, deployment)).filter((pod) => isTerminating(pod) && !isFinished(pod)));
}

function ofPod(scan: Scan, pod: PodRecord): readonly Ref[] {
  const node = pod.nodeName ? scan.view.get('Node', pod.nodeName) : 'unread';
  if (pod.nodeName && node !== 'unread' && waitsOnNode(scan, pod, ifFound(node))) return [nodeNamed(pod.nodeName)];
  const needs = needsOf(scan, pod).flatMap((need) => ofNeed(scan, need));
  return pod.nodeName ? needs : [...needs, ...(misfitOf(scan, pod)?.down ?? [])];
}

function waitsOnNode(scan: Scan, pod: PodRecord, node: NodeRecord | undefined): boolean {
  if (node && !isTerminating(pod) && pressureEvicted(node, pod)) return true;
  if (!node || !isReady(node)) return isTerminating(pod) || !isFinished(pod);
  if (!isOverdue(scan.view, pod)) return false;
  // A removal that hangs, and the pods that hang in its drain, are one problem.
  if (!isFinished(pod) && isBeingDeleted(scan.view, node)) return true;
  // Only the kubelet can be what keeps a pod that has no finalizer.
  const struggling = pressuresOn(node).length > 0 || isFenced(node) || isFlapping(scan, node);
  return struggling && pod.finalizers.length === 0;
}

function ofNeed({ view }: Scan, { pod, claim, attachment, attached, holds }: Need): readonly Ref[] {
  if (claim.phase !== 'Bound' || claim.deletedAt !== undefined) return [claim];
  const isDown = (nodeName: string): boolean => isFound(view.get('Node', nodeName)) && !isNodeReady(view, nodeName);
  const holder = ({ attachment, nodeName, users }: Hold): readonly Ref[] => {
    if (attachment) return [attachment];
    return isDown(nodeName) ? [nodeNamed(nodeName)] : users.filter(isTerminating);
  };
  // Attachments do not keep a pod from being scheduled, but the node that is down may be the only one that suits it.
  const exclusive = claim.accessModes.includes('ReadWriteOncePod');
  const inTheWay = pod.nodeName || exclusive ? holds : holds.filter(({ nodeName }) => isDown(nodeName));
  return [...inTheWay.flatMap(holder), ...distinct([attached ? undefined : attachment])];
}

/** A holder that is starting waits on the claim instead, and one that has finished waits on nothing. */
function ofClaim({ view }: Scan, claim: ClaimRecord): readonly Ref[] {
  if (claim.deletedAt === undefined) return [];
  const holders = known(holdersOf(view, claim));
  return byName(holders.filter((pod) => isTerminating(pod) || !(isStarting(pod) || isFinished(pod))));
}

/** An attachment that fails to attach does not keep a volume. A deleted volume is more likely why it fails. */
function ofVolume({ view }: Scan, { name, phase }: VolumeRecord): readonly Ref[] {
  const attachments = known(view.find('attachmentsOfVolume', name));
  return byName(
    attachments.filter(({ attached, deletedAt }) => attached || deletedAt !== undefined || phase !== 'Bound'),
  );
}

function ofAttachment({ view }: Scan, attachment: AttachmentRecord): readonly Ref[] {
  const { nodeName, volumeName } = attachment;
  if (!isNodeReady(view, nodeName)) return [nodeNamed(nodeName)];
  if (!volumeName || attachment.deletedAt !== undefined) return [];
  const volume = ifFound(view.get('PersistentVolume', volumeName));
  if (!attachment.attached) {
    const others = volume && !isSingleNode(volume) ? [] : known(view.find('attachmentsOfVolume', volumeName));
    return byName(others.filter((other) => standsInTheWay(other, attachment)));
  }
  const claim = volume && ifFound(claimOf(view, volume));
  const users = known(claim ? holdersOf(view, claim) : []).filter(
    (pod) => pod.nodeName === nodeName && !isFinished(pod),
  );
  return users.every(isTerminating) ? byName(users) : [];
}
