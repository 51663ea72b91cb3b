import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Cluster, startCluster } from '../../../sandbox/cluster/cluster.ts';
import { CLEAN } from '../../../sandbox/cluster/csi/books.ts';
import { addCustomKind } from '../../../sandbox/cluster/custom-kinds.ts';
import { addNamespace, controller, untilRunning } from '../../../sandbox/cluster/workloads.ts';
import { until } from '../../../sandbox/until.ts';
import { pathOf } from '../../../src/cluster/live/paths.ts';
import { systemClock } from '../../../src/executor/clock.ts';
import { HOUR, MINUTE } from '../../../src/lib/duration.ts';
import type { Plan } from '../../../src/model/plan.ts';
import { database, releasedVolume, replicaWithoutDisk } from '../../support/disk-fix-states.ts';
import { executorRig, isStep, offered, tap } from '../../support/executor.ts';
import { noControlPlane } from '../../support/programs.ts';

describe.skipIf(await noControlPlane())('the fixes that could cost a disk', () => {
  let cluster: Cluster;
  const scenes: Record<string, Awaited<ReturnType<typeof replicaWithoutDisk>>> = {};

  beforeAll(async () => {
    cluster = await startCluster();
    for (const [name, scene] of await Promise.all(
      ['killed', 'promoted', 'unretained'].map(
        async (each) => [each, await replicaWithoutDisk(cluster, each)] as const,
      ),
    )) {
      scenes[name] = scene;
    }
  });
  afterAll(() => cluster?.stop());

  const client = () => tap(cluster.client, { clockAhead: MINUTE });
  const stored = (kind: string, address: { name: string; namespace?: string }) =>
    cluster.api.get<any>(pathOf(kind, address));

  /** The process is lost once its first step has reached the cluster, and before it hears of that. */
  async function runKilled(plan: Plan) {
    const rig = await executorRig(client());
    let sent = 0;
    let release = () => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    const dying = tap(client(), {
      async send(request, forward) {
        const response = await forward();
        if (isStep(request) && ++sent === 1) await released;
        return response;
      },
    });
    await rig.start({ client: dying });
    const request = await rig.agree(await rig.ask(plan));
    await until('the step', () => sent === 1);
    await rig.start();
    return { rig, request: await rig.ended(request).finally(release) };
  }

  test('a rebuild that is killed before it deletes the PVC can be finished', async () => {
    const name = 'killed';
    const { subject, volume, isFixed } = scenes[name]!;
    const { rig, request } = await runKilled(await offered(client(), 'rebuild-replica', subject));

    expect(request).toMatchObject({ state: 'interrupted', written: 1 });
    expect(request.outcome).toContain(`PV ${volume.name} is set to Retain`);
    expect(await isFixed()).toBe(false);
    const rest = await offered(client(), 'rebuild-replica', subject);
    expect(await rig.run(rest)).toMatchObject({ state: 'succeeded', written: 2 });
    expect(await isFixed()).toBe(true);
    expect((await stored('PersistentVolume', volume)).status.phase).toBe('Released');
    expect(await cluster.storage.audit(name)).toEqual(CLEAN);
  });

  test('a running replica that cannot rejoin gets a new disk, though the guards run again after each step', async () => {
    const { workload, volume, start, runningOn } = await database(cluster, 'behind', 2);
    const subject = { kind: 'Pod', namespace: 'behind', name: 'db-1' };
    await start();
    for (const { metadata } of await untilRunning(cluster.api, workload)) {
      const labels = { 'spilo-role': metadata.name === subject.name ? 'replica' : 'master' };
      await cluster.api.patch(pathOf('Pod', metadata), { metadata: { labels } });
    }
    cluster.kubelets.setPodFault('behind/db-1', 'unready');
    // It had been ready for an hour, so this is not its first copy.
    const lastTransitionTime = new Date(Date.now() + HOUR).toISOString();
    const unready = await until('the pod to turn unready', async () => {
      const { status } = await stored('Pod', subject);
      return status.conditions.some((each) => each.type === 'Ready' && each.status === 'False') && status.conditions;
    });
    const conditions = unready.map((each) => (each.type === 'Ready' ? { ...each, lastTransitionTime } : each));
    await cluster.api.patch(`${pathOf('Pod', subject)}/status`, { status: { conditions } });
    let delay = 0;
    const slow = tap(cluster.client, {
      clockAhead: 2 * HOUR,
      async send(request, forward) {
        const response = await forward();
        if (isStep(request)) delay += MINUTE;
        if (isStep(request) && request.path.includes('/pods/')) cluster.kubelets.setPodFault('behind/db-1');
        return response;
      },
    });
    const plan = await until('the offer', () => offered(slow, 'rebuild-replica', subject).catch(() => undefined));
    const rig = await executorRig(slow);
    await rig.start({ clock: { ...systemClock, now: () => systemClock.now() + delay } });

    expect(await rig.run(plan)).toMatchObject({ state: 'succeeded', written: 3 });
    expect([false, volume.name]).not.toContain(await runningOn());
    expect(await cluster.storage.audit('behind')).toEqual(CLEAN);
  });

  test('a replica that becomes the primary before the approval is not touched', async () => {
    const { subject } = scenes.promoted!;
    const plan = await offered(client(), 'rebuild-replica', subject);
    await cluster.api.patch(pathOf('Pod', subject), { metadata: { labels: { 'spilo-role': 'master' } } });
    const rig = await executorRig(client());
    await rig.start();

    expect(await rig.run(plan)).toMatchObject({
      state: 'refused',
      outcome: expect.stringContaining('may be the primary'),
    });
  });

  test('a PVC is not deleted when something sets its PV back to Delete', async () => {
    const { subject, volume } = scenes.unretained!;
    const reverting = tap(client(), {
      async send(request, forward) {
        const response = await forward();
        const spec = { persistentVolumeReclaimPolicy: 'Delete' };
        if (isStep(request)) await cluster.api.patch(pathOf('PersistentVolume', volume), { spec });
        return response;
      },
    });
    const rig = await executorRig(reverting);
    await rig.start();
    const asked = await rig.agree(await rig.ask(await offered(client(), 'rebuild-replica', subject)));
    await expect.poll(async () => (await rig.read(asked)).progress?.pending.join()).toContain('not set to Retain');
    await expect.poll(() => (rig.store.advance(5 * MINUTE), rig.read(asked))).not.toMatchObject({ state: 'running' });

    expect(await rig.read(asked)).toMatchObject({ written: 1 });
    const claim = await stored('PersistentVolumeClaim', { namespace: 'unretained', name: 'data-db-2' });
    expect(claim.metadata.deletionTimestamp).toBeUndefined();
  });

  test('a rebind that is killed half-way gives the disk to no other PVC, and can be finished', async () => {
    const { api, storage } = cluster;
    const { subject, volume, spec, start, isFixed } = await releasedVolume(cluster, 'rebound');
    const addClaim = (name: string, more = {}) =>
      api.create({
        apiVersion: 'v1',
        kind: subject.kind,
        metadata: { namespace: 'rebound', name },
        spec: { ...spec, ...more },
      });
    storage.setFault('rebound', { operation: 'create', error: 'rpc error: code = Internal desc = busy' });
    await Promise.all([addClaim('stranger'), addClaim(subject.name, { volumeName: 'none' })]);
    await start();
    // The quota keeps the StatefulSet from making the missing PVC by itself.
    const pod = { namespace: 'rebound', name: 'db-0' };
    await until('the scheduler', async () => (await stored('Pod', pod))?.status.conditions);
    const metadata = { namespace: 'rebound', name: 'no-claims' };
    await api.create({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata,
      spec: { hard: { persistentvolumeclaims: '0' } },
    });
    await until('the quota', async () => (await stored('ResourceQuota', metadata)).status.used);
    await api.remove(pathOf(subject.kind, subject));
    const { claimRef: _, ...disk } = (await stored('PersistentVolume', volume)).spec;
    const twin = { kind: 'PersistentVolume', metadata: { name: 'same-disk' } };
    await api.create({ apiVersion: 'v1', ...twin, spec: { ...disk, storageClassName: 'unused' } });
    await expect.poll(() => offered(client(), 'rebind-volume', subject).catch(String)).toContain('has the same disk');
    await api.remove(pathOf(twin.kind, twin.metadata));
    const plan = await until('the offer', () => offered(client(), 'rebind-volume', subject).catch(() => undefined));

    const { rig, request } = await runKilled(plan);
    expect(request).toMatchObject({ state: 'interrupted', written: 1 });
    const rest = await offered(client(), 'rebind-volume', subject);
    const finishing = await rig.ask(rest);
    await until('the deletion', async () => (await stored('Pod', pod))?.metadata.uid !== rest.steps[0]!.target.uid);
    await api.remove(pathOf('ResourceQuota', metadata));

    expect(await rig.ended(finishing)).toMatchObject({
      state: 'succeeded',
      outcome: expect.stringContaining(`bound to ${volume.name}`),
    });
    expect(await isFixed()).toBe(true);
    expect((await stored(subject.kind, { namespace: 'rebound', name: 'stranger' })).status.phase).toBe('Pending');
    expect(await storage.audit('rebound')).toEqual(CLEAN);
  });

  test('a known finalizer is removed once its controller is gone, but not from the owner of a disk', async () => {
    const { api, storage } = cluster;
    const namespace = 'argocd';
    await Promise.all([addNamespace(api, namespace), addCustomKind(api, 'applications.argoproj.io', 'v1alpha1')]);
    const [shop, owner] = await Promise.all(
      ['shop', 'owner'].map(async (name) => {
        const metadata = { namespace, name, finalizers: ['resources-finalizer.argocd.argoproj.io'] };
        const common = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' };
        const { uid } = (await api.create({ ...common, metadata })).metadata;
        const path = `/apis/argoproj.io/v1alpha1/namespaces/${namespace}/applications/${name}`;
        return { subject: { kind: 'Application', namespace, name }, path, reference: { ...common, name, uid } };
      }),
    );
    await storage.addVolume({ namespace, claim: 'data', driver: namespace });
    const claim = pathOf('PersistentVolumeClaim', { namespace, name: 'data' });
    await api.patch(claim, { metadata: { ownerReferences: [owner!.reference] } });
    const argo = { namespace, name: 'argocd-application-controller' };
    await api.create(controller('StatefulSet', argo));
    await untilRunning(api, argo);
    for (const each of [shop, owner]) await api.remove(each!.path);
    const ask = ({ subject }: any) => offered(client(), 'remove-finalizer', subject);
    await expect(ask(shop)).rejects.toThrow('cannot prove');

    await api.remove(pathOf('StatefulSet', argo));
    const plan = await until('the offer', () => ask(shop).catch(() => undefined));
    const { request } = await runKilled(plan);

    expect(request).toMatchObject({ state: 'succeeded', plan: { risk: 'high' } });
    expect(await api.get(shop!.path)).toBeUndefined();
    await expect(ask(owner)).rejects.toThrow('could destroy the data');
    expect(await storage.audit(namespace)).toEqual(CLEAN);
  });
});
