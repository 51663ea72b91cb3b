import { expect, test } from 'vitest';
import { pingsAndLinks } from '../../../sandbox/slack/blocks/pings.ts';
import { liveRequests } from '../../../src/requests/read.ts';
import { claimNext, finishRun } from '../../../src/requests/runs.ts';
import { node } from '../../support/objects.ts';
import { critical, GROUPS, healthy, isTold, onCall, plainText, USERS, well } from '../../support/on-call.ts';

const POLICY = { types: ['node-left-tainted'], fixes: ['unfence-node'], delay: '2m' };
const backButFenced = (name = 'worker-2') => node(name, { fenced: '1d' });
const fenced = [healthy(), backButFenced()];

async function withPolicy(objects = fenced, config = {}) {
  const rig = await onCall(objects, { automatic: [POLICY], ...config });
  const { store } = rig.bot;
  return {
    ...rig,
    states: async () =>
      (await store.db.selectFrom('requests').select('state').orderBy('requested_at').execute()).map((row) => row.state),
    thread: () => rig.slack.thread(rig.slack.messages()[0]!.ts).map(plainText),
    /** This bot has no API server, so the test ends the run as the executor would. */
    runEnds: async (state: string, outcome: string) => {
      const held = await store.db.selectFrom('leases').selectAll().where('name', '=', 'prod').executeTakeFirstOrThrow();
      const request = await claimNext(store, { ...held, isHeld: () => true }, 'prod');
      await store.transaction((tx) => finishRun(tx, request, { state, outcome }));
      await rig.delivered();
    },
  };
}

test('a fix is announced in the thread, and approved by its policy only after the delay', async () => {
  const { slack, bot, states, pass, channel } = await withPolicy(fenced, { approvals: { low: 2 } });
  const announced = await slack.waitForPost('Automatic fix: Unfence worker-2', slack.messages()[0]!.ts);
  expect(plainText(announced)).toMatch(/unless someone stops it.*automatic policy 1.*Stop/s);
  expect(pingsAndLinks(announced).pings).toEqual([]);
  expect(channel()[0]).toContain('runs automatically at');

  await pass('90s');
  expect(await states()).toEqual(['requested']);
  await pass('31s');
  expect(await states()).toEqual(['approved']);
  const log = await bot.store.db.selectFrom('audit').selectAll().where('action', 'like', 'request.%').execute();
  expect(log.map(({ action, actor_id }) => `${action} ${actor_id}`)).toEqual([
    'request.created policy:1',
    'request.approved policy:1',
  ]);
});

test('a delay ends between scans, and may be longer than a request lives', async () => {
  const { states, world, pass } = await withPolicy(fenced, { automatic: [{ ...POLICY, delay: '1h' }] });
  await pass('59m');
  expect(await states()).toEqual(['requested']);
  world.passed += 61_000;
  await expect.poll(states).toEqual(['approved']);
});

test('anyone with a role can stop it, and it then stays stopped', async () => {
  const { slack, states, first, nobody, pass } = await withPolicy();
  const announced = await slack.waitForPost('Automatic fix');
  expect(await isTold(nobody, () => nobody.click(announced, 'reject'))).toContain('stop an automatic fix');
  await first.click(announced, 'reject');
  await slack.waitForPost('stopped it. Nothing was changed');
  await pass('10m');
  expect(await states()).toEqual(['rejected']);
});

test('with no roles, any member can stop it, and no guest', async () => {
  const { slack, states, nobody } = await withPolicy(fenced, { roles: [] });
  const announced = await slack.waitForPost('Automatic fix');
  const guest = slack.as(USERS.guest);
  expect(await isTold(guest, () => guest.click(announced, 'reject'))).toContain('Guests');
  await nobody.click(announced, 'reject');
  await expect.poll(states).toEqual(['rejected']);
});

test.each([
  ['no policy', []],
  ['another type', [{ ...POLICY, types: ['node-down'] }]],
  ['another fix', [{ ...POLICY, fixes: ['uncordon-node'] }]],
  ['another cluster', [{ ...POLICY, clusters: ['staging'] }]],
  ['namespaces, which never cover a node', [{ ...POLICY, namespaces: ['*'] }]],
])('nothing runs with %s', async (_, automatic) => {
  const { states, pass, channel } = await withPolicy(fenced, { automatic });
  await pass('5m');
  expect(channel()[0]).toContain('Unfence node');
  expect(await states()).toEqual([]);
});

test('a policy never confirms what only a person can, and says so once', async () => {
  const automatic = [{ types: ['node-down'], fixes: ['fence-node'], delay: 0 }];
  const { states, pass, thread } = await withPolicy(critical, { automatic });
  await pass('5m');
  expect(await states()).toEqual([]);
  expect(thread().filter((text) => text.includes('will not run automatically'))).toEqual([
    expect.stringContaining('Only a person can confirm that worker-2 is powered off'),
  ]);
});

test('it is not run if the problem goes away during the delay, and not asked for twice', async () => {
  const { states, becomes, pass, thread } = await withPolicy();
  await becomes(well);
  expect(thread().join()).toMatch(/Not run: Unfence worker-2.*went away during the delay/s);
  await becomes(fenced);
  await pass('5m');
  expect(await states()).toEqual(['expired']);
  expect(thread().at(-1)).toContain('only once');
});

test('it waits while the cluster cannot be read', async () => {
  const { states, becomes, pass } = await withPolicy();
  await becomes(fenced, ['Node']);
  await pass('3m');
  expect(await states()).toEqual(['requested']);
  await becomes(fenced);
  expect(await states()).toEqual(['approved']);
});

test.each([
  ['pause', '/stuck pause an upgrade', ({ first }) => first.command('/stuck resume')],
  ['silence', '/stuck silence worker-2 1h an upgrade', ({ pass }) => pass('1h')],
])('nothing is asked for until a %s ends', async (_, command, end) => {
  const rig = await withPolicy(well);
  await rig.first.command(command);
  await rig.slack.waitForPost('an upgrade');
  await rig.becomes(fenced);
  expect(await rig.states()).toEqual([]);
  await end(rig);
  await expect.poll(() => rig.pass('1s').then(rig.states)).toEqual(['requested']);
});

test.each([
  ['silenced', ({ first }) => first.command('/stuck silence worker-2 1h an upgrade')],
  ['snoozed', ({ first, slack }) => first.choose(slack.messages()[0], 'snooze', 'Snooze for an hour')],
])('it is not run if the incident is %s during the delay', async (how, mute) => {
  const rig = await withPolicy();
  await mute(rig);
  await rig.slack.waitForPost(`was ${how} during the delay`);
  expect(await rig.states()).toEqual(['expired']);
});

test.each(['failed', 'refused', 'interrupted'])('a run that is %s goes to people, in the channel', async (state) => {
  const { slack, states, pass, runEnds } = await withPolicy();
  await pass('2m');
  await runEnds(state, 'It did not work.');
  const outcome = slack.messages().find((message) => plainText(message).includes('A person must take over'));
  expect(pingsAndLinks(outcome).pings).toEqual([GROUPS.onCall]);
  await pass('2h');
  expect(await states()).toEqual([state]);
});

test('a quick return goes to people, and a late one to the policy', async () => {
  const { states, pass, becomes, runEnds, thread } = await withPolicy();
  const returnsAfter = async (time: string) => {
    await becomes(well);
    await pass(time);
    await becomes(fenced);
  };
  await pass('2m');
  await runEnds('succeeded', 'The taint is gone.');
  await returnsAfter('10m');
  expect(await states()).toEqual(['succeeded']);
  expect(thread().join()).toContain('back less than');
  await returnsAfter('2h');
  expect(await states()).toEqual(['succeeded', 'requested']);
});

test('a fix that is needed again before its incident resolves goes to people', async () => {
  const { states, pass, runEnds, thread } = await withPolicy();
  await pass('2m');
  await runEnds('succeeded', 'The taint is gone.');
  await pass('1s');
  expect(thread().join()).not.toContain('already run');
  await pass('2m');
  expect(await states()).toEqual(['succeeded']);
  expect(thread().at(-1)).toContain('already run once');
});

test('it is asked for and approved while Slack is down, and a dry run stays one', async () => {
  const { slack, states, world, bot, errors } = await withPolicy(well, { dryRun: true });
  slack.faults.down();
  world.objects = fenced;
  await bot.tick();
  world.passed += 121_000;
  await expect.poll(states).toEqual(['approved']);
  expect(await liveRequests(bot.store.db)).toMatchObject([{ plan: { dryRun: true } }]);
  slack.faults.up();
  await slack.waitForPost('Approved: Unfence worker-2');
  // The outage itself may be logged.
  errors.length = 0;
});

test('at most ten fixes wait at once', async () => {
  const many = Array.from({ length: 12 }, (_, at) => backButFenced(`worker-${at}`));
  const { states, world, bot } = await withPolicy(well);
  world.objects = [healthy(), many];
  await bot.tick();
  expect(await states()).toHaveLength(10);
});
