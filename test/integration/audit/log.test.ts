import fc from 'fast-check';
import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { hashOf } from '../../../src/audit/chain.ts';
import { auditHead, record } from '../../../src/audit/log.ts';
import { PAGE_SIZE, readEntries, readEntry, recentEntries } from '../../../src/audit/read.ts';
import { sealLog } from '../../../src/audit/seal.ts';
import { recordStart } from '../../../src/audit/start.ts';
import { verifyLog } from '../../../src/audit/verify.ts';
import type { Store } from '../../../src/store/store.ts';
import { role } from '../../support/people.ts';
import { databases, startPostgres } from '../../support/postgres.ts';
import { testStore } from '../../support/stores.ts';

const KEY = 'a-key-of-decent-length';

function append(store: Store, events: object[]) {
  return store.transaction(async (tx) => {
    for (const event of events) await record(tx, { action: 'test', ...event });
  });
}

const numbered = (amount: number) => Array.from({ length: amount }, (_, index) => ({ why: `entry ${index + 1}` }));

describe.each(databases(await startPostgres()))('the audit log on $name', ({ name, newLocation }) => {
  async function logOf(events: object[], auditKey?: string) {
    const store = await testStore(await newLocation(), { auditKey });
    await append(store, events);
    return store;
  }

  /** What the database's owner can do. */
  function edit(store: Store, ...statements: string[]) {
    const unguard = ['audit', 'audit_objects'].flatMap((table) =>
      name === 'SQLite'
        ? [`drop trigger if exists ${table}_no_update`, `drop trigger if exists ${table}_no_delete`]
        : [`alter table ${table} disable trigger user`],
    );
    return store.transaction(async ({ db }) => {
      for (const statement of [...unguard, ...statements]) await sql.raw(statement).execute(db);
    });
  }

  /** Changes an entry, and makes every hash from there on fit again. */
  async function rewrite(store: Store, from: number) {
    await edit(store, `update audit set why = 'rewritten' where seq = ${from}`);
    await store.transaction(async ({ db }) => {
      let hash: string | undefined;
      for (const row of await db.selectFrom('audit').selectAll().orderBy('seq').execute()) {
        const previous = hash ?? row.previous;
        hash = hashOf({ ...row, previous });
        await db.updateTable('audit').set({ previous, hash }).where('seq', '=', row.seq).execute();
      }
    });
  }

  test('refuses updates and deletions', async () => {
    const store = await logOf([{ objects: ['Node/a'] }]);
    const wholesale = name === 'SQLite' ? 'insert or replace into audit select * from audit' : 'truncate audit';
    for (const statement of [
      "update audit set why = 'x'",
      'delete from audit',
      'delete from audit_objects',
      wholesale,
    ]) {
      await expect(store.transaction(({ db }) => sql.raw(statement).execute(db))).rejects.toThrow('append-only');
    }
  });

  test('holds any text, and reads it back as it was printed', async () => {
    const unit = fc.oneof(fc.constantFrom('\0', '\ud800', '\udfff', '/', 'İ', "'"), fc.string({ unit: 'binary' }));
    const text = fc.string({ unit, maxLength: 4 });
    const actor = fc.record({ id: text, name: text });
    const event = fc.record({ why: text, actor, objects: fc.array(text), details: fc.record({ text }) });
    const store = await logOf(fc.sample(event, { seed: 1, numRuns: 100 }), KEY);
    expect(await verifyLog(store.db, { key: KEY })).toMatchObject({ intact: true, entries: 100, signed: true });
    expect(await recentEntries(store.db, {}, 100)).toEqual(store.audited.toReversed());
  });

  test('is filtered by time, person and object', async () => {
    const store = await logOf([
      { objects: ['Node/worker-2', 'Pod/shop/db-0', 'Pod/billing/db-0'], actor: { id: 'U1', name: 'First On-call' } },
      { objects: ['Node/worker-20', 'Pod/workshop/db-0'], actor: { id: 'U2', name: 'second on-call' } },
    ]);
    store.advance(60_000);
    await append(store, [{ objects: ['Machine/capi/worker-2'], requestId: 'r1' }]);
    const found = async (filter, limit = 9, before?) =>
      (await recentEntries(store.db, filter, limit, before)).map(({ seq }) => seq);
    const third = Date.parse(store.audited[2].at);
    for (const [filter, expected] of [
      [{ object: 'Worker-2' }, [3, 1]],
      [{ object: 'node/worker-2' }, [1]],
      [{ object: 'shop/db-0' }, [1]],
      [{ object: 'pod/db-0' }, [2, 1]],
      [{ object: 'Pod/workshop/db-0' }, [2]],
      [{ object: '%/db-0' }, []],
      [{ person: 'u2' }, [2]],
      [{ person: 'first on-call', object: 'db-0' }, [1]],
      [{ since: third }, [3]],
      [{ until: third }, [2, 1]],
      [{ requestId: 'r1' }, [3]],
    ]) {
      expect([filter, await found(filter)]).toEqual([filter, expected]);
    }
    expect(await found({ object: 'worker-2' }, 1, 3)).toEqual([1]);
    expect(await readEntry(store.db, 2)).toEqual(store.audited[1]);
  });

  test('is read and verified across pages', async () => {
    const store = await logOf(Array(PAGE_SIZE + 1).fill({ objects: ['Pod/a/db', 'Pod/b/db'] }));
    for (const filter of [{}, { object: 'db' }]) {
      const entries: unknown[] = [];
      for await (const entry of readEntries(store.db, filter)) entries.push(entry);
      expect(entries).toEqual(store.audited);
    }
    expect(await verifyLog(store.db)).toMatchObject({ entries: PAGE_SIZE + 1, head: await auditHead(store.db) });
  });

  test('shows a change to any column', async () => {
    const store = await logOf(numbered(3), KEY);
    const row = await store.db.selectFrom('audit').selectAll().where('seq', '=', 2).executeTakeFirstOrThrow();
    await edit(store);
    for (const [column, value] of Object.entries(row).filter(([column]) => column !== 'seq')) {
      const put = (to) =>
        store.transaction(({ db }) =>
          db
            .updateTable('audit')
            .set({ [column]: to })
            .where('seq', '=', 2)
            .execute(),
        );
      await put(typeof value === 'number' ? value + 1 : `${value ?? ''} `);
      expect([column, await verifyLog(store.db, { key: KEY })]).toMatchObject([column, { intact: false, seq: 2 }]);
      await put(value);
    }
    expect(await verifyLog(store.db, { key: KEY })).toMatchObject({ intact: true });
  });

  // PostgreSQL refuses to store these.
  if (name === 'SQLite') {
    test.each(["why || char(0) || 'more'", "cast(x'fffe' as text)", 'cast(why as blob)'])(
      'shows text that was replaced by %s',
      async (bytes) => {
        const store = await logOf(numbered(3));
        await edit(store, `update audit set why = ${bytes} where seq = 2`);
        expect(await verifyLog(store.db)).toMatchObject({ intact: false, seq: 2 });
      },
    );
  }

  const renumber = (...pairs: number[][]) =>
    pairs.map(([from, to]) => `update audit set seq = ${to} where seq = ${from}`);
  test.each([
    ['Entry 1 was removed', ['delete from audit where seq = 1']],
    ['Entry 2 was removed', ['delete from audit where seq in (2, 3)']],
    ['Entry 3 was removed', ['delete from audit where seq = 3', ...renumber([4, 3], [5, 4])]],
    ['Entry 2 was reordered', renumber([2, 9], [4, 2], [9, 4])],
    ['Entry 5 was removed', ['delete from audit where seq = 5']],
    ['Entry 5 was changed', ['delete from audit_objects']],
  ])('says "%s" after %j', async (problem, statements) => {
    const store = await logOf([...numbered(4), { objects: ['Node/a'] }]);
    await edit(store, ...statements);
    expect(await verifyLog(store.db)).toMatchObject({ intact: false, problem: expect.stringContaining(problem) });
  });

  test('shows a cut end or a rewrite against a head that was kept', async () => {
    const store = await logOf(numbered(3));
    const head = await auditHead(store.db);
    await append(store, numbered(1));
    expect(await verifyLog(store.db, { head })).toMatchObject({ intact: true });
    await rewrite(store, 2);
    expect(await verifyLog(store.db)).toMatchObject({ intact: true });
    expect(await verifyLog(store.db, { head })).toMatchObject({ intact: false, seq: 3 });
    await edit(store, 'delete from audit where seq > 1');
    expect(await verifyLog(store.db, { head })).toMatchObject({ intact: false, seq: 2 });
  });

  test('with a key, cannot be rewritten or stripped of its signatures, and the bot signs nothing on top', async () => {
    const store = await logOf(numbered(4), KEY);
    await rewrite(store, 3);
    expect(await verifyLog(store.db, { key: KEY })).toMatchObject({ intact: false, seq: 3 });
    await edit(store, 'update audit set signature = null');
    await expect(append(store, [{}])).rejects.toThrow('not signed with this audit key');
    await sealLog(await testStore(store.location, { auditKey: 'a-key-that-someone-made-up' }));
    expect(await verifyLog(store.db, { key: KEY })).toMatchObject({ intact: false, seq: 1 });
  });

  test('takes a key, and later another, by a seal that covers all before it', async () => {
    const unkeyed = await logOf(numbered(2));
    for (const key of [KEY, `${KEY}-rotated`]) {
      const keyed = await testStore(unkeyed.location, { auditKey: key });
      await expect(append(keyed, [{}])).rejects.toThrow('stuckbot audit seal');
      await sealLog(keyed);
      await append(keyed, [{}]);
      expect(await verifyLog(keyed.db, { key })).toMatchObject({ intact: true });
    }
    await expect(append(unkeyed, [{}])).rejects.toThrow('no key is set');
    const head = await auditHead(unkeyed.db);
    await rewrite(unkeyed, 1);
    expect(await verifyLog(unkeyed.db, { key: `${KEY}-rotated` })).toMatchObject({ intact: false });
    await expect(sealLog(await testStore(unkeyed.location, { auditKey: KEY }), head)).rejects.toThrow('broken log');
  });

  test('records every start, and roles and settings when they change for those clusters', async () => {
    const store = await testStore(await newLocation());
    const prod = { replica: 'a', version: '1', clusters: ['prod'], roles: [role()], settings: { dryRun: false, a: 1 } };
    const started = async (overrides) => {
      store.audited.length = 0;
      await recordStart(store, { ...prod, ...overrides });
      return store.audited.map(({ action, outcome }) =>
        outcome?.startsWith('Changed') ? `${action} ${outcome}` : action,
      );
    };
    const everything = ['bot.started', 'roles.changed', 'settings.changed'];
    expect(await started({})).toEqual(everything);
    expect(await started({ clusters: ['staging'], settings: { dryRun: true } })).toEqual(everything);
    expect(await started({ replica: 'b', settings: { a: 1, dryRun: false, b: undefined } })).toEqual(['bot.started']);
    expect(await started({ roles: [role({ users: [] })] })).toEqual(['bot.started', 'roles.changed Changed: oncall.']);
    expect(store.audited[1].details).toMatchObject({ roles: [{ users: [] }] });
  });
});
