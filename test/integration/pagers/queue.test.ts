import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { openHeartbeat, openPager } from '../../../src/bot/pagers.ts';
import { parseConfig } from '../../../src/config/load.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { acknowledge, snooze } from '../../../src/incidents/attention.ts';
import { recordScan } from '../../../src/incidents/clusters.ts';
import { followUp } from '../../../src/incidents/follow-up.ts';
import { forgetCluster, reportUnwatched } from '../../../src/incidents/housekeeping.ts';
import { reconcile } from '../../../src/incidents/reconcile.ts';
import { addSilence } from '../../../src/incidents/silences.ts';
import { HOUR, parseDuration } from '../../../src/lib/duration.ts';
import { PageDelivery } from '../../../src/pagers/delivery.ts';
import { Heartbeat } from '../../../src/pagers/heartbeat.ts';
import { updateQueue } from '../../../src/pagers/queue.ts';
import { acquireLease } from '../../../src/store/leases.ts';
import { FLEET } from '../../../src/store/outbox.ts';
import { viewOf } from '../../support/objects.ts';
import { critical, deadWithDisk, healthy, ON_CALL_ROLE, warning, well } from '../../support/on-call.ts';
import { PAGERDUTY_KEY, serve, startPagerDuty } from '../../support/pagerduty.ts';
import { startPostgres } from '../../support/postgres.ts';
import { testStore } from '../../support/stores.ts';

const postgres = await startPostgres();
const ROUTES = [
  { severities: ['critical'], page: ['sre'], continue: true },
  { severities: ['warning'], page: ['sre'], pageAfter: '30m' },
];
const ON_CALL = { actor: { id: 'U1', name: 'first', role: 'oncall' }, responsible: true };
const BYSTANDER = { actor: { id: 'U2', name: 'second' }, responsible: false };
const POLICY = { approvals: { low: 1, medium: 1, high: 2 }, dryRun: false };
const SETTINGS = { cluster: 'prod', after: {}, ignore: { namespaces: [], labels: {}, types: [] } };
const diagnosed = (objects) => diagnose(viewOf(objects), SETTINGS);
const [CRITICAL, WARNING, WELL] = [critical, warning, well].map(diagnosed);
const BLIND = { ...WELL, unread: [{ kind: 'Node', reason: 'no answer' }], heldNodes: undefined };

/** The scan and the paging of one leader, a step at a time. Nothing delivers to Slack, as if it were down. */
async function rig(routes = ROUTES, location?: string) {
  const [store, pagerDuty] = [await testStore(location), await startPagerDuty()];
  const pagers = { sre: { pagerduty: { keyEnv: 'KEY', url: pagerDuty.url } } };
  const config = parseConfig(JSON.stringify({ slack: { channel: 'C1' }, roles: [ON_CALL_ROLE], routes, pagers }), '');
  const rules = { channel: 'C1', routes: config.routes, hasRoles: true, resolveAfter: 0 };
  const leases = [await acquireLease(store, 'prod', 'a'), await acquireLease(store, FLEET, 'a')];
  for (const lease of leases) lease.confirm(Infinity);
  const start = () =>
    new PageDelivery({
      store,
      pager: openPager('sre', config, { KEY: PAGERDUTY_KEY }),
      leases: () => leases,
      workspaceUrl: () => 'https://acme.slack.com/',
      log: pino({ enabled: false }),
    });
  let delivery = start();
  const deliver = async () => {
    while (await delivery.deliverNext());
    return pagerDuty.alerts.map(({ payload, state }) => [payload.class, payload.severity, state].join(' '));
  };
  /** Gives every alert that PagerDuty has had. */
  const pass = async (time = '0s') => {
    store.advance(parseDuration(time));
    for (const lease of leases) await updateQueue(store, lease, rules);
    store.advance(5000);
    return deliver();
  };
  const scan = async (diagnosis) => {
    await reconcile({ store, lease: leases[0] }, diagnosis, rules);
    await store.transaction((tx) => recordScan(tx, diagnosis, POLICY, 0).then(() => followUp(tx, 'prod')));
    return pass();
  };
  return { store, pagerDuty, pass, scan, deliver, restart: () => (delivery = start()) };
}

const { id } = WARNING.incidents[0];

for (const database of ['SQLite', 'PostgreSQL'])
  test.skipIf(database !== 'SQLite' && !postgres)(`a page follows its incident, on ${database}`, async () => {
    const { store, pagerDuty, scan, pass } = await rig(
      ROUTES,
      database === 'SQLite' ? undefined : await postgres.newDatabase(),
    );
    expect([await scan(WARNING), await pass('29m')]).toEqual([[], []]);
    expect(await pass('1m')).toEqual(['node-down warning triggered']);
    expect(pagerDuty.alerts[0].links).toEqual([{ href: 'https://acme.slack.com/archives/C1', text: 'Slack' }]);
    await acknowledge(store, { id }, BYSTANDER);
    expect(await pass()).toEqual(['node-down warning triggered']);
    await acknowledge(store, { id }, ON_CALL);
    expect(await pass()).toEqual(['node-down warning acknowledged']);
    const risen = ['node-down warning resolved', 'node-down critical triggered'];
    for (const diagnosis of [CRITICAL, WARNING, CRITICAL]) expect(await scan(diagnosis)).toEqual(risen);
    await scan(WELL);
    expect(pagerDuty.events).toEqual(['trigger', 'acknowledge', 'trigger', 'resolve', 'resolve']);
    expect(await store.db.selectFrom('pages').selectAll().execute()).toEqual([]);
    expect((await scan(CRITICAL)).at(-1)).toBe('node-down critical triggered');
  });

describe('what holds back a page', () => {
  test.each([
    ["a role's acknowledgement", 0, (store) => acknowledge(store, { id }, ON_CALL)],
    ["a role's snooze", 0, (store) => snooze(store, id, ON_CALL, HOUR)],
    ['a silence', 0, (store) => addSilence(store, { scope: { cluster: 'prod' }, reason: '', by: ON_CALL.actor }, HOUR)],
    ["not a bystander's acknowledgement", 1, (store) => acknowledge(store, { id }, BYSTANDER)],
    ["not a bystander's snooze", 1, (store) => snooze(store, id, BYSTANDER, HOUR)],
    ['not a snooze that has ended', 1, (store) => snooze(store, id, ON_CALL, HOUR / 4)],
  ])('%s', async (_, pages, act) => {
    const { store, scan, pass } = await rig();
    await scan(WARNING);
    await act(store);
    expect(await pass('31m')).toHaveLength(pages);
  });

  test.each([
    ['expired', '[]', 2, 1],
    ['requested', '[]', 2, 1],
    ['requested', '[]', 1, 0],
    ['expired', '[{"id":"U3"}]', 2, 0],
    ['rejected', '[]', 2, 0],
  ])(
    'not an acknowledgement, once a request finds no approver: %s, %s of %i',
    async (state, approvers, needed, pages) => {
      const { store, scan, pass, pagerDuty } = await rig();
      await scan(WARNING);
      await acknowledge(store, { id }, ON_CALL);
      await store.transaction(({ db, now }) => {
        const plan = { target: 'Node/worker-2', fix: 'fence-node', risk: 'high', digest: '', why: '', written: 0 };
        const people = { requester: '{}', needed, approvers, may_approve: '{}', runner: 'leader' };
        const row = { id: 'r', cluster: 'prod', incident_id: id, state, requested_at: now, expires_at: now };
        return db
          .insertInto('requests')
          .values({ ...row, ...plan, ...people })
          .execute();
      });
      expect(await pass('14m')).toEqual([]);
      expect(await pass('1m')).toEqual(Array(pages).fill('node-down warning triggered'));
      for (const { payload } of pagerDuty.alerts) expect(payload.custom_details.description).toContain('no approver');
    },
  );
});

test('a rise in severity needs a new acknowledgement, and pageAfter counts from the rise', async () => {
  const { store, scan, pass } = await rig([{ severities: ['critical'], page: ['sre'], pageAfter: '5m' }]);
  await scan(WARNING);
  await acknowledge(store, { id }, ON_CALL);
  await pass('1h');
  expect([await scan(CRITICAL), await pass('4m')]).toEqual([[], []]);
  expect(await pass('1m')).toEqual(['node-down critical triggered']);
  await acknowledge(store, { id }, ON_CALL);
  expect(await pass()).toEqual(['node-down critical acknowledged']);
});

test.each([
  ['at once', CRITICAL, '0s'],
  ['after pageAfter', WARNING, '30m'],
])('each acknowledgement that expires pages again, %s', async (_, diagnosis, wait) => {
  const { store, pagerDuty, scan, pass } = await rig();
  await scan(diagnosis);
  await pass(wait);
  for (let round = 0; round < 2; round++) {
    pagerDuty.events.length = 0;
    await acknowledge(store, { id }, ON_CALL);
    await pass('12h');
    await scan(diagnosis);
    if (wait !== '0s') expect(pagerDuty.events).toEqual(['acknowledge']);
    await pass(wait);
    await pass('1h');
    expect(pagerDuty.events).toEqual(['acknowledge', 'trigger', 'resolve']);
  }
  expect(pagerDuty.alerts.map(({ state }) => state)).toEqual(['resolved', 'resolved', 'triggered']);
  // Alertmanager tells them apart by their labels.
  expect(new Set(pagerDuty.alerts.map(({ payload }) => payload.custom_details.ack_expired_at)).size).toBe(3);
});

test('a superseded incident stays paged until its root has a page, or resolves', async () => {
  const root = (severity) => ({
    ...WELL,
    incidents: [{ ...CRITICAL.incidents[0], id: 'root', type: 'zone-down', severity, absorbed: [id] }],
  });
  const { scan } = await rig();
  await scan(CRITICAL);
  expect(await scan(root('warning'))).toEqual(['node-down critical triggered']);
  expect(await scan(root('critical'))).toEqual(['node-down critical resolved', 'zone-down critical triggered']);

  const other = await rig();
  for (const diagnosis of [CRITICAL, root('warning')]) await other.scan(diagnosis);
  expect(await other.scan(WELL)).toEqual(['node-down critical resolved']);
});

test('a cluster that cannot be read pages, and resolves none of its incidents', async () => {
  const { scan, pass } = await rig();
  await scan(CRITICAL);
  expect(await scan(BLIND)).toHaveLength(1);
  await pass('20s');
  expect(await scan(BLIND)).toEqual(['node-down critical triggered', 'cluster-unreadable critical triggered']);
  expect(await scan(CRITICAL)).toEqual(['node-down critical triggered', 'cluster-unreadable critical resolved']);
});

test('a cluster that no replica scans pages, until it is forgotten', async () => {
  const { store, scan, pass } = await rig();
  await scan(CRITICAL);
  await pass('6m');
  await store.transaction((tx) => reportUnwatched(tx, []));
  expect((await pass()).at(-1)).toBe('cluster-unwatched critical triggered');
  await store.transaction((tx) => forgetCluster(tx, 'prod', { kind: 'abandoned' }));
  expect(await pass()).toEqual(['node-down critical resolved', 'cluster-unwatched critical resolved']);
});

describe('when PagerDuty refuses', () => {
  test.each([429, 503])('a %i is tried again after a wait', async (status) => {
    const { pagerDuty, scan, pass, deliver } = await rig();
    pagerDuty.status = status;
    await scan(CRITICAL);
    for (let round = 0; round < 5; round++) await pass('1m');
    await deliver();
    expect(pagerDuty.refused).toHaveLength(6);
    pagerDuty.status = undefined;
    expect(await pass('1m')).toEqual(['node-down critical triggered']);
  });

  test('a 400 waits for a restart, which sends what was queued, and nothing twice', async () => {
    const { store, pagerDuty, scan, pass, restart } = await rig();
    pagerDuty.status = 400;
    await scan(CRITICAL);
    await pass('10m');
    expect(pagerDuty.refused).toEqual([400]);
    await acknowledge(store, { id }, ON_CALL);
    pagerDuty.status = undefined;
    for (let round = 0; round < 2; round++) {
      restart();
      await pass();
    }
    expect(pagerDuty.events).toEqual(['trigger', 'acknowledge']);
  });

  test('pages work again only once each refused one has gone out', async () => {
    const { store, pagerDuty, scan } = await rig();
    const announced = async () =>
      JSON.stringify(await store.db.selectFrom('moments').select('data').orderBy('at').execute()).match(/pager-\w+/g);
    const other = (name) => diagnosed([healthy(), deadWithDisk(name)]).incidents;
    pagerDuty.refuses = (event) => event.payload?.component === 'Node/worker-2';
    await scan(CRITICAL);
    await scan({ ...CRITICAL, incidents: [...CRITICAL.incidents, ...other('worker-3')] });
    expect([pagerDuty.alerts.length, await announced()]).toEqual([1, ['pager-failing']]);
    pagerDuty.refuses = undefined;
    await scan({ ...CRITICAL, incidents: [...CRITICAL.incidents, ...other('worker-3'), ...other('worker-4')] });
    expect([pagerDuty.alerts.length, await announced()]).toEqual([3, ['pager-failing', 'pager-back']]);
  });

  test('an incident that returns before its end was delivered is still paged', async () => {
    const { pagerDuty, scan, pass } = await rig();
    await scan(CRITICAL);
    pagerDuty.status = 503;
    for (const diagnosis of [WELL, CRITICAL]) await scan(diagnosis);
    pagerDuty.status = undefined;
    expect(await pass('1m')).toEqual(['node-down critical triggered']);
  });
});

test('a page names the reason that it was sent for, and a new reason does not page again', async () => {
  const { scan, pagerDuty } = await rig();
  for (const reason of ['power-off', 'partition'])
    await scan({ ...CRITICAL, incidents: [{ ...CRITICAL.incidents[0], reason, title: reason }] });
  expect(pagerDuty.events).toEqual(['trigger']);
  expect(pagerDuty.alerts[0].payload.custom_details.reason).toBe('power-off');
});

test('text past the limits is cut, not refused', async () => {
  const { scan } = await rig();
  const incident = { ...CRITICAL.incidents[0], title: '名'.repeat(5000), explanation: 'x'.repeat(1e6) };
  expect(await scan({ ...CRITICAL, incidents: [incident] })).toHaveLength(1);
});

test('the heartbeat is called once for each scan that read the cluster', async () => {
  const { store, scan } = await rig();
  let beats = 0;
  const url = await serve((_, response) => response.end(String(++beats)));
  await scan(WELL);
  const heartbeat = new Heartbeat(store, ['prod'], openHeartbeat({ urlEnv: 'PING' }, { PING: url }), await store.now());
  store.advance(1);
  const withoutAlerts = { ...WELL, unread: [{ kind: 'PrometheusAlert', reason: 'no answer' }] };
  const totals = [];
  for (const diagnosis of [undefined, WELL, undefined, BLIND, CRITICAL, withoutAlerts]) {
    if (diagnosis) await scan(diagnosis);
    await heartbeat.beatIfScanned();
    totals.push(beats);
  }
  expect(totals).toEqual([0, 1, 1, 1, 2, 3]);
});
