import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { auditHead, record } from '../../../src/audit/log.ts';
import { readEntries } from '../../../src/audit/read.ts';
import { verifyLog } from '../../../src/audit/verify.ts';
import { liveRequests } from '../../../src/requests/read.ts';
import type { Store } from '../../../src/store/store.ts';
import { FIRST_FORMAT, firstFormatStore, rowsByTable } from '../../support/first-format.ts';
import { startReplica } from '../../support/replicas.ts';
import { sqliteLocation, testStore } from '../../support/stores.ts';

const { key } = FIRST_FORMAT;

function store(location: string, args: string[], { input, env }: { input?: Buffer; env?: object } = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, ['dist/src/cli/main.js', 'store', ...args], {
    env: { STUCKBOT_DATABASE: location, STUCKBOT_AUDIT_KEY: key, ...env },
    input,
  });
  return { status, bytes: stdout, stdout: String(stdout), stderr: String(stderr) };
}

async function append(to: Store, entries: number) {
  for (let index = 0; index < entries; index++) await to.transaction((tx) => record(tx, { action: 'test' }));
}

async function signedStore(entries: number) {
  const signed = await testStore(sqliteLocation(), { auditKey: key });
  await append(signed, entries);
  return signed;
}

async function actionsIn(location: string) {
  const actions: string[] = [];
  for await (const { action } of readEntries((await testStore(location)).db)) actions.push(action);
  return actions;
}

const modeOf = (path: string) => statSync(path).mode & 0o777;

test('a plain copy of the file of a running bot has every audit entry', async () => {
  const copy = sqliteLocation();
  copyFileSync((await signedStore(18)).location, copy);
  expect(await actionsIn(copy)).toHaveLength(18);
});

test('a backup of a store in use has every row, in one file that only its owner reads, and overwrites nothing', async () => {
  const source = await testStore(firstFormatStore(), { auditKey: key });
  await source.transaction(({ db }) => db.insertInto('marks').values({ name: 'in the WAL', value: '1' }).execute());
  const file = sqliteLocation();

  expect(store(source.location, ['backup', file])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining((await auditHead(source.db))!),
  });
  expect(readdirSync(dirname(file))).toEqual(['stuckbot.db']);
  expect(modeOf(file)).toBe(0o600);
  expect(store(source.location, ['backup', file])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('already exists'),
  });
  expect(await rowsByTable(file)).toEqual(await rowsByTable(source.location));
});

test('a restore through pipes replaces a crashed store and its WAL, keeps them, and is recorded', async () => {
  const source = await signedStore(2);
  const backup = store(source.location, ['backup', '-']);
  expect(backup).toMatchObject({ status: 0, stderr: expect.stringContaining('2 entries') });
  await append(source, 3);
  await source.transaction(({ db }) => db.insertInto('marks').values({ name: 'later', value: '1' }).execute());
  const crashed = sqliteLocation();
  for (const suffix of ['', '-wal']) copyFileSync(source.location + suffix, crashed + suffix);

  const restored = store(crashed, ['restore', '-'], { input: backup.bytes });

  expect(restored).toMatchObject({ status: 0, stderr: '' });
  const files = readdirSync(dirname(crashed));
  expect(files).toEqual(['stuckbot.db', expect.stringMatching(/^stuckbot\.db\.replaced-/)]);
  expect(restored.stdout).toContain(files[1]);
  expect(modeOf(crashed)).toBe(0o600);
  expect(await rowsByTable(join(dirname(crashed), files[1]))).toEqual(await rowsByTable(source.location));
  expect(await actionsIn(crashed)).toEqual(['test', 'test', 'store.restored']);
  const { audit, marks } = await rowsByTable(crashed);
  expect(marks).toEqual([]);
  expect(JSON.stringify(audit)).toContain(await auditHead(source.db));
});

test('a restore over a damaged store migrates an old backup, and ends the requests that were open in it', async () => {
  const [file, location] = [firstFormatStore(), sqliteLocation()];
  const before = readFileSync(file);
  writeFileSync(location, 'damaged '.repeat(1000));

  expect(store(location, ['restore', file])).toMatchObject({ status: 0, stdout: expect.stringContaining('open req') });

  const { db } = await testStore(location);
  expect(await liveRequests(db)).toEqual([]);
  expect(await verifyLog(db, FIRST_FORMAT)).toMatchObject({ intact: true });
  expect(readFileSync(file).equals(before)).toBe(true);
  expect(await liveRequests((await testStore(file)).db)).not.toEqual([]);
});

test('a restore is refused while a bot has the store open', async () => {
  const [location, replica] = [firstFormatStore(), await startReplica()];
  await replica.ask('open', location);
  await replica.ask('acquire');
  const { status, stderr } = store(location, ['restore', firstFormatStore()]);
  expect([status, stderr]).toEqual([2, expect.stringContaining('Stop the bot')]);
  expect(await actionsIn(location)).not.toContain('store.restored');
});

test('a bad backup is refused in one line, and the store is left as it was', async () => {
  const source = await signedStore(3);
  const good = store(source.location, ['backup', '-']).bytes;
  await source.transaction(async ({ db }) => {
    await sql`drop trigger audit_no_update`.execute(db);
    await db.updateTable('audit').set({ why: 'edited' }).where('seq', '=', 2).execute();
  });
  const edited = store(source.location, ['backup', '-']);
  expect([edited.status, edited.stderr]).toEqual([1, expect.stringContaining('Entry 2 was changed')]);
  const location = firstFormatStore();
  const before = readFileSync(location);

  for (const [input, env, message] of [
    [Buffer.alloc(0), {}, 'not a SQLite file'],
    [good.subarray(0, -100), {}, 'cut off or damaged'],
    [good.subarray(0, -8192), {}, 'cut off or damaged'],
    [edited.bytes, {}, 'Entry 2 was changed'],
    [good, { STUCKBOT_AUDIT_KEY: '' }, 'no key is set'],
    [good, { STUCKBOT_AUDIT_KEY: `other-${key}` }, 'not signed with this key'],
    [good, { STUCKBOT_DATABASE: 'postgres://bot:hunter2@127.0.0.1/db' }, 'pg_dump'],
  ] as const) {
    const { status, stderr } = store(location, ['restore', '-'], { input, env });
    expect([status, ...stderr.trimEnd().split('\n')]).toEqual([2, expect.stringContaining(message)]);
  }
  expect(readFileSync(location).equals(before)).toBe(true);
  expect(readdirSync(dirname(location))).toHaveLength(1);
});

test('a backup makes no store where there is none, and names a missing folder', () => {
  const [location, file] = [sqliteLocation(), sqliteLocation()];
  expect(store(location, ['backup', file]).stderr).toContain('There is no store');
  expect(store(firstFormatStore(), ['backup', join(file, 'a.db')]).stderr).toContain(`There is no folder ${file}`);
  expect([location, file].filter(existsSync)).toEqual([]);
});
