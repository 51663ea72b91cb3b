import { expect, test } from 'vitest';
import { announceConfig } from '../../../src/incidents/config-notice.ts';
import { testStore } from '../../support/stores.ts';

test('the channel hears of each problem with the config once, and of its end', async () => {
  const store = await testStore();
  const good = { kind: 'config', state: 'in-use', clusters: ['prod'] };
  const bad = (problem: string) => ({ kind: 'config', state: 'rejected', clusters: ['prod'], problem });
  for (const notice of [good, bad('a'), bad('a'), bad('b'), good, good])
    await store.transaction((tx) => announceConfig(tx, notice));
  const posted = await store.db.selectFrom('moments').select('data').orderBy('id').execute();
  expect(posted.map(({ data }) => JSON.parse(data))).toEqual([bad('a'), bad('b'), good]);
});
