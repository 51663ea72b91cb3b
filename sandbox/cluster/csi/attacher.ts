import type { V1PersistentVolume, V1VolumeAttachment } from '@kubernetes/client-node';
import { pathOf } from '../../../src/cluster/live/paths.ts';
import type { Stored } from '../mirror.ts';
import type { World } from '../world.ts';
import type { Driver } from './driver.ts';

const finalizerOf = ({ name }: Driver): string => `external-attacher/${name.replaceAll('.', '-')}`;

/** Like the real attacher, it detaches a disk without asking whether a pod uses it. */
export async function syncAttachment(
  world: World,
  driver: Driver,
  attachment: Stored<V1VolumeAttachment>,
): Promise<void> {
  const { metadata, spec, status } = attachment;
  const { uid, annotations, finalizers, deletionTimestamp } = metadata;
  const { nodeName: node, source } = spec;
  const volume = source.persistentVolumeName ?? '';
  const finalizer = finalizerOf(driver);
  const operation = deletionTimestamp ? 'detach' : 'attach';
  const setStatus = (fields: object): Promise<unknown> =>
    world.api.patch(`${pathOf('VolumeAttachment', metadata)}/status`, { metadata: { uid }, status: fields });

  if (!finalizers?.includes(finalizer)) {
    if (operation === 'attach') await world.setFinalizer('VolumeAttachment', attachment, finalizer, true);
    return;
  }
  if (operation === 'attach' && status?.attached) return;
  const isRefused = operation === 'attach' && world.volumes.get(volume)?.metadata.deletionTimestamp;
  const answer = driver.call({
    operation,
    volume,
    node,
    cause: JSON.stringify([uid, annotations]),
    refusal: isRefused ? `PersistentVolume "${volume}" is marked for deletion` : undefined,
  });
  if (!answer) return;
  if (answer.error) {
    await setStatus({ [`${operation}Error`]: { message: answer.error, time: new Date().toISOString() } });
  } else if (operation === 'attach') {
    driver.books.attach(volume, node);
    await setStatus({ attached: true, attachError: null });
  } else {
    driver.books.detach(volume, node);
    await world.setFinalizer('VolumeAttachment', attachment, finalizer, false);
  }
}

/** A PV that was ever attached stays until it has no attachment. */
export async function protectVolume(world: World, driver: Driver, volume: Stored<V1PersistentVolume>): Promise<void> {
  const isAttached = world.attachmentOf(volume) !== undefined;
  const isDeleted = volume.metadata.deletionTimestamp !== undefined;
  if (isAttached !== isDeleted) await world.setFinalizer('PersistentVolume', volume, finalizerOf(driver), isAttached);
}
