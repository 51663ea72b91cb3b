import { attachmentsOnNode } from '../../cluster/indexes.ts';
import type { Kind } from '../../cluster/kind.ts';
import { Node, PersistentVolume, Pod, VolumeAttachment } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { AttachmentRecord, VolumeRecord } from '../../cluster/records/storage.ts';
import { ifFound, known, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct, earliest, groupBy } from '../../lib/order.ts';
import { count, listed } from '../../lib/words.ts';
import type { Ref } from '../../model/ref.ts';
import { driverNamed, scanner, type Several, type Symptom } from '../engine/scanner.ts';
import { errorSignature, eventsAbout } from '../engine/statements.ts';
import { nameOf, nodeNamed, type Scan } from '../engine/vertex.ts';
import { DELETE_PVC_HARM, names, oneOrMany, says } from '../engine/wording.ts';
import { diskOf } from '../nodes/down-nodes.ts';
import { isNodeReady } from '../nodes/nodes.ts';
import { isStarting, waitingSince } from '../pods/pods.ts';
import { callSignature, driverAdvice, grpcCodeOf, isDiskGone, meaningOfErrors } from './driver-errors.ts';
import type { CallNames } from './error-meanings.ts';
import { attachComplaint, blockedBy, needsOf, type VolumeNeed } from './volume-needs.ts';
import { diskName, isSingleNode, livePodsOf } from './volumes.ts';

interface AttachSymptom extends Symptom {
  readonly disk: Ref;
  readonly nodeName: string;
  readonly volume?: VolumeRecord;
  readonly driver?: string;
  readonly error?: string;
  /** An earlier one, which a timeout or a rate limit may since have hidden. */
  readonly otherError?: string;
  readonly sharing?: string;
}

function otherComplaint(view: View, { pod, claim, attachment }: VolumeNeed): string | undefined {
  const latest = attachment?.attachError;
  const failed = `Attach failed for volume "${claim.volumeName}"`;
  return (
    latest &&
    eventsAbout(view, pod).findLast(({ message }) => message.includes(failed) && !message.includes(latest))?.message
  );
}

/** Kubernetes takes a volume's word that it can be shared, and leaves the storage system to refuse. */
function sharingOf(view: View, { pod, claim, volume }: VolumeNeed): string | undefined {
  const others = livePodsOf(view, claim).filter((other) => other.nodeName !== pod.nodeName && !isStarting(other));
  if (others.length === 0 || isSingleNode(volume ?? claim)) return undefined;
  return `${claim.name} is ${listed(claim.accessModes)} and in use by ${names(others, 2)} on ${others[0]?.nodeName}, which not every disk allows.`;
}

function ofAttachment(scan: Scan, attachment: AttachmentRecord): AttachSymptom[] {
  const { view } = scan;
  if (attachment.attached || attachment.deletedAt !== undefined || !isNodeReady(view, attachment.nodeName)) return [];
  const needs = blockedBy(scan, attachment).filter((need) => need.attachment === attachment);
  // A volume that a pod uses on another healthy node is right not to attach.
  const holds = needs.flatMap((need) => need.holds);
  if (holds.some(({ users, nodeName }) => users.length > 0 && isNodeReady(view, nodeName))) return [];
  return [
    {
      disk: diskOf(view, attachment),
      nodeName: attachment.nodeName,
      volume: ifFound(view.get(PersistentVolume, attachment.volumeName ?? '')),
      driver: attachment.driver,
      error: attachment.attachError ?? (needs[0] && attachComplaint(view, needs[0])),
      otherError: needs[0] && otherComplaint(view, needs[0]),
      sharing: needs[0] && sharingOf(view, needs[0]),
      since: attachment.createdAt ?? earliest(needs.map(({ pod }) => waitingSince(pod))),
    },
  ];
}

/** In-tree plugins make no attachment objects, so their failures show only in the events of the pod that waits. */
function withoutAttachment(view: View, need: VolumeNeed): AttachSymptom[] {
  const { pod, claim, volume } = need;
  if (need.attachment || need.attached || need.holds.length > 0 || !pod.nodeName || pod.sandboxReady) return [];
  const error = attachComplaint(view, need);
  if (!error || /Multi-Attach|Waiting for detach/.test(error) || !isNodeReady(view, pod.nodeName)) return [];
  return [
    {
      disk: claim,
      nodeName: pod.nodeName,
      volume,
      driver: volume?.driver,
      error,
      since: waitingSince(pod),
    },
  ];
}

/** The node has taken another disk of this driver since, so it is not what fails. */
function attachesOthers(view: View, { nodeName, driver, since = Infinity }: AttachSymptom): boolean {
  return known(view.find(attachmentsOnNode, nodeName)).some(
    (other) => other.attached && other.driver === driver && (other.createdAt ?? 0) > since + MINUTE,
  );
}

function causeOf(view: View, failure: AttachSymptom): Pick<Symptom, 'cause' | 'reason'> {
  const { volume, error, otherError, driver, nodeName } = failure;
  if (volume && [error, otherError].some(isDiskGone)) return { cause: volume, reason: 'disk-gone' };
  const blames =
    meaningOfErrors('attach', [error, otherError])?.blames ??
    (error && attachesOthers(view, failure) ? 'volume' : 'node');
  return { cause: { volume, driver: driverNamed(driver), node: undefined }[blames] ?? nodeNamed(nodeName) };
}

/** What failures with one error have in common. A few disks can each be gone, but many are in another account. */
function sharedBy(group: Several<AttachSymptom>): Ref | undefined {
  const [{ reason, volume, nodeName, driver, cause }] = group;
  if (reason && group.length < 3) return undefined;
  if (volume && group.every((each) => each.volume === volume)) return volume;
  const onOneNode = cause?.kind === Node.name && group.every((each) => each.nodeName === nodeName);
  return onOneNode ? cause : driverNamed(driver);
}

function adviceFor(
  scan: Scan,
  roots: Several<AttachSymptom>,
  errors: readonly (string | undefined)[],
  { driver, node }: Pick<CallNames, 'driver' | 'node'>,
): string {
  const [{ cause, reason, sharing, volume, nodeName, disk: claim }] = roots;
  const disk = diskName(volume);
  if (reason)
    return `Check in the storage system that ${disk} is really gone, and not in another account or region. If it is, restore a snapshot or backup into a new PVC, and then replace the pod. Retries cannot help.`;
  if (sharing && cause === volume)
    return `Keep the pods that use ${nameOf(claim)} on one node, or move its data to storage that can be shared. Do not detach it from the pod that has it.`;
  // Moving a pod escapes a timeout only where one node is the cause.
  if (grpcCodeOf(errors[0]) === 'DeadlineExceeded' && roots.some((each) => each.nodeName !== nodeName))
    return `Restart the controller of ${driver}, which does not touch mounted disks. If attaches still time out, check that the storage system is up, and that the controller can reach it.`;
  const meant = driverAdvice(scan, errors, { step: 'attach', driver, disk, node });
  if (meant) return meant;
  if (!errors[0])
    return `Check that the controller of ${driver} and its csi-attacher are running, and restart them if they are. If the driver needs no attach, its CSIDriver object must say attachRequired: false.`;
  if (cause?.kind === 'CSIDriver') return `Check the log and the credentials of ${driver}.`;
  return `Check ${disk}${cause === volume ? '' : ` and the machine of ${node}`} in the storage system.`;
}

export const attachFailing = scanner<AttachmentRecord | PodRecord, AttachSymptom>({
  type: 'attach-failing',
  topic: 'volumes',
  severity: 'critical',
  after: 5 * MINUTE,
  reference: {
    when: 'A volume does not attach to a live node.',
    cause:
      'The PersistentVolume, Node or `CSIDriver/<name>` that the error blames or the failures share; else the Node',
    reasons: ['disk-gone'],
  },
  kinds: [VolumeAttachment, Pod] as Kind<AttachmentRecord | PodRecord>[],
  needs: [Node, VolumeAttachment],

  classify(scan, subject) {
    const failures =
      'containers' in subject
        ? needsOf(scan, subject).flatMap((need) => withoutAttachment(scan.view, need))
        : ofAttachment(scan, subject);
    return failures.map((failure) => ({
      ...failure,
      ...causeOf(scan.view, failure),
      routine: true,
    }));
  },

  shares: [
    {
      key: ({ driver, error }) => `${driver} ${callSignature(error)}`,
      cause: sharedBy,
      fewest: 2,
    },
  ],

  explain(scan, roots) {
    const [{ cause, since, otherError, sharing, volume, reason }] = roots;
    const disks = roots.map(({ disk }) => disk);
    const nodes = distinct(roots.map(({ nodeName }) => nodeName)).sort();
    const where = nodes.length > 2 ? count(nodes.length, 'node') : listed(nodes);
    const drivers = listed(distinct(roots.map(({ driver }) => driver))) || 'its driver';
    const [error, second] = [
      ...groupBy(distinct([...roots.map((each) => each.error), otherError]), errorSignature).values(),
    ].map(([first]) => first);
    const root = reason
      ? `the disk ${volume?.handle} of ${names(disks, 2)} no longer exists`
      : `${drivers} ${error ? 'fails to attach' : 'has not answered the request to attach'} ${names(disks, 2)} to ${where}`;
    return {
      title: reason
        ? `The disk of ${listed(disks.map(nameOf), 2)} no longer exists`
        : `${count(roots.length, 'volume')} will not attach to ${where}`,
      chain: [{ text: root, since }],
      explanation: [
        `The ${oneOrMany(nodes, 'node is', 'nodes are')} healthy, but ${root}.`,
        says('The driver', error, 'Attach error'),
        says('It also', second, 'Attach error'),
        sharing,
      ],
      advice: [adviceFor(scan, roots, [error, second], { driver: drivers, node: where })],
      harm:
        cause.kind === 'Node' || (cause.kind === PersistentVolume.name && !reason)
          ? `Do not delete the VolumeAttachment: that only starts the same try again. ${DELETE_PVC_HARM}`
          : 'Do not drain, reboot or replace nodes: the fault is not in them, and each pod that moves must attach its disk again.',
      affected: disks,
    };
  },
});
