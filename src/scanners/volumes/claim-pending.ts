import { Event, Node, PersistentVolumeClaim, Pod, StorageClass } from '../../cluster/kinds.ts';
import type { EventRecord } from '../../cluster/records/events.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { ClaimRecord } from '../../cluster/records/storage.ts';
import { ifFound, isFound, known, type View } from '../../cluster/view.ts';
import { eventsAbout } from '../../facts/events.ts';
import { schedulerVerdict, waitingSince } from '../../facts/pod-states.ts';
import { livePodsOf } from '../../facts/volumes.ts';
import { MINUTE } from '../../model/duration.ts';
import { earliest, latest } from '../../model/order.ts';
import { shortName } from '../../model/ref.ts';
import type { Scan } from '../hooks.ts';
import type { Scanner, Symptom } from '../scanner.ts';
import { describeCommand, evidence, kubectl, names, says } from '../wording.ts';
import { driverAdvice } from './driver-errors.ts';

type Reason = 'no-class' | 'silent' | 'bypassed' | 'failing' | 'unmatched';

interface PendingSymptom extends Symptom {
  readonly subject: ClaimRecord;
  readonly reason: Reason;
  readonly pods: readonly PodRecord[];
  readonly error?: string;
}

const SELECTED_NODE = 'volume.kubernetes.io/selected-node';

/** The scheduler's words for a claim that is the reason why its pod has no node. */
const STORAGE_VERDICT = /persistent volumes to bind|enough free storage|VolumeBinding/;

function askedProvisioner({ annotations }: ClaimRecord): string | undefined {
  return (
    annotations['volume.kubernetes.io/storage-provisioner'] ??
    annotations['volume.beta.kubernetes.io/storage-provisioner']
  );
}

/** Nothing, for a claim that only awaits its first consumer. */
function reasonOf(
  view: View,
  claim: ClaimRecord,
  pods: readonly PodRecord[],
  events: readonly EventRecord[],
): Reason | undefined {
  if (claim.volumeName || !claim.storageClass) return 'unmatched';
  const storageClass = view.get(StorageClass, claim.storageClass);
  if (storageClass === 'absent') return 'no-class';
  const answered = events.some(
    ({ reason, message }) => reason.startsWith('Provisioning') && !/storageclass.* not found/.test(message),
  );
  const asked = askedProvisioner(claim) !== undefined || events.some(({ reason }) => reason === 'ExternalProvisioning');
  const selected = claim.annotations[SELECTED_NODE] !== undefined;
  const deferred = isFound(storageClass) ? storageClass.waitsForConsumer : !asked && !answered;
  if (deferred && !selected) {
    if (pods.some(({ nodeName }) => nodeName)) return 'bypassed';
    if (answered && pods.length > 0) return 'failing';
    // With a class that waits, an unbound immediate claim is another of the pod's.
    const blames = (verdict = ''): boolean =>
      STORAGE_VERDICT.test(verdict) || (storageClass === 'unread' && verdict.includes('unbound immediate'));
    return pods.some((pod) => blames(schedulerVerdict(view, pod))) ? 'unmatched' : undefined;
  }
  if (!asked) return answered ? 'failing' : 'unmatched';
  return answered || view.list(Event) === 'unread' ? 'failing' : 'silent';
}

/** A claim that awaited a consumer may be far older than its trouble. */
function pendingSince(
  view: View,
  claim: ClaimRecord,
  pods: readonly PodRecord[],
  events: readonly EventRecord[],
): number | undefined {
  if (!ifFound(view.get(StorageClass, claim.storageClass ?? ''))?.waitsForConsumer) return claim.createdAt;
  const asked = events.filter(({ reason }) => reason.includes('Provisioning')).map(({ firstAt }) => firstAt);
  return latest([claim.createdAt, earliest(pods.map(waitingSince)), earliest(asked)]);
}

function wordsFor(
  scan: Scan,
  { subject: claim, reason, error, pods }: PendingSymptom,
): { root: string; advice: string } {
  const provisioner = askedProvisioner(claim) ?? 'its provisioner';
  switch (reason) {
    case 'no-class':
      return {
        root: `the storage class ${claim.storageClass} does not exist`,
        advice: `Create the class ${claim.storageClass}, or create the claim again with a class that this cluster has: storageClassName cannot be changed.`,
      };
    case 'silent':
      return {
        root: `${provisioner} was asked for one of the class ${claim.storageClass}, and has not answered`,
        advice: `Check that ${provisioner} is installed under exactly that name, and that its controller and csi-provisioner are running.`,
      };
    case 'bypassed':
      return {
        root: `its pod sets nodeName and so bypassed the scheduler, which the class ${claim.storageClass} waits for (WaitForFirstConsumer)`,
        advice: `Replace nodeName in ${names(pods)} with a nodeSelector on kubernetes.io/hostname.`,
      };
    case 'failing':
      return {
        root: `${provisioner} has not made its volume of the class ${claim.storageClass}${claim.dataSource ? ` from ${claim.dataSource.kind} ${claim.dataSource.name}` : ''}`,
        advice:
          driverAdvice(scan, error) ??
          `Read the log of ${provisioner}, and check the parameters of the class ${claim.storageClass}. It keeps retrying.`,
      };
    case 'unmatched':
      return claim.volumeName
        ? {
            root: `the volume ${claim.volumeName} that it names is missing, taken, or does not match`,
            advice: `Check the size, class, access modes and claimRef of ${claim.volumeName}. A Released volume keeps the claimRef of its last claim until that is cleared.`,
          }
        : {
            root: `no volume matches it, and ${claim.storageClass ? `nothing makes one for the class ${claim.storageClass}` : 'it has no storage class to make one'}`,
            advice:
              'Create a volume that matches its size and access modes, or use a class that provisions volumes. A Released volume matches nothing until its claimRef is cleared, and a claim that names no class needs a default one.',
          };
  }
}

export const claimPending: Scanner<PendingSymptom> = {
  type: 'claim-pending',
  topic: 'volumes',
  reference: {
    when: 'A claim is not bound. One that awaits its first consumer is normal, unless its pod bypassed the scheduler.',
    after: '5m',
    cause: 'The StorageClass if it is missing, or if its provisioner was asked and is silent; else the claim',
    severity: 'Warning if a pod waits, else notice',
  },
  needs: [PersistentVolumeClaim],

  find: ({ view }) =>
    known(view.list(PersistentVolumeClaim))
      .filter(({ phase, deletedAt }) => phase === 'Pending' && deletedAt === undefined)
      .flatMap((claim) => {
        const pods = livePodsOf(view, claim);
        const events = eventsAbout(view, claim);
        const reason = reasonOf(view, claim, pods, events);
        if (!reason) return [];
        const ofClass = reason === 'no-class' || reason === 'silent';
        const telling =
          events.find(({ warning }) => warning) ?? events.find((event) => !event.reason.startsWith('WaitFor'));
        return {
          subject: claim,
          cause: ofClass ? { kind: 'StorageClass', name: claim.storageClass ?? '' } : claim,
          reason,
          pods,
          error: telling?.message ?? (pods[0] && schedulerVerdict(view, pods[0])),
          severity: pods.length > 0 ? 'warning' : 'notice',
          after: 5 * MINUTE,
          since: pendingSince(view, claim, pods, events),
          basis: reason === 'no-class' ? [StorageClass] : [StorageClass, Event, Pod],
        };
      }),

  explain(scan, symptoms) {
    const { view } = scan;
    const [first] = symptoms;
    const asked = askedProvisioner(first.subject);
    const current = ifFound(view.get(StorageClass, first.subject.storageClass ?? ''))?.provisioner;
    const claims = symptoms.map(({ subject }) => subject);
    const { root, advice } = wordsFor(scan, first);
    const selected = first.subject.annotations[SELECTED_NODE];
    const stranded = selected !== undefined && view.get(Node, selected) === 'absent';
    return {
      title:
        first.reason === 'no-class'
          ? `The storage class ${first.cause.name} does not exist`
          : `The claim ${names(claims, 1)} cannot get a volume`,
      chain: [{ text: `${shortName(first.subject)} is not bound`, since: first.since }, { text: root }],
      explanation: [
        `${names(claims)} cannot get a volume: ${root}.`,
        current && current !== asked && `The class names the provisioner ${current}.`,
        stranded && `Its annotation ${SELECTED_NODE} names ${selected}, which no longer exists.`,
        says('Kubernetes', first.error),
      ],
      advice: [stranded ? 'Remove that annotation from the claim, so that the scheduler picks another node.' : advice],
      evidence: [evidence('Event', first.error)],
      commands: [describeCommand(first.subject), kubectl('get', 'storageclass')],
    };
  },
};
