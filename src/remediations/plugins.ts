import { attachmentsOnNode, podsOnNode } from '../cluster/indexes.ts';
import { CSINode, Node } from '../cluster/kinds.ts';
import type { StoragePlugin } from '../cluster/records/csi-plugins.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import type { AttachmentRecord, VolumeRecord } from '../cluster/records/storage.ts';
import { ifFound, isFound, known, type View } from '../cluster/view.ts';
import { oncePerScan } from '../diagnosis/engine/context.ts';
import { outlastsPlugin } from '../diagnosis/nodes/network-failing.ts';
import { networkPluginsFor, networkPluginsOn, sandboxErrorOf } from '../diagnosis/nodes/network-plugins.ts';
import { type RejectionLoop, rejectionLoopsOn } from '../diagnosis/nodes/rejections.ts';
import { temporaryTaintOf } from '../diagnosis/nodes/temporary-taints.ts';
import { hasRunningContainer, isLive } from '../diagnosis/pods/pods.ts';
import { callsWaitingOn } from '../diagnosis/volumes/driver-down.ts';
import { controllerPodsOf } from '../diagnosis/volumes/drivers.ts';
import { mountFailureOf } from '../diagnosis/volumes/mount-faults.ts';
import { claimsOf, volumeOf } from '../diagnosis/volumes/volumes.ts';
import { workloadRecord } from '../diagnosis/workloads/workloads.ts';
import { compareText, distinct } from '../lib/order.ts';
import { byName, type Ref } from '../model/ref.ts';
import { podSelectsNode, tolerates } from '../scheduling/constraints.ts';
import { devicePluginsOn } from '../scheduling/device-plugins.ts';
import { unschedulableOf } from '../scheduling/unschedulable.ts';
import type { Draft } from './fix.ts';
import { read } from './guard.ts';
import type { PlanContext } from './hooks.ts';
import { runsWithoutNetwork } from './node-faults.ts';
import { STALE_LOCK } from './storage-controllers.ts';

/** Why a new pod could do better, and at what cost. */
export interface Gain extends Partial<Pick<Draft, 'label' | 'drains' | 'mitigation' | 'loss' | 'warnings'>> {
  readonly benefit: string;
  /** It is enough that the old pod goes. */
  readonly needsNoSuccessor?: true;
}

/** Their node plugins mount a block device, or leave the mount to the host. The mount outlives the plugin. */
const KERNEL_MOUNTS = /^(ebs\.csi\.aws\.com|disk\.csi\.azure\.com|pd\.csi\.storage\.gke\.io|driver\.longhorn\.io)$/;

function outlivesPlugin({ driver, mounter }: Pick<VolumeRecord, 'driver' | 'mounter'>): boolean {
  if (driver.endsWith('rbd.csi.ceph.com')) return (mounter ?? 'rbd') === 'rbd';
  // Unless it is told which, the plugin chooses between the kernel and FUSE by itself.
  if (driver.endsWith('cephfs.csi.ceph.com')) return mounter === 'kernel';
  return KERNEL_MOUNTS.test(driver);
}

function storagePluginOf(view: View, { storagePlugin, owner }: PodRecord): StoragePlugin | undefined {
  return storagePlugin ?? (owner && ifFound(workloadRecord(view, owner))?.template.storagePlugin);
}

/** What a restart does for the pod of a storage, network or device plugin. Nothing for any other pod. */
export function pluginGain(context: PlanContext, pod: PodRecord): Gain | undefined {
  const storage = storagePluginOf(context.view, pod);
  const restart = (what: string, effect: string): Gain => ({
    label: `Restart ${what}`,
    benefit: `This restarts the ${what}, ${effect}.${pod.ready ? '' : ' It does not help if the fault is in its image or configuration.'}`,
    // The kubelet has already restarted one that crashes.
    mitigation: !pod.ready,
  });
  if (storage?.operations.includes('mount')) {
    const gain = restart('node plugin', 'which drops its locks and registers again');
    return { ...gain, warnings: [`No volume of it can mount on ${pod.nodeName} meanwhile.`] };
  }
  if (storage) return restart('storage controller', 'which tries all waiting calls again');
  if (isDevicePlugin(context, pod)) {
    return restart('device plugin', 'which finds and registers its devices again');
  }
  if (!isNetworkPlugin(context, pod)) return undefined;
  return {
    ...restart('network plugin', 'which sets its node up again'),
    warnings: pod.ready ? [`Pods on ${pod.nodeName} may lose their network until the new pod is ready.`] : [],
  };
}

export function isNodePlugin(view: View, pod: PodRecord): boolean {
  return storagePluginOf(view, pod)?.operations.includes('mount') ?? false;
}

export function isDevicePlugin(context: PlanContext, { nodeName = '', uid }: PodRecord): boolean {
  return devicePluginsOn(context, nodeName).some((each) => each.uid === uid);
}

export function isNetworkPlugin(context: PlanContext, { nodeName = '', uid }: PodRecord): boolean {
  return networkPluginsOn(context, nodeName).some((each) => each.uid === uid);
}

/** The running pods whose mounts may end with this one, if it is a node plugin. */
export function podsWithFragileMounts(context: PlanContext, plugin: PodRecord): PodRecord[] {
  const { view } = context;
  const { nodeName = '' } = plugin;
  const storage = storagePluginOf(view, plugin);
  if (!storage?.operations.includes('mount') || !hasRunningContainer(plugin)) return [];
  const { drivers } = storage;
  const mayServe = (driver: string): boolean => {
    if (drivers.length > 0) return drivers.includes(driver);
    const own = nodePluginOf(context, driver, nodeName);
    return !own || own.uid === plugin.uid;
  };
  const running = read(view.find(podsOnNode, nodeName), `The pods on ${nodeName}`).filter(hasRunningContainer);
  return running.filter((pod) => {
    const volumes = claimsOf(view, pod)
      .map((claim) => read(volumeOf(view, claim), `The volumes of the pods on ${nodeName}`))
      .filter(isFound);
    const inline = pod.sources.filter(({ kind }) => kind === 'CSIDriver').map(({ name }) => ({ driver: name }));
    return [...volumes.filter(({ csi }) => csi), ...inline].some(
      (each) => mayServe(each.driver) && !outlivesPlugin(each),
    );
  });
}

export function nodePluginOf(context: PlanContext, driver: string, nodeName: string): PodRecord | undefined {
  return controllerPodsOf(context, driver, 'mount').find((pod) => pod.nodeName === nodeName);
}

const UNREGISTERED = /not found in the list of registered CSI drivers|\.sock: connect/;

/** The driver whose node plugin this pod's mount error points at. */
export function stuckDriverOf(context: PlanContext, pod: PodRecord): string | undefined {
  const { driver, error = '' } = mountFailureOf(context, pod) ?? {};
  return STALE_LOCK.test(error) || UNREGISTERED.test(error) ? driver : undefined;
}

/** The Ready node plugin that these pods cannot mount through. A lock on two nodes lies behind the plugins. */
export function stuckNodePlugin(context: PlanContext, pods: readonly PodRecord[]): PodRecord[] {
  const plugins = pods.map((pod) => {
    const driver = stuckDriverOf(context, pod);
    return driver ? nodePluginOf(context, driver, pod.nodeName ?? '') : undefined;
  });
  const isOnOneNode = new Set(pods.map(({ nodeName }) => nodeName)).size === 1;
  const hasLostRegistration = (pod: PodRecord): boolean => {
    const { sort, driver = '' } = mountFailureOf(context, pod) ?? {};
    return sort === 'driver' && registeredDrivers(context).has(driver);
  };
  const ready = byName(distinct(plugins)).filter((plugin) => plugin.ready);
  if (isOnOneNode) return ready;
  return pods.every(hasLostRegistration) ? ready.slice(0, 1) : [];
}

/** One that has registered on no node has a fault in its configuration, and a new pod would have the same. */
const registeredDrivers = oncePerScan(
  ({ view }) => new Set(known(view.list(CSINode)).flatMap(({ drivers }) => drivers.map(({ name }) => name))),
);

/** The attachments that wait for their driver to register on this node, as it has on others. */
export function awaitingRegistration(context: PlanContext, nodeName: string): AttachmentRecord[] {
  const { view } = context;
  const here = ifFound(view.get(CSINode, nodeName))?.drivers;
  return byName(known(view.find(attachmentsOnNode, nodeName))).filter(
    ({ attached, attachError, driver }) =>
      !attached && attachError && here?.every(({ name }) => name !== driver) && registeredDrivers(context).has(driver),
  );
}

/** The Ready node plugin that has not registered on this node, so that no disk attaches there. */
export function unregisteredPlugin(context: PlanContext, { kind, name }: Ref): PodRecord[] {
  const waiting = kind === Node.name ? awaitingRegistration(context, name) : [];
  return distinct(waiting.map(({ driver }) => nodePluginOf(context, driver, name)))
    .filter(({ ready }) => ready)
    .slice(0, 1);
}

/** The pod's sandbox error, if a restart of the network plugin could end it. */
export function pluginErrorOf(view: View, pod: PodRecord): string | undefined {
  const error = sandboxErrorOf(view, pod);
  return error === undefined || outlastsPlugin(error) ? undefined : error;
}

/** Of the pods on a node with no network, only its plugin can be relied on to stop and start again. */
export function restoresNetwork(context: PlanContext, pod: PodRecord): boolean {
  const isPlugin = networkPluginsFor(context, pod.nodeName ?? '').some(({ uid }) => uid === pod.uid);
  return isPlugin && runsWithoutNetwork(context.view, pod);
}

/** The network plugin of the first node on which a restart could end the sandbox errors of these pods. */
export function stuckNetworkPlugin(context: PlanContext, pods: readonly PodRecord[]): PodRecord[] {
  return pods
    .toSorted((a, b) => compareText(a.nodeName ?? '', b.nodeName ?? ''))
    .flatMap((pod) => {
      const error = pluginErrorOf(context.view, pod);
      return error === undefined ? [] : networkPluginsFor(context, pod.nodeName ?? '', error);
    })
    .slice(0, 1);
}

/** The unready pod of a driver that is down. */
export function podOfDownDriver(context: PlanContext, roots: readonly Ref[]): PodRecord[] {
  const faults = distinct(roots.flatMap((root) => callsWaitingOn(context, root)).map(({ driver }) => driver));
  const curable = faults.filter(({ reason }) => !reason);
  return byName(distinct(curable.map(({ pods }) => pods[0]))).slice(0, 1);
}

/** A plugin removes its startup taint as it starts, so it misses one that was added later. */
export function taintRemovers(context: PlanContext, nodes: readonly Ref[]): PodRecord[] {
  const { view } = context;
  return byName(nodes).flatMap(({ name }) => {
    const node = ifFound(view.get(Node, name));
    if (!node) return [];
    return byName(known(view.find(podsOnNode, name))).filter(
      (pod) =>
        removesTaint(context, node, pod) &&
        pod.ready &&
        isLive(pod) &&
        (pod.storagePlugin?.operations.includes('mount') || isNetworkPlugin(context, pod)),
    );
  });
}

export function removesTaint(context: PlanContext, node: NodeRecord, pod: PodRecord): boolean {
  const { taint, known: about } = temporaryTaintOf(context, node) ?? {};
  return Boolean(taint && about?.startup && about.removedBy?.test(pod.owner?.name ?? '') && tolerates(pod, taint));
}

export function deviceRejectionsOn(context: PlanContext, node: Ref): RejectionLoop[] {
  return rejectionLoopsOn(context, node).filter(({ pods: [{ message = '' }] }) => /device/i.test(message));
}

/** The device plugin of a node that rejects pods for want of healthy devices. Of several, none is singled out. */
export function rejectingDevicePlugin(context: PlanContext, node: Ref): PodRecord[] {
  const plugins = deviceRejectionsOn(context, node).length > 0 ? devicePluginsOn(context, node.name) : [];
  return plugins.length === 1 ? plugins : [];
}

/** Whether the node has the device which a pod waits for, and reports none of it as usable. */
export function lacksDeviceOn(context: PlanContext, pod: PodRecord, node: NodeRecord): boolean {
  const { reason, what = '' } = unschedulableOf(context, pod)?.obstacle ?? {};
  return reason === 'no-resource' && node.allocatable[what] === 0 && what.includes('/') && podSelectsNode(pod, node);
}

/** The Ready device plugins of such nodes. */
export function silentDevicePlugin(context: PlanContext, pod: PodRecord): PodRecord[] {
  return byName(known(context.view.list(Node)).filter((node) => lacksDeviceOn(context, pod, node)))
    .map(({ name }) => devicePluginsOn(context, name))
    .flatMap((plugins) => (plugins.length === 1 ? plugins.filter(({ ready }) => ready) : []));
}
