import { volumesOfDriver } from '../cluster/indexes.ts';
import { PersistentVolumeClaim } from '../cluster/kinds.ts';
import type { ClaimRecord } from '../cluster/records/storage.ts';
import { known } from '../cluster/view.ts';
import { eventsAbout } from '../diagnosis/engine/statements.ts';
import { grpcCodeOf } from '../diagnosis/volumes/driver-errors.ts';
import { askedProvisioner } from '../diagnosis/volumes/volumes.ts';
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
    const { lastAt = Infinity } = failure;
    const hasRecovered = known(view.find(volumesOfDriver, driver)).some(
      ({ storageClass, createdAt = 0 }) => storageClass === claim.storageClass && createdAt > lastAt,
    );
    if (hasRecovered) return { why: `${driver} has made another volume of this class since this one last failed.` };
    return onRequest ? { why: 'It saves up to five minutes, if the cause has been mended.' } : undefined;
  },

  hasWorked: (claim) => claim !== 'absent' && claim.phase === 'Bound',
};

export const csiProvisioner: Integration = { name: 'csi-provisioner', retries: [retryCreate] };
