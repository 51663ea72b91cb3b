import { NONE } from '../../lib/order.ts';
import { readStoragePlugin, type StoragePlugin } from './csi-plugins.ts';
import type { Fields } from './fields.ts';
import type { Labels } from './meta.ts';
import { type Placement, readPlacement, readTolerations, type Toleration } from './pod-placement.ts';
import { share } from './share.ts';

export interface PodTemplate {
  readonly labels: Labels;
  readonly nodeName?: string;
  /** The names of its containers, init containers included. */
  readonly containers: readonly string[];
  readonly images: readonly string[];
  readonly annotated: boolean;
  /** The mark of its last rolling restart, or empty. */
  readonly restartedAt: string;
  readonly tolerations: readonly Toleration[];
  readonly placement: Placement;
  /** The names of its PVCs. */
  readonly claims: readonly string[];
  readonly storagePlugin?: StoragePlugin;
}

export function readPodTemplate(template: Fields, kind: string): PodTemplate {
  const metadata = template.at('metadata');
  const spec = template.at('spec');
  const containers = [...spec.list('initContainers'), ...spec.list('containers')];
  const annotations = metadata.at('annotations');
  return {
    labels: share(metadata.pairs('labels')),
    nodeName: spec.word('nodeName'),
    containers: share(containers.map((container) => container.text('name') ?? '')),
    images: share(containers.map((container) => container.text('image') ?? '')),
    annotated: annotations.keys().length > 0,
    restartedAt: annotations.text('kubectl.kubernetes.io/restartedAt') ?? '',
    tolerations: kind === 'DaemonSet' ? readTolerations(spec) : NONE,
    placement: readPlacement(spec),
    claims: spec
      .each('volumes', (volume) => volume.at('persistentVolumeClaim').text('claimName'))
      .filter((name) => name !== undefined),
    storagePlugin: readStoragePlugin(spec),
  };
}
