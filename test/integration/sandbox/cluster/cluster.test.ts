import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type Cluster, startCluster } from '../../../../sandbox/cluster/cluster.ts';
import { CLEAN } from '../../../../sandbox/cluster/csi/books.ts';
import { barePod, podsOf, untilRunning } from '../../../../sandbox/cluster/workloads.ts';
import { until } from '../../../../sandbox/until.ts';
import { connect } from '../../../../src/cluster/live/connect.ts';
import { pathOf } from '../../../../src/cluster/live/paths.ts';
import { HOUR } from '../../../../src/lib/duration.ts';
import { noControlPlane } from '../../../support/programs.ts';

describe.skipIf(await noControlPlane())('the sandbox cluster', () => {
  let cluster: Cluster;
  const namespace = 'default';
  const pod = (name: string) => cluster.api.get<any>(pathOf('Pod', { namespace, name }));
  const attachmentOf = async (volume: string) =>
    (await cluster.api.list<any>(pathOf('VolumeAttachment'))).find(
      (one) => one.spec.source.persistentVolumeName === volume,
    );
  const run = async (name: string, claim?: string) => {
    await cluster.api.create(barePod({ namespace, name, claim }));
    await untilRunning(cluster.api, { namespace, name });
  };

  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.kubelets.addNode('worker-1');
  });
  afterAll(() => cluster?.stop());

  it('attaches a volume for a pod, and destroys the disk once pod and claim are deleted', async () => {
    const volume = await cluster.storage.addVolume({ namespace, claim: 'short-lived' });
    await run('user', 'short-lived');
    expect((await attachmentOf(volume.name)).status.attached).toBe(true);

    await cluster.api.remove(pathOf('PersistentVolumeClaim', { namespace, name: 'short-lived' }));
    expect(cluster.storage.destroyed).not.toContain(volume.name);
    await cluster.api.remove(pathOf('Pod', { namespace, name: 'user' }));
    await expect.poll(() => cluster.storage.destroyed).toContain(volume.name);
    expect(await attachmentOf(volume.name)).toBeUndefined();
  });

  it('keeps a pod waiting while its attach fails', async () => {
    const volume = await cluster.storage.addVolume({ namespace, claim: 'refused' });
    cluster.storage.setFault(volume.name, { operation: 'attach', error: 'no free slot' });
    await cluster.api.create(barePod({ namespace, name: 'waiter', claim: 'refused' }));
    await expect.poll(async () => (await attachmentOf(volume.name))?.status.attachError?.message).toBe('no free slot');
    expect((await pod('waiter')).status.phase).toBe('Pending');

    cluster.storage.setFault(volume.name);
    await expect.poll(async () => (await pod('waiter')).status.phase).toBe('Running');
  });

  describe.concurrent('a storage driver', () => {
    const path = async (volume: string) => pathOf('VolumeAttachment', (await attachmentOf(volume)).metadata);
    const errorOf = (volume: string) =>
      until('an error', async () => (await attachmentOf(volume))?.status.attachError?.message);
    async function start(name: string, podSpec?: object) {
      const workload = { namespace, name, claim: name, podSpec };
      const volume = await cluster.storage.addVolume({ ...workload, driver: name });
      await cluster.api.create(barePod(workload));
      return { volume: volume.name, running: () => untilRunning(cluster.api, workload) };
    }

    it('backs off after its fault is mended, until the attachment is annotated', async ({ expect }) => {
      await cluster.storage.addDriver('slow', { firstRetry: HOUR, longestRetry: HOUR });
      cluster.storage.setFault('slow', { operation: 'attach', error: 'denied' });
      const { volume, running } = await start('slow');
      await errorOf(volume);
      cluster.storage.setFault('slow');
      await cluster.storage.addVolume({ namespace, claim: 'later', driver: 'slow' });
      await run('later', 'later');
      expect((await attachmentOf(volume)).status.attached).toBe(false);

      await cluster.api.patch(await path(volume), { metadata: { annotations: { any: 'thing' } } });
      await running();
      expect(await cluster.storage.audit('slow')).toEqual(CLEAN);
    });

    it('attaches no PV that is deleted', async ({ expect }) => {
      const { name } = await cluster.storage.addVolume({ namespace, claim: 'doomed', driver: 'doomed' });
      await cluster.api.remove(pathOf('PersistentVolume', { name }));
      const spec = { attacher: 'doomed', nodeName: 'any', source: { persistentVolumeName: name } };
      await cluster.api.create({ apiVersion: 'storage.k8s.io/v1', kind: 'VolumeAttachment', metadata: { name }, spec });
      await expect
        .poll(async () => (await attachmentOf(name)).status.attachError?.message)
        .toBe(`PersistentVolume "${name}" is marked for deletion`);
    });

    it('times out while it is wedged, and works again in a new pod, which takes the Leases', async ({ expect }) => {
      const controller = await cluster.storage.addController('wedged');
      controller.setFault('wedged');
      const { volume, running } = await start('wedged');
      expect(await errorOf(volume)).toContain('code = DeadlineExceeded');

      const [old] = await podsOf(cluster.api, controller.workload);
      await cluster.api.remove(pathOf('Pod', old!.metadata));
      await running();
      const [next] = await untilRunning(cluster.api, controller.workload);
      const lease = pathOf('Lease', { namespace: 'kube-system', name: 'external-attacher-leader-wedged' });
      await expect.poll(async () => (await cluster.api.get<any>(lease)).spec.holderIdentity).toBe(next!.metadata.name);
    });

    it('has in its books a disk that was left on one node and attached to another', async ({ expect }) => {
      const { name } = await cluster.storage.addVolume({ namespace, claim: 'left', driver: 'left' });
      async function attach(nodeName: string) {
        const spec = { attacher: 'left', nodeName, source: { persistentVolumeName: name } };
        const kind = 'VolumeAttachment';
        await cluster.api.create({ apiVersion: 'storage.k8s.io/v1', kind, metadata: { name: nodeName }, spec });
        await until('an answer', async () => Object.values((await attachmentOf(name)).status).some(Boolean));
        return (await attachmentOf(name)).status.attached;
      }
      cluster.storage.setFault('left', { operation: 'attach', node: 'hung' });
      cluster.storage.setFault(name, { operation: 'detach', node: 'first', error: 'refused' });
      expect(await attach('hung')).toBe(false);
      await cluster.api.remove(await path(name));
      await until('the detach', async () => !(await attachmentOf(name)));
      expect(await attach('first')).toBe(true);
      await cluster.api.remove(await path(name));
      await cluster.api.patch(await path(name), { metadata: { finalizers: [] } });
      expect(await cluster.storage.audit('left')).toEqual({ ...CLEAN, leaked: [name] });

      expect(await attach('second')).toBe(true);
      expect((await cluster.storage.audit('left')).attachedTwice).toEqual([name]);
    });

    it('makes a disk for a claim, and deletes it though its PV was deleted first', async ({ expect }) => {
      await cluster.storage.addDriver('maker');
      const spec = {
        storageClassName: 'maker',
        accessModes: ['ReadWriteOnce'],
        resources: { requests: { storage: '1Gi' } },
      };
      const kind = 'PersistentVolumeClaim';
      const { metadata } = await cluster.api.create({
        apiVersion: 'v1',
        kind,
        metadata: { namespace, name: 'made' },
        spec,
      });
      await run('made', 'made');
      const name = `pvc-${metadata.uid}`;
      await expect
        .poll(async () => (await cluster.api.get<any>(pathOf('PersistentVolume', { name }))).metadata.finalizers)
        .toContain('external-provisioner.volume.kubernetes.io/finalizer');
      await cluster.api.remove(pathOf('PersistentVolume', { name }));
      await cluster.api.remove(pathOf(kind, metadata));
      await cluster.api.remove(pathOf('Pod', metadata));
      await until('the PV to go', async () => !(await cluster.api.get(pathOf('PersistentVolume', { name }))));
      expect(await cluster.storage.audit('maker')).toEqual({ ...CLEAN, lost: [name] });
    });
  });

  it('keeps a stopped pod that will not leave', async () => {
    await run('lingerer');
    cluster.kubelets.setPodFault('default/lingerer', 'will-not-leave');
    await cluster.api.remove(pathOf('Pod', { namespace, name: 'lingerer' }));
    await expect.poll(async () => (await pod('lingerer')).status.phase).toBe('Succeeded');

    cluster.kubelets.setPodFault('default/lingerer');
    await expect.poll(() => pod('lingerer')).toBeUndefined();
  });

  it('logs who wrote what, and tells a dry run from a write', async () => {
    await run('target');
    const path = pathOf('Pod', { namespace, name: 'target' });
    const reader = await connect({ kubeconfig: await cluster.limitedUser('reader', []) });
    await reader.send({ method: 'DELETE', path });
    reader.close();
    await cluster.client.send({ method: 'DELETE', path, body: { dryRun: ['All'] }, userAgent: 'rehearsal' });
    await cluster.client.send({ method: 'DELETE', path: `${path}?dryRun=All`, body: {} });

    await expect
      .poll(() => cluster.writes())
      .toMatchObject([
        { verb: 'delete', resource: 'pods', name: 'target', user: 'system:serviceaccount:default:reader', status: 403 },
        { user: 'admin', userAgent: 'rehearsal', dryRun: true, status: 200 },
        { user: 'admin', userAgent: 'stuckbot', dryRun: false, status: 200 },
      ]);
    await expect.poll(() => pod('target')).toBeUndefined();
  });

  it('carries on after a restart of the API server, with no node having flapped', async () => {
    const conditions = async () => (await cluster.api.get<any>(pathOf('Node', { name: 'worker-1' }))).status.conditions;
    const before = await conditions();
    await cluster.restartApiServer();
    await run('after-restart');
    expect(await conditions()).toEqual(before);
  });
});
