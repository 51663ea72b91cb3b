import { randomBytes } from 'node:crypto';
import { CompiledQuery, sql } from 'kysely';
import { describe, expect, test, vi } from 'vitest';
import { record } from '../../../src/audit/log.ts';
import { readEntries, recentEntries } from '../../../src/audit/read.ts';
import type { Db } from '../../../src/store/store.ts';
import { databases, startPostgres } from '../../support/postgres.ts';
import { testStore } from '../../support/stores.ts';

const postgres = await startPostgres();

/** Entry n is at time n, except that the clock was set back for entry 9000. */
const FILL = sql`
  insert into audit (seq, at, action, actor_id, actor_name, cluster, incident_id, request_id, objects, previous, hash)
  with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < 10000)
  select n, case n when 9000 then 150 else n end, 'a' || (n % 500), 'U' || (n % 40),
    case n when 3 then 'u7' else 'Person ' || (n % 40) end, 'c' || (n % 500), 'i' || n, 'r' || n, '[]', '', ''
  from numbers`;

/** The database's plans for the queries that `read` makes. */
async function plansOf(db: Db, explain: string, read: () => Promise<unknown>) {
  const executed = vi.spyOn(Object.getPrototypeOf(db.getExecutor()), 'executeQuery');
  await read();
  const queries = executed.mock.calls.map(([query]) => query as CompiledQuery);
  executed.mockRestore();
  const plans = queries.map((query) =>
    db.executeQuery(CompiledQuery.raw(`${explain} ${query.sql}`, [...query.parameters])),
  );
  return (await Promise.all(plans))
    .flatMap(({ rows }) => rows.map((row) => row.detail ?? row['QUERY PLAN']))
    .join('\n');
}

describe.each(databases(postgres))('audit filters on $name', ({ name, newLocation }) => {
  async function filled() {
    const store = await testStore(await newLocation());
    await store.transaction(({ db }) => FILL.execute(db));
    // PostgreSQL does this by itself. SQLite never does, so it is tested without statistics.
    if (name === 'PostgreSQL') await sql`analyze`.execute(store.db);
    return store.db;
  }

  test('use an index, and never scan the log', async () => {
    const db = await filled();
    const explain = name === 'SQLite' ? 'explain query plan' : 'explain';
    for (const [filter, index] of [
      [{ since: 9900 }, /audit_by_time/],
      [{ until: 100 }, /audit_by_time/],
      [{ since: 5000, until: 5100 }, /audit_by_time/],
      [{ person: 'nobody' }, /audit_by_actor_id.*audit_by_actor_name/s],
      [{ cluster: 'c7' }, /audit_by_cluster/],
      [{ action: 'a7' }, /audit_by_action/],
      [{ incidentId: 'i7' }, /audit_by_incident/],
      [{ requestId: 'r7' }, /audit_by_request/],
    ] as const) {
      const plans = await plansOf(db, explain, () => recentEntries(db, filter, 50));
      expect.soft(plans).toMatch(index);
      expect.soft(plans).not.toMatch(/(SCAN|Seq Scan on) audit\b/);
    }
  });

  test('take a value of any length', async () => {
    const [store, cluster] = [await testStore(await newLocation()), randomBytes(4000).toString('hex')];
    await store.transaction((tx) => record(tx, { action: 'permission.denied', cluster }));
    expect(await recentEntries(store.db, { cluster }, 5)).toHaveLength(1);
    expect(await recentEntries(store.db, { cluster: `${cluster}x` }, 5)).toEqual([]);
  });

  test('find every entry across pages, also when the clock was set back', async () => {
    const db = await filled();
    async function found(filter) {
      const numbers: number[] = [];
      for await (const { seq } of readEntries(db, filter)) numbers.push(seq);
      return numbers;
    }
    expect(await found({ since: 149, until: 152 })).toEqual([149, 150, 151, 9000]);
    expect(await found({ since: 20_000 })).toEqual([]);
    expect(await found({ person: 'U7' })).toEqual([3, ...Array.from({ length: 250 }, (_, index) => 7 + index * 40)]);
    expect(await found({ person: 'PERSON 7', cluster: 'c7', since: 8000 })).toEqual([8007, 9007]);
    expect(await recentEntries(db, { person: 'u7' }, 2, 47)).toMatchObject([{ seq: 7 }, { seq: 3 }]);
  });
});
