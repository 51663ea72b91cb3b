import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { inspect } from 'node:util';
import { sql } from 'kysely';
import { describe, expect, onTestFinished, test } from 'vitest';
import { liveRequests } from '../../../src/requests/read.ts';
import { requestFix } from '../../../src/requests/request.ts';
import { record } from '../../../src/audit/log.ts';
import { verifyLog } from '../../../src/audit/verify.ts';
import { openStore, type Store, StoreUnavailable } from '../../../src/store/store.ts';
import { FIRST, gateOf, planFor } from '../../support/people.ts';
import { query, startPostgres } from '../../support/postgres.ts';
import { startReplica } from '../../support/replicas.ts';
import { testStore } from '../../support/stores.ts';

const postgres = (await startPostgres())!;
const append = (store: Store) => store.transaction((tx) => record(tx, { action: 'test' }));

describe('SQLite', () => {
  test('that is locked still answers reads, fails all waiting writes together, and recovers', async () => {
    const store = await testStore();
    const replica = await startReplica();
    await replica.ask('open', store.location);
    await replica.ask('hang');
    let settled = false;
    const writes = Promise.allSettled(Array.from({ length: 50 }, () => append(store))).finally(() => (settled = true));
    await new Promise((resolve) => setTimeout(resolve, 20));
    expect(await verifyLog(store.db)).toMatchObject({ entries: 0 });
    expect(settled).toBe(false);
    const locked = new StoreUnavailable(`The store ${store.location} is locked by another process.`);
    expect(await writes).toEqual(Array(50).fill({ status: 'rejected', reason: locked }));
    const waiting = append(store);
    await replica.kill();
    expect(await waiting).toMatchObject({ seq: 1 });
  });

  test('that is full makes no request without its record, and recovers', async () => {
    const store = await testStore();
    const limit = (pages: number) =>
      store.transaction(({ db }) => sql.raw(`pragma max_page_count = ${pages}`).execute(db));
    const action = {
      actorId: FIRST,
      cluster: 'prod',
      incidentId: 'i1',
      plan: planFor(),
      needed: 1,
      why: 'x'.repeat(50_000),
    };
    await limit(1);
    const error = await requestFix({ store, authorizer: gateOf() }, action).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(StoreUnavailable);
    expect(error.message).toContain('full');
    expect([await liveRequests(store.db), store.audited]).toEqual([[], []]);
    await limit(1_000_000);
    expect(await requestFix({ store, authorizer: gateOf() }, action)).toMatchObject({ ok: true });
  });
});

describe.skipIf(!postgres)('PostgreSQL', () => {
  test('that crashes fails writes without showing the password, and is used again when it is back', async () => {
    const store = await testStore(await postgres.newDatabase());
    await Promise.all([append(store), store.now(), store.now()]);
    const cutShort = store.transaction(async (tx) => {
      await record(tx, { action: 'uncommitted' });
      await postgres.stop();
    });
    const errors = [await cutShort.catch((thrown) => thrown), await append(store).catch((thrown) => thrown)];
    await postgres.start();
    expect(errors).toEqual([expect.any(StoreUnavailable), expect.any(StoreUnavailable)]);
    expect(inspect(errors)).not.toContain(postgres.password);
    expect(await append(store)).toMatchObject({ seq: 2 });
    expect(store.audited).toHaveLength(2);
  });

  test('names a wrong password or database, without showing the password', async () => {
    const url = await postgres.newDatabase();
    const error = await openStore(url.replace('@', 'wrong@')).catch((thrown) => thrown);
    expect(error.message).toContain('password authentication failed');
    expect(inspect(error)).not.toContain(postgres.password);
    await expect(openStore(`${url}_missing`)).rejects.toThrow(/does not exist/);
  });

  test('takes the write lock back from a frozen process', async () => {
    const store = await testStore(await postgres.newDatabase());
    const replica = await startReplica();
    await replica.ask('open', store.location);
    await replica.ask('hang');
    replica.freeze();
    expect(await append(store)).toMatchObject({ seq: 1 });
  });

  test('that goes silent on an open connection is given up on', async () => {
    const store = await testStore(await postgres.newDatabase());
    const silenced = store.transaction(async (tx) => {
      const [{ pid }] = (await sql<{ pid: number }>`select pg_backend_pid() as pid`.execute(tx.db)).rows;
      process.kill(pid, 'SIGSTOP');
      await record(tx, { action: 'unanswered' }).finally(() => process.kill(pid, 'SIGCONT'));
    });
    await expect(silenced).rejects.toThrow(StoreUnavailable);
    expect(await append(store)).toMatchObject({ seq: 1 });
  });

  test('that has turned read-only, as hosted ones do when full, says so', async () => {
    const { location } = await testStore(await postgres.newDatabase());
    await query(location, `alter database ${location.split('/').at(-1)} set default_transaction_read_only = on`);
    await expect(append(await testStore(location))).rejects.toThrow(/The store .* read-only/);
  });

  test('never reports a commit that it rolled back', async () => {
    const store = await testStore(await postgres.newDatabase());
    const swallowing = store.transaction(async (tx) => {
      await record(tx, { action: 'lost' });
      await sql`select 1 / 0`.execute(tx.db).catch(() => {});
    });
    await expect(swallowing).rejects.toThrow(/aborted/);
    expect(store.audited).toEqual([]);
  });
});

test('a server that accepts a connection and never answers is given up on', async () => {
  const server = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await expect(openStore(`postgres://bot:hunter2@127.0.0.1:${port}/db`)).rejects.toThrow(
    `The store postgres://127.0.0.1:${port}/db cannot be used`,
  );
});
