import { podsOfOwner } from '../../cluster/indexes.ts';
import { PersistentVolume, PersistentVolumeClaim, Pod, StorageClass } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { ClaimRecord, VolumeRecord } from '../../cluster/records/storage.ts';
import { ifFound, isFound, known, type View } from '../../cluster/view.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { isLive, isOnLiveNode } from '../../diagnosis/pods/pods.ts';
import { mismatches } from '../../diagnosis/volumes/claim-pending.ts';
import { driverFaultOf } from '../../diagnosis/volumes/drivers.ts';
import { claimOf, livePodsOf, volumeOf } from '../../diagnosis/volumes/volumes.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct } from '../../lib/order.ts';
import { kubectl } from '../../model/kubectl.ts';
import type { Confirmation, Step } from '../../model/plan.ts';
import { formatRef, type Ref, shortName } from '../../model/ref.ts';
import { nodeSuitsVolume } from '../../scheduling/constraints.ts';
import { successorOf } from '../../scheduling/successor.ts';
import { whyBeyondRepair } from '../beyond-repair.ts';
import { DELETE_PODS, type Fix, type Suited } from '../fix.ts';
import { attempt, existing, GuardFailed, named, needless, read, sorted, withhold } from '../guard.ts';
import { deletesClaim, withoutClaims } from '../guards/proposal.ts';
import type { PlanContext } from '../hooks.ts';
import { progressOf } from '../progress.ts';
import { awaitedSuccessor, replacementProgress } from '../replacements.ts';
import { checkDispensable, type Replica, replicaOf } from '../replicas.ts';
import { deletion, once } from '../steps.ts';
import { findNodeInPlace } from '../successors/in-place.ts';
import { retain, RETAIN_VOLUMES } from './retain-volume.ts';

const INCIDENTS = [
  'volume-unschedulable',
  'attach-failing',
  'claim-lost',
  'claim-deleting',
  'workload-failing',
  'still-waiting',
];

const TIME_TO_RECOVER = 5 * MINUTE;

export const rebuildReplica: Fix = {
  id: 'rebuild-replica',
  takes: ['Pod'],
  suits: Object.fromEntries(INCIDENTS.map((type) => [type, firstBeyondRepair])),
  reference: {
    risk: 'high',
    does: "Retains one replica's PVs, sees that they are retained, and deletes its PVCs and its pod. The replica starts empty.",
    onlyIf:
      "Its disk or its disk's node is gone, or it has not rejoined its primary for 30 minutes. It is [not the primary, and the others have a majority](#replicas). A person confirms that it copies its data from them.",
    workedWhen: 'The new pod stays ready.',
  },
  optIn: 'role',
  leadsAdvice: true,
  rules: [RETAIN_VOLUMES, { apiGroups: [''], resources: ['persistentvolumeclaims'], verbs: ['delete'] }, DELETE_PODS],
  deadline: 30 * MINUTE,

  plan(context, subject, inScope) {
    const { view, written = [], onRequest } = context;
    const name = shortName(subject);
    if (subject.kind !== Pod.name) withhold(`Only a pod can be rebuilt, not ${nameOf(subject)}.`);
    const pod = existing(view.get(Pod, subject.name, subject.namespace), `Pod ${name}`);
    if (!inScope(pod) || !isLive(pod)) needless(`${name} has finished, or is already being replaced.`);
    if (pod.ready) withhold(`${name} is ready, so it needs no rebuilding.`);
    if (pod.nodeName && !isOnLiveNode(view, pod)) {
      withhold(`${pod.nodeName} is not Ready, so ${name} may still be running. Fence the node first.`);
    }
    const replica = replicaOf(context, pod);
    const primary = checkDispensable(context, replica);
    // A PVC that this run has deleted may be back already, empty.
    const deleted = written.filter(deletesClaim).map(({ target }) => target.name);
    const why = whyBeyondRepair(view, replica);
    if (!why && deleted.length === 0) {
      if (!onRequest) withhold(`Nothing shows that the data of ${name} is beyond use.`);
      if (view.isFuture((pod.readySince ?? pod.createdAt ?? 0) + TIME_TO_RECOVER)) {
        withhold(`${name} has only just turned unready, and may be starting or recovering its data.`);
      }
    }
    const claims = replica.claims.filter((each) => !deleted.includes(each)).map((each) => ownClaim(view, pod, each));
    if (claims.length + deleted.length === 0) withhold(`${name} has no PVC of its own that would be made again.`);
    const volumes = distinct(claims.map((claim) => boundVolume(view, claim)));
    checkNewHome(context, replica, claims);

    const retaining = volumes.filter(({ reclaimPolicy }) => reclaimPolicy !== 'Retain').map(retain);
    const discard = (claim: ClaimRecord): Step => {
      const step = deletion(claim, { text: `Delete ${nameOf(claim)}`, note: `Its PV was ${claim.volumeName}` });
      return retaining.length > 0 ? once('the old data is retained', step) : step;
    };
    const { controller } = replica;
    return {
      risk: 'high',
      label: 'Rebuild replica',
      title: `Rebuild ${name} on an empty disk`,
      why,
      summary: `${nameOf(controller)} makes the replica again with no data, and it must copy its data from ${primary?.name ?? 'the others'}.`,
      // The PVCs go first, or the new pod would get them again.
      steps: [...retaining, ...claims.map(discard), deletion(pod, { text: `Delete ${name}` })],
      successor: awaitedSuccessor(view, pod, controller),
      warnings: [
        "Copying puts load on the others. The pod's logs are deleted with it.",
        ...(volumes.length > 0 ? [`PV ${named(volumes)} stays, and may be billed, until someone deletes it.`] : []),
      ],
      vouch: confirmationOf(replica, primary),
      namespaces: [pod.namespace ?? ''],
    };
  },

  mayGoOn: (view, plan) => progressOf(view, { ...plan, steps: plan.steps.filter((step) => !deletesClaim(step)) }),

  worked: replacementProgress,
};

/** One at a time, so that each rebuild counts only on replicas that have their data. */
function firstBeyondRepair({ cause, subjects }: Suited, context: PlanContext): PodRecord[] {
  const pods = distinct([cause, ...subjects].flatMap((ref) => podsBehind(context.view, ref)));
  const first = sorted(pods.filter((pod) => !pod.ready && pod.claims.length > 0)).find((pod) => {
    const replica = attempt(() => replicaOf(context, pod));
    return !(replica instanceof GuardFailed) && replica.wanted > 1 && whyBeyondRepair(context.view, replica);
  });
  return first ? [first] : [];
}

function podsBehind(view: View, ref: Ref): readonly PodRecord[] {
  const { kind, name, namespace } = ref;
  if (kind === Pod.name) return [view.get(Pod, name, namespace)].filter(isFound);
  const volume = kind === PersistentVolume.name && ifFound(view.get(PersistentVolume, name));
  const claim = volume
    ? claimOf(view, volume)
    : kind === PersistentVolumeClaim.name && view.get(PersistentVolumeClaim, name, namespace);
  return claim && isFound(claim) ? livePodsOf(view, claim) : known(view.find(podsOfOwner, formatRef(ref)));
}

function ownClaim(view: View, { namespace }: PodRecord, name: string): ClaimRecord {
  const claim = read(view.get(PersistentVolumeClaim, name, namespace), `PVC ${name}`);
  if (claim === 'absent' || !claim.volumeName) withhold(`PVC ${name} has no volume, so there is nothing to rebuild.`);
  return claim;
}

/** Nothing for a PVC that has lost its PV. */
function boundVolume(view: View, claim: ClaimRecord): VolumeRecord | undefined {
  const volume = read(volumeOf(view, claim), `The PV of ${nameOf(claim)}`);
  if (volume === 'absent') return undefined;
  if (volume.deletedAt !== undefined) withhold(`PV ${volume.name} is deleted, and would go with ${nameOf(claim)}.`);
  if (volume.phase !== 'Bound' || volume.claim?.uid !== claim.uid) {
    withhold(`PV ${volume.name} is not bound to ${nameOf(claim)}, so its data may be another's.`);
  }
  return volume;
}

/** The old disk is given up only if the replica can get a new one, and a node. */
function checkNewHome(context: PlanContext, { pod, claims: names }: Replica, claims: readonly ClaimRecord[]): void {
  const { view } = context;
  const unprovisioned = claims.filter(({ name, storageClass }) => {
    const found = storageClass ? read(view.get(StorageClass, storageClass), `StorageClass ${storageClass}`) : 'absent';
    if (found === 'absent' || found.provisioner === 'kubernetes.io/no-provisioner') return true;
    const fault = driverFaultOf(context, { driver: found.provisioner, operation: 'provision' });
    if (fault) withhold(`The storage driver ${found.provisioner} is down, so PVC ${name} would get no new disk.`);
    return false;
  });
  const successor = withoutClaims(successorOf(context, pod), names);
  if (!findNodeInPlace(context, successor, () => true)) {
    withhold(`No Ready node could take a new ${pod.name}. Add one first.`);
  }
  if (unprovisioned.length === 0) return;
  const spares = sorted(
    read(view.list(PersistentVolume), 'The PVs').filter(
      ({ phase, claim, deletedAt }) => phase === 'Available' && !claim && deletedAt === undefined,
    ),
  );
  const hasSpares = (node: NodeRecord): boolean => {
    const free = new Set(spares.filter((volume) => nodeSuitsVolume(node, volume)));
    return unprovisioned.every((claim) => {
      const spare = [...free].find((volume) => mismatches(claim, volume).length === 0);
      return spare && free.delete(spare);
    });
  };
  if (!findNodeInPlace(context, successor, hasSpares)) {
    withhold(
      `PVC ${named(unprovisioned)} would get no new disk: nothing makes one for its class, and no node that suits the pod has an Available PV that fits.`,
    );
  }
}

function confirmationOf({ pod, others }: Replica, primary: PodRecord | undefined): Confirmation {
  const { name, namespace = '' } = pod;
  const source = primary ?? others.find(({ ready }) => ready) ?? pod;
  return {
    statement: `${name} is not the primary, the others have all its data, and it copies that from them when it starts empty`,
    name,
    howToCheck: `Ask the application itself which member leads, and whether any shard, partition or write is only on ${name}. Some must be told to forget the old member first. If its pods do not replicate, do not go on.\n${kubectl('logs', '-n', namespace, source.name, '--all-containers', '--tail=50')}`,
  };
}
