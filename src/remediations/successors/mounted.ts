import { attachmentsOfVolume } from '../../cluster/indexes.ts';
import { CSIDriver, Node } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { ClaimRecord, VolumeRecord } from '../../cluster/records/storage.ts';
import { ifFound, isFound, known, type View } from '../../cluster/view.ts';
import type { Context } from '../../diagnosis/engine/context.ts';
import { eventsAbout } from '../../diagnosis/engine/statements.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { isDiskGone } from '../../diagnosis/volumes/driver-errors.ts';
import { type DriverFault, driverFaultOf } from '../../diagnosis/volumes/drivers.ts';
import { claimsOf, volumeOf } from '../../diagnosis/volumes/volumes.ts';
import { workloadOf } from '../../diagnosis/workloads/workloads.ts';
import { distinct } from '../../lib/order.ts';
import type { DrainFinding } from '../../model/drain.ts';
import { formatRef, shortName } from '../../model/ref.ts';
import { volumesOf } from '../../scheduling/placement.ts';
import type { Successor } from '../../scheduling/successor.ts';
import { finding } from '../drain/finding.ts';
import { mayMove, type Removal } from './removal.ts';
import { isStarting } from '../../diagnosis/pods/pods.ts';

/** What would keep a successor from mounting the data that the old pod has. */
export function mountBlockers(context: Context, removal: Removal, successor: Successor): DrainFinding[] {
  const { view } = context;
  const { pod, next } = successor;
  const answers = claimsOf(view, next);
  const ofClaims = next.claims.map(({ name, ephemeral }, position) => {
    const claim = answers[position];
    if (ephemeral || !claim || claim === 'unread') return undefined;
    if (claim !== 'absent') return lostClaim(view, pod, claim);
    const missing = { kind: 'PersistentVolumeClaim', namespace: pod.namespace, name };
    return finding(
      missing,
      'claim-missing',
      `${nameOf(missing)} does not exist, and the replacement of ${pod.name} needs it.`,
    );
  });
  const drivers = volumesOf(context, next).map((volume) => deadDriver(context, removal, successor, volume));
  return distinct([...ofClaims, ...drivers, dataLeftBehind(context, removal, successor)]);
}

function lostClaim(view: View, pod: PodRecord, claim: ClaimRecord): DrainFinding | undefined {
  const name = nameOf(claim);
  if (claim.deletedAt !== undefined) {
    const message = `${name} is deleted, and goes when its last pod does. The replacement of ${pod.name} would not get its data.`;
    return finding(claim, 'claim-deleting', message);
  }
  const lastMount = `${pod.name} still has it mounted, and a new pod could not mount it. Copy the data out first.`;
  const volume = volumeOf(view, claim);
  if (claim.phase === 'Lost' || (claim.volumeName && volume === 'absent')) {
    return finding(claim, 'claim-lost', `${name} has lost its PV. ${lastMount}`);
  }
  if (!isFound(volume)) return undefined;
  if (volume.deletedAt !== undefined) {
    return finding(volume, 'volume-deleting', `PV ${volume.name} of ${name} is deleted. ${lastMount}`);
  }
  const errors = [
    ...known(view.find(attachmentsOfVolume, volume.name)).flatMap((each) => [each.attachError, each.detachError]),
    ...[claim, volume].flatMap((each) =>
      eventsAbout(view, each).flatMap(({ warning, message, reason }) =>
        warning && !reason.startsWith('Provisioning') ? message : [],
      ),
    ),
  ];
  const message = `The storage driver cannot find the disk of ${name}. ${lastMount}`;
  return errors.some((error) => isDiskGone(error)) ? finding(claim, 'disk-missing', message) : undefined;
}

/** The old pod's node must unmount the volume, the controller must move it, and the new node must mount it. */
function deadDriver(
  context: Context,
  removal: Removal,
  successor: Successor,
  volume: VolumeRecord,
): DrainFinding | undefined {
  const { view } = context;
  const { pod } = successor;
  const { driver } = volume;
  const pluginOn = (nodeName?: string): DriverFault | undefined =>
    driverFaultOf(context, { driver, operation: 'mount', nodeName });
  const onEveryNode = (): DriverFault | undefined => {
    // A node that an autoscaler has yet to add gets a plugin of its own.
    if (removal.findNode(successor, ({ name }) => !isFound(view.get(Node, name)) || !pluginOn(name))) return undefined;
    const node = removal.findNode(successor, () => true);
    return node && pluginOn(node.name);
  };
  const attaches = volume.attachable ?? ifFound(view.get(CSIDriver, driver))?.attachRequired ?? true;
  const fault =
    (attaches ? driverFaultOf(context, { driver, operation: 'attach' }) : undefined) ??
    (isStarting(pod) ? undefined : pluginOn(pod.nodeName)) ??
    onEveryNode();
  // Replacing the driver's own pod is the cure.
  if (!fault || formatRef(fault.workload) === formatRef(workloadOf(view, pod) ?? pod)) return undefined;
  const message = `The storage driver ${driver} is down: ${nameOf(fault.workload)} has no ready pod${fault.nodeName ? ` on ${fault.nodeName}` : ''}. The replacement of ${shortName(pod)} could not mount its volume.`;
  return finding(fault.workload, 'driver-down', message);
}

/** What every node has its own of: devices, sockets, settings, logs, and the state of the kubelet and the runtime. */
const NODE_FILES =
  /^\/?$|\.(sock|lock)$|^\/(boot|dev|etc|lib|lib64|proc|run|sys|tmp|usr\/(s?bin|lib\w*|share|src)|opt\/cni|var\/(cache|log|run|tmp|lib\/(kubelet|docker|containerd|containers|cni)))(\/|$)/;

/** The first hostPath in which a pod may keep data of its own. */
export function hostPathData({ inline }: PodRecord): string | undefined {
  return inline.find(({ hostPath, readOnly }) => hostPath && !readOnly && !NODE_FILES.test(hostPath))?.hostPath;
}

/** The scheduler does not know that a hostPath holds data, so a pod on another node gets an empty directory. */
function dataLeftBehind(context: Context, removal: Removal, successor: Successor): DrainFinding | undefined {
  const { pod, next } = successor;
  const needed = volumesOf(context, next);
  const path =
    volumesOf(context, pod).find((volume) => volume.hostPath && needed.includes(volume))?.hostPath ?? hostPathData(pod);
  if (!path || !mayMove(removal, successor)) return undefined;
  const message = `${shortName(pod)} keeps data in the hostPath ${path} of ${pod.nodeName}. On another node, its replacement would start without that data.`;
  return finding(pod, 'host-path', message);
}
