import { isReadIn } from '../../cluster/kind.ts';
import { ControlPlaneLease, Event, LeaderLease, PersistentVolume, VolumeAttachment } from '../../cluster/kinds.ts';
import type { DriverOperation } from '../../cluster/records/csi-plugins.ts';
import type { LeaseRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { ifFound, known, type View } from '../../cluster/view.ts';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import { groupBy, latest } from '../../lib/order.ts';
import { byName, type Ref } from '../../model/ref.ts';
import { leaseTime } from '../cluster/control-plane.ts';
import { type Context, oncePerRecord, oncePerScan } from '../engine/context.ts';

/** The sidecar that passes each operation to a driver, and how the name of its Lease begins. */
export const SIDECARS: Readonly<Record<DriverOperation, { readonly name: string; readonly leasePrefix?: string }>> = {
  provision: { name: 'csi-provisioner', leasePrefix: '' },
  attach: { name: 'csi-attacher', leasePrefix: 'external-attacher-leader-' },
  resize: { name: 'csi-resizer', leasePrefix: 'external-resizer-' },
  snapshot: { name: 'csi-snapshotter', leasePrefix: 'external-snapshotter-leader-' },
  mount: { name: 'node-driver-registrar' },
};

/** Time for a standby to take over, once a Lease has run out. */
const TAKEOVER = MINUTE;

const leasesByName = oncePerScan(({ view }) =>
  groupBy(
    [ControlPlaneLease, LeaderLease].flatMap((kind) => known(view.list(kind))),
    ({ name }) => name,
  ),
);

const dashed = (name: string): string => name.replaceAll(/[^a-z\d-]/gi, '-');

/** A driver that was moved to another namespace leaves its old Lease behind, so the newest counts. */
export function sidecarLeaseOf(context: Context, driver: string, operation: DriverOperation): LeaseRecord | undefined {
  const { leasePrefix } = SIDECARS[operation];
  if (leasePrefix === undefined) return undefined;
  const leases = leasesByName(context).get(leasePrefix + dashed(driver)) ?? [];
  return byName(leases).sort((a, b) => (b.renewedAt ?? 0) - (a.renewedAt ?? 0))[0];
}

/**
 * A sidecar leads under its hostname, which with hostNetwork is its node's, long or short.
 * Up to 6.1, csi-provisioner takes a random name instead, which fits no pod.
 */
export function holdsLease({ name, nodeName = '' }: PodRecord, lease: LeaseRecord | undefined): boolean {
  const { holder } = lease ?? {};
  return Boolean(holder) && [name, nodeName, nodeName.replace(/\..*/, '')].some((host) => dashed(host) === holder);
}

const SIDECAR_EVENTS: Partial<Record<DriverOperation, RegExp>> = {
  provision: /^(Provisioning|VolumeFailedDelete)/,
  resize: /^(Resizing|VolumeResize)/,
  snapshot: /^Snapshot/,
};

function lastWorkedAt(view: View, driver: string, operation: DriverOperation): number | undefined {
  if (operation === 'attach') {
    const own = known(view.list(VolumeAttachment)).filter((each) => each.driver === driver);
    return latest(own.flatMap(({ attached, createdAt, errorAt }) => [errorAt, attached ? createdAt : undefined]));
  }
  const made = known(operation === 'provision' ? view.list(PersistentVolume) : []).filter(
    ({ annotations }) => annotations['pv.kubernetes.io/provisioned-by'] === driver,
  );
  const events = known(view.list(Event)).filter(
    ({ reason, source }) => source?.includes(driver) && SIDECAR_EVENTS[operation]?.test(reason),
  );
  return latest([...made.map(({ createdAt }) => createdAt), ...events.map(({ lastAt }) => lastAt)]);
}

/** The sidecar's Lease, if nothing renews it. One that has worked since then runs without leader election. */
export function staleLeaseOf(context: Context, driver: string, operation: DriverOperation): LeaseRecord | undefined {
  const lease = sidecarLeaseOf(context, driver, operation);
  const staleAt = lease && context.view.poll(staleSince, lease);
  return staleAt !== undefined && (lastWorkedAt(context.view, driver, operation) ?? 0) < staleAt ? lease : undefined;
}

function staleSince(view: View, { name, namespace }: Ref): number | undefined {
  const kind = isReadIn(ControlPlaneLease, namespace) ? ControlPlaneLease : LeaderLease;
  const { renewedAt = Infinity, durationSeconds = 0 } = ifFound(view.get(kind, name, namespace)) ?? {};
  const staleAt = renewedAt + durationSeconds * SECOND + TAKEOVER;
  return view.isPast(staleAt) && staleAt < leaseTime(view) ? staleAt : undefined;
}

/** A running csi-attacher reports even a hang within seconds, so its silence shows a freeze where its Lease is unread. */
export function isAttacherSilent(context: Context, driver: string, since: number): boolean {
  return !sidecarLeaseOf(context, driver, 'attach') && attacherWorkedAt(context, driver) < since + TAKEOVER;
}

const attacherWorkedAt = oncePerRecord(({ view }, driver: string) => lastWorkedAt(view, driver, 'attach') ?? 0);

/** When the newest of the attachments that a driver has made was asked for. */
export const attacherSucceededAt = oncePerRecord(({ view }, driver: string): number => {
  const made = known(view.list(VolumeAttachment)).filter((each) => each.driver === driver && each.attached);
  return latest(made.map(({ createdAt }) => createdAt)) ?? 0;
});

/** Whether a standby or a fresh process has had its chance to take the Lease. Then one more restart will not help. */
export function cannotLead(pods: readonly PodRecord[], { renewedAt = 0 }: LeaseRecord): boolean {
  const startedSince = ({ createdAt = 0, readySince = 0, containers }: PodRecord): boolean =>
    createdAt > renewedAt ||
    (readySince > renewedAt && containers.some(({ lastExitCode }) => lastExitCode !== undefined));
  return pods.length > 1 || pods.some(startedSince);
}
