import { expect, test } from 'vitest';
import { record } from '../../src/audit/log.ts';
import { recentEntries } from '../../src/audit/read.ts';
import { acquireLease, LEASE_LIFE, LeaseLost } from '../../src/store/leases.ts';
import { testStore } from '../support/stores.ts';

test('a holder that stops renewing is replaced, and writes nothing afterwards', async () => {
  const store = await testStore();
  const first = await acquireLease(store, 'prod', 'a');
  expect(await acquireLease(store, 'prod', 'b')).toBeUndefined();
  store.advance(LEASE_LIFE);
  const second = await acquireLease(store, 'prod', 'b');
  await expect(store.transaction((tx) => record(tx, { action: 'late' }), first)).rejects.toThrow(LeaseLost);
  await store.transaction((tx) => record(tx, { action: 'due', objects: ['Node/a'] }), second);
  expect(await recentEntries(store.db, { object: 'a' }, 5)).toMatchObject([{ action: 'due' }]);
  expect(await recentEntries(store.db, {}, 5)).toEqual(store.audited);
});
