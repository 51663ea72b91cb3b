import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { ClusterIdentity } from '../../../src/bot/cluster-identity.ts';
import { LeaderElection } from '../../../src/bot/leader-election.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { Executor } from '../../../src/executor/executor.ts';
import { readClusters } from '../../../src/incidents/clusters.ts';
import { ScanJob } from '../../../src/incidents/scan-job.ts';
import { acquireLease } from '../../../src/store/leases.ts';
import { requestRig, SETTINGS } from '../../support/executor.ts';
import { node, lease as nodeLease, viewOf } from '../../support/objects.ts';
import { planFor } from '../../support/people.ts';

const log = pino({ enabled: false });

/** A store that knows prod as the cluster with the uid "first", and an address whose cluster the test can change. */
async function setUp() {
  const rig = await requestRig();
  const address = { uid: 'first' as string | undefined, paths: new Set<string>() };
  const client = {
    server: 'https://127.0.0.1:6443',
    async send({ path }) {
      address.paths.add(path);
      return address.uid ? { status: 200, body: { metadata: { uid: address.uid } } } : { status: 503, body: '' };
    },
  };
  const restart = () => new ClusterIdentity(rig.store, 'prod', client, log);
  const identity = restart();
  expect(await identity.check()).toBeUndefined();
  return { ...rig, address, client, identity, restart };
}

test('an outage is no mismatch, but a new process must read the uid before it trusts the cluster', async () => {
  const { address, identity, restart } = await setUp();
  address.uid = undefined;
  expect(await identity.check()).toBeUndefined();
  expect(await restart().check()).toMatchObject({ different: false, reason: expect.stringContaining('503') });
  expect(await restart().mayLead()).toBe(true);
});

test.each(['rebuilt', undefined])('a scan resolves nothing when the uid is %s', async (uid) => {
  const { store, address, restart } = await setUp();
  let objects = [node('a'), node('b'), node('c'), node('dead', { silent: '20m' }), nodeLease('dead', '21m')];
  const job = new ScanJob({
    store,
    log,
    lease: await acquireLease(store, 'prod', 'a'),
    diagnose: async (settings) => diagnose(viewOf(objects), settings),
    checkIdentity: () => restart().check(),
    schedule: '0 0 0 1 1 *',
    settings: { cluster: 'prod' },
    rules: { channel: 'C1', routes: [], resolveAfter: 0 },
    policy: { approvals: SETTINGS.approvals, dryRun: false },
    onScanned: () => undefined,
  });
  onTestFinished(() => job.stop());
  const statuses = () => store.db.selectFrom('incidents').select('status').execute();
  await job.scan();
  objects = [node('a')];
  address.uid = uid;
  await job.scan();
  expect(await statuses()).toEqual([{ status: 'open' }]);
  const [cluster] = await readClusters(store.db, await store.now());
  expect(cluster).toMatchObject(uid ? { nameConflict: true } : { unread: [{ kind: 'Namespace' }] });

  address.uid = 'first';
  await job.scan();
  expect(await statuses()).toEqual([{ status: 'resolved' }]);
});

test('an approved fix is refused when the address now leads to another cluster', async () => {
  const { store, authorizer, address, client, identity, ask, agree, read } = await setUp();
  const lease = await acquireLease(store, 'prod', 'a');
  const checkIdentity = () => identity.check();
  const executor = new Executor({ store, lease, client, authorizer, log, settings: SETTINGS, checkIdentity });
  const request = await agree(await ask(planFor()));
  address.uid = 'rebuilt';
  await executor.poll();
  await executor.stop();
  expect(await read(request)).toMatchObject({ state: 'refused', outcome: expect.stringContaining('not the cluster') });
  expect([...address.paths]).toEqual(['/api/v1/namespaces/kube-system']);
});

test('a leader whose address now leads to another cluster gives up the lease', async () => {
  const { store, address, identity } = await setUp();
  const begin = () => ({ ready: true, tick: async () => undefined, stop: async () => undefined });
  const election = new LeaderElection({ store, log, name: 'prod', holder: 'a', candidate: identity, begin });
  onTestFinished(() => election.release());
  await expect.poll(() => election.lease).toBeDefined();
  address.uid = 'rebuilt';
  await identity.check();
  await expect.poll(() => acquireLease(store, 'prod', 'b')).toBeDefined();
});
