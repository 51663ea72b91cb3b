import type { Cluster } from '../../../sandbox/cluster/cluster.ts';
import { addCustomKind } from '../../../sandbox/cluster/custom-kinds.ts';
import { addNamespace, controller, podsOf, podTemplate, untilRunning } from '../../../sandbox/cluster/workloads.ts';
import { addPool, inPool } from '../../../sandbox/scenarios/scenario.ts';
import { until } from '../../../sandbox/until.ts';
import { kindWithId } from '../../../src/catalog/catalog.ts';
import { pathOf } from '../../../src/cluster/live/paths.ts';
import { releasedVolume, replicaWithoutDisk } from '../../support/disk-fix-states.ts';
import { nodeThatHangs } from '../../support/hung-node.ts';

/** A fault whose fix has several steps. Each has a namespace and nodes of its own. */
export interface Scene {
  /** Whether the cluster shows the first steps, and not the last. */
  isHalfway: () => Promise<unknown>;
  isFixed?: () => Promise<unknown>;
  power?: object[];
}

export async function lostDisk(cluster: Cluster): Promise<Scene> {
  const { subject, volume, isFixed } = await replicaWithoutDisk(cluster, 'lost');
  const get = (kind: string, address) => cluster.api.get<any>(pathOf(kind, address));
  const isRetained = async () =>
    (await get('PersistentVolume', volume)).spec.persistentVolumeReclaimPolicy === 'Retain';
  return {
    isHalfway: async () => (await isRetained()) && !(await get('Pod', subject)).metadata.deletionTimestamp,
    isFixed: async () => (await isFixed()) && (await get('PersistentVolume', volume)).status.phase === 'Released',
  };
}

export async function missingClaim(cluster: Cluster): Promise<Scene> {
  const { api, storage } = cluster;
  const { subject, volume, spec, start } = await releasedVolume(cluster, 'missing');
  const { kind, ...claim } = subject;
  const get = (kind: string, address) => api.get<any>(pathOf(kind, address));
  const pod = { namespace: 'missing', name: 'db-0' };
  storage.setFault('missing', { operation: 'create', error: 'rpc error: code = Internal desc = busy' });
  await api.create({ apiVersion: 'v1', kind, metadata: claim, spec: { ...spec, volumeName: 'none' } });
  await start();
  await until('the scheduler', async () => (await get('Pod', pod))?.status.conditions);
  // The quota keeps the StatefulSet from making the missing PVC by itself.
  const metadata = { namespace: 'missing', name: 'no-claims' };
  const hard = { persistentvolumeclaims: '0' };
  await api.create({ apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard } });
  await until('the quota', async () => (await get('ResourceQuota', metadata)).status.used);
  await api.remove(pathOf(kind, claim));
  return {
    async isHalfway() {
      const { claimRef } = (await get('PersistentVolume', volume)).spec;
      return claimRef.name === claim.name && !claimRef.uid;
    },
  };
}

async function badRelease(cluster: Cluster, kind: 'Deployment' | 'StatefulSet', address, labels = {}) {
  const { api, kubelets } = cluster;
  const workload = { ...address, replicas: 2, image: 'app:1', podSpec: inPool(address.namespace) };
  kubelets.setImageFault('app:bad', 'missing');
  await addPool(cluster, address.namespace, 1);
  await api.create({ ...controller(kind, workload), metadata: { ...address, labels } });
  await untilRunning(api, workload);
  await api.patch(pathOf(kind, address), { spec: { template: podTemplate({ ...workload, image: 'app:bad' }) } });
  const running = async () => (await podsOf(api, workload)).map(({ spec }) => spec!.containers[0]!.image).join();
  await until('a pod of the bad release', async () => (await running()).includes('app:bad'));
  return {
    wanted: async () => (await api.get<any>(pathOf(kind, address))).spec.template.spec.containers[0].image,
    running,
  };
}

export async function badStatefulSet(cluster: Cluster): Promise<Scene> {
  await addNamespace(cluster.api, 'halfway');
  const { wanted, running } = await badRelease(cluster, 'StatefulSet', { namespace: 'halfway', name: 'db' });
  return {
    isHalfway: async () => (await wanted()) === 'app:1' && (await running()) === 'app:1,app:bad',
    isFixed: async () => (await running()) === 'app:1,app:1',
  };
}

/** Gives a way to read it again. */
async function addCustom({ api }: Cluster, id: string, metadata: { namespace: string; name: string }, body: object) {
  const kind = kindWithId(id);
  await Promise.all([addNamespace(api, metadata.namespace), addCustomKind(api, id, 'v1')]);
  await api.create({ apiVersion: `${kind.group}/v1`, kind: kind.name, metadata, ...body });
  return () => api.get<any>(pathOf(kind, { ...metadata, version: 'v1' }));
}

export async function releaseUnderFlux(cluster: Cluster): Promise<Scene> {
  const group = 'kustomize.toolkit.fluxcd.io';
  const body = { spec: { path: 'apps' }, status: { conditions: [{ type: 'Ready', status: 'True' }] } };
  const sync = await addCustom(cluster, `kustomizations.${group}`, { namespace: 'flux', name: 'apps' }, body);
  const labels = { [`${group}/name`]: 'apps', [`${group}/namespace`]: 'flux' };
  const { wanted } = await badRelease(cluster, 'Deployment', { namespace: 'flux', name: 'web' }, labels);
  return { isHalfway: async () => (await sync()).spec.suspend && (await wanted()) === 'app:bad' };
}

export async function stuckSync(cluster: Cluster): Promise<Scene> {
  const hook = { kind: 'Job', namespace: 'argo', name: 'migrate', hookType: 'PreSync', hookPhase: 'Running' };
  const body = {
    operation: { sync: {} },
    spec: { destination: { name: 'in-cluster' }, syncPolicy: { automated: {} } },
    status: { operationState: { phase: 'Running', syncResult: { resources: [hook] } } },
  };
  const application = await addCustom(cluster, 'applications.argoproj.io', { namespace: 'argo', name: 'shop' }, body);
  return { isHalfway: async () => (await application()).status.operationState.phase === 'Terminating' };
}

export async function hungNode(cluster: Cluster): Promise<Scene> {
  const { node, bmc, switches, expectRecovery } = await nodeThatHangs(cluster, 'hung');
  return {
    power: [{ nodes: [node.name], ...bmc.rule() }],
    isHalfway: () => cluster.kubelets.untilReady(node.name, 'Unknown').then(() => switches.join() === 'false'),
    isFixed: () => expectRecovery().then(() => true),
  };
}
