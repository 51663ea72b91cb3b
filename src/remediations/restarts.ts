import { podsOnNode } from '../cluster/indexes.ts';
import { DaemonSet, Node } from '../cluster/kinds.ts';
import type { Meta } from '../cluster/records/meta.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { ifFound, known } from '../cluster/view.ts';
import { oncePerScan } from '../diagnosis/engine/context.ts';
import { lacksNetwork } from '../diagnosis/nodes/network-plugins.ts';
import { unsettledPods } from '../diagnosis/pods/pods.ts';
import { callOf } from '../diagnosis/volumes/storage-calls.ts';
import { compareTimes, distinct } from '../lib/order.ts';
import { byName } from '../model/ref.ts';
import type { Draft } from './fix.ts';
import type { PlanContext } from './hooks.ts';
import {
  awaitingRegistration,
  deviceRejectionsOn,
  isDevicePlugin,
  isNetworkPlugin,
  isNodePlugin,
  lacksDeviceOn,
  nodePluginOf,
  pluginErrorOf,
  removesTaint,
  stuckDriverOf,
} from './plugins.ts';
import { controllerEffects } from './storage-controllers.ts';
import { unblocking } from './unblocks.ts';

/** What follows from a restart of these pods, where they are a storage, network or device plugin. */
export function restartEffects(
  context: PlanContext,
  pods: readonly PodRecord[],
): Pick<Draft, 'unblocks' | 'mitigation'> & { readonly warnings: string[] } {
  const { waiters, ...effects } = controllerEffects(context, pods);
  // A run keeps the waiters of the approved plan, and would have to read every pod to find others.
  const daemons = context.written ? [] : pods.filter(({ owner }) => owner?.kind === DaemonSet.name);
  return {
    ...effects,
    ...unblocking(distinct([...waiters, ...daemons.flatMap((pod) => waitersOnNode(context, pod))])),
  };
}

function waitersOnNode(context: PlanContext, plugin: PodRecord): Meta[] {
  const node = ifFound(context.view.get(Node, plugin.nodeName ?? ''));
  if (!node) return [];
  if (isDevicePlugin(context, plugin)) return waitersForDevices(context, node);
  const isNetwork = isNetworkPlugin(context, plugin);
  if (!isNetwork && !isNodePlugin(context.view, plugin)) return [];
  const pods = byName(known(context.view.find(podsOnNode, node.name))).filter(({ uid }) => uid !== plugin.uid);
  const holdsNode = (isNetwork && lacksNetwork(node)) || removesTaint(context, node, plugin);
  return [
    ...(holdsNode ? [node] : []),
    ...(isNetwork ? pods.filter((pod) => pluginErrorOf(context.view, pod)) : waitersForMounts(context, plugin, pods)),
  ];
}

/** Where some errors point at the plugin, the others have causes of their own. */
function waitersForMounts(context: PlanContext, plugin: PodRecord, pods: readonly PodRecord[]): Meta[] {
  const unattached = awaitingRegistration(context, plugin.nodeName ?? '').filter(
    ({ driver, nodeName }) => nodePluginOf(context, driver, nodeName)?.uid === plugin.uid,
  );
  const callers = pods.filter((pod) => {
    const { driver, nodeName = '' } = callOf(context, pod)?.call ?? {};
    return driver && nodePluginOf(context, driver, nodeName)?.uid === plugin.uid;
  });
  const stuck = [...unattached, ...callers.filter((pod) => stuckDriverOf(context, pod))];
  return stuck.length > 0 ? stuck : callers;
}

/** In the scheduler's order. */
const unscheduledPods = oncePerScan((context: PlanContext) =>
  byName(unsettledPods(context).filter(({ nodeName }) => !nodeName)).sort(
    (a, b) => b.placement.priority - a.placement.priority || compareTimes(a.createdAt, b.createdAt),
  ),
);

/** A node may have devices for only one of the pods that wait. */
function waitersForDevices(context: PlanContext, node: NodeRecord): PodRecord[] {
  const rejected = deviceRejectionsOn(context, node).map(({ pods }) => pods.at(-1));
  return distinct([...rejected, unscheduledPods(context).find((pod) => lacksDeviceOn(context, pod, node))]).slice(0, 1);
}
