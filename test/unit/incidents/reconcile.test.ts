import { expect, test } from 'vitest';
import { Fingerprints } from '../../../src/incidents/fingerprints.ts';
import { reconcile } from '../../../src/incidents/reconcile.ts';
import { deadNode, diagnosisOf } from '../../support/diagnoses.ts';
import { testStore } from '../../support/stores.ts';

/** Scans that give the very same diagnosis, as while it is kept. */
async function keptDiagnosis() {
  const store = await testStore();
  const diagnosis = diagnosisOf([deadNode('worker-2', '2h')]);
  const fingerprints = new Fingerprints();
  const scan = async (channel = 'C0ONE') => {
    await reconcile({ store, fingerprints }, diagnosis, { channel, routes: [], resolveAfter: 0 });
    return store.db.selectFrom('incidents').select(['status', 'channel', 'title', 'clear_since']).execute();
  };
  return { store, scan, first: await scan() };
}

test('an incident that has not changed still follows a change of the config', async () => {
  const { scan } = await keptDiagnosis();
  expect(await scan('C0TWO')).toMatchObject([{ channel: 'C0TWO' }]);
});

test.each([{ fingerprint: 'older', title: 'older' }, { clear_since: 1 }, { status: 'resolved', closed_at: 1 }])(
  'and is written again if a failover of the store has left it with %o',
  async (older) => {
    const { store, scan, first } = await keptDiagnosis();
    await store.transaction(({ db }) => db.updateTable('incidents').set(older).execute());
    expect(await scan()).toEqual(first);
  },
);
