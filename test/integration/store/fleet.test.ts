import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { record } from '../../../src/audit/log.ts';
import { verifyLog } from '../../../src/audit/verify.ts';
import { reconcile } from '../../../src/incidents/reconcile.ts';
import { acquireLease, renewLease } from '../../../src/store/leases.ts';
import { readMark, setMark } from '../../../src/store/marks.ts';
import { query, startPostgres } from '../../support/postgres.ts';
import { type TestStore, testStore } from '../../support/stores.ts';

const postgres = await startPostgres();
const CLUSTERS = Array.from({ length: 50 }, (_, index) => `cluster-${index}`);
const RULES = { channel: 'C1', routes: [], resolveAfter: 0 };
const LISTS = ['chain', 'evidence', 'fixes', 'withheld', 'topics', 'basis', 'absorbed', 'affected', 'commands'];

function nodeDown(cluster: string) {
  const facts = { type: 'node-down', severity: 'critical', since: 0, title: 'a is down', explanation: '' };
  const empty = Object.fromEntries(LISTS.map((name) => [name, []]));
  return { id: `${cluster}-a`, cluster, cause: { kind: 'Node', name: 'a' }, ...facts, ...empty };
}

/** Keeps a cluster's transaction open, and busy, until `meanwhile` is done. */
function whileBusy<T>(store: TestStore, cluster: string, meanwhile: () => Promise<T>) {
  return store.clusterTransaction(cluster, async ({ db }) => {
    let done = false;
    const result = meanwhile().finally(() => {
      done = true;
    });
    while (!done) await sql`select pg_sleep(0.02)`.execute(db);
    return result;
  });
}

const lockWaiters = async ({ location }: TestStore) =>
  (await query(location, "select 1 from pg_locks where locktype = 'advisory' and not granted")).length;

describe.runIf(postgres)('50 clusters on one PostgreSQL', () => {
  test("open and resolve their incidents while one cluster's transaction lasts", async () => {
    const store = await testStore(await postgres!.newDatabase());
    const replicas = [store, await testStore(store.location)];
    const [slow, ...others] = CLUSTERS;
    const openAndResolve = async (cluster: string, index: number) => {
      const replica = replicas[index % 2];
      const lease = (await acquireLease(replica, cluster, 'a'))!;
      for (const incidents of [[nodeDown(cluster)], []])
        await reconcile({ store: replica, lease }, { cluster, incidents, unread: [], waiting: [], ignored: [] }, RULES);
      await renewLease(replica, lease);
    };
    await whileBusy(store, slow, () => Promise.all(others.map(openAndResolve)));
    const rows = await store.db.selectFrom('incidents').select('status').execute();
    expect(rows).toEqual(others.map(() => ({ status: 'resolved' })));
  });

  test('keep one audit chain, in the order of time', async () => {
    const store = await testStore(await postgres!.newDatabase());
    const replicas = [store, await testStore(store.location)];
    await Promise.all(
      CLUSTERS.flatMap((cluster, index) => [
        replicas[index % 2].clusterTransaction(cluster, (tx) => record(tx, { action: 'scanned', cluster })),
        replicas[index % 2].transaction((tx) => record(tx, { action: 'clicked', cluster })),
      ]),
    );
    expect(await verifyLog(store.db)).toMatchObject({ entries: 100 });
    const times = (await store.db.selectFrom('audit').select('at').orderBy('seq').execute()).map(({ at }) => at);
    expect(times).toEqual(times.toSorted((a, b) => a - b));
  });

  test.each([
    ['the same cluster', (store: TestStore, work) => store.clusterTransaction('prod', work)],
    ['the whole fleet', (store: TestStore, work) => store.transaction(work)],
  ])("a transaction of %s waits for a cluster's", async (_, begin) => {
    const store = await testStore(await postgres!.newDatabase());
    const other = await testStore(store.location);
    let later: Promise<unknown> | undefined;
    await store.clusterTransaction('prod', async (tx) => {
      await setMark(tx, 'first', 'written');
      later = begin(other, ({ db }) => readMark(db, 'first'));
      await expect.poll(() => lockWaiters(store)).toBe(1);
    });
    expect(await later).toBe('written');
  });
});
