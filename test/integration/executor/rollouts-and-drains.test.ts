import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { type Cluster, startCluster } from '../../../sandbox/cluster/cluster.ts';
import {
  addNamespace,
  barePod,
  controller,
  podsOf,
  podTemplate,
  untilRunning,
} from '../../../sandbox/cluster/workloads.ts';
import { addPool, inPool } from '../../../sandbox/scenarios/scenario.ts';
import { CATALOG } from '../../../src/catalog/catalog.ts';
import { fixById } from '../../../src/catalog/fixes.ts';
import { connect } from '../../../src/cluster/live/connect.ts';
import { pathOf } from '../../../src/cluster/live/paths.ts';
import { executorRig, isStep, offered, tap } from '../../support/executor.ts';
import { gateOf, role } from '../../support/people.ts';
import { noControlPlane } from '../../support/programs.ts';

/** So that no test waits for new pods to stay ready. */
const clockAhead = 30_000;

describe.skipIf(await noControlPlane())('on a real cluster', () => {
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await startCluster();
    cluster.kubelets.setImageFault('app:bad', 'missing');
  });
  afterAll(() => cluster?.stop());

  const cordon = (name: string) => cluster.api.patch(pathOf('Node', { name }), { spec: { unschedulable: true } });
  const withImage = (image: string) => ({ containers: [{ name: 'app', image }] });
  const imagesOf = async (workload) =>
    (await podsOf(cluster.api, workload)).map((pod) => pod.spec!.containers[0]!.image);

  /** A workload named app that runs, with two nodes and a namespace of its own. */
  async function deploy(kind: string, namespace: string, more: any = {}) {
    const { api, storage } = cluster;
    const workload = { namespace, name: 'app', image: 'app:1', podSpec: inPool(namespace), ...more };
    await Promise.all([addNamespace(api, namespace), addPool(cluster, namespace, 2)]);
    if (more.claim) await storage.addVolume(workload);
    const manifest: any = controller(kind as 'Deployment', workload);
    manifest.metadata.annotations = more.annotations;
    if (kind === 'DaemonSet') delete manifest.spec.replicas;
    await api.create(manifest);
    const [pod] = await untilRunning(api, workload);
    const subject = { kind, namespace, name: 'app' };
    const podRef = { kind: 'Pod', namespace, name: pod!.metadata.name };
    return { workload, subject, path: pathOf(kind, subject), pod: podRef, node: pod!.spec!.nodeName! };
  }

  function addBudget(namespace: string, spec: object) {
    const metadata = { namespace, name: 'app' };
    const selector = { matchLabels: { app: 'app' } };
    return cluster.api.create({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata,
      spec: { selector, ...spec },
    });
  }

  const untilSays = (fix: string, subject, reason: RegExp) =>
    expect.poll(() => offered(cluster.client, fix, subject).then(({ title }) => title, String)).toMatch(reason);

  /** Runs a fix with only the rights that it declares. Its process is lost once that write has been sent. */
  async function run(fix: string, subject, lostAfter?: number) {
    const reads = CATALOG.kinds.map(({ group, plural }) => ({
      apiGroups: [group],
      resources: [plural],
      verbs: ['get', 'list'],
    }));
    const events = { apiGroups: [''], resources: ['events'], verbs: ['create'] };
    const kubeconfig = await cluster.limitedUser(subject.namespace, [...reads, events, ...fixById(fix)!.rules]);
    const client = await connect({ kubeconfig });
    onTestFinished(() => client.close());
    const plan = await vi.waitFor(() => offered(client, fix, subject), { timeout: 30_000, interval: 200 });
    let sent = 0;
    let wake = () => {};
    const frozen = new Promise<void>((resolve) => (wake = resolve));
    const send = async (request, forward) => {
      const response = await forward();
      if (!isStep(request) || ++sent !== lostAfter) return response;
      await frozen;
      throw new Error('cut');
    };
    const rig = await executorRig(tap(client, { clockAhead }), gateOf([role({ fixes: [fix] })]));
    await rig.start({ client: tap(client, { clockAhead, send }) });
    onTestFinished(wake);
    const asked = await rig.agree(await rig.ask(plan));
    if (lostAfter) {
      await expect.poll(async () => (sent === lostAfter ? 'lost' : (await rig.read(asked)).outcome)).toBe('lost');
      await rig.start();
    }
    const request = await rig.ended(asked);
    wake();
    return request;
  }

  const succeeded = (written = 1) => ({ state: 'succeeded', written });

  test('stop-old-revision moves the disk to the new pod, but not while another pod has it', async () => {
    const { api, storage } = cluster;
    const { workload, subject, path, node } = await deploy('Deployment', 'contended', { claim: 'data' });
    const backup = { ...workload, name: 'backup' };
    await api.create(barePod({ ...backup, podSpec: { nodeName: node } }));
    await untilRunning(api, backup);
    await cordon(node);
    await api.patch(path, { spec: { template: podTemplate({ ...workload, image: 'app:2' }) } });
    await untilSays('stop-old-revision', subject, /would stay where it is, for contended.backup/);
    await api.remove(pathOf('Pod', backup));

    expect(await run('stop-old-revision', subject, 1)).toMatchObject(succeeded());

    expect(await imagesOf(workload)).toEqual(['app:2']);
    expect(Object.values(await storage.audit()).flat()).toEqual([]);
  });

  test('evict-pod moves a marked pod, but not past a PDB', async () => {
    const { api } = cluster;
    const { workload, pod, node } = await deploy('StatefulSet', 'marked');
    await api.patch(pathOf('Pod', pod), { metadata: { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } } });
    await Promise.all([cordon(node), addBudget('marked', { minAvailable: 1 })]);
    await untilSays('evict-pod', pod, /would refuse the eviction/);
    await api.remove(pathOf('PodDisruptionBudget', workload));

    expect(await run('evict-pod', pod, 1)).toMatchObject(succeeded());

    expect((await untilRunning(api, workload))[0]!.spec!.nodeName).not.toBe(node);
  });

  test('override-budget moves an only replica with its disk, but not while it has nowhere to go', async () => {
    const { api, storage } = cluster;
    const { workload, pod, node } = await deploy('StatefulSet', 'single', { claim: 'data' });
    const other = node === 'single-1' ? 'single-2' : 'single-1';
    await Promise.all([cordon(node), cordon(other), addBudget('single', { minAvailable: 1 })]);
    await untilSays('override-budget', pod, /No other Ready node suits/);
    await api.patch(pathOf('Node', { name: other }), { spec: { unschedulable: false } });

    expect(await run('override-budget', pod, 1)).toMatchObject(succeeded());

    expect((await untilRunning(api, workload))[0]!.spec!.nodeName).toBe(other);
    expect(Object.values(await storage.audit()).flat()).toEqual([]);
  });

  test('restart-workload takes a Deployment off a node where its PDB keeps it, but not with nowhere to go', async () => {
    const { api } = cluster;
    const { workload, subject, node } = await deploy('Deployment', 'kept');
    const other = node === 'kept-1' ? 'kept-2' : 'kept-1';
    await Promise.all([cordon(node), cordon(other), addBudget('kept', { minAvailable: 1 })]);
    await untilSays('restart-workload', subject, /no Ready node could take one/);
    await api.patch(pathOf('Node', { name: other }), { spec: { unschedulable: false } });

    expect(await run('restart-workload', subject, 1)).toMatchObject(succeeded());

    expect((await untilRunning(api, workload)).map(({ spec }) => spec!.nodeName)).toEqual([other]);
  });

  test("roll-back restores a Deployment's annotations with its template", async () => {
    const { api } = cluster;
    const annotations = { 'kubernetes.io/change-cause': 'good', 'acme.io/old': 'yes' };
    const { subject, path } = await deploy('Deployment', 'annotated', { annotations });
    await api.patch(path, {
      metadata: { annotations: { 'kubernetes.io/change-cause': 'bad', 'acme.io/old': null, 'acme.io/new': 'yes' } },
      spec: { template: { spec: withImage('app:bad') } },
    });

    expect(await run('roll-back', subject, 1)).toMatchObject(succeeded());

    expect((await api.get<any>(path)).metadata.annotations).toEqual({
      ...annotations,
      'deployment.kubernetes.io/revision': '3',
      'stuckbot/rolled-back': 'from revision 2 to 1',
    });
  });

  async function badRelease(kind: string, namespace: string) {
    const deployed = await deploy(kind, namespace, { replicas: 2 });
    await cluster.api.patch(deployed.path, { spec: { template: { spec: withImage('app:bad') } } });
    return deployed;
  }

  test.each([
    { kind: 'DaemonSet', steps: 1 },
    { kind: 'StatefulSet', steps: 2 },
  ])('roll-back returns a $kind to the revision that works, and only once', async ({ kind, steps }) => {
    const { workload, subject } = await badRelease(kind, kind.toLowerCase());

    expect(await run('roll-back', subject, steps)).toMatchObject(succeeded(steps));

    expect(await imagesOf(workload)).toEqual(['app:1', 'app:1']);
    await untilSays('roll-back', subject, /nothing shows that it is at fault/);
  });
});
