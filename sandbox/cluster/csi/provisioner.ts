import type { V1PersistentVolume, V1PersistentVolumeClaim, V1StorageClass } from '@kubernetes/client-node';
import { pathOf } from '../../../src/cluster/live/paths.ts';
import { shortName } from '../../../src/model/ref.ts';
import type { Stored } from '../mirror.ts';
import type { Report, World } from '../world.ts';
import { type Driver, handleOf } from './driver.ts';

const FINALIZER = 'external-provisioner.volume.kubernetes.io/finalizer';

export async function createVolume({ api }: World, driver: Driver, name: string, spec: object): Promise<void> {
  driver.books.create(name);
  await api.ensure({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name, annotations: { 'pv.kubernetes.io/provisioned-by': driver.name } },
    spec: { ...spec, csi: { driver: driver.name, volumeHandle: handleOf(name) } },
  });
}

export async function provision(world: World, driver: Driver, claim: Stored<V1PersistentVolumeClaim>): Promise<void> {
  const { namespace, name, uid, annotations, deletionTimestamp } = claim.metadata;
  const { volumeName, storageClassName, accessModes, resources } = claim.spec ?? {};
  const volume = `pvc-${uid}`;
  if (volumeName || deletionTimestamp || world.volumes.get(volume)) return;
  const report = (type: Report['type'], reason: string, message: string): Promise<void> =>
    world.report('PersistentVolumeClaim', claim, { type, reason, message, source: { component: driver.name } });

  const started = `External provisioner is provisioning volume for claim "${shortName(claim.metadata)}"`;
  await report('Normal', 'Provisioning', started);
  const answer = driver.call({ operation: 'create', volume, cause: JSON.stringify([uid, annotations]) });
  if (!answer) return;
  if (answer.error) return report('Warning', 'ProvisioningFailed', answer.error);
  const storageClass = await world.api.get<V1StorageClass>(pathOf('StorageClass', { name: storageClassName }));
  await createVolume(world, driver, volume, {
    accessModes,
    storageClassName,
    capacity: resources?.requests,
    persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy,
    claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name, uid },
  });
  await report('Normal', 'ProvisioningSucceeded', `Successfully provisioned volume ${volume}`);
}

/** The finalizer makes sure that the disk goes even when the PV is deleted before its PVC. */
export async function reclaim(world: World, driver: Driver, volume: Stored<V1PersistentVolume>): Promise<void> {
  const { metadata, spec, status } = volume;
  const { name, uid, finalizers, deletionTimestamp } = metadata;
  const setFinalizer = (isSet: boolean): Promise<void> =>
    world.setFinalizer('PersistentVolume', volume, FINALIZER, isSet);
  if (spec?.persistentVolumeReclaimPolicy !== 'Delete') return setFinalizer(false);
  if (status?.phase !== 'Released') return deletionTimestamp ? undefined : setFinalizer(true);
  if (deletionTimestamp && !finalizers?.includes(FINALIZER)) return;

  const node = world.attachmentOf(volume)?.spec.nodeName;
  const refusal = node && `persistentvolume ${name} is still attached to node ${node}`;
  const answer = driver.call({ operation: 'delete', volume: name, cause: uid, refusal });
  if (!answer) return;
  if (answer.error) {
    const report = { reason: 'VolumeFailedDelete', message: answer.error, source: { component: driver.name } };
    return world.report('PersistentVolume', volume, { type: 'Warning', ...report });
  }
  driver.books.end(name, 'deleted');
  await (deletionTimestamp ? setFinalizer(false) : world.api.remove(pathOf('PersistentVolume', metadata)));
}
