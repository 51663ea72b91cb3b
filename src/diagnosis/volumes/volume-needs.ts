import { attachmentsOfVolume, diskId, nodesWithDisk, podsOfClaim } from '../../cluster/indexes.ts';
import type { EventRecord } from '../../cluster/records/events.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { AttachmentRecord, ClaimRecord, VolumeRecord } from '../../cluster/records/storage.ts';
import { ifFound, isFound, known, type View } from '../../cluster/view.ts';
import { compareText, distinct, NONE } from '../../lib/order.ts';
import { byName, shortName } from '../../model/ref.ts';
import { type Context, oncePerRecord, oncePerScan } from '../engine/context.ts';
import { eventsAbout } from '../engine/statements.ts';
import { isFinished, isStarting, unsettledPods } from '../pods/pods.ts';
import { claimsOf, isSingleNode, namesVolume, volumeOf } from './volumes.ts';

const LOCKED =
  /is still being used|has watchers|(in use|mounted|attached) (by|on|to) (another|other|a different) (node|host)/i;

/** Another node's grip on a volume that only one node can have. */
export interface VolumeHolder {
  readonly nodeName: string;
  /** Absent for in-tree plugins, which show only in the node's status. */
  readonly attachment?: AttachmentRecord;
  /** The unfinished pods that use the volume there. */
  readonly users: readonly PodRecord[];
}

/** Where one volume of a starting pod stands. */
export interface VolumeNeed {
  readonly pod: PodRecord;
  readonly claim: ClaimRecord;
  readonly volume?: VolumeRecord;
  /** Its attachment to the pod's own node. */
  readonly attachment?: AttachmentRecord;
  /** False too while another node's lock keeps it from being mounted. */
  readonly attached: boolean;
  /** Empty once it is attached to the pod's own node. */
  readonly holds: readonly VolumeHolder[];
}

/** Some storage, such as Ceph RBD, attaches anywhere, and keeps out a second node only when that one mounts. */
export function lockOn(view: View, pod: PodRecord, volumeName = ''): string | undefined {
  const isLock = ({ reason, message }: EventRecord): boolean =>
    reason === 'FailedMount' && message.includes(volumeName) && LOCKED.test(message);
  return pod.sandboxReady ? undefined : eventsAbout(view, pod).find(isLock)?.message;
}

function nodesReporting(view: View, volume: VolumeRecord | undefined): string[] {
  if (!volume?.handle) return [];
  return known(view.find(nodesWithDisk, diskId(volume.handle)))
    .filter(({ volumesAttached }) => volumesAttached.some((name) => namesVolume(name, volume)))
    .map(({ name }) => name);
}

function needOf(view: View, pod: PodRecord, claim: ClaimRecord): VolumeNeed {
  const volume = ifFound(volumeOf(view, claim));
  const listing = claim.volumeName ? view.find(attachmentsOfVolume, claim.volumeName) : [];
  const attachments = known(listing);
  const attachment = attachments.find(({ nodeName }) => nodeName === pod.nodeName);
  const onlyInStatus = listing === 'unread' || (attachments.length === 0 && !volume?.csi);
  const nodeNames = onlyInStatus ? nodesReporting(view, volume) : attachments.map(({ nodeName }) => nodeName);
  const attached = attachment
    ? attachment.attached && attachment.deletedAt === undefined
    : nodeNames.includes(pod.nodeName ?? '');
  const need = { pod, claim, volume, attachment, attached, holds: [] };
  if (!isSingleNode(volume ?? claim)) return need;
  const holds = holdsOn(view, need, nodeNames, attachments);
  return holds.length > 0 ? { ...need, attached: false, holds } : need;
}

function holdsOn(
  view: View,
  { pod, claim, attachment, attached }: VolumeNeed,
  attachedTo: readonly string[],
  attachments: readonly AttachmentRecord[],
): VolumeHolder[] {
  const locked = lockOn(view, pod, claim.volumeName) !== undefined;
  if (attached && !locked) return [];
  const users = known(view.find(podsOfClaim, shortName(claim))).filter((other) => other !== pod && !isFinished(other));
  // The scheduler itself keeps a second pod from a ReadWriteOncePod claim, attached or not.
  const exclusive = !pod.nodeName && claim.accessModes.includes('ReadWriteOncePod');
  const rivals = users.filter((user) => exclusive || (locked && !isStarting(user)));
  const isInTheWay = (hold: VolumeHolder): boolean => {
    if (attached) return !hold.users.some(isStarting);
    return !attachment || !hold.attachment || standsInTheWay(hold.attachment, attachment);
  };
  return distinct([...attachedTo, ...rivals.map(({ nodeName }) => nodeName)])
    .filter((nodeName) => nodeName !== pod.nodeName)
    .sort(compareText)
    .map((nodeName) => ({
      nodeName,
      attachment: attachments.find((each) => each.nodeName === nodeName),
      users: byName(users.filter((user) => user.nodeName === nodeName)),
    }))
    .filter(isInTheWay);
}

/** Of two attachments of one volume, whether the first is the old one. Never true both ways round. */
export function standsInTheWay(old: AttachmentRecord, wanted: AttachmentRecord): boolean {
  if (wanted.attached || wanted.deletedAt !== undefined || old.nodeName === wanted.nodeName) return false;
  return old.attached || old.deletedAt !== undefined || (old.createdAt ?? 0) < (wanted.createdAt ?? 0);
}

const needsOfStarting = oncePerRecord(({ view }, pod: PodRecord) =>
  claimsOf(view, pod)
    .filter(isFound)
    .map((claim) => needOf(view, pod, claim)),
);

export function needsOf(context: Context, pod: PodRecord): readonly VolumeNeed[] {
  return pod.claims.length > 0 && isStarting(pod) ? needsOfStarting(context, pod) : NONE;
}

const allNeeds = oncePerScan((context) =>
  byName(unsettledPods(context).filter(({ claims }) => claims.length > 0)).flatMap((pod) => needsOf(context, pod)),
);

/** Whether a pod that has a node is kept from its volume by another node, or by its own attachment. */
export function isObstructed({ pod, attachment, attached, holds }: VolumeNeed): boolean {
  return pod.nodeName !== undefined && !attached && (holds.length > 0 || attachment !== undefined);
}

const needsByAttachment = oncePerScan((context) => {
  const needs = new Map<AttachmentRecord, VolumeNeed[]>();
  for (const need of allNeeds(context).filter(isObstructed)) {
    for (const attachment of distinct([need.attachment, ...need.holds.map((hold) => hold.attachment)])) {
      needs.set(attachment, [...(needs.get(attachment) ?? []), need]);
    }
  }
  return needs;
});

/** The needs that cannot be met until this attachment attaches, or goes. */
export function blockedBy(context: Context, attachment: AttachmentRecord): readonly VolumeNeed[] {
  return needsByAttachment(context).get(attachment) ?? [];
}

/** The pod's newest event about attaching this volume, if it tells of a failure. */
export function attachComplaint(view: View, { pod, claim }: VolumeNeed): string | undefined {
  const event = eventsAbout(view, pod).find(
    ({ reason, message }) => reason.endsWith('AttachVolume') && message.includes(`"${claim.volumeName}"`),
  );
  return event?.reason === 'FailedAttachVolume' ? event.message : undefined;
}
