import { describe, expect, test } from 'vitest';
import { record } from '../../../src/audit/log.ts';
import { acknowledge } from '../../../src/incidents/attention.ts';
import { digestIfDue } from '../../../src/incidents/digest.ts';
import { readLog } from '../../../src/incidents/history/log.ts';
import { findOccurrencesOf } from '../../../src/incidents/history/outages.ts';
import { postMortem } from '../../../src/incidents/history/post-mortem.ts';
import { findOccurrences, readLastTime, readOccurrence } from '../../../src/incidents/history/read.ts';
import { readReport } from '../../../src/incidents/history/report.ts';
import { describeLastTime } from '../../../src/incidents/history/summary.ts';
import { prune } from '../../../src/incidents/housekeeping.ts';
import { addNote } from '../../../src/incidents/notes.ts';
import { reconcile } from '../../../src/incidents/reconcile.ts';
import { DAY, HOUR, MINUTE, parseDuration } from '../../../src/lib/duration.ts';
import { requestFix } from '../../../src/requests/request.ts';
import { claimNext, finishRun } from '../../../src/requests/runs.ts';
import { acquireLease } from '../../../src/store/leases.ts';
import { occurrences } from '../../../src/store/migrations/011-occurrences.ts';
import { addMessage } from '../../../src/store/outbox.ts';
import { FIRST, gateOf, planFor } from '../../support/people.ts';
import { databases, startPostgres } from '../../support/postgres.ts';
import { testStore } from '../../support/stores.ts';

const postgres = { kind: 'StatefulSet', namespace: 'shop', name: 'postgres' };
const down = [{ object: postgres, ready: 0, wanted: 1, hosts: [] }];
const responder = { actor: { id: FIRST, name: 'first on-call' }, responsible: true };
const minutes = (time: number) => Math.round(time / MINUTE);

describe.each(databases(await startPostgres()))('on $name', ({ newLocation }) => {
  async function setUp() {
    const store = await testStore(await newLocation());
    const pass = (time: string) => store.advance(parseDuration(time)!);
    const scan = (...incidents) =>
      reconcile(
        { store },
        { cluster: 'prod', incidents, unread: [], waiting: [], ignored: [] },
        { channel: 'C1', routes: [], resolveAfter: 0 },
      );
    const dead = async (name: string, more = {}) => ({
      id: name,
      cluster: 'prod',
      type: 'node-down',
      severity: 'critical',
      since: await store.now(),
      title: `${name} is down`,
      explanation: 'It is NotReady.',
      cause: { kind: 'Node', name },
      affected: [{ kind: 'Pod', namespace: 'shop', name: 'postgres-0' }],
      impact: down,
      ...Object.fromEntries(
        ['topics', 'chain', 'evidence', 'commands', 'fixes', 'withheld', 'absorbed', 'basis'].map((key) => [key, []]),
      ),
      ...more,
    });
    const run = async (incidentId: string, fix: string, state = 'succeeded', more = {}) => {
      const plan = planFor(incidentId, { fix, risk: 'low', ...more });
      await requestFix(
        { store, authorizer: gateOf() },
        { actorId: FIRST, cluster: 'prod', incidentId, plan, needed: 1, why: 'It is down' },
      );
      const request = await claimNext(store, await acquireLease(store, 'prod', 'test'), 'prod');
      await store.transaction(async (tx) => {
        await record(tx, { action: 'step.written', incidentId, requestId: request.id, details: { steps: [1] } });
        await finishRun(tx, request, { state, written: 1, outcome: 'The pod is gone.' });
      });
    };
    /** The database is down for 4 minutes. Its node then stays fenced. */
    const fenced = async (name: string) => {
      const changes = [{ object: postgres, at: (await store.now()) - MINUTE, what: 'was rolled out' }];
      const incident = await dead(name);
      await scan({ ...incident, changes });
      pass('1m');
      await acknowledge(store, { id: name }, responder);
      await run(name, 'fence-node');
      pass('3m');
      const eased = { ...incident, severity: 'warning', title: `${name} is fenced`, impact: [], affected: [] };
      await scan(eased);
      return eased;
    };
    const lastTime = async (id: string) => {
      const current = await readOccurrence(store.db, id);
      const found = await readLastTime(store.db, current);
      return found && describeLastTime(found, current.type);
    };
    return { store, pass, scan, dead, run, fenced, lastTime };
  }

  test('opening, resolving and reopening take as many queries for 50 incidents as for one', async () => {
    for (const size of [1, 50]) {
      const { store, pass, scan, dead } = await setUp();
      const incidents = await Promise.all(Array.from({ length: size }, (_, index) => dead(`node-${index}`)));
      const transaction = store.clusterTransaction.bind(store);
      let queries = 0;
      const counter = {
        transformQuery: ({ node }) => node,
        transformResult: async ({ result }) => (queries++, result),
      };
      store.clusterTransaction = (cluster, work) =>
        transaction(cluster, (tx) => work({ ...tx, db: tx.db.withPlugin(counter) }));
      const queriesOf = async (found) => {
        queries = 0;
        await scan(...found);
        return queries;
      };
      const opening = await queriesOf(incidents);
      await store.transaction(async (tx) => {
        for (const { id } of incidents) await addMessage(tx, { kind: 'incident', subject: id, cluster: 'prod' });
      });
      const resolving = await queriesOf([]);
      pass('2d');
      const reopening = await queriesOf(incidents);
      expect({ opening, resolving, reopening }).toEqual({ opening: 7, resolving: 11, reopening: 12 });
      const statuses = (await findOccurrences(store.db, (all) => all)).map(({ status }) => status);
      expect(statuses.sort()).toEqual([...Array(size).fill('open'), ...Array(size).fill('resolved')]);
      expect(await store.db.selectFrom('messages').select('id').where('kind', '=', 'moment').execute()).toHaveLength(
        size,
      );
    }
  });

  test.each([
    ['removed the cause', 'succeeded', {}, '3h', 'fence-node'],
    ['ended unverified just before', 'unverified', {}, '5m', 'fence-node'],
    ['failed long before', 'failed', {}, '3h', undefined],
    ['only limited the damage, long before', 'succeeded', { mitigation: true }, '3h', undefined],
    ['freed what no node could take', 'succeeded', { restoresNothing: true }, '5m', undefined],
  ])('the credit for a recovery, after a fix that %s', async (...[, state, plan, later, credited]) => {
    const { store, pass, scan, dead, run } = await setUp();
    await scan(await dead('a'));
    await run('a', 'fence-node', state, plan);
    pass(later);
    await scan();

    const { status, fix } = await readOccurrence(store.db, 'a');
    expect([status, fix?.id]).toEqual(['resolved', credited]);
  });

  test('an occurrence keeps its worst, and credits the fix that brought the workload back', async () => {
    const { store, pass, scan, dead, run, fenced } = await setUp();
    await fenced('a');
    pass('1h');
    await run('a', 'unfence-node');
    await acknowledge(store, { id: 'a' }, { ...responder, actor: { id: 'U2', name: 'second' } });
    await addNote(store, 'a', { by: responder.actor, text: 'Bad PSU | <b>. BMC password=hunter2' });
    await scan();
    pass('2d');
    await scan(await dead('a', { severity: 'warning', impact: [] }));

    const [first, second] = await findOccurrences(store.db, (all) => all);
    expect(first).toMatchObject({
      status: 'resolved',
      severity: 'critical',
      title: 'a is down',
      impact: down,
      namespaces: ['shop'],
      changes: [{ what: 'was rolled out' }],
      ack: { by: { id: FIRST } },
      fix: { id: 'fence-node', worked: true },
    });
    expect([first.downFor, first.endedAt - first.beganAt].map(minutes)).toEqual([4, 64]);
    expect(second).toMatchObject({
      number: 2,
      status: 'open',
      severity: 'warning',
      impact: [],
      ack: undefined,
      note: undefined,
    });

    const document = postMortem(await readLog(store.db, 'a.1'), { now: await store.now(), evidence: true });
    expect(document).toMatch(
      /^# a is down.*Fixed by fence-node.*## Impact\n\nshop\/postgres was down \(0 of 1\).*## Changes.*was rolled out.*kubectl.*## Notes.*Bad PSU \\\| &lt;b&gt;.*## Timeline.*asked for "Drain a".*wrote to the cluster: Cordon a.*"Drain a" worked/s,
    );
    expect(document).not.toMatch(/hunter2|Reopened|request\.|step\./);
    expect(JSON.stringify(store.audited)).not.toContain('hunter2');
    const storedUnmasked = { ...(await readLog(store.db, 'a.1')), lines: [{ at: 0, text: 'DB_PASS=hunter2' }] };
    expect(postMortem(storedUnmasked, { now: 0, evidence: true })).toContain('PASS=\\*\\*\\*');
    expect((await readLog(store.db, 'a')).lines.map(({ text }) => text)).toEqual(['Reopened (warning): a is down']);
  });

  test('an occurrence is found by its id, its cause, its workload and its host', async () => {
    const { store, pass, scan, dead } = await setUp();
    await scan(await dead('a', { impact: [{ ...down[0], hosts: ['shop.example.com'] }] }));
    await scan();
    pass('1h');
    await scan(await dead('a', { impact: [], affected: [] }));
    await scan();
    const found = async (name: string) => (await findOccurrencesOf(store.db, name)).map(({ number }) => number);
    expect(await found('node/a')).toEqual([2, 1]);
    for (const name of ['a.1', 'shop/postgres', 'shop.example.com']) expect(await found(name), name).toEqual([1]);
  });

  test('a rollback that was undone gets no credit', async () => {
    const { store, pass, scan, dead, run, lastTime } = await setUp();
    await scan(await dead('a'));
    await run('a', 'roll-back', 'succeeded', { subject: postgres });
    pass('1m');
    await scan();
    expect((await readOccurrence(store.db, 'a.1'))!.fix).toMatchObject({ worked: true });
    pass('5m');
    const changes = [{ object: postgres, at: await store.now(), what: 'rolled out again', again: true }];
    await scan(await dead('a', { changes }));
    expect(await lastTime('a')).toMatch(/it ended in 1m.*, after roll-back, which was undone\.$/);
    expect((await readOccurrence(store.db, 'a.1'))!.fix).toMatchObject({ worked: false });
  });

  test('last time is found by workload while the first node is still fenced, and for 30 days', async () => {
    const { pass, scan, dead, run, fenced, lastTime } = await setUp();
    const first = await fenced('a');
    expect(await lastTime('a')).toBeUndefined();
    pass('1d');
    await scan(first, await dead('b'), await dead('other', { impact: [] }));
    expect(await lastTime('b')).toMatch(
      /^2nd time in 30 days for shop\/postgres\. Last time fence-node fixed it in 4m/,
    );
    expect(await lastTime('other')).toBeUndefined();

    await run('b', 'fence-node', 'unverified');
    pass('9m');
    await scan();
    pass('1d');
    await scan(await dead('c', { type: 'pvc-full' }), await dead('other', { impact: [] }));
    expect(await lastTime('c')).toMatch(
      /^3rd time .* Last time it was node-down, and it ended in 9m.*, after fence-node\.$/,
    );
    expect(await lastTime('other')).toMatch(/^2nd time in 30 days\. Last time it ended in 9m.*with no fix/);

    await scan();
    pass('31d');
    await scan(await dead('d'));
    expect(await lastTime('d')).toBeUndefined();
  });

  test('the report counts each outage once, and only what its reader may see', async () => {
    const { store, pass, scan, dead, fenced } = await setUp();
    const since = await store.now();
    await fenced('a');
    await scan(await dead('symptom'), await dead('note', { severity: 'notice', impact: [] }));
    await scan(await dead('b', { absorbed: ['symptom'] }));
    pass('10m');
    const period = { since, until: await store.now() };
    const report = await readReport(store.db, period);
    expect(report).toMatchObject({
      totals: { incidents: 2, critical: 2, open: 1, acknowledged: 1 },
      byTeam: [{ name: 'C1', incidents: 2 }],
      repeats: [{ object: 'StatefulSet/shop/postgres', times: 2 }],
      fixes: [{ fix: 'fence-node', runs: 1, worked: 1 }],
    });
    const { timeDown, timeToAcknowledge, timeToResolve } = report.totals;
    expect([timeDown, timeToAcknowledge, timeToResolve].map(minutes)).toEqual([14, 1, 4]);
    expect(await readReport(store.db, period, () => false)).toMatchObject({
      totals: { incidents: 0 },
      repeats: [],
      fixes: [],
    });
  });

  test('the weekly report is posted once a week, even if its day was missed', async () => {
    const { store } = await setUp();
    store.advance(Date.parse('2030-01-06T10:00:00Z') - (await store.now()));
    const posted = [];
    // Sunday, Monday twice, Tuesday, and then Wednesday of the next week.
    for (const wait of [0, DAY, HOUR, DAY, 8 * DAY]) {
      store.advance(wait);
      await store.transaction((tx) => digestIfDue(tx, { at: '09:00', timezone: 'UTC', weeklyReport: 'monday' }, 'C1'));
      posted.push(
        (await store.db.selectFrom('moments').select('id').where('data', 'like', '{"kind":"report"%').execute()).length,
      );
    }
    expect(posted).toEqual([0, 1, 1, 1, 2]);
  });

  test('old occurrences are pruned, also those of an incident that is open again', async () => {
    const { store, pass, scan, dead } = await setUp();
    await scan(await dead('a'), await dead('b'));
    await scan();
    pass('91d');
    await scan(await dead('a'));
    await store.transaction((tx) => prune(tx, 90 * DAY));
    expect(await store.db.selectFrom('occurrences').select('id').execute()).toEqual([{ id: 'a.2' }]);
    expect(await store.db.selectFrom('occurrence_workloads').select('occurrence_id').execute()).toEqual([
      { occurrence_id: 'a.2' },
    ]);
  });

  test('the migration rebuilds earlier occurrences from the timeline', async () => {
    const { store, pass, scan, dead, fenced } = await setUp();
    await fenced('a');
    await scan();
    pass('2d');
    await scan(await dead('a', { severity: 'warning' }));
    await store.transaction(async ({ db }) => {
      for (const table of ['occurrences', 'occurrence_workloads']) await db.schema.dropTable(table).execute();
      await db.schema.alterTable('incidents').dropColumn('handoff').execute();
      await occurrences.up(db);
    });
    const [first, second] = await findOccurrences(store.db, (all) => all);
    expect(first).toMatchObject({
      status: 'resolved',
      severity: 'critical',
      ack: { by: { id: FIRST } },
      fix: { id: 'fence-node' },
    });
    expect(minutes(first.endedAt - first.beganAt)).toBe(4);
    expect(second).toMatchObject({ number: 2, status: 'open', severity: 'warning' });
    await scan();
    expect(await findOccurrences(store.db, (all) => all)).toMatchObject([
      { number: 1 },
      { number: 2, status: 'resolved' },
    ]);
  });
});
