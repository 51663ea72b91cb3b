import { attachmentsOfVolume } from '../cluster/indexes.ts';
import type { Kind } from '../cluster/kind.ts';
import {
  Deployment,
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  VolumeAttachment,
} from '../cluster/kinds.ts';
import type { Meta } from '../cluster/records/meta.ts';
import type { NamespaceRecord } from '../cluster/records/namespaces.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import type { AttachmentRecord, ClaimRecord, VolumeRecord } from '../cluster/records/storage.ts';
import type { WorkloadRecord } from '../cluster/records/workloads.ts';
import { ifFound, isFound, known } from '../cluster/view.ts';
import type { Context } from '../facts/context.ts';
import { remainsOf } from '../facts/deletion.ts';
import { pressureEvicted } from '../facts/evictions.ts';
import { isFlapping } from '../facts/flapping.ts';
import { isBeingDeleted, machineDeletions } from '../facts/machines.ts';
import { isFenced, isNodeReady, isReady, pressuresOn } from '../facts/nodes.ts';
import { isOverdue, isStarting } from '../facts/pod-states.ts';
import { isFinished, isTerminating } from '../facts/pods.ts';
import { unreadyPodsOf } from '../facts/rollouts.ts';
import { needsOf, standsInTheWay, type VolumeHolder, type VolumeNeed } from '../facts/volume-needs.ts';
import { misfitOf } from '../facts/volume-placement.ts';
import { claimOf, holdersOf, isSingleNode } from '../facts/volumes.ts';
import { podsOfWorkload } from '../facts/workloads.ts';
import { byName, distinct } from '../model/order.ts';
import type { Ref } from '../model/ref.ts';

/** The kinds through which one object can be seen to wait on another. */
export const WAITING_KINDS: readonly Kind[] = [Node, Pod, PersistentVolumeClaim, PersistentVolume, VolumeAttachment];

const rule = <R extends Meta>(kind: Kind<R>, waits: (context: Context, record: R) => readonly Ref[]) =>
  [
    kind.name,
    (context: Context, { name, namespace }: Ref): readonly Ref[] => {
      const record = context.view.get(kind, name, namespace);
      return isFound(record) ? waits(context, record) : [];
    },
  ] as const;

/** Who waits on what. An object waits only on what is in its way now. */
const WAITS = new Map([
  rule(Namespace, ofNamespace),
  rule(Deployment, ofDeployment),
  rule(Pod, ofPod),
  rule(PersistentVolumeClaim, ofClaim),
  rule(PersistentVolume, ofVolume),
  rule(VolumeAttachment, ofAttachment),
]);

export function waitsOf(context: Context, ref: Ref): readonly Ref[] {
  return WAITS.get(ref.kind)?.(context, ref) ?? [];
}

function nodeNamed(name: string): Ref {
  return { kind: 'Node', name };
}

function ofNamespace(context: Context, namespace: NamespaceRecord): readonly Ref[] {
  if (namespace.deletedAt === undefined) return [];
  const machines = machineDeletions(context).filter(({ cause }) => cause.namespace === namespace.name);
  return [...remainsOf(context.view, namespace), ...machines.map(({ subject }) => subject)];
}

/** Old pods matter only when no new one is trying to start, as under the Recreate strategy. */
function ofDeployment({ view }: Context, deployment: WorkloadRecord): readonly Ref[] {
  const unready = unreadyPodsOf(view, deployment);
  if (unready.length > 0) return unready;
  return byName(known(podsOfWorkload(view, deployment)).filter((pod) => isTerminating(pod) && !isFinished(pod)));
}

function ofPod(context: Context, pod: PodRecord): readonly Ref[] {
  const node = pod.nodeName ? context.view.get(Node, pod.nodeName) : 'unread';
  if (pod.nodeName && node !== 'unread' && waitsOnNode(context, pod, ifFound(node))) return [nodeNamed(pod.nodeName)];
  const needs = needsOf(context, pod).flatMap((need) => ofNeed(context, need));
  return pod.nodeName ? needs : [...needs, ...(misfitOf(context, pod)?.down ?? [])];
}

function waitsOnNode(context: Context, pod: PodRecord, node: NodeRecord | undefined): boolean {
  if (node && !isTerminating(pod) && pressureEvicted(node, pod)) return true;
  if (!node || !isReady(node)) return isTerminating(pod) || !isFinished(pod);
  if (!isOverdue(context.view, pod)) return false;
  // A removal that hangs, and the pods that hang in its drain, are one problem.
  if (!isFinished(pod) && isBeingDeleted(context, node)) return true;
  // Only the kubelet can be what keeps a pod that has no finalizer.
  const struggling = pressuresOn(node).length > 0 || isFenced(node) || isFlapping(context, node);
  return struggling && pod.finalizers.length === 0;
}

function ofNeed({ view }: Context, { pod, claim, attachment, attached, holds }: VolumeNeed): readonly Ref[] {
  if (claim.phase !== 'Bound' || claim.deletedAt !== undefined) return [claim];
  const isDown = (nodeName: string): boolean => isFound(view.get(Node, nodeName)) && !isNodeReady(view, nodeName);
  const holder = ({ attachment, nodeName, users }: VolumeHolder): readonly Ref[] => {
    if (attachment) return [attachment];
    return isDown(nodeName) ? [nodeNamed(nodeName)] : users.filter(isTerminating);
  };
  // Attachments do not keep a pod from being scheduled, but the node that is down may be the only one that suits it.
  const exclusive = claim.accessModes.includes('ReadWriteOncePod');
  const inTheWay = pod.nodeName || exclusive ? holds : holds.filter(({ nodeName }) => isDown(nodeName));
  return [...inTheWay.flatMap(holder), ...distinct([attached ? undefined : attachment])];
}

/** A holder that is starting waits on the claim instead, and one that has finished waits on nothing. */
function ofClaim({ view }: Context, claim: ClaimRecord): readonly Ref[] {
  if (claim.deletedAt === undefined) return [];
  const holders = known(holdersOf(view, claim));
  return byName(holders.filter((pod) => isTerminating(pod) || !(isStarting(pod) || isFinished(pod))));
}

/** An attachment that fails to attach does not keep a volume. A deleted volume is more likely why it fails. */
function ofVolume({ view }: Context, { name, phase }: VolumeRecord): readonly Ref[] {
  const attachments = known(view.find(attachmentsOfVolume, name));
  return byName(
    attachments.filter(({ attached, deletedAt }) => attached || deletedAt !== undefined || phase !== 'Bound'),
  );
}

function ofAttachment({ view }: Context, attachment: AttachmentRecord): readonly Ref[] {
  const { nodeName, volumeName } = attachment;
  if (!isNodeReady(view, nodeName)) return [nodeNamed(nodeName)];
  if (!volumeName || attachment.deletedAt !== undefined) return [];
  const volume = ifFound(view.get(PersistentVolume, volumeName));
  if (!attachment.attached) {
    const others = volume && !isSingleNode(volume) ? [] : known(view.find(attachmentsOfVolume, volumeName));
    return byName(others.filter((other) => standsInTheWay(other, attachment)));
  }
  const claim = volume && ifFound(claimOf(view, volume));
  const users = known(claim ? holdersOf(view, claim) : []).filter(
    (pod) => pod.nodeName === nodeName && !isFinished(pod),
  );
  return users.every(isTerminating) ? byName(users) : [];
}
