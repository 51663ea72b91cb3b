import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { record } from '../../../src/audit/log.ts';
import { verifyLog } from '../../../src/audit/verify.ts';
import { copyStore } from '../../../src/store/copy.ts';
import { acquireLease } from '../../../src/store/leases.ts';
import { FIRST_FORMAT, firstFormatStore, rowsByTable } from '../../support/first-format.ts';
import { query, startPostgres } from '../../support/postgres.ts';
import { sqliteLocation, testStore } from '../../support/stores.ts';

const postgres = (await startPostgres())!;
const { key, head } = FIRST_FORMAT;

describe.skipIf(!postgres)('copying a store to PostgreSQL', () => {
  test('brings every row of every table, and the chain goes on there', async () => {
    const source = await testStore(firstFormatStore(), { auditKey: key });
    await source.transaction(async (tx) => {
      for (let index = 0; index < 600; index++) await record(tx, { action: 'test', why: `é\n"\\ \0 ${index}` });
    });
    const url = await postgres.newDatabase();
    const env = { STUCKBOT_DATABASE: url, STUCKBOT_AUDIT_KEY: key };
    const args = ['dist/src/cli/main.js', 'store', 'copy', source.location];
    const result = spawnSync(process.execPath, args, { env, encoding: 'utf8' });
    expect(result).toMatchObject({ status: 0, stderr: '', stdout: expect.stringContaining('signed with this key') });

    const copy = await testStore(url, { auditKey: key });
    expect(await rowsByTable(copy.location)).toEqual(await rowsByTable(source.location));
    await copy.transaction((tx) => record(tx, { action: 'test' }));
    expect(await verifyLog(copy.db, { key, head })).toMatchObject({ intact: true });
  });

  test('leaves a target that has rows as it was', async () => {
    const target = await testStore(await postgres.newDatabase());
    await target.transaction(({ db }) => db.insertInto('marks').values({ name: 'mine', value: '1' }).execute());
    const before = await rowsByTable(target.location);
    await expect(copyStore(firstFormatStore(), target.location)).rejects.toThrow(/not empty|later release/);
    expect(await rowsByTable(target.location)).toEqual(before);
  });

  test('refuses a source that is in use or missing, and a target that is a file', async () => {
    const source = await testStore();
    const url = await postgres.newDatabase();
    await acquireLease(source, 'prod', 'replica-a');
    await expect(copyStore(source.location, url)).rejects.toThrow('in use by replica-a');
    await expect(copyStore(sqliteLocation(), url)).rejects.toThrow('There is no store');
    await expect(copyStore(source.location, sqliteLocation())).rejects.toThrow('to a postgres:// URL');
    expect(await query(url, "select * from pg_tables where schemaname = 'public'")).toEqual([]);
  });
});
