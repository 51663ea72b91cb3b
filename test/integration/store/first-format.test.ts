import { expect, test } from 'vitest';
import { readClusters } from '../../../src/incidents/clusters.ts';
import { readIncident } from '../../../src/incidents/incidents.ts';
import { activeSilences } from '../../../src/incidents/silences.ts';
import { expireRequests } from '../../../src/requests/expire.ts';
import { readPauses } from '../../../src/requests/pause.ts';
import { requestsOfIncident } from '../../../src/requests/read.ts';
import { verifyLog } from '../../../src/audit/verify.ts';
import type { Store } from '../../../src/store/store.ts';
import { FIRST_FORMAT, firstFormatStore, rowsByTable } from '../../support/first-format.ts';
import { testStore } from '../../support/stores.ts';

test('a store of the first format opens with every row, and goes on working', async () => {
  const location = firstFormatStore();
  const { stuckbot_migrations: _, ...before } = await rowsByTable(location);
  const store = await testStore(location, { auditKey: FIRST_FORMAT.key });
  const after = await rowsByTable(location);
  for (const [table, rows] of Object.entries(before)) {
    expect(rows.length, table).toBeGreaterThan(0);
    expect(after[table], table).toHaveLength(rows.length);
  }

  const [{ incidentId }] = await expireRequests(store);
  expect(await requestsOfIncident(store.db, incidentId)).toMatchObject([
    { state: 'unverified', written: 1, plan: { fix: 'drain-node' }, approvers: [{ name: 'second on-call' }] },
    { state: 'expired' },
  ]);
  expect(JSON.stringify(await readIncident(store.db, incidentId))).toContain('worker-2 is down');
  expect(await readClusters(store.db, 0)).toMatchObject([{ name: 'prod', approvals: { high: 2 } }]);
  expect(await activeSilences(store.db, 0)).toMatchObject([{ reason: 'An upgrade' }]);
  expect(await readPauses(store.db)).toMatchObject([{ why: 'Restoring etcd' }]);
  expect(await verifyLog(store.db, FIRST_FORMAT)).toMatchObject({ intact: true });
});

test('it ends up with the schema of a new store, which a migration that was edited would not give', async () => {
  const schemaOf = async ({ db }: Store) => {
    const rows = await db.selectFrom('sqlite_master').select('sql').orderBy('name').execute();
    return rows.map(({ sql }) => sql?.replaceAll(/\s+/g, ' '));
  };
  expect(await schemaOf(await testStore(firstFormatStore()))).toEqual(await schemaOf(await testStore()));
});
