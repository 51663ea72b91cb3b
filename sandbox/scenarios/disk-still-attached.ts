import type { V1PersistentVolume } from '@kubernetes/client-node';
import { pathOf } from '../../src/cluster/live/paths.ts';
import { addNamespace, barePod, untilRunning } from '../cluster/workloads.ts';
import { until } from '../until.ts';
import { addPool, inPool, instanceOf, type Scenario } from './scenario.ts';

const report = { namespace: 'analytics', name: 'report', claim: 'report-data', podSpec: inPool('batch') };

export const diskStillAttached = {
  id: 'disk-still-attached',
  label: 'Jam a disk’s detach',
  story: 'An EBS volume cannot be deleted because it is "still attached", and this time the detach never ends.',
  incident: 'detach-failing',

  async start(cluster) {
    const { api, storage } = cluster;
    const { namespace } = report;
    await addNamespace(api, namespace);
    const [volume] = await Promise.all([storage.addVolume(report), addPool(cluster, 'batch', 1)]);
    await api.create(barePod(report));
    await untilRunning(api, report);
    storage.setFault(volume.name, {
      operation: 'detach',
      error: `rpc error: code = Internal desc = Could not detach volume "${volume.handle}" from node "${instanceOf('batch-1')}": timed out waiting for the condition`,
    });
    await api.remove(pathOf('Pod', report));
    await api.remove(pathOf('PersistentVolumeClaim', { namespace, name: report.claim }));
    await until('the volume to be released', async () => {
      const stored = await api.get<V1PersistentVolume>(pathOf('PersistentVolume', volume));
      return stored?.status?.phase === 'Released';
    });
  },
} satisfies Scenario;
