import type { Kind } from '../../cluster/kind.ts';
import { Node, PersistentVolume, Pod, VolumeAttachment } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { AttachmentRecord, VolumeRecord } from '../../cluster/records/storage.ts';
import { ifFound, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct, earliest, groupBy } from '../../lib/order.ts';
import { count, listed } from '../../lib/words.ts';
import type { Ref } from '../../model/ref.ts';
import { driverNamed, scanner, type Story, type Symptom } from '../engine/scanner.ts';
import { nameOf, nodeNamed, type Scan } from '../engine/vertex.ts';
import { describeCommand, evidence, finalizersOf, names, oneOrMany, says } from '../engine/wording.ts';
import { diskOf } from '../nodes/down-nodes.ts';
import { isFenced, isNodeReady, isReady } from '../nodes/nodes.ts';
import { waitingSince } from '../pods/pods.ts';
import { callSignature, driverAdvice } from './driver-errors.ts';
import { blockedBy, isObstructed, needsOf, type VolumeNeed } from './volume-needs.ts';
import { diskName, isInUseOn, secondAttachmentOf } from './volumes.ts';

interface DetachSymptom extends Symptom {
  readonly disk: Ref;
  readonly volume?: VolumeRecord;
  readonly attachment?: AttachmentRecord;
  /** Its attachment to another node, which only one node may have. */
  readonly second?: AttachmentRecord;
}

/** After a detach has failed, Kubernetes attaches the disk to the next node, and some storage systems let it. */
function attachedTwice(scan: Scan, attachment: AttachmentRecord): DetachSymptom | undefined {
  const { view } = scan;
  const second = secondAttachmentOf(view, attachment);
  // A storage system that keeps the second pod waiting has a lock of its own.
  if (!second || (attachment.deletedAt === undefined && blockedBy(scan, attachment).length > 0)) return undefined;
  return {
    cause: nodeNamed(attachment.nodeName),
    reason: 'attached-twice',
    attachment,
    second,
    disk: diskOf(view, attachment),
    volume: ifFound(view.get(PersistentVolume, attachment.volumeName ?? '')),
    after: 0,
  };
}

const HARM =
  'Do not remove the VolumeAttachment or its finalizer, or force the detach of a disk that may still be mounted: two writers corrupt it. Do not delete the machine: some platforms delete attached disks with it.';

function twiceStory({ attachment, second, disk, volume, since }: DetachSymptom, all: readonly Ref[]): Story {
  const [old, next] = [attachment?.nodeName, second?.nodeName];
  return {
    title: `${nameOf(disk)} is attached to both ${old} and ${next}`,
    chain: [{ text: `${nameOf(disk)} is still attached to ${old}`, since }, { text: `it is attached to ${next} too` }],
    explanation: [
      `${nameOf(disk)} is for one node at a time, but is attached to both ${old} and ${next}. If both write to it, its data is corrupted.`,
      all.length > 1 && `Also still attached: ${names(all.filter((each) => each !== disk))}.`,
      says('The driver', attachment?.detachError, 'Detach error'),
    ],
    advice: [
      `Check that nothing on ${old} has ${diskName(volume)} mounted, then detach it from ${old} in the storage system. Keep ${old} cordoned until that is done.`,
    ],
    harm: HARM,
    evidence: [evidence('Disk', volume?.handle)],
    commands: distinct([attachment, second]).map(describeCommand),
    affected: all,
  };
}

function failsAfterFence(view: View, { nodeName, detachError }: AttachmentRecord): boolean {
  const node = ifFound(view.get(Node, nodeName));
  return detachError !== undefined && node !== undefined && !isReady(node) && isFenced(node);
}

/** The detach was asked for, and does not finish. */
function unfinished(scan: Scan, attachment: AttachmentRecord): DetachSymptom | false {
  const { view } = scan;
  return (
    (isNodeReady(view, attachment.nodeName) || failsAfterFence(view, attachment)) && {
      cause: nodeNamed(attachment.nodeName),
      attachment,
      disk: diskOf(view, attachment),
      volume: ifFound(view.get(PersistentVolume, attachment.volumeName ?? '')),
      severity: blockedBy(scan, attachment).length > 0 ? 'critical' : 'warning',
      routine: isNodeReady(view, attachment.nodeName),
    }
  );
}

/** No pod there uses the volume and one waits elsewhere, yet no detach has been asked for. In-tree plugins have no attachment. */
function unasked(
  { view }: Scan,
  needs: readonly VolumeNeed[],
  attachment: AttachmentRecord | undefined,
): DetachSymptom[] {
  const idle = needs
    .filter(isObstructed)
    .flatMap((need) => need.holds.map((hold) => ({ ...need, hold })))
    .filter(
      ({ hold }) => hold.attachment === attachment && hold.users.length === 0 && isNodeReady(view, hold.nodeName),
    );
  return [...groupBy(idle, ({ hold }) => hold.nodeName)].map(([nodeName, group]) => ({
    cause: nodeNamed(nodeName),
    attachment,
    disk: group[0].claim,
    volume: group[0].volume,
    since: earliest(group.map(({ pod }) => waitingSince(pod))),
    borrowedClock: true,
    routine: true,
  }));
}

export const detachFailing = scanner({
  type: 'detach-failing',
  topic: 'volumes',
  severity: 'critical',
  after: 10 * MINUTE,
  reference: {
    when: 'An attachment on a live node is deleted and does not go, or no pod there uses it while one waits elsewhere. Or a single-node disk is attached to two nodes.',
    cause: 'The Node; `CSIDriver/<name>` for one error on several',
    after: '10m; at once if attached twice',
    severity: 'Critical if a pod waits or it is attached twice, else warning',
    reasons: ['attached-twice'],
  },
  kinds: [VolumeAttachment, Pod] as Kind<AttachmentRecord | PodRecord>[],
  needs: [Node, VolumeAttachment],

  classify(scan, subject) {
    if ('containers' in subject) return unasked(scan, needsOf(scan, subject), undefined);
    const twice = attachedTwice(scan, subject);
    if (twice) return twice;
    return subject.deletedAt === undefined
      ? unasked(scan, blockedBy(scan, subject), subject)
      : unfinished(scan, subject);
  },

  shares: [
    {
      key: ({ attachment }) =>
        attachment?.deletedAt !== undefined && `${attachment.driver} ${callSignature(attachment.detachError)}`,
      cause: ([{ attachment }]) => driverNamed(attachment?.driver),
      fewest: 2,
    },
  ],

  // Some platforms delete a machine's disks with it, so this comes before any advice to replace the machine.
  precaution: ({ view }, [{ attachment, volume }]) =>
    attachment &&
    failsAfterFence(view, attachment) &&
    `Check that ${attachment.nodeName} is still off, then force the detach of ${diskName(volume)} in the storage system: the driver cannot do it.`,

  explain(scan, roots) {
    const { view } = scan;
    const [{ cause, since, attachment }] = roots;
    const nodes = distinct(roots.map((each) => each.attachment?.nodeName ?? cause.name)).sort();
    const where = listed(nodes, 2);
    const node = ifFound(view.get(Node, cause.name));
    const disks = roots.map(({ disk }) => disk);
    const twice = roots.find(({ second }) => second);
    if (twice) return twiceStory(twice, disks);
    const drivers = listed(distinct(roots.map((each) => each.attachment?.driver ?? each.volume?.driver)));
    const error = roots.find((each) => each.attachment?.detachError)?.attachment?.detachError;
    const mounted = roots.some(({ volume }) => node && volume && isInUseOn(node, volume));
    const asked = attachment?.deletedAt !== undefined;
    const why = asked
      ? `the detach was asked for, and ${drivers} has not done it`
      : `no pod there uses it, but ${mounted ? 'the kubelet still reports it in use (volumesInUse)' : 'no detach has been asked for'}`;
    const disk = roots.length > 1 ? 'the disks' : diskName(roots[0].volume);
    const byHand = `Check that nothing on ${where} has ${disk} mounted, then detach ${oneOrMany(roots, 'it', 'them')} in the storage system. If that fails too, drain and reboot ${where}.`;
    const restart = `Restart the controller of ${drivers}, which does not touch mounted disks. Check that its csi-attacher runs, and read its log.`;
    const ofDriver = error && cause.kind === Node.name ? byHand : restart;
    const whereToLook = asked ? ofDriver : "Read the log of the controller manager's attach-detach controller.";
    const meant = driverAdvice(scan, error, { step: 'detach', driver: drivers, disk, node: where });
    return {
      title: `${count(roots.length, 'volume')} will not detach from ${where}`,
      chain: [
        { text: `${names(disks, 2)} ${oneOrMany(disks, 'is', 'are')} still attached to ${where}`, since },
        { text: why },
      ],
      explanation: [
        `${names(disks)} (${drivers}) will not detach from ${where}, which ${oneOrMany(nodes, 'is', 'are')} Ready: ${why}.`,
        asked && attachment.finalizers.length > 0 && `The VolumeAttachment is held by ${finalizersOf(attachment)}.`,
        says('The driver', error, 'Detach error'),
      ],
      advice: [
        meant,
        mounted
          ? `Look on ${cause.name} for a mount that hangs or a process that keeps it open, and read the kubelet's log. If it will not unmount, drain and reboot the node.`
          : !meant && whereToLook,
      ],
      harm: HARM,
      evidence: [evidence('Disk', roots[0].volume?.handle)],
      commands: [describeCommand(attachment ?? cause)],
      affected: disks,
    };
  },
});
