import { randomBytes, randomUUID } from 'node:crypto';
import type { V1PersistentVolume, V1PersistentVolumeClaim, V1VolumeAttachment } from '@kubernetes/client-node';
import { pathOf } from '../../src/cluster/live/paths.ts';
import { until } from '../until.ts';
import type { Stored } from './mirror.ts';
import type { World } from './world.ts';

export interface VolumeOptions {
  readonly namespace: string;
  readonly claim: string;
  readonly driver?: string;
  readonly reclaimPolicy?: 'Delete' | 'Retain';
}

export interface Volume {
  /** The PersistentVolume's. */
  readonly name: string;
  /** The storage system's name for the disk. */
  readonly handle: string;
}

export interface StorageFault {
  readonly operation: 'attach' | 'detach' | 'delete';
  /** What the driver answers. With none, it never answers. */
  readonly error?: string;
}

/** Stands in for the CSI attacher, provisioner and resizer of each driver that was added here. Others are left alone. */
export class Storage {
  /** The volumes whose disks have been deleted. */
  readonly destroyed = new Set<string>();
  readonly #world: World;
  readonly #drivers = new Set<string>();
  readonly #faults = new Map<string, StorageFault>();

  constructor(world: World) {
    this.#world = world;
    world.repeat(
      100,
      () => world.attachments.all(),
      (attachment) => this.#syncAttachment(attachment),
    );
    world.repeat(
      250,
      () => world.volumes.all(),
      (volume) => this.#reclaim(volume),
    );
    world.repeat(
      250,
      () => world.claims.all(),
      (claim) => this.#resize(claim),
    );
  }

  /** Adds the CSIDriver, and a StorageClass of the same name. */
  async addDriver(name: string): Promise<void> {
    const common = { apiVersion: 'storage.k8s.io/v1', metadata: { name } };
    await this.#world.api.ensure({ ...common, kind: 'CSIDriver', spec: { attachRequired: true } });
    await this.#world.api.ensure({ ...common, kind: 'StorageClass', provisioner: name });
    this.#drivers.add(name);
  }

  /** Adds a single-node volume with its claim, and its driver if need be. Resolves when they are bound. */
  async addVolume(options: VolumeOptions): Promise<Volume> {
    const { namespace, claim, driver = 'ebs.csi.aws.com', reclaimPolicy = 'Delete' } = options;
    const { api, claims } = this.#world;
    const name = `pvc-${randomUUID()}`;
    const handle = `vol-0${randomBytes(8).toString('hex')}`;
    const size = { storage: '20Gi' };
    const common = { accessModes: ['ReadWriteOnce'], storageClassName: driver };
    if (!this.#drivers.has(driver)) await this.addDriver(driver);
    await api.create({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name, annotations: { 'pv.kubernetes.io/provisioned-by': driver } },
      spec: {
        ...common,
        capacity: size,
        persistentVolumeReclaimPolicy: reclaimPolicy,
        claimRef: { namespace, name: claim },
        csi: { driver, volumeHandle: handle },
      },
    });
    await api.create({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: claim, namespace },
      spec: { ...common, resources: { requests: size }, volumeName: name },
    });
    await until(`${claim} to be bound`, () => claims.get(claim, namespace)?.status?.phase === 'Bound');
    return { name, handle };
  }

  /** For one PersistentVolume, or for all of a driver's. With no fault, it is mended. */
  setFault(volumeOrDriver: string, fault?: StorageFault): void {
    if (fault) this.#faults.set(volumeOrDriver, fault);
    else this.#faults.delete(volumeOrDriver);
  }

  #fault(operation: StorageFault['operation'], ...names: (string | undefined)[]): StorageFault | undefined {
    return names.map((name) => this.#faults.get(name ?? '')).find((fault) => fault?.operation === operation);
  }

  async #syncAttachment({ metadata, spec, status }: Stored<V1VolumeAttachment>): Promise<void> {
    if (!this.#drivers.has(spec.attacher)) return;
    const { resourceVersion, finalizers = [], deletionTimestamp } = metadata;
    const path = pathOf('VolumeAttachment', metadata);
    const setFinalizers = (list: string[]): Promise<unknown> =>
      this.#world.api.patch(path, { metadata: { resourceVersion, finalizers: list } });
    const setStatus = (fields: object): Promise<unknown> =>
      this.#world.api.patch(`${path}/status`, { metadata: { resourceVersion }, status: fields });
    const ours = `external-attacher/${spec.attacher.replaceAll('.', '-')}`;
    const operation = deletionTimestamp ? 'detach' : 'attach';
    const fault = this.#fault(operation, spec.source.persistentVolumeName, spec.attacher);

    if (!finalizers.includes(ours)) {
      if (operation === 'attach') await setFinalizers([...finalizers, ours]);
      return;
    }
    if (operation === 'attach' && status?.attached) return;
    if (fault) {
      const field = `${operation}Error` as const;
      const isNew = fault.error && status?.[field]?.message !== fault.error;
      if (isNew) await setStatus({ [field]: { message: fault.error, time: new Date().toISOString() } });
    } else if (operation === 'attach') await setStatus({ attached: true, attachError: null });
    else await setFinalizers(finalizers.filter((finalizer) => finalizer !== ours));
  }

  async #resize(claim: Stored<V1PersistentVolumeClaim>): Promise<void> {
    const { metadata, spec, status } = claim;
    const storage = spec?.resources?.requests?.storage;
    if (!this.#drivers.has(spec?.storageClassName ?? '') || status?.phase !== 'Bound') return;
    if (status.capacity?.storage === storage) return;
    const { api } = this.#world;
    await api.patch(pathOf('PersistentVolume', { name: spec?.volumeName }), { spec: { capacity: { storage } } });
    await this.#world.report('PersistentVolumeClaim', claim, {
      type: 'Normal',
      reason: 'VolumeResizeSuccessful',
      message: 'Resize volume succeeded',
      source: { component: 'external-resizer' },
    });
    await api.patch(`${pathOf('PersistentVolumeClaim', metadata)}/status`, { status: { capacity: { storage } } });
  }

  async #reclaim(volume: Stored<V1PersistentVolume>): Promise<void> {
    const { metadata, spec, status } = volume;
    if (!spec?.csi || !this.#drivers.has(spec.csi.driver) || metadata.deletionTimestamp) return;
    if (status?.phase !== 'Released' || spec.persistentVolumeReclaimPolicy !== 'Delete') return;
    const { driver, volumeHandle } = spec.csi;
    const attachment = this.#world.attachments
      .all()
      .find((one) => one.spec.source.persistentVolumeName === metadata.name);
    const fault = attachment
      ? {
          error: `error deleting EBS volume "${volumeHandle}" since volume is currently attached to "${attachment.spec.nodeName}"`,
        }
      : this.#fault('delete', metadata.name, driver);
    if (!fault) {
      this.destroyed.add(metadata.name);
      await this.#world.api.remove(pathOf('PersistentVolume', metadata));
    } else if (fault.error) {
      const report = { reason: 'VolumeFailedDelete', message: fault.error, source: { component: driver } };
      await this.#world.report('PersistentVolume', volume, { type: 'Warning', ...report });
    }
  }
}
