import { Node, PersistentVolume, PersistentVolumeClaim, StorageClass } from '../../cluster/kinds.ts';
import type { ClaimRecord, VolumeRecord } from '../../cluster/records/storage.ts';
import { ifFound, known } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct } from '../../lib/order.ts';
import { parseQuantity } from '../../lib/quantity.ts';
import { listed } from '../../lib/words.ts';
import { kubectl } from '../../model/kubectl.ts';
import { byName, type Ref, shortName } from '../../model/ref.ts';
import { matchesLabels, selectorText } from '../../scheduling/constraints.ts';
import { askIntegrations, oncePerScan } from '../engine/context.ts';
import { type Root, scanner } from '../engine/scanner.ts';
import { errorsOf } from '../engine/statements.ts';
import { nameOf, type Scan } from '../engine/vertex.ts';
import { describeCommand, nameOrCount, names, rebindAdvice, says } from '../engine/wording.ts';
import { callSignature, driverAdvice } from './driver-errors.ts';
import {
  askedProvisioner,
  diskName,
  type PendingClaim,
  pendingClaimOf,
  populatorOf,
  SELECTED_NODE,
  volumeOf,
} from './volumes.ts';

/** How the PV that comes closest to a claim fails it. */
interface Mismatch {
  readonly volume: VolumeRecord;
  readonly reason: string;
  /** Follows the PV's name. */
  readonly text: string;
}

const MISMATCH_REASONS = [
  'volume-class',
  'volume-access-mode',
  'volume-selector',
  'volume-too-small',
  'volume-mode',
  'volume-taken',
];

export function mismatches(claim: ClaimRecord, volume: VolumeRecord): Mismatch[] {
  const { storageClass = '', accessModes, size, volumeMode, claim: holder } = volume;
  const isTaken = holder && (shortName(holder) !== shortName(claim) || (holder.uid ?? claim.uid) !== claim.uid);
  const differences = [
    storageClass !== (claim.storageClass ?? '') &&
      `has ${storageClass ? `the class ${storageClass}` : 'no class'}, and the PVC asks for ${claim.storageClass || 'none'}`,
    !claim.accessModes.every((mode) => accessModes.includes(mode)) &&
      `offers ${listed(accessModes)}, and the PVC asks for ${listed(claim.accessModes)}`,
    claim.selector &&
      !matchesLabels(claim.selector, volume.labels) &&
      `lacks the labels ${selectorText(claim.selector)}`,
    parseQuantity(size) < parseQuantity(claim.requested) && `has ${size}, and the PVC asks for ${claim.requested}`,
    volumeMode !== claim.volumeMode && `has the volumeMode ${volumeMode}`,
    isTaken &&
      `is ${volume.phase === 'Released' ? 'Released, and its claimRef still names' : 'taken by'} PVC ${shortName(holder)}`,
  ];
  return differences.flatMap((text, at) => (text ? { volume, text, reason: MISMATCH_REASONS[at] ?? '' } : []));
}

/** Volumes that a provisioner made for other claims say nothing about this one. */
const candidates = oncePerScan(({ view }) =>
  byName(
    known(view.list(PersistentVolume)).filter(
      ({ phase, annotations }) => phase !== 'Bound' || !annotations['pv.kubernetes.io/provisioned-by'],
    ),
  ),
);

/** For a claim with no provisioner. */
function nearestVolume(scan: Scan, claim: ClaimRecord): Mismatch | undefined {
  const volumes = claim.volumeName ? distinct([ifFound(volumeOf(scan.view, claim))]) : candidates(scan);
  const isBound = ([first]: Mismatch[]): number => Number(first?.volume.phase === 'Bound');
  const [nearest] = volumes
    .map((volume) => mismatches(claim, volume))
    .sort((a, b) => a.length - b.length || isBound(a) - isBound(b));
  return nearest && nearest.length <= 2 ? nearest[0] : undefined;
}

const REASONS = {
  'no-class': 'class-missing',
  silent: 'provisioner-failing',
  failing: 'provisioner-failing',
  'no-capacity': 'no-capacity',
  bypassed: undefined,
};

function classOf({ storageClass }: ClaimRecord): Ref | undefined {
  return storageClass ? { kind: StorageClass.name, name: storageClass } : undefined;
}

export const claimPending = scanner({
  type: 'claim-pending',
  topic: 'volumes',
  severity: 'warning',
  after: 5 * MINUTE,
  reference: {
    when: 'A PVC is not bound. One that awaits its first consumer is normal, unless its pod bypassed the scheduler. With no provisioner, it names the nearest PV and how that differs.',
    cause: 'The StorageClass if it is missing, is silent, or gives several PVCs one error; else the PVC',
    severity: 'Warning if a pod waits, else notice',
    reasons: ['class-missing', 'provisioner-failing', 'no-capacity', ...MISMATCH_REASONS],
  },
  kinds: [PersistentVolumeClaim],

  classify(scan, claim) {
    const pending = pendingClaimOf(scan, claim);
    if (!pending) return undefined;
    const { state, pods } = pending;
    const nearest = state === 'unmatched' || state === 'no-class' ? nearestVolume(scan, claim) : undefined;
    return {
      cause: ((state === 'no-class' || state === 'silent') && classOf(claim)) || claim,
      reason: state === 'unmatched' ? nearest?.reason : REASONS[state],
      nearest,
      severity: pods.length > 0 ? 'warning' : 'notice',
      ...pending,
    };
  },

  shares: [
    {
      key: ({ state, subject, error }) =>
        (state === 'failing' || state === 'no-capacity' || state === 'unmatched') &&
        !subject.volumeName &&
        `${subject.storageClass} ${callSignature(error)}`,
      cause: (group) => (group[0].state !== 'unmatched' || group.length > 2 ? classOf(group[0].subject) : undefined),
      fewest: 2,
    },
  ],

  explain(scan, roots) {
    const { view } = scan;
    const [first] = roots;
    const { subject: claim, nearest } = first;
    const asked = askedProvisioner(claim);
    const current = ifFound(view.get(StorageClass, claim.storageClass ?? ''))?.provisioner;
    const claims = roots.map(({ subject }) => subject);
    const { root, advice } = wordsFor(scan, first);
    const selected = claim.annotations[SELECTED_NODE];
    const stranded = selected !== undefined && view.get(Node, selected) === 'absent';
    const difference = nearest && `the nearest PV, ${nearest.volume.name}, ${nearest.text}`;
    const error = askIntegrations(scan, (each) => each.errorOf?.(view, claim)) ?? first.error;
    return {
      title:
        first.state === 'no-class'
          ? `The StorageClass ${first.cause.name} does not exist`
          : `${nameOrCount(claims, 'PVC')} cannot get a volume`,
      chain: [
        { text: `${nameOf(claim)} is not bound`, since: first.since },
        { text: root },
        ...(difference ? [{ text: difference }] : []),
      ],
      explanation: [
        `${names(claims)} cannot get a volume: ${root}${difference ? `; ${difference}` : ''}.`,
        current && current !== asked && `The class names the provisioner ${current}.`,
        stranded && `Its annotation ${SELECTED_NODE} names ${selected}, which no longer exists.`,
        says('Kubernetes', error, 'Event'),
      ],
      advice: [stranded ? 'Remove that annotation from the PVC, so that the scheduler picks another node.' : advice],
      harm:
        nearest?.reason === 'volume-taken'
          ? "Do not delete the other PVC, or change the PV's claimRef, before you know whose data is on it."
          : undefined,
      commands: [describeCommand(claim), kubectl('get', 'storageclass')],
    };
  },
});

function wordsFor(
  scan: Scan,
  { subject: claim, state, pods }: Root<ClaimRecord, PendingClaim>,
): { root: string; advice: string } {
  const { storageClass, dataSource, volumeName } = claim;
  const provisioner = askedProvisioner(claim) ?? 'its provisioner';
  const populator = populatorOf(claim);
  const named = ifFound(volumeOf(scan.view, claim));
  switch (state) {
    case 'no-class':
      return {
        root: `the StorageClass ${storageClass} does not exist`,
        advice: `Create the StorageClass ${storageClass}, or create the PVC again with a class that this cluster has. Its storageClassName cannot be changed.`,
      };
    case 'silent':
      return {
        root: `${provisioner} was asked for a volume of the class ${storageClass}, and has not answered`,
        advice: `Check that ${provisioner} is installed under exactly that name, and that its controller and csi-provisioner are running. If they are, look in its log for a leader Lease that it cannot take, or restart it.`,
      };
    case 'bypassed':
      return {
        root: `its pod sets nodeName and so bypassed the scheduler, which the class ${storageClass} waits for (WaitForFirstConsumer)`,
        advice: `Replace nodeName in ${names(pods)} with a nodeSelector on kubernetes.io/hostname.`,
      };
    case 'failing':
      return {
        root: `${provisioner} has not made a volume of the class ${storageClass}${dataSource ? ` from ${nameOf(dataSource)}` : ''}`,
        advice:
          driverAdvice(scan, errorsOf(scan.view, claim), {
            step: 'create',
            driver: provisioner,
            storageClass: `the StorageClass ${storageClass}`,
          }) ??
          (populator
            ? `Check ${nameOf(populator)} and the pods that work for it: the PVC waits until it has the data. A PVC that is created again without its source is empty.`
            : `Read the log of ${provisioner}, and check the parameters of the StorageClass ${storageClass}.`),
      };
    case 'no-capacity':
      return {
        root: `its driver reports too little free capacity for the class ${storageClass} on each node that suits its pod`,
        advice: `Compare the CSIStorageCapacity objects of the class ${storageClass} with the space that is really free. If they are right, free or add space, or ask for less. If they are wrong, as for some thin pools, upgrade the driver or set storageCapacity: false on its CSIDriver.`,
      };
    case 'unmatched':
      if (named?.phase === 'Released' && named.reclaimPolicy === 'Delete')
        return {
          root: `the PV ${volumeName} that it names is being deleted with its disk`,
          advice: `Set the reclaim policy of ${volumeName} to Retain at once, and check in the storage system that ${diskName(named)} still exists. If it does, and is this PVC's, ${rebindAdvice(named.name)}`,
        };
      return volumeName
        ? {
            root: `the PV ${volumeName} that it names is missing, taken, or does not match`,
            advice: `Check the size, class, access modes and claimRef of ${volumeName}. If it is Released from an earlier PVC of this name, ${rebindAdvice(volumeName)}`,
          }
        : {
            root: `no PV matches it, and ${storageClass ? `nothing makes one for the class ${storageClass}` : 'it has no StorageClass to make one'}`,
            advice:
              'Create a PV that matches it, or create the PVC again to match a PV or with a class that provisions volumes. A PVC that names no class needs a default StorageClass.',
          };
  }
}
