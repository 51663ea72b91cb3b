import { isReady } from '../cluster/pod-status.ts';
import { addNamespace, controller, podsOf, untilRunning } from '../cluster/workloads.ts';
import { addPool, inPool, type NodeScenario } from './scenario.ts';

const NODE = 'rack-1';

const preference = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [NODE] }] };
const queue = {
  namespace: 'orders',
  name: 'queue',
  claim: 'data-queue-0',
  podSpec: {
    ...inPool('rack'),
    affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] } },
    terminationGracePeriodSeconds: 5,
  },
};

export const cutOffNode = {
  id: 'cut-off-node',
  label: 'Cut off a node that has a BMC',
  story: `${NODE} is cut off from the network while it holds a queue's volume. It has a BMC, so a policy can fence it.`,
  incident: 'node-down',
  node: NODE,

  async start(cluster) {
    const { api, kubelets, storage } = cluster;
    await addNamespace(api, queue.namespace);
    await Promise.all([addPool(cluster, 'rack', 3), storage.addVolume(queue)]);
    await api.create(controller('StatefulSet', queue));
    await untilRunning(api, queue);
    // To the API server, a node that is cut off looks the same as one with no power.
    await kubelets.powerOff(NODE);
    await kubelets.untilReady(NODE, 'Unknown');
  },

  async recovered({ api }) {
    return (await podsOf(api, queue)).some((pod) => isReady(pod) && pod.spec?.nodeName !== NODE);
  },
} satisfies NodeScenario;
