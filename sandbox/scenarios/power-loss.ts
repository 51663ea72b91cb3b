import { isReady } from '../cluster/pod-status.ts';
import { addNamespace, controller, podsOf, untilRunning } from '../cluster/workloads.ts';
import { until } from '../until.ts';
import { addPool, inPool, type NodeScenario } from './scenario.ts';

const NODE = 'worker-2';

const preference = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [NODE] }] };
export const postgres = {
  namespace: 'shop',
  name: 'postgres',
  claim: 'data-postgres-0',
  podSpec: {
    ...inPool('worker'),
    affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] } },
    terminationGracePeriodSeconds: 5,
  },
};

export const powerLoss = {
  id: 'power-loss',
  label: 'Cut a node’s power',
  story: `${NODE} loses power while it holds the database's volume, and the pod never starts anywhere else.`,
  incident: 'node-down',
  node: NODE,

  async start(cluster) {
    const { api, kubelets, storage } = cluster;
    await addNamespace(api, postgres.namespace);
    await Promise.all([addPool(cluster, 'worker', 3), storage.addVolume(postgres)]);
    await api.create(controller('StatefulSet', postgres));
    await untilRunning(api, postgres);
    await kubelets.powerOff(NODE);
    await until('Kubernetes to give up on the pod', async () =>
      (await podsOf(api, postgres)).every((pod) => pod.metadata.deletionTimestamp || pod.spec?.nodeName !== NODE),
    );
  },

  async recovered({ api }) {
    return (await podsOf(api, postgres)).some((pod) => isReady(pod) && pod.spec?.nodeName !== NODE);
  },
} satisfies NodeScenario;
