import { volumesOfDriver } from '../../cluster/indexes.ts';
import { PersistentVolume, PersistentVolumeClaim } from '../../cluster/kinds.ts';
import type { VolumeRecord } from '../../cluster/records/storage.ts';
import type { View } from '../../cluster/view.ts';
import { volumeOf } from '../../diagnosis/volumes/volumes.ts';
import { MINUTE } from '../../lib/duration.ts';
import { count } from '../../lib/words.ts';
import { kubectl, kubectlAddress } from '../../model/kubectl.ts';
import type { Step } from '../../model/plan.ts';
import { type Ref, shortName } from '../../model/ref.ts';
import { type Fix, itsCause, patching, type Write } from '../fix.ts';
import { existing, read, sorted, withhold } from '../guard.ts';
import { progressOf } from '../progress.ts';
import { expecting, patch } from '../steps.ts';

const POLICY = '/spec/persistentVolumeReclaimPolicy';

export const RETAIN_VOLUMES: Write = {
  ...patching('', ['persistentvolumes'], ['spec', 'persistentVolumeReclaimPolicy']),
  forNamespaces: true,
};

export const retainVolume: Fix = {
  id: 'retain-volume',
  takes: ['PersistentVolumeClaim', 'PersistentVolume', 'CSIDriver'],
  suits: { 'claim-deleting': itsCause, 'volume-deleting': itsCause },
  reference: {
    risk: 'low',
    does: 'Sets the reclaim policy to Retain, so that the disk outlives its PVC.',
    onlyIf: 'The PV is Bound or Failed, and its policy is Delete.',
    workedWhen: 'Its policy is Retain.',
  },
  rules: [RETAIN_VOLUMES],
  deadline: MINUTE,

  plan({ view }, subject, inScope) {
    const doomed = sorted(volumesOf(view, subject)).filter((each) => inScope(each) && each.reclaimPolicy === 'Delete');
    const [first] = doomed;
    if (!first) return undefined;
    const volumes = doomed.filter(({ phase }) => phase === 'Bound' || phase === 'Failed');
    const [only, ...more] = volumes;
    if (!only) {
      const which = doomed.length > 1 ? 'The PVs are' : `PV ${first.name} is`;
      const why =
        first.phase === 'Released' ? 'the driver may already be erasing the data' : 'there is no data to keep';
      withhold(`${which} ${first.phase}: ${why}. Only a Bound or Failed PV can be retained.`);
    }
    const namespaces = volumes.map(({ claim }) => claim?.namespace);
    return {
      risk: 'low',
      label: more.length > 0 ? 'Keep their disks' : 'Keep its disk',
      title: more.length > 0 ? `Retain ${count(volumes.length, 'volume')}` : `Retain ${describe(only)}`,
      summary: 'Sets the reclaim policy to Retain, so that the data stays when the PVC is deleted. Nothing restarts.',
      mitigation: true,
      steps: volumes.map(retain),
      warnings: ['A retained disk stays, and is billed, until someone deletes it in the storage system.'],
      namespaces: namespaces.every((each) => each !== undefined) ? [...new Set(namespaces)].sort() : [],
    };
  },

  worked: progressOf,
};

function volumesOf(view: View, subject: Ref): readonly VolumeRecord[] {
  const { kind, name, namespace } = subject;
  if (kind === 'PersistentVolume') return [existing(view.get(PersistentVolume, name), `PV ${name}`)];
  if (kind === 'CSIDriver') {
    // The driver's healthy PVs are left alone.
    return read(view.find(volumesOfDriver, name), `The PVs of ${name}`).filter(
      ({ deletedAt, phase }) => deletedAt !== undefined || phase === 'Failed' || phase === 'Released',
    );
  }
  const claim = existing(view.get(PersistentVolumeClaim, name, namespace), `PVC ${shortName(subject)}`);
  const volume = read(volumeOf(view, claim), `The PV of PVC ${shortName(subject)}`);
  return volume === 'absent' ? [] : [volume];
}

function describe({ name, claim }: VolumeRecord): string {
  return claim ? `the volume of ${shortName(claim)}` : `volume ${name}`;
}

export function retain(volume: VolumeRecord): Step {
  const merge = JSON.stringify({ spec: { persistentVolumeReclaimPolicy: 'Retain' } });
  return patch(volume, {
    change: 'retain',
    text: `Set the reclaim policy of ${volume.name} to Retain`,
    kubectl: kubectl('patch', ...kubectlAddress(volume), '-p', merge),
    operations: [
      expecting('/status/phase', volume.phase),
      expecting(POLICY, volume.reclaimPolicy),
      { op: 'replace', path: POLICY, value: 'Retain' },
    ],
    goal: { text: 'set to Retain', has: { reclaimPolicy: 'Retain' } },
  });
}
