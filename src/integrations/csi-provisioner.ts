import { volumesOfDriver } from '../cluster/indexes.ts';
import { PersistentVolume, PersistentVolumeClaim } from '../cluster/kinds.ts';
import type { ClaimRecord } from '../cluster/records/storage.ts';
import { known } from '../cluster/view.ts';
import { eventsAbout } from '../diagnosis/engine/statements.ts';
import { nameOf } from '../diagnosis/engine/vertex.ts';
import { grpcCodeOf } from '../diagnosis/volumes/driver-errors.ts';
import { askedProvisioner } from '../diagnosis/volumes/volumes.ts';
import { shortName } from '../model/ref.ts';
import { withhold } from '../remediations/guard.ts';
import type { Nudge } from '../remediations/hooks.ts';
import type { Integration } from './integration.ts';

/** A change to a PVC ends its back-off, except after `InvalidArgument`. */
const retryCreate: Nudge<ClaimRecord> = {
  kind: PersistentVolumeClaim,
  label: 'Retry now',
  risk: 'low',
  does: 'Annotates a Pending PVC, so that csi-provisioner calls its driver at once.',

  check({ view, onRequest }, claim) {
    const driver = claim.phase === 'Pending' && claim.deletedAt === undefined && askedProvisioner(claim);
    const failure = driver && eventsAbout(view, claim).find(({ reason }) => reason === 'ProvisioningFailed');
    if (!failure || grpcCodeOf(failure.message) === 'InvalidArgument') return undefined;
    const old = known(view.list(PersistentVolume)).find(
      ({ phase, reclaimPolicy, claim: ref }) =>
        phase === 'Released' && reclaimPolicy === 'Retain' && ref && shortName(ref) === shortName(claim),
    );
    if (old) {
      withhold(`${nameOf(claim)} would get an empty disk, while its old data may be on PV ${old.name}.`);
    }
    const { firstAt = 0, lastAt = Infinity } = failure;
    const made = known(view.find(volumesOfDriver, driver)).flatMap(({ storageClass, createdAt = 0 }) =>
      storageClass === claim.storageClass && createdAt > firstAt ? createdAt : [],
    );
    // One that failed again after another was made has a fault of its own.
    const hasRecovered = made.length > 0 && made.every((at) => at > lastAt);
    if (hasRecovered) return { why: `${driver} has made another volume of this class since this one last failed.` };
    return onRequest ? { why: 'It saves up to five minutes, if the cause has been mended.' } : undefined;
  },

  hasWorked: (claim) => claim !== 'absent' && claim.phase === 'Bound',
};

export const csiProvisioner: Integration = { name: 'csi-provisioner', retries: [retryCreate] };
