import { podsOnNode } from '../../cluster/indexes.ts';
import { DaemonSet, Node } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { known, type View } from '../../cluster/view.ts';
import { byName, shortName } from '../../model/ref.ts';
import { type Context, oncePerRecord } from '../engine/context.ts';
import {
  hasNeverRun,
  isLive,
  isOnLiveNode,
  isOverdue,
  podTrouble,
  sandboxSetupError,
  sandboxTeardownError,
} from '../pods/pods.ts';
import { isReady } from './nodes.ts';

/** The pods of network plugins on a node, those that are not ready first. */
export const networkPluginsOn = oncePerRecord(({ view, integrations }, nodeName: string): PodRecord[] => {
  const isPlugin = ({ owner }: PodRecord): boolean =>
    owner?.kind === DaemonSet.name &&
    (/\bcni\b/.test(owner.name) || integrations.some(({ networkPlugin }) => networkPlugin?.test(owner.name)));
  const pods = known(view.find(podsOnNode, nodeName)).filter((pod) => isPlugin(pod) && isLive(pod));
  return byName(pods).sort((a, b) => Number(a.ready) - Number(b.ready));
});

/** A service mesh's plugin is chained to the one that provides the network, and may need that network to start. */
const MESH_PLUGIN = /\b(istio|linkerd)-cni\b/;
const QUOTED_MESH_PLUGIN = /"(istio|linkerd)-cni\\?"/;

/** The network plugins of a node that may be at fault. A mesh's is, and alone, where the error names it. */
export function networkPluginsFor(context: Context, nodeName: string, error = ''): PodRecord[] {
  const blamed = QUOTED_MESH_PLUGIN.exec(error)?.[1];
  return networkPluginsOn(context, nodeName).filter(({ owner }) => MESH_PLUGIN.exec(owner?.name ?? '')?.[1] === blamed);
}

/** Whether its kubelet reports, and says that it has no pod network. */
export function lacksNetwork(node: NodeRecord): boolean {
  const { status, message = '' } = conditionOf(node, 'Ready') ?? {};
  return status === 'False' && /NetworkPluginNotReady|NetworkReady=false/.test(message);
}

/** It never got a sandbox, for want of the node's network. So it has written nothing, and is free to leave. */
export function waitsForNodeNetwork(node: NodeRecord, pod: PodRecord): boolean {
  return lacksNetwork(node) && hasNeverRun(pod);
}

/** What to do about a node whose kubelet finds no pod network. */
export function networkPluginAdvice(context: Context, { name }: NodeRecord): string {
  const [plugin] = networkPluginsFor(context, name);
  if (!plugin) {
    const why = `has written no config to /etc/cni/net.d on ${name}`;
    return known(context.view.list(Node)).some(isReady)
      ? `Find out why the network plugin (CNI) ${why}.`
      : `If the cluster has no network plugin (CNI) yet, install one, such as Calico, Cilium or Flannel. If it has one, find out why it ${why}.`;
  }
  return plugin.ready
    ? `Restart the network plugin's pod ${shortName(plugin)}, so that it writes its CNI config again. If ${name} stays NotReady, restart its container runtime.`
    : `Fix the network plugin's pod ${shortName(plugin)}, which ${podTrouble(plugin)}. Its log and events say why.`;
}

/** Why a pod's sandbox cannot be set up or torn down on its live node. */
export function sandboxErrorOf(view: View, pod: PodRecord): string | undefined {
  if (!isOnLiveNode(view, pod)) return undefined;
  return isOverdue(view, pod) ? sandboxTeardownError(view, pod) : sandboxSetupError(view, pod);
}
