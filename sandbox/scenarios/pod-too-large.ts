import { addNamespace, controller, podsOf } from '../cluster/workloads.ts';
import { until } from '../until.ts';
import { addPool, inPool, type Scenario } from './scenario.ts';

const container = { name: 'indexer', image: 'registry.example/indexer:1.0', resources: { requests: { cpu: '500' } } };
const indexer = { namespace: 'search', name: 'indexer', podSpec: { ...inPool('search'), containers: [container] } };

export const podTooLarge = {
  id: 'pod-too-large',
  label: 'Ask for 500 cores',
  story: 'A pod requests 500 CPUs where 500m was meant, and no node can hold it.',
  incident: 'pod-unschedulable',

  async start(cluster) {
    const { api } = cluster;
    await Promise.all([addNamespace(api, indexer.namespace), addPool(cluster, 'search', 1)]);
    await api.create(controller('Deployment', indexer));
    await until('the scheduler to turn the pod down', async () =>
      (await podsOf(api, indexer)).some((pod) =>
        pod.status?.conditions?.some(({ reason }) => reason === 'Unschedulable'),
      ),
    );
  },
} satisfies Scenario;
