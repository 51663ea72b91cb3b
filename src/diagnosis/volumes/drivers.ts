import { podsOnNode, storagePluginPods } from '../../cluster/indexes.ts';
import { CSIDriver, CSINode, DaemonSet, Deployment, StatefulSet } from '../../cluster/kinds.ts';
import type { DriverOperation, StoragePlugin } from '../../cluster/records/csi-plugins.ts';
import type { LeaseRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { ClaimRecord, VolumeRecord } from '../../cluster/records/storage.ts';
import { ifFound, isFound, known } from '../../cluster/view.ts';
import { groupBy } from '../../lib/order.ts';
import { byName, compareRefs, formatRef, type Ref, shortName } from '../../model/ref.ts';
import { type Context, oncePerRecord, oncePerScan } from '../engine/context.ts';
import { isLive } from '../pods/pods.ts';
import { livePodsOfWorkload, podsOfWorkload, workloadOf, workloadRecord } from '../workloads/workloads.ts';
import { cannotLead, holdsLease, sidecarLeaseOf, staleLeaseOf } from './sidecars.ts';

/** Something that a storage driver has been asked to do, and has not done. */
export interface DriverCall {
  readonly driver: string;
  readonly operation: DriverOperation;
  readonly volume?: VolumeRecord;
  readonly claim?: ClaimRecord;
  readonly nodeName?: string;
}

export const DRIVER_REASONS = ['frozen', 'leaderless', 'not-answering', 'refused', 'uninstalled'] as const;

/** The part of a driver that a call needs, when that part does not work. */
export interface DriverFault {
  /** Or the CSIDriver, where no one workload is to blame. */
  readonly workload: Ref;
  /** Its pods that should answer. With none, it has no pod where one is needed. */
  readonly pods: readonly PodRecord[];
  /**
   * Absent when its pods are not ready. A restart cures `frozen`, and may cure `not-answering`. It does not cure
   * `leaderless`, where a sidecar cannot take its Lease, nor `refused`, where the storage system rejects the driver.
   */
  readonly reason?: (typeof DRIVER_REASONS)[number];
  /** The sidecar's Lease, where that is stale. */
  readonly lease?: LeaseRecord;
  /** The error that its calls share. */
  readonly error?: string;
  /** Set for a node plugin. */
  readonly nodeName?: string;
}

interface Plugin extends StoragePlugin {
  readonly workload: Ref;
}

const plugins = oncePerScan(({ view }): Plugin[] => {
  const ofTemplates = [Deployment, StatefulSet, DaemonSet]
    .flatMap((kind) => known(view.list(kind)))
    .flatMap((workload) => (workload.template.storagePlugin ? { ...workload.template.storagePlugin, workload } : []));
  const ofPods = (['provision', 'attach', 'mount'] as const)
    .flatMap((operation) => known(view.find(storagePluginPods, operation)))
    .flatMap((pod) => {
      const workload = workloadOf(view, pod);
      return workload && pod.storagePlugin && isLive(pod) ? { ...pod.storagePlugin, workload } : [];
    });
  const all = groupBy([...ofTemplates, ...ofPods], ({ workload }) => formatRef(workload));
  return [...all.values()].map(([plugin]) => plugin).sort((a, b) => compareRefs(a.workload, b.workload));
});

const COMMON_WORDS = new Set([
  'csi',
  'driver',
  'storage',
  'k8s',
  'kubernetes',
  'sigs',
  'io',
  'com',
  'org',
  'net',
  'dev',
]);

/** The word that tells a driver from the others: `ebs` of ebs.csi.aws.com, `rbd` of rook-ceph.rbd.csi.ceph.com. */
function keywordOf(driver: string): string | undefined {
  const [domain = '', path] = driver.toLowerCase().split('/');
  const words = domain.split('.');
  return path ?? words[words.indexOf('csi') - 1] ?? words.find((word) => !COMMON_WORDS.has(word));
}

const pluginsOf = oncePerRecord((context, driver: string): Plugin[] => {
  const keyword = keywordOf(driver);
  const mentions = ({ workload, images }: Plugin): boolean =>
    keyword !== undefined && [shortName(workload), ...images].some((text) => text.includes(keyword));
  const named = plugins(context).filter(({ drivers }) => drivers.includes(driver));
  return [...named, ...plugins(context).filter((plugin) => plugin.drivers.length === 0 && mentions(plugin))];
});

function pluginsFor(context: Context, driver: string, operation: DriverOperation): Plugin[] {
  return pluginsOf(context, driver).filter(({ operations }) => operations.includes(operation));
}

/** The pods that run a driver's sidecar for this operation, the leader first. None where the cloud runs them. */
export function controllerPodsOf(context: Context, driver: string, operation: DriverOperation): PodRecord[] {
  const pods = pluginsFor(context, driver, operation).flatMap(({ workload }) =>
    livePodsOfWorkload(context.view, workload),
  );
  const lease = sidecarLeaseOf(context, driver, operation);
  return byName(pods).sort((a, b) => Number(holdsLease(b, lease)) - Number(holdsLease(a, lease)));
}

/** The Ready pod that makes this call, or all that may, where no Lease names one. */
export function leadersOf(context: Context, { driver, operation }: DriverCall): PodRecord[] {
  const pods = controllerPodsOf(context, driver, operation);
  const leader = pods.find((pod) => holdsLease(pod, sidecarLeaseOf(context, driver, operation)));
  return (leader ? [leader] : pods).filter(({ ready }) => ready);
}

/** Nothing of it is in sight: no CSIDriver, no workload, no running sidecar, and no node on which it is registered. */
export const isUninstalled = oncePerRecord((context, driver: string): boolean => {
  const { view } = context;
  const nodes = known(view.list(CSINode));
  const leads = (operation: DriverOperation): boolean =>
    sidecarLeaseOf(context, driver, operation) !== undefined && !staleLeaseOf(context, driver, operation);
  return (
    !isFound(view.get(CSIDriver, driver)) &&
    pluginsOf(context, driver).length === 0 &&
    nodes.length > 0 &&
    !nodes.some(({ drivers }) => drivers.some(({ name }) => name === driver)) &&
    !leads('provision') &&
    !leads('attach')
  );
});

/** A sidecar that is frozen, or cannot lead, leaves its pod Ready. Only its Lease shows it. */
function leaseFaultOf(context: Context, driver: string, operation: DriverOperation): DriverFault | undefined {
  const lease = staleLeaseOf(context, driver, operation);
  if (!lease) return undefined;
  const pods = controllerPodsOf(context, driver, operation).filter(({ ready }) => ready);
  const workload = pods[0] && workloadOf(context.view, pods[0]);
  if (workload) return { workload, pods, lease, reason: cannotLead(pods, lease) ? 'leaderless' : 'frozen' };
  const reason = isUninstalled(context, driver) ? 'uninstalled' : 'leaderless';
  return { workload: { kind: CSIDriver.name, name: driver }, pods, lease, reason };
}

const faultOf = oncePerRecord((context, question: string): DriverFault | undefined => {
  const { view } = context;
  const [operation, driver, nodeName] = question.split(' ') as [DriverOperation, string, string?];
  const candidates = pluginsFor(context, driver, operation);
  const here = nodeName ? view.find(podsOnNode, nodeName) : [];
  if (here === 'unread' || candidates.some(({ workload }) => podsOfWorkload(view, workload) === 'unread'))
    return undefined;
  const faults = candidates.map(({ workload }) => {
    const isOwn = (pod: PodRecord): boolean =>
      pod.owner?.name === workload.name && pod.namespace === workload.namespace && isLive(pod);
    return { workload, nodeName, pods: nodeName ? here.filter(isOwn) : livePodsOfWorkload(view, workload) };
  });
  // A dump may have a workload without its pods.
  const isUp = ({ workload, pods }: DriverFault): boolean => {
    const ready = ifFound(workloadRecord(view, workload))?.ready ?? 0;
    if (nodeName)
      return pods.some((pod) => pod.ready) || (ready > 0 && livePodsOfWorkload(view, workload).length === 0);
    return pods.length > 0 ? pods.some((pod) => pod.ready) : ready > 0;
  };
  return faults.length === 0 || faults.some(isUp)
    ? leaseFaultOf(context, driver, operation)
    : (faults.find(({ pods }) => pods.length > 0) ?? faults.find(({ workload }) => !workload.name.includes('win')));
});

/** Nothing for a driver with no workload or Lease in sight, as where the cloud runs its controller. */
export function driverFaultOf(context: Context, { driver, operation, nodeName }: DriverCall): DriverFault | undefined {
  return faultOf(context, [operation, driver, ...(operation === 'mount' ? [nodeName] : [])].join(' '));
}
