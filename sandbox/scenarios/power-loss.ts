import { pathOf } from '../../src/cluster/live/paths.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { isReady } from '../cluster/pod-status.ts';
import { addNamespace, controller, podsOf, podTemplate, untilRunning } from '../cluster/workloads.ts';
import { until } from '../until.ts';
import { addPool, inPool, type NodeScenario } from './scenario.ts';

const NODE = 'worker-2';

const preference = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [NODE] }] };
const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] };
const apart = { labelSelector: { matchLabels: { app: 'storefront' } }, topologyKey: 'kubernetes.io/hostname' };
const podSpec = { ...inPool('worker'), terminationGracePeriodSeconds: 5 };

export const postgres = {
  namespace: 'shop',
  name: 'postgres',
  image: 'postgres:16.3',
  claim: 'data-postgres-0',
  podSpec: { ...podSpec, affinity: { nodeAffinity } },
};

const storefront = {
  namespace: 'shop',
  name: 'storefront',
  replicas: 2,
  podSpec: {
    ...podSpec,
    affinity: { nodeAffinity, podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } },
  },
};

/** A database, and a storefront at shop.example.com. Each has a pod on the node that will die. */
export async function openShop(cluster: Cluster): Promise<void> {
  const { api, storage } = cluster;
  const { namespace, name } = storefront;
  const metadata = { namespace, name };
  await addNamespace(api, namespace);
  await Promise.all([addPool(cluster, 'worker', 3), storage.addVolume(postgres)]);
  await Promise.all([
    api.create(controller('StatefulSet', postgres)),
    api.create(controller('StatefulSet', storefront)),
    api.create({
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: { app: name }, ports: [{ port: 80 }] },
    }),
    api.create({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'Ingress',
      metadata,
      spec: { rules: [{ host: 'shop.example.com' }], defaultBackend: { service: { name, port: { number: 80 } } } },
    }),
  ]);
  await Promise.all([untilRunning(api, postgres), untilRunning(api, storefront)]);
}

/** Rolls the database to a new image, and reboots its node into a new kubelet. */
export async function upgradeShop({ api, kubelets }: Cluster): Promise<void> {
  const image = 'postgres:16.4';
  await api.patch(pathOf('StatefulSet', postgres), {
    metadata: { annotations: { 'kubernetes.io/change-cause': 'minor upgrade' } },
    spec: { template: podTemplate({ ...postgres, image }) },
  });
  await until('the new database to run', async () =>
    (await podsOf(api, postgres)).some((pod) => isReady(pod) && pod.spec?.containers[0]?.image === image),
  );
  await kubelets.reboot(NODE, 'v1.34.3');
}

export const powerLoss = {
  id: 'power-loss',
  label: 'Cut a node’s power',
  story: `The shop's database and ${NODE} are upgraded. Then the node loses power while it holds the database's volume.`,
  incident: 'node-down',
  node: NODE,

  async start(cluster) {
    const { api, kubelets } = cluster;
    await openShop(cluster);
    await upgradeShop(cluster);
    await kubelets.powerOff(NODE);
    await until('Kubernetes to give up on the pod', async () =>
      (await podsOf(api, postgres)).every((pod) => pod.metadata.deletionTimestamp || pod.spec?.nodeName !== NODE),
    );
  },

  async recovered({ api }) {
    return (await podsOf(api, postgres)).some((pod) => isReady(pod) && pod.spec?.nodeName !== NODE);
  },
} satisfies NodeScenario;
