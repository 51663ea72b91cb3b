import { Fields, NONE } from './fields.ts';
import { type InTreeVolume, readInTreeVolume } from './in-tree.ts';
import { share } from './share.ts';

export interface PodClaim {
  readonly name: string;
  /** The volume's name inside the pod. */
  readonly volume: string;
  /** Owned by the pod, and deleted with it. */
  readonly ephemeral: boolean;
  readonly readOnly: boolean;
  /** Where it is first mounted. */
  readonly path?: string;
}

/** What a volume that is no claim is made from. */
export interface PodSource {
  readonly volume: string;
  readonly kind: 'Secret' | 'ConfigMap' | 'NFSServer' | 'CSIDriver';
  readonly name: string;
}

export interface PodVolumes {
  readonly claims: readonly PodClaim[];
  readonly sources: readonly PodSource[];
  /** Disks and shares that the pod declares itself, with no claim. */
  readonly inline: readonly (InTreeVolume & { readonly volume: string })[];
  readonly emptyDir: boolean;
}

export function readPodVolumes(spec: Fields, podName: string): PodVolumes {
  const volumes = spec.list('volumes');
  return {
    claims: orNone(volumes.flatMap((volume) => readClaim(spec, volume, podName))),
    sources: share(orNone(volumes.flatMap(readSources))),
    inline: share(orNone(volumes.flatMap((volume) => readInline(spec, volume)))),
    emptyDir: volumes.some((volume) => volume.has('emptyDir')),
  };
}

/** The copy drops the spare room that a growing array keeps. */
function orNone<T>(items: readonly T[]): readonly T[] {
  return items.length === 0 ? NONE : items.slice();
}

function mountsOf(spec: Fields, volume: string): Fields[] {
  return [...spec.list('containers'), ...spec.list('initContainers')]
    .flatMap((container) => [...container.list('volumeMounts'), ...container.list('volumeDevices')])
    .filter((mount) => mount.text('name') === volume);
}

function areReadOnly(mounts: readonly Fields[]): boolean {
  return mounts.length > 0 && mounts.every((mount) => mount.flag('readOnly'));
}

function readClaim(spec: Fields, source: Fields, podName: string): PodClaim[] {
  const ephemeral = source.has('ephemeral');
  if (!ephemeral && !source.has('persistentVolumeClaim')) return [];
  const volume = source.word('name') ?? '';
  const claim = source.at('persistentVolumeClaim');
  const name = ephemeral ? `${podName}-${volume}` : claim.required('claimName');
  const mounts = mountsOf(spec, volume);
  const readOnly = claim.flag('readOnly') || areReadOnly(mounts);
  return [{ name, volume, ephemeral, readOnly, path: mounts[0]?.word('mountPath') }];
}

function readInline(spec: Fields, source: Fields): PodVolumes['inline'] {
  const csi = source.has('csi') ? source.at('csi') : undefined;
  const disk = csi
    ? { plugin: csi.text('driver') ?? 'csi', attachable: false, readOnly: csi.flag('readOnly') }
    : readInTreeVolume(source);
  const volume = source.text('name') ?? '';
  return disk ? [{ ...disk, volume, readOnly: disk.readOnly || areReadOnly(mountsOf(spec, volume)) }] : [];
}

function readSources(source: Fields): PodSource[] {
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
