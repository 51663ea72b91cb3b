import { podsOnNode } from '../cluster/indexes.ts';
import { CSINode, Node } from '../cluster/kinds.ts';
import { conditionOf } from '../cluster/records/meta.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { ifFound, known, type View } from '../cluster/view.ts';
import { type Context, oncePerRecord } from '../diagnosis/engine/context.ts';
import { errorSignature } from '../diagnosis/engine/statements.ts';
import { ignoresNewPods, isIgnoredByKubelet } from '../diagnosis/nodes/hangs.ts';
import { lacksNetwork, networkPluginsOn, sandboxErrorOf } from '../diagnosis/nodes/network-plugins.ts';
import { pressuresOn } from '../diagnosis/nodes/nodes.ts';
import { runtimeFaultOf } from '../diagnosis/pods/container-errors.ts';
import {
  hasNeverRun,
  hasRunningContainer,
  isLive,
  isOnLiveNode,
  isOverdue,
  isStarting,
  leftoverSandbox,
  sandboxTeardownError,
  waitingSince,
} from '../diagnosis/pods/pods.ts';
import { grpcCodeOf } from '../diagnosis/volumes/driver-errors.ts';
import { knownMountError } from '../diagnosis/volumes/mount-errors.ts';
import { mountFailureOf } from '../diagnosis/volumes/mount-faults.ts';
import { attachComplaint, needsOf } from '../diagnosis/volumes/volume-needs.ts';
import { livePodsOf } from '../diagnosis/volumes/volumes.ts';
import { MINUTE } from '../lib/duration.ts';
import { volumesOf } from '../scheduling/placement.ts';

/** The machine hangs, is full, or is unknown to the driver. Any other attach error would follow the disk. */
const OF_THE_MACHINE =
  /code = (DeadlineExceeded|ResourceExhausted)|AttachmentLimit|maximum number of|too many (disks|volumes)|no (more |free |available )+(device|slot|lun)|(was|stuck in|state:?) "?attaching|does not contain driver|InvalidInstanceID|(instance|vm|virtual machine|server)\b[^.:]{0,80}not found/i;
/** These come with the same codes, and are the same on every node. */
const OF_THE_ACCOUNT = /quota|rate.?(limit|exceeded)|throttl|RequestLimit|TooManyRequests/i;
/** The disk is damaged, or another node has it. */
const OF_THE_DISK =
  /fsck|superblock|corrupt|structure needs cleaning|permission denied|access denied|still being used|secret/i;
/** The sandbox fails for something in the pod's own spec. */
const OF_THE_POD = /network-?attachment-?definition|OOM-killed|memory limit|sysctl|sethostname|seccomp/i;

/** Its kubelet runs, and can therefore remove a pod, but has no network plugin. */
export function lacksOnlyNetwork(node: NodeRecord): boolean {
  return lacksNetwork(node) && !/PLEG|runtime is down/.test(conditionOf(node, 'Ready')?.message ?? '');
}

/** Whether a pod still runs under a working kubelet, though its node is NotReady. */
export function runsWithoutNetwork(view: View, { ready, nodeName = '' }: PodRecord): boolean {
  const node = ready && ifFound(view.get(Node, nodeName));
  return Boolean(node && lacksOnlyNetwork(node));
}

/** Whether a pod has not started, for a reason that another node need not share. */
export const isHeldByItsNode = oncePerRecord((context, pod: PodRecord): boolean => {
  const { view } = context;
  if (isIgnoredByKubelet(context, pod)) return isLive(pod);
  if (runtimeFaultOf(pod)) return isLive(pod) && isOnLiveNode(view, pod) && !hasRunningContainer(pod);
  const node = isStarting(pod) && ifFound(view.get(Node, pod.nodeName ?? ''));
  if (!node) return false;
  if (lacksOnlyNetwork(node)) return true;
  const sandbox = sandboxErrorOf(view, pod);
  if (sandbox) return !OF_THE_POD.test(sandbox);
  const mount = mountFailureOf(context, pod);
  if (mount?.sort === 'driver' || isMountFaultOfNode(context, pod)) return true;
  if (mount) return mount.sort === 'other' && !!mount.error && !OF_THE_DISK.test(mount.error);
  return needsOf(context, pod).some((need) => {
    const error = (!need.attached && (need.attachment?.attachError ?? attachComplaint(view, need))) || '';
    return OF_THE_MACHINE.test(error) && !OF_THE_ACCOUNT.test(error);
  });
});

/** Whether a pod would stay Terminating: removing it takes a working kubelet and network plugin. */
export function cannotTerminate(context: Context, pod: PodRecord): boolean {
  const { view } = context;
  const node = ifFound(view.get(Node, pod.nodeName ?? ''));
  if (node && ignoresNewPods(context, node.name)) return true;
  if (pod.placement.hostNetwork) return false;
  if (!pod.ready && leftoverSandbox(view, pod)) return true;
  return !!node && !hasNeverRun(pod) && (lacksNetwork(node) || failsTeardown(context, node));
}

/** One pod's error may be its own, so it counts only while no later pod has got a network there. */
const failsTeardown = oncePerRecord(({ view }, node: NodeRecord): boolean => {
  const pods = known(view.find(podsOnNode, node.name));
  const isRefuted = ({ deletedAt = 0 }: PodRecord): boolean =>
    pods.some(({ ready, placement, scheduledAt = 0 }) => ready && !placement.hostNetwork && scheduledAt > deletedAt);
  return pods.some((pod) => isOverdue(view, pod) && sandboxTeardownError(view, pod) && !isRefuted(pod));
});

/** Whether one failing mount is enough to point to the node: by its error, or as the volume mounts elsewhere. */
export function isMountFaultOfNode(context: Context, pod: PodRecord): boolean {
  const { sort, need, error, otherError } = mountFailureOf(context, pod) ?? {};
  if (!error || (sort !== 'other' && sort !== 'nfs')) return false;
  // With NotFound, it may be the disk itself that is gone.
  if (knownMountError(error, otherError)?.movable) return grpcCodeOf(error) !== 'NotFound';
  // A mount from before the fault outlives a server that now refuses every new one.
  const since = (waitingSince(pod) ?? Infinity) + MINUTE;
  return (need ? livePodsOf(context.view, need.claim) : []).some(
    ({ ready, nodeName, scheduledAt = 0 }) => ready && nodeName !== pod.nodeName && scheduledAt > since,
  );
}

/** Whether another volume fails to mount on the pod's node with the same error. */
export function sharesMountError(context: Context, pod: PodRecord): boolean {
  const own = mountFailureOf(context, pod);
  return known(context.view.find(podsOnNode, pod.nodeName ?? '')).some((other) => {
    const { need, error } = mountFailureOf(context, other) ?? {};
    return (
      own?.need && need && need.claim.uid !== own.need.claim.uid && errorSignature(error) === errorSignature(own.error)
    );
  });
}

const showsFault = oncePerRecord(
  (context, node: NodeRecord): boolean =>
    pressuresOn(node).length > 0 ||
    networkPluginsOn(context, node.name).some(({ ready }) => !ready) ||
    known(context.view.find(podsOnNode, node.name)).some((pod) => isHeldByItsNode(context, pod)),
);

/** Whether nothing shows that the pod would meet such a fault on this node. */
export function isSoundFor(context: Context, pod: PodRecord, node: NodeRecord): boolean {
  const registered = ifFound(context.view.get(CSINode, node.name))?.drivers;
  const needed = [
    ...volumesOf(context, pod).flatMap(({ csi, driver }) => (csi ? driver : [])),
    ...pod.sources.flatMap(({ kind, name }) => (kind === 'CSIDriver' ? name : [])),
  ];
  const hasDrivers = needed.every((driver) => !registered || registered.some(({ name }) => name === driver));
  return hasDrivers && !showsFault(context, node);
}
