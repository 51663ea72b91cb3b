import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { connect } from '../../../../src/cluster/live/connect.ts';
import { pathOf } from '../../../../src/cluster/live/paths.ts';
import { type Cluster, startCluster } from '../../../../sandbox/cluster/cluster.ts';
import { barePod, untilRunning } from '../../../../sandbox/cluster/workloads.ts';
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
