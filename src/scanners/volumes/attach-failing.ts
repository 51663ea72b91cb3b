import { Event, Node, PersistentVolumeClaim, Pod, VolumeAttachment } from '../../cluster/kinds.ts';
import type { AttachmentRecord } from '../../cluster/records/storage.ts';
import { known, type View } from '../../cluster/view.ts';
import { eventsAbout } from '../../facts/events.ts';
import { diskOf } from '../../facts/holdings.ts';
import { isNodeReady } from '../../facts/nodes.ts';
import { isStarting, waitingSince } from '../../facts/pod-states.ts';
import { allNeeds, attachComplaint, blockedBy, type VolumeNeed } from '../../facts/volume-needs.ts';
import { isSingleNode, livePodsOf } from '../../facts/volumes.ts';
import { MINUTE } from '../../model/duration.ts';
import { distinct, earliest } from '../../model/order.ts';
import type { Ref } from '../../model/ref.ts';
import { count, listed } from '../../model/words.ts';
import type { Scan } from '../hooks.ts';
import type { Scanner, Symptom } from '../scanner.ts';
import { describeCommand, evidence, names, says } from '../wording.ts';
import { driverAdvice } from './driver-errors.ts';

const COMMON = { severity: 'critical', after: 5 * MINUTE, routine: true } as const;

interface AttachSymptom extends Symptom {
  readonly disk: Ref;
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
  const needs = blockedBy(scan, attachment).filter((need) => need.attachment === attachment);
  // A volume that a pod uses on another healthy node is right not to attach.
  const holds = needs.flatMap((need) => need.holds);
  if (holds.some(({ users, nodeName }) => users.length > 0 && isNodeReady(view, nodeName))) return [];
  return [
    {
      ...COMMON,
      subject: attachment,
      cause: { kind: 'Node', name: attachment.nodeName },
      disk: diskOf(view, attachment),
      driver: attachment.driver,
      error: attachment.attachError ?? (needs[0] && attachComplaint(view, needs[0])),
      otherError: needs[0] && otherComplaint(view, needs[0]),
      sharing: needs[0] && sharingOf(view, needs[0]),
      since: attachment.createdAt ?? earliest(needs.map(({ pod }) => waitingSince(pod))),
      basis: [VolumeAttachment],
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
      ...COMMON,
      subject: pod,
      cause: { kind: 'Node', name: pod.nodeName },
      disk: claim,
      driver: volume?.driver,
      error,
      since: waitingSince(pod),
      basis: [Pod, PersistentVolumeClaim, Event],
    },
  ];
}

export const attachFailing: Scanner<AttachSymptom> = {
  type: 'attach-failing',
  topic: 'volumes',
  reference: {
    when: 'A volume does not attach to a live node.',
    after: '5m',
    cause: 'The Node',
    severity: 'Critical',
  },
  needs: [Node],
  wants: () => [VolumeAttachment],

  find: (scan) => [
    ...known(scan.view.list(VolumeAttachment))
      .filter(
        ({ attached, deletedAt, nodeName }) => !attached && deletedAt === undefined && isNodeReady(scan.view, nodeName),
      )
      .flatMap((attachment) => ofAttachment(scan, attachment)),
    ...allNeeds(scan).flatMap((need) => withoutAttachment(scan.view, need)),
  ],

  explain(scan, symptoms) {
    const [{ cause: node, subject, since, otherError, sharing }] = symptoms;
    const disks = symptoms.map(({ disk }) => disk);
    const drivers = listed(distinct(symptoms.map(({ driver }) => driver))) || 'its driver';
    const errors = distinct([...symptoms.map(({ error }) => error), otherError]).slice(0, 2);
    const outcome = errors.length > 0 ? 'fails to attach' : 'has not answered the request to attach';
    return {
      title: `${count(symptoms.length, 'volume')} will not attach to ${node.name}`,
      chain: [{ text: `${drivers} ${outcome} ${names(disks, 2)} to ${node.name}`, since }],
      explanation: [
        `${node.name} is healthy, but ${drivers} ${outcome} ${names(disks)} to it.`,
        says('The driver', errors[0]),
        says('It also', errors[1]),
        sharing,
      ],
      advice: [
        driverAdvice(scan, errors[0]) ?? driverAdvice(scan, errors[1]),
        errors.length > 0
          ? `Check the disk and the machine behind ${node.name} in the storage system. Kubernetes keeps retrying, so the pod starts once the cause is mended.`
          : `Check that the controller of ${drivers} and its csi-attacher are running. If the driver needs no attach, its CSIDriver object must say attachRequired: false.`,
      ],
      harm: 'Deleting the attachment only starts the same attempt again, and deleting the claim can destroy the disk.',
      evidence: errors.map((error) => evidence('Attach error', error)),
      commands: [describeCommand(subject)],
      affected: disks,
    };
  },
};
