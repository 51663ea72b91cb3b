import { attachmentsOfVolume, podsOfClaim } from '../../cluster/indexes.ts';
import {
  CSIDriver,
  Event,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  StatefulSet,
  StorageClass,
  VolumeSnapshot,
} from '../../cluster/kinds.ts';
import type { EventRecord } from '../../cluster/records/events.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { AttachmentRecord, ClaimRecord, VolumeRecord } from '../../cluster/records/storage.ts';
import type { WorkloadRecord } from '../../cluster/records/workloads.ts';
import { ifFound, isFound, isRead, known, type Listing, type Lookup, type View } from '../../cluster/view.ts';
import { compareTimes, distinct, earliest, latest } from '../../lib/order.ts';
import { byName, type Ref, shortName } from '../../model/ref.ts';
import { oncePerRecord } from '../engine/context.ts';
import { eventsAbout } from '../engine/statements.ts';
import { isLive, isStarting, schedulerVerdict, waitingSince } from '../pods/pods.ts';

/** One answer for each of `pod.claims`, in that order. */
export function claimsOf(view: View, pod: PodRecord): Lookup<ClaimRecord>[] {
  return pod.claims.map(({ name }) => view.get(PersistentVolumeClaim, name, pod.namespace));
}

/** `absent` too for a claim that is not bound. */
export function volumeOf(view: View, claim: Lookup<ClaimRecord>): Lookup<VolumeRecord> {
  if (!isFound(claim)) return claim;
  return claim.volumeName ? view.get(PersistentVolume, claim.volumeName) : 'absent';
}

/** The claim that a volume is bound to. A later claim of the same name is not it. */
export function claimOf(view: View, volume: VolumeRecord): Lookup<ClaimRecord> {
  if (!volume.claim) return 'absent';
  const claim = view.get(PersistentVolumeClaim, volume.claim.name, volume.claim.namespace);
  return isFound(claim) && claim.volumeName !== volume.name ? 'absent' : claim;
}

/** The pods that keep a deleted claim from going: any that names it and has a node, finished or not. */
export function holdersOf(view: View, claim: ClaimRecord): Listing<PodRecord> {
  const pods = view.find(podsOfClaim, shortName(claim));
  return pods === 'unread' ? pods : pods.filter(({ nodeName }) => nodeName !== undefined);
}

/** Whether it can be attached to only one node at a time. */
export function isSingleNode({ accessModes }: VolumeRecord | ClaimRecord): boolean {
  return accessModes.length > 0 && !accessModes.some((mode) => mode.endsWith('Many'));
}

type DiskName = Partial<Pick<VolumeRecord, 'handle' | 'csi'>>;

/** Whether one of the kubelet's names for volumes, as in a node's `volumesInUse`, means this one. */
export function namesVolume(uniqueName: string, { handle, csi }: DiskName): boolean {
  if (!handle) return false;
  if (csi) return uniqueName.endsWith(`^${handle}`);
  // A migrated in-tree disk keeps only the last part of its id: aws://zone/vol-1 becomes ebs.csi.aws.com^vol-1.
  const id = handle.slice(handle.lastIndexOf('/') + 1);
  return (
    ['/', '^', ':', ' '].some((separator) => uniqueName.endsWith(separator + id)) || uniqueName.includes(`:${id}:`)
  );
}

export function isInUseOn(node: NodeRecord, volume: DiskName): boolean {
  return node.volumesInUse.some((name) => namesVolume(name, volume));
}

export function livePodsOf(view: View, claim: ClaimRecord): PodRecord[] {
  return byName(known(view.find(podsOfClaim, shortName(claim))).filter(isLive));
}

/** Released with policy Retain is what Retain is for. */
export function awaitsReclaim({ phase, reclaimPolicy }: VolumeRecord): boolean {
  return phase === 'Failed' || (phase === 'Released' && reclaimPolicy === 'Delete');
}

/** `PVC data-postgres-0 (20Gi, ebs.csi.aws.com)`. People know a volume by its claim. */
export function volumeLabel(claim: ClaimRecord | undefined, volume: VolumeRecord | undefined): string {
  const details = distinct([volume?.size ?? claim?.size ?? claim?.requested, volume?.driver]).join(', ');
  const claimName = claim?.name ?? volume?.claim?.name;
  return `${claimName ? `PVC ${claimName}` : `PV ${volume?.name}`}${details ? ` (${details})` : ''}`;
}

/** As the storage system knows it. */
export function diskName(volume: VolumeRecord | undefined): string {
  return volume?.handle ? `the disk ${volume.handle}` : 'the disk';
}

/** The newer attachment, where a single-node disk is attached to two nodes that exist and this is the older one. */
export function secondAttachmentOf(view: View, first: AttachmentRecord): AttachmentRecord | undefined {
  const all = first.attached ? known(view.find(attachmentsOfVolume, first.volumeName ?? '')) : [];
  const volume = all.length > 1 && ifFound(view.get(PersistentVolume, first.volumeName ?? ''));
  if (!volume || !isSingleNode(volume)) return undefined;
  const [older, ...newer] = byName(all)
    .filter(({ attached, nodeName }) => attached && isFound(view.get(Node, nodeName)))
    .sort((a, b) => compareTimes(a.deletedAt, b.deletedAt) || compareTimes(a.createdAt, b.createdAt));
  return older === first ? newer.find(({ nodeName }) => nodeName !== first.nodeName) : undefined;
}

/** The pod's claims whose volumes its node has not yet unmounted. */
export function mountedClaimsOf(view: View, pod: PodRecord): ClaimRecord[] {
  const node = ifFound(view.get(Node, pod.nodeName ?? ''));
  return claimsOf(view, pod)
    .filter(isFound)
    .filter((claim) => {
      const volume = volumeOf(view, claim);
      return node && isFound(volume) && isInUseOn(node, volume);
    });
}

/** Its PVCs on network file systems. These are never attached, so no node reports whether they are mounted. */
export function sharedClaimsOf(view: View, pod: PodRecord): ClaimRecord[] {
  const isShare = (volume: VolumeRecord): boolean =>
    volume.nfsServer !== undefined ||
    (volume.csi && !isSingleNode(volume) && ifFound(view.get(CSIDriver, volume.driver))?.attachRequired === false);
  return claimsOf(view, pod)
    .filter(isFound)
    .filter((claim) => {
      const volume = volumeOf(view, claim);
      return isFound(volume) && isShare(volume);
    });
}

/** A PVC that should have a volume by now. */
export interface PendingClaim {
  /** `silent` and `failing` are said of its provisioner. `unmatched` means that it has none. */
  readonly state: 'no-class' | 'silent' | 'bypassed' | 'failing' | 'no-capacity' | 'unmatched';
  readonly pods: readonly PodRecord[];
  readonly since?: number;
  readonly error?: string;
}

export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';

/** The scheduler writes nothing on a pod while its late-binding PVC is provisioned. Only the PVC shows its answer. */
export function mayBeBindingVolumes(view: View, pod: PodRecord): boolean {
  return claimsOf(view, pod).some(
    (claim) =>
      claim === 'unread' || (isFound(claim) && claim.phase === 'Pending' && SELECTED_NODE in claim.annotations),
  );
}

/** The scheduler's words for a claim that is the reason why its pod has no node. */
const STORAGE_VERDICT = /persistent volumes to bind|VolumeBinding/;

/** Its source, where a volume populator fills it and not its driver. */
export function populatorOf({ dataSource }: ClaimRecord): Ref | undefined {
  return dataSource?.kind === VolumeSnapshot.name || dataSource?.kind === PersistentVolumeClaim.name
    ? undefined
    : dataSource;
}

export function askedProvisioner({ annotations }: ClaimRecord): string | undefined {
  return (
    annotations['volume.kubernetes.io/storage-provisioner'] ??
    annotations['volume.beta.kubernetes.io/storage-provisioner']
  );
}

/** Nothing, for a claim that only awaits its first consumer. */
function stateOf(
  view: View,
  claim: ClaimRecord,
  pods: readonly PodRecord[],
  events: readonly EventRecord[],
): PendingClaim['state'] | undefined {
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
    if (pods.some((pod) => schedulerVerdict(view, pod)?.includes('enough free storage'))) return 'no-capacity';
    // With a class that waits, an unbound immediate claim is another of the pod's.
    const blames = (verdict = ''): boolean =>
      STORAGE_VERDICT.test(verdict) || (storageClass === 'unread' && verdict.includes('unbound immediate'));
    return pods.some((pod) => blames(schedulerVerdict(view, pod))) ? 'unmatched' : undefined;
  }
  if (!asked) return answered ? 'failing' : 'unmatched';
  return answered || !isRead(view, Event) ? 'failing' : 'silent';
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
  // A pod gets its first condition only when the bind times out, ten minutes into its wait.
  const waits = pods.map((pod) =>
    schedulerVerdict(view, pod)?.includes('binding volumes') ? pod.createdAt : waitingSince(pod),
  );
  return latest([claim.createdAt, earliest(asked) ?? earliest(waits)]);
}

/** Nothing for a claim that is bound, deleted, or only awaits its first consumer. */
export const pendingClaimOf = oncePerRecord(({ view }, claim: ClaimRecord): PendingClaim | undefined => {
  if (claim.phase !== 'Pending' || claim.deletedAt !== undefined) return undefined;
  const pods = livePodsOf(view, claim);
  const events = eventsAbout(view, claim);
  const state = stateOf(view, claim, pods, events);
  const telling = events.find(({ warning }) => warning) ?? events.find(({ reason }) => !reason.startsWith('WaitFor'));
  const error = telling?.message ?? (pods[0] && schedulerVerdict(view, pods[0]));
  return state && { state, pods, error, since: pendingSince(view, claim, pods, events) };
});

/** The PVCs that a pod names and that do not exist. Where PVCs are unread, the scheduler's word counts. */
export function missingClaimsOf(view: View, pod: PodRecord): Ref[] {
  if (pod.claims.length === 0 || !isStarting(pod)) return [];
  const answers = claimsOf(view, pod);
  const isReported = (name: string): boolean =>
    schedulerVerdict(view, pod)?.includes(`persistentvolumeclaim "${name}" not found`) ?? false;
  return pod.claims
    .filter(({ name }, at) => answers[at] === 'absent' || (answers[at] === 'unread' && isReported(name)))
    .map(({ name }) => ({ kind: PersistentVolumeClaim.name, namespace: pod.namespace, name }));
}

/** The StatefulSet that would create this claim again with a new pod. */
export function statefulSetThatMakes(view: View, pod: PodRecord, claim: Ref): WorkloadRecord | undefined {
  const set =
    pod.owner?.kind === StatefulSet.name ? ifFound(view.get(StatefulSet, pod.owner.name, pod.namespace)) : undefined;
  return set?.stateful?.claimTemplates.some(({ name }) => claim.name === `${name}-${pod.name}`) ? set : undefined;
}
