import { attachmentsOnNode, podsOnNode } from '../../cluster/indexes.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { ifFound, known, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct, earliest, groupBy } from '../../lib/order.ts';
import { byName, shortName } from '../../model/ref.ts';
import { type Context, oncePerRecord, oncePerScan } from '../engine/context.ts';
import { eventsAbout } from '../engine/statements.ts';
import { hasRunningContainer, isOnLiveNode, sandboxTeardownError, unsettledPods } from '../pods/pods.ts';
import { blockedBy } from '../volumes/volume-needs.ts';
import { isInUseOn, mountedClaimsOf, sharedClaimsOf, volumeOf } from '../volumes/volumes.ts';
import { isFlapping, pendingKubeletRequests } from './down-nodes.ts';
import { readiness } from './nodes.ts';

const RUNTIME = /PLEG|runtime (is down|status check)|runtime.*(not running|unreachable)/i;
/** Of node-problem-detector's conditions, those that a reboot clears. A damaged disk may not boot at all. */
const HUNG = ['KernelDeadlock', 'ContainerRuntimeUnhealthy', 'KubeletUnhealthy'];
const ACTS_WITHIN = 5 * MINUTE;

/** What hangs on a node and would end with a reboot, as a clause. */
export function hangOf(context: Context, node: NodeRecord): string | undefined {
  const { view } = context;
  // A kubelet that waits for a certificate would wait again.
  if (readiness(node) === 'Unknown')
    return pendingKubeletRequests(context).length > 0 ? undefined : 'the kubelet may hang';
  const complaints = [
    conditionOf(node, 'Ready')?.message,
    ...(isFlapping(context, node) ? eventsAbout(view, node).map(({ message }) => message) : []),
  ];
  if (complaints.some((message = '') => RUNTIME.test(message))) return 'the container runtime hangs or is down';
  const condition = HUNG.find((type) => conditionOf(node, type)?.status === 'True');
  if (condition) return `there is the condition ${condition}`;
  if (ignoresNewPods(context, node.name)) return 'the kubelet takes up no new pod';
  const pod = byName(known(view.find(podsOnNode, node.name))).find((each) => hangsOnItsNode(view, each));
  if (pod && hasRunningContainer(pod)) return `${shortName(pod)} does not stop`;
  if (pod)
    return `${shortName(pod)} ${mountedClaimsOf(view, pod).length > 0 ? 'does not unmount its volumes' : 'may hang on a network share'}`;
  return hasLeftoverMount(context, node) ? 'a volume that no pod uses does not unmount' : undefined;
}

/** A kubelet reports on a pod within seconds, before it mounts or pulls anything. */
function isUnreported(view: View, pod: PodRecord): boolean {
  const { phase, lacksStatus, readySince, scheduledAt = Infinity, containers } = pod;
  const isBlank = readySince === undefined && !lacksStatus && containers.every(({ state }) => state === 'unknown');
  return phase === 'Pending' && isBlank && isOnLiveNode(view, pod) && view.isPast(scheduledAt + ACTS_WITHIN);
}

/** Whether its kubelet still posts the node's status, but has reported on none of the pods that came last. */
export const ignoresNewPods = oncePerRecord(({ view }, nodeName: string): boolean => {
  const pods = known(view.find(podsOnNode, nodeName));
  const ignored = pods.filter((pod) => isUnreported(view, pod));
  const since = earliest(ignored.map(({ scheduledAt }) => scheduledAt)) ?? 0;
  return ignored.length > 1 && !pods.some(({ readySince, scheduledAt = 0 }) => readySince && scheduledAt > since);
});

export function isIgnoredByKubelet(context: Context, pod: PodRecord): boolean {
  return isUnreported(context.view, pod) && ignoresNewPods(context, pod.nodeName ?? '');
}

/** Whether a deleted pod waits for a process to end or for an unmount. A finalizer outlasts a reboot. */
export function hangsOnItsNode(view: View, pod: PodRecord): boolean {
  if (view.isFuture((pod.deletedAt ?? Infinity) + ACTS_WITHIN)) return false;
  if (hasRunningContainer(pod)) return true;
  return pod.finalizers.length === 0 && (mountedClaimsOf(view, pod).length > 0 || mayHangOnShare(view, pod));
}

/** The kubelet writes no event for an unmount that hangs, so the sign is that nothing else keeps the pod. */
export function mayHangOnShare(view: View, pod: PodRecord): boolean {
  return fileServersOf(view, pod).length > 0 && !sandboxTeardownError(view, pod);
}

/** A CSI driver stands for its server, whose name each driver keeps in its own way. */
function fileServersOf(view: View, pod: PodRecord): string[] {
  const volumes = distinct(sharedClaimsOf(view, pod).map((claim) => ifFound(volumeOf(view, claim))));
  return [
    ...pod.sources.flatMap(({ kind, name }) => (kind === 'NFSServer' ? name : [])),
    ...volumes.map(({ nfsServer, driver }) => nfsServer ?? driver),
  ];
}

const hungByServer = oncePerScan((context) => {
  const hung = unsettledPods(context).filter(
    (pod) => hangsOnItsNode(context.view, pod) && isOnLiveNode(context.view, pod),
  );
  const mounts = hung.flatMap((pod) => fileServersOf(context.view, pod).map((server) => ({ server, pod })));
  return groupBy(mounts, ({ server }) => server);
});

/** Whether a file server of this pod holds up a pod on another node too, and is the likelier fault. */
export function hangsOnItsServer(context: Context, pod: PodRecord): boolean {
  return fileServersOf(context.view, pod).some((server) =>
    hungByServer(context)
      .get(server)
      ?.some((other) => other.pod.nodeName !== pod.nodeName),
  );
}

function hasLeftoverMount(context: Context, node: NodeRecord): boolean {
  return known(context.view.find(attachmentsOnNode, node.name)).some((attachment) =>
    blockedBy(context, attachment).some(
      ({ volume, holds }) =>
        volume &&
        isInUseOn(node, volume) &&
        holds.some(({ nodeName, users }) => nodeName === node.name && users.length === 0),
    ),
  );
}
