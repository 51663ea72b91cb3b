import type { V1PersistentVolume } from '@kubernetes/client-node';
import { pathOf } from '../../src/cluster/live/paths.ts';
import { addNamespace } from '../cluster/workloads.ts';
import { until } from '../until.ts';
import type { Scenario } from './scenario.ts';

const namespace = 'builds';
const driver = 'scratch.csi.example';
const PILE = 12;

export const volumesWillNotDelete = {
  id: 'volumes-will-not-delete',
  label: 'Strand a pile of volumes',
  story: `${PILE} released volumes of one driver will not delete, because the hosts that held them were removed.`,
  incident: 'volume-deleting',

  async start({ api, storage }) {
    const claims = Array.from({ length: PILE }, (_, index) => `scratch-${index + 1}`);
    await Promise.all([addNamespace(api, namespace), storage.addDriver(driver)]);
    storage.setFault(driver, {
      operation: 'delete',
      error: 'rpc error: code = Unavailable desc = the host that holds this volume is no longer registered',
    });
    await Promise.all(claims.map((claim) => storage.addVolume({ namespace, claim, driver })));
    await api.remove(pathOf('PersistentVolumeClaim', { namespace }));
    await until('the volumes to be released', async () => {
      const volumes = await api.list<V1PersistentVolume>(pathOf('PersistentVolume'));
      return volumes.every(({ spec, status }) => spec?.csi?.driver !== driver || status?.phase === 'Released');
    });
  },
} satisfies Scenario;
