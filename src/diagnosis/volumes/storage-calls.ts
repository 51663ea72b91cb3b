import {
  CSIDriver,
  PersistentVolume,
  PersistentVolumeClaim,
  VolumeAttachment,
  VolumeSnapshotContent,
} from '../../cluster/kinds.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { SnapshotRecord } from '../../cluster/records/snapshots.ts';
import type { AttachmentRecord, ClaimRecord, VolumeRecord } from '../../cluster/records/storage.ts';
import { ifFound, known, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct, groupBy } from '../../lib/order.ts';
import { askIntegrations, oncePerRecord, oncePerScan } from '../engine/context.ts';
import { type BackendFault, type Edge, edgesToServer, type Scan } from '../engine/vertex.ts';
import { isNodeReady } from '../nodes/nodes.ts';
import { hasRunningContainer, isOnLiveNode, isOverdue, waitingSince } from '../pods/pods.ts';
import { workloadOf } from '../workloads/workloads.ts';
import { grpcCodeOf } from './driver-errors.ts';
import {
  controllerPodsOf,
  type DriverCall,
  type DriverFault,
  driverFaultOf,
  isUninstalled,
  leadersOf,
} from './drivers.ts';
import { mountFailureOf } from './mount-faults.ts';
import { awaitsNodeResize, awaitsResize, resizeSince } from './resizes.ts';
import { isAttacherSilent } from './sidecars.ts';
import { askedProvisioner, mountedClaimsOf, pendingClaimOf, sharedClaimsOf, volumeOf } from './volumes.ts';

/** A call that a driver has not answered, and what is known to be wrong behind it. */
export interface FailedCall {
  readonly waiter: Meta;
  readonly call: DriverCall;
  readonly since?: number;
  readonly driver?: DriverFault;
  readonly backend?: BackendFault;
}

export type Call = Pick<FailedCall, 'waiter' | 'call' | 'since'> & { readonly error?: string };

function ofAttachment({ view }: Scan, waiter: AttachmentRecord): Call | undefined {
  const { attached, deletedAt, driver, nodeName, volumeName = '' } = waiter;
  if ((attached && deletedAt === undefined) || !isNodeReady(view, nodeName)) return undefined;
  const volume = ifFound(view.get(PersistentVolume, volumeName));
  const error = deletedAt === undefined ? waiter.attachError : waiter.detachError;
  return {
    waiter,
    call: { driver, operation: 'attach', volume, nodeName },
    since: deletedAt ?? waiter.createdAt,
    error,
  };
}

function ofClaim(scan: Scan, claim: ClaimRecord): Call | undefined {
  const volume = awaitsResize(scan.view, claim) && !awaitsNodeResize(claim) && ifFound(volumeOf(scan.view, claim));
  if (volume) {
    const call = { driver: volume.driver, operation: 'resize' } as const;
    return { waiter: claim, call, since: resizeSince(scan.view, claim) };
  }
  const pending = pendingClaimOf(scan, claim);
  const driver = (pending?.state === 'silent' || pending?.state === 'failing') && askedProvisioner(claim);
  return driver
    ? { waiter: claim, call: { driver, operation: 'provision', claim }, since: pending.since, error: pending.error }
    : undefined;
}

function ofVolume(_: Scan, volume: VolumeRecord): Call | undefined {
  if (volume.phase !== 'Released' || volume.reclaimPolicy !== 'Delete') return undefined;
  return { waiter: volume, call: { driver: volume.driver, operation: 'provision' }, since: volume.phaseSince };
}

function ofSnapshot({ view }: Scan, waiter: SnapshotRecord): Call | undefined {
  const driver = !waiter.ready && snapshotDriver(view, waiter);
  return driver ? { waiter, call: { driver, operation: 'snapshot' }, since: waiter.createdAt } : undefined;
}

export function snapshotDriver(
  view: View,
  { contentName = '', claimName = '', namespace }: SnapshotRecord,
): string | undefined {
  const content = ifFound(view.get(VolumeSnapshotContent, contentName));
  return content?.driver ?? ifFound(volumeOf(view, view.get(PersistentVolumeClaim, claimName, namespace)))?.driver;
}

function ofPod(scan: Scan, pod: PodRecord): Call | undefined {
  const { view } = scan;
  const { nodeName } = pod;
  const fault = mountFailureOf(scan, pod);
  const stopped = isOverdue(view, pod) && !hasRunningContainer(pod) && isOnLiveNode(view, pod);
  const [mounted] = stopped ? [...mountedClaimsOf(view, pod), ...sharedClaimsOf(view, pod)] : [];
  const volume = fault?.need?.volume ?? (mounted && ifFound(volumeOf(view, mounted)));
  const driver =
    fault?.sort === 'source' || fault?.sort === 'ownership' ? undefined : (fault?.driver ?? volume?.driver);
  return driver
    ? { waiter: pod, call: { driver, operation: 'mount', volume, nodeName }, since: pod.deletedAt ?? waitingSince(pod) }
    : undefined;
}

const CALLS: Readonly<Record<string, (scan: Scan, waiter: never) => Call | undefined>> = {
  VolumeAttachment: ofAttachment,
  PersistentVolumeClaim: ofClaim,
  PersistentVolume: ofVolume,
  VolumeSnapshot: ofSnapshot,
  Pod: ofPod,
};

/** The gRPC codes that say nothing about the volume or the node of a call. */
const DRIVER_WIDE: Readonly<Record<string, DriverFault['reason']>> = {
  DeadlineExceeded: 'not-answering',
  Unavailable: 'not-answering',
  Unauthenticated: 'refused',
  PermissionDenied: 'refused',
};
/** A slow call times out too, and then ends well. */
const SLOW_CALL = 3 * MINUTE;

function faultKey({ call, error }: Call): string | undefined {
  const reason = DRIVER_WIDE[grpcCodeOf(error) ?? ''];
  return reason && `${call.driver} ${reason}`;
}

/** The faults that creates, attaches and detaches share. Each type finds those within its own step. */
const sharedFaults = oncePerScan((scan: Scan): Set<string | undefined> => {
  const { view } = scan;
  const calls = distinct([
    ...known(view.list(VolumeAttachment)).map((each) => ofAttachment(scan, each)),
    ...known(view.list(PersistentVolumeClaim)).map((each) =>
      each.phase === 'Pending' ? ofClaim(scan, each) : undefined,
    ),
  ]).filter((each) => faultKey(each) && view.isPast((each.since ?? Infinity) + SLOW_CALL));
  const isShared = (group: readonly Call[]): boolean =>
    new Set(group.map(({ call }) => call.nodeName)).size > 1 &&
    new Set(group.map(({ waiter }) => `${waiter.kind} ${waiter.deletedAt === undefined}`)).size > 1;
  return new Set([...groupBy(calls, faultKey)].flatMap(([key, group]) => (isShared(group) ? key : [])));
});

/** What is wrong with a driver as a whole, when none of its pods shows it. */
function wholeDriverFault(scan: Scan, made: Call): DriverFault | undefined {
  const { call, error, waiter } = made;
  const workload = { kind: CSIDriver.name, name: call.driver };
  const reason = DRIVER_WIDE[grpcCodeOf(error) ?? ''];
  if (reason && sharedFaults(scan).has(faultKey(made))) return { workload, pods: leadersOf(scan, call), reason, error };
  const isCsi = call.operation !== 'mount' && (call.volume ?? (waiter as Partial<VolumeRecord>)).csi;
  const isGone = isCsi && !error && isUninstalled(scan, call.driver);
  return isGone ? { workload, pods: [], reason: 'uninstalled' } : undefined;
}

/** The call that an object waits for, whether or not its driver is known to be at fault. */
export function callOf(scan: Scan, waiter: Meta): Call | undefined {
  return CALLS[waiter.kind]?.(scan, waiter as never);
}

function silentAttacher(
  scan: Scan,
  { call: { driver, operation }, error, since = Infinity }: Call,
): DriverFault | undefined {
  if (
    operation !== 'attach' ||
    error ||
    scan.view.isFuture(since + SLOW_CALL) ||
    !isAttacherSilent(scan, driver, since)
  )
    return undefined;
  const pods = controllerPodsOf(scan, driver, operation).filter(({ ready }) => ready);
  const workload = pods[0] && workloadOf(scan.view, pods[0]);
  return workload && { workload, pods, reason: 'frozen' };
}

export const failedCallOf = oncePerRecord((scan: Scan, waiter: Meta): FailedCall | undefined => {
  const made = callOf(scan, waiter);
  if (!made) return undefined;
  // An attach needs the node's id, which only the node plugin can register.
  const needsNodePlugin = made.error?.includes('does not contain driver');
  const down =
    driverFaultOf(scan, made.call) ??
    (needsNodePlugin ? driverFaultOf(scan, { ...made.call, operation: 'mount' }) : undefined);
  const backend = down ? undefined : askIntegrations(scan, (each) => each.backendFault?.(scan.view, made.call));
  const driver = down ?? (backend ? undefined : (wholeDriverFault(scan, made) ?? silentAttacher(scan, made)));
  return (driver ?? backend) && { ...made, driver, backend };
});

/** From a claim, volume, attachment, snapshot or pod to the driver's pods or its backend. */
export function storageEdgesOf(scan: Scan, waiter: Meta): readonly Edge[] {
  const { call, since, driver, backend } = failedCallOf(scan, waiter) ?? {};
  const reason = `waits for the driver ${call?.driver}`;
  if (driver) return edgesToServer(driver.pods, driver.workload).map(({ on }) => ({ on, reason, since }));
  if (!backend) return [];
  return backend.waitsOn?.length ? backend.waitsOn : [{ on: backend.object, reason, since }];
}
