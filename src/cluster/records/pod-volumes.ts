import type { V1PodSpec, V1Volume, V1VolumeMount } from '@kubernetes/client-node';
import { gather, NONE } from '../../lib/order.ts';
import type { Fields } from './fields.ts';
import { type InTreeVolume, readInTreeVolume } from './in-tree.ts';
import { share } from './share.ts';
import { isWellKnownSidecar } from './sidecars.ts';

export interface PodClaim {
  readonly name: string;
  /** The volume's name inside the pod. */
  readonly volume: string;
  /** Owned by the pod, and deleted with it. */
  readonly ephemeral: boolean;
  readonly readOnly: boolean;
}

export interface PodMount {
  readonly container: string;
  readonly volume: string;
  readonly path: string;
  readonly readOnly: boolean;
  /** An emptyDir that can fill up before its node's disk does. */
  readonly limited: boolean;
}

/** What a volume that is no claim is made from. */
export interface PodSource {
  readonly volume: string;
  readonly kind: 'Secret' | 'ConfigMap' | 'NFSServer' | 'CSIDriver';
  readonly name: string;
}

export interface PodVolumes {
  readonly claims: readonly PodClaim[];
  /** Only for a pod that has claims. */
  readonly mounts: readonly PodMount[];
  readonly sources: readonly PodSource[];
  /** Disks and shares that the pod declares itself, with no claim. */
  readonly inline: readonly (InTreeVolume & { readonly volume: string })[];
  /** It has an emptyDir that may hold data: not one in memory, which every reboot loses, nor a proxy's own. */
  readonly emptyDir: boolean;
}

export function readPodVolumes(spec: Fields<V1PodSpec>, podName: string): PodVolumes {
  const volumes = spec.list('volumes');
  const claims = gather(volumes, (volume) => readClaim(spec, volume, podName));
  return {
    claims,
    mounts: claims.length > 0 ? share(readMounts(spec, volumes)) : NONE,
    sources: share(gather(volumes, readSources)),
    inline: share(gather(volumes, (volume) => readInline(spec, volume))),
    emptyDir: volumes.some((volume) => volume.has('emptyDir') && !isInMemory(volume) && !isOfSidecars(spec, volume)),
  };
}

/** Huge pages are memory too. */
function isInMemory(volume: Fields<V1Volume>): boolean {
  return Boolean(volume.at('emptyDir').text('medium'));
}

function isOfSidecars(spec: Fields<V1PodSpec>, volume: Fields<V1Volume>): boolean {
  const named = (each: Fields): { name: string; image: string } => ({
    name: each.text('name') ?? '',
    image: each.text('image') ?? '',
  });
  const main = spec.list('containers');
  const users = [...main, ...spec.list('initContainers')].filter((container) =>
    container.list('volumeMounts').some((mount) => mount.text('name') === volume.text('name')),
  );
  return users.length > 0 && users.every((each) => isWellKnownSidecar(named(each), main.map(named)));
}

function readMounts(spec: Fields<V1PodSpec>, volumes: readonly Fields<V1Volume>[]): readonly PodMount[] {
  const limited = volumes
    .filter((volume) => isInMemory(volume) || volume.at('emptyDir').has('sizeLimit'))
    .map((volume) => volume.text('name'));
  return gather([...spec.list('containers'), ...spec.list('initContainers')], (container) =>
    gather(container.list('volumeMounts'), (mount): PodMount[] => {
      const volume = mount.word('name') ?? '';
      const path = mount.word('mountPath') ?? '';
      // The service account's token has a name of its own in each pod, so no two pods could share a list with it.
      if (volume.startsWith('kube-api-access-')) return [];
      const readOnly = mount.flag('readOnly') ?? false;
      return [{ container: container.word('name') ?? '', volume, path, readOnly, limited: limited.includes(volume) }];
    }),
  );
}

function mountsOf(spec: Fields<V1PodSpec>, volume: string): Fields<V1VolumeMount>[] {
  return gather([...spec.list('containers'), ...spec.list('initContainers')], (container): Fields[] => [
    ...container.list('volumeMounts'),
    ...container.list('volumeDevices'),
  ]).filter((mount) => mount.text('name') === volume);
}

function areReadOnly(mounts: readonly Fields<V1VolumeMount>[]): boolean {
  return mounts.length > 0 && mounts.every((mount) => mount.flag('readOnly'));
}

function readClaim(spec: Fields<V1PodSpec>, source: Fields<V1Volume>, podName: string): PodClaim[] {
  const ephemeral = source.has('ephemeral');
  if (!ephemeral && !source.has('persistentVolumeClaim')) return [];
  const volume = source.word('name') ?? '';
  const claim = source.at('persistentVolumeClaim');
  const name = ephemeral ? `${podName}-${volume}` : claim.required('claimName');
  const readOnly = claim.flag('readOnly') || areReadOnly(mountsOf(spec, volume));
  return [{ name, volume, ephemeral, readOnly }];
}

function readInline(spec: Fields<V1PodSpec>, source: Fields<V1Volume>): PodVolumes['inline'] {
  const csi = source.has('csi') ? source.at('csi') : undefined;
  const disk = csi
    ? { plugin: csi.text('driver') ?? 'csi', attachable: false, readOnly: csi.flag('readOnly') }
    : readInTreeVolume(source);
  const volume = source.text('name') ?? '';
  return disk ? [{ ...disk, volume, readOnly: disk.readOnly || areReadOnly(mountsOf(spec, volume)) }] : [];
}

function readSources(source: Fields<V1Volume>): PodSource[] {
  const found: PodSource[] = [];
  const add = (kind: PodSource['kind'], name: string | undefined): void => {
    if (name) found.push({ volume: source.text('name') ?? '', kind, name });
  };
  add('Secret', source.at('secret').text('secretName'));
  add('ConfigMap', source.at('configMap').text('name'));
  add('NFSServer', source.at('nfs').text('server'));
  add('CSIDriver', source.at('csi').text('driver'));
  return found;
}
