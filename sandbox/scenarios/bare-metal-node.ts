import { kindWithId } from '../../src/catalog/catalog.ts';
import { pathOf } from '../../src/cluster/live/paths.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { addCustomKind } from '../cluster/custom-kinds.ts';
import { addNamespace } from '../cluster/workloads.ts';
import type { NodeScenario } from './scenario.ts';

const namespace = 'openshift-machine-api';
const NODE = 'metal-3';

const machineOf = (node: string): string => `rack-a-${node}`;
const hostOf = (node: string): string => node.replace('metal', 'blade');

export const bareMetalNode = {
  id: 'bare-metal-node',
  label: 'Delete a bare-metal node',
  story: `${NODE} will not delete: its Machine and BareMetalHost are gone, and their finalizer was left behind.`,
  incident: 'node-deleting',
  node: NODE,

  async start(cluster) {
    const { api, kubelets } = cluster;
    await Promise.all([
      addNamespace(api, namespace),
      addCustomKind(api, 'OpenShiftMachine', 'v1beta1'),
      addCustomKind(api, 'BareMetalHost', 'v1alpha1'),
    ]);
    await Promise.all(['metal-1', 'metal-2', NODE].map((name) => addHost(cluster, name)));
    await kubelets.shutDown(NODE);
    await api.remove(pathOf('Node', { name: NODE }));
    await api.remove(pathOf(kindWithId('OpenShiftMachine'), { namespace, name: machineOf(NODE), version: 'v1beta1' }));
    await api.remove(pathOf(kindWithId('BareMetalHost'), { namespace, name: hostOf(NODE), version: 'v1alpha1' }));
  },

  async recovered({ api }) {
    return !(await api.get(pathOf('Node', { name: NODE })));
  },
} satisfies NodeScenario;

async function addHost({ api, kubelets }: Cluster, node: string): Promise<void> {
  const machine = { apiVersion: 'machine.openshift.io/v1beta1', kind: 'Machine', name: machineOf(node), namespace };
  const host = await api.create({
    apiVersion: 'metal3.io/v1alpha1',
    kind: 'BareMetalHost',
    metadata: { name: hostOf(node), namespace },
    spec: { online: true, consumerRef: machine },
    status: { poweredOn: true, provisioning: { state: 'provisioned' } },
  });
  const providerID = `baremetalhost:///${namespace}/${hostOf(node)}/${host.metadata.uid}`;
  await api.create({
    apiVersion: machine.apiVersion,
    kind: machine.kind,
    metadata: {
      name: machine.name,
      namespace,
      annotations: { 'metal3.io/BareMetalHost': `${namespace}/${hostOf(node)}` },
    },
    spec: { providerID },
    status: { phase: 'Running', nodeRef: { kind: 'Node', name: node } },
  });
  await kubelets.addNode(node, {
    providerID,
    finalizers: ['metal3.io/capbm'],
    annotations: { 'machine.openshift.io/machine': `${namespace}/${machine.name}` },
  });
}
