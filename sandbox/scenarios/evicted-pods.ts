import type { V1Deployment } from '@kubernetes/client-node';
import { pathOf } from '../../src/cluster/live/paths.ts';
import { shortName } from '../../src/model/ref.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { addNamespace, controller, podsOf, podTemplate, untilRunning } from '../cluster/workloads.ts';
import { until } from '../until.ts';
import { addPool, inPool, type Scenario } from './scenario.ts';

const webconsole = { namespace: 'console', name: 'webconsole', replicas: 3, podSpec: inPool('infra') };
const NEW_IMAGE = 'registry.example/webconsole:2.0';

export const evictedPods = {
  id: 'evicted-pods',
  label: 'Stall an upgrade',
  story: 'An upgrade stalls on a pod that never turns ready, beside six old evicted pods that get the blame.',
  incident: 'rollout-stalled',

  async start(cluster) {
    const { api, kubelets } = cluster;
    const path = pathOf('Deployment', webconsole);
    await Promise.all([addNamespace(api, webconsole.namespace), addPool(cluster, 'infra', 1)]);
    await api.create(controller('Deployment', webconsole));
    for (const total of [3, 6]) {
      for (const pod of await untilRunning(api, webconsole)) kubelets.setPodFault(shortName(pod.metadata), 'evicted');
      await until('the evictions', async () => (await countEvicted(cluster)) === total);
    }
    await untilRunning(api, webconsole);

    kubelets.setImageFault(NEW_IMAGE, 'never-ready');
    const template = podTemplate({ ...webconsole, image: NEW_IMAGE });
    await api.patch(path, { spec: { progressDeadlineSeconds: 5, template } });
    await until('the upgrade to miss its deadline', async () => {
      const deployment = await api.get<V1Deployment>(path);
      return deployment?.status?.conditions?.some(({ reason }) => reason === 'ProgressDeadlineExceeded');
    });
  },

  /** The evicted pods are cleared away. The upgrade stays stalled, since they were never its cause. */
  async recovered(cluster) {
    return (await countEvicted(cluster)) === 0;
  },
} satisfies Scenario;

async function countEvicted({ api }: Cluster): Promise<number> {
  return (await podsOf(api, webconsole)).filter((pod) => pod.status?.reason === 'Evicted').length;
}
