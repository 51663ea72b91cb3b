import { describe, expect, test } from 'vitest';
import { acknowledge } from '../../../src/incidents/attention.ts';
import { readTimeline } from '../../../src/incidents/timeline.ts';
import { move } from '../../../src/requests/move.ts';
import { liveRequests } from '../../../src/requests/read.ts';
import { extendOutcome, finishRun } from '../../../src/requests/runs.ts';
import { attachment, disk, event, lease, node, pod } from '../../support/objects.ts';
import {
  critical,
  deadAndEmpty,
  healthy,
  onCall,
  plainText,
  requestFix,
  warning,
  well,
} from '../../support/on-call.ts';

describe('one message', () => {
  test('is edited when its facts change, and never for age', async () => {
    const { slack, channel, becomes, pass } = await onCall(warning);
    await pass('2h');
    expect(slack.calls('chat.update')).toEqual([]);
    await becomes([...warning, pod('web-0', { node: 'worker-2' })]);
    expect(channel()).toEqual([expect.stringContaining('shop/web-0')]);
  });

  test('that never stops changing does not hold up the edits of a milder one', async () => {
    const both = [...critical, deadAndEmpty('worker-3')];
    const { slack, bot, world, first, channel } = await onCall(both);
    let pods = 0;
    const churn = async () => {
      world.objects = [...both, pod(`web-${pods++}`, { node: 'worker-2' })];
      await bot.tick();
    };
    // Enough edits to use up the burst that Slack allows.
    await expect.poll(() => churn().then(() => slack.calls('chat.update').length)).toBeGreaterThan(10);
    await first.click(slack.messages()[1]!, 'acknowledge');
    await expect.poll(() => churn().then(() => channel()[1])).toContain('acknowledged by');
  });

  test('is resolved after three clear minutes, and a recurrence reopens its thread', async () => {
    const { slack, channel, becomes, pass } = await onCall(critical);
    await becomes(well);
    await pass('2m');
    await becomes(critical);
    await becomes(well);
    await pass('2m');
    expect(channel()).toEqual([expect.stringContaining('looks clear')]);
    expect(slack.posts()).toHaveLength(1);
    await pass('1m');
    expect(channel()).toEqual([expect.stringContaining('Resolved: worker-2')]);

    await becomes(critical);
    const [alert, broadcast] = slack.messages();
    expect(plainText(alert!)).not.toContain('Resolved');
    expect(broadcast).toMatchObject({ thread_ts: alert!.ts, text: expect.stringContaining('Back again') });
  });

  test('is left resolved when the trouble returns days later', async () => {
    const { channel, becomes, pass } = await onCall(warning, { digest: { at: '23:59' } });
    await becomes(well);
    await pass('3m');
    await pass('3d');
    await becomes(warning);
    expect(channel()).toEqual([expect.stringContaining('Resolved: worker-2'), expect.stringMatching(/^🟠 worker-2/)]);
  });

  test('is superseded, not resolved, when a deeper root takes over', async () => {
    const { channel, becomes } = await onCall([healthy(3), deadAndEmpty('a')]);
    await becomes([healthy(3), ...['a', 'b', 'c'].map(deadAndEmpty)]);
    expect(channel()).toEqual([
      expect.stringContaining('Superseded: a is down'),
      expect.stringMatching(/^🔴 3 of 6 nodes/),
    ]);
  });

  test('is closed as ignored when an annotation says so', async () => {
    const { channel, becomes } = await onCall(warning);
    await becomes([healthy(), node('worker-2', { silent: '20m', annotations: { 'stuckbot/ignore': 'true' } })]);
    expect(channel()).toEqual([expect.stringContaining('ignored by config or annotation')]);
  });

  test('quotes the error when there is no fix, and says nothing of a fix that is done', async () => {
    const failing = attachment('pv-data', 'spare-0', { deleted: '1h', detachError: 'VolumeBusy: try again' });
    const { channel } = await onCall([
      healthy(),
      disk('data'),
      failing,
      node('worker-2', { silent: '1h', fenced: '5m' }),
    ]);
    expect(channel().join()).toContain('Detach error: VolumeBusy: try again');
    expect(channel().join()).toContain('worker-2 is down');
    expect(channel().join()).not.toContain('already fenced');
  });

  test('offers no fix where there are no roles', async () => {
    const { slack, channel } = await onCall(critical, { roles: [] });
    expect(JSON.stringify(slack.posts())).not.toContain('fix:');
    expect(channel()[0]).toContain('What to do');
  });

  test('is pruned with its timeline after the retention, but the audit log is not', async () => {
    const { slack, bot, first, becomes, pass } = await onCall(warning, { retention: '1h' });
    await first.click(slack.messages()[0]!, 'acknowledge');
    await slack.waitForPost('acknowledged this');
    await becomes(well);
    await pass('3m');
    const rows = async (table) => (await bot.store.db.selectFrom(table).selectAll().execute()).length;
    const entries = await rows('audit');
    expect(await rows('incidents')).toBe(1);
    await pass('61m');
    expect(await Promise.all(['incidents', 'moments', 'messages', 'audit'].map(rows))).toEqual([0, 0, 0, entries]);
  });
});

test('late news of a request whose incident was pruned is posted, and holds up nothing', async () => {
  const { slack, bot, first, becomes, pass, delivered } = await onCall(critical, { retention: '1m' });
  await requestFix(first, slack.messages()[0], 'fence-node', 'worker-2');
  const [request] = await liveRequests(bot.store.db);
  await becomes(well);
  await pass('15m');
  await pass('2m');
  await bot.store.transaction((tx) => extendOutcome(tx, request!, 'shop/db is running.'));
  await delivered();
  expect(plainText(slack.messages().at(-1)!)).toContain('shop/db is running');
});

test('a fix is credited with each incident whose cause it acted on, and with no other', async () => {
  const starting = pod('web-0', { node: 'worker-2', waiting: 'ContainerCreating', owner: 'ReplicaSet/web' });
  const unmounted = event(starting, 'FailedMount', 'MountVolume.SetUp failed for volume "logs"', { first: '20m' });
  const flapping = event(node('worker-2'), 'NodeNotReady', 'Node is not ready', { count: 3, first: '25m', last: '2m' });
  const troubled = [healthy(), node('worker-2'), flapping, starting, unmounted, deadAndEmpty('worker-3')];
  const { slack, bot, first, becomes, pass } = await onCall(troubled);
  await requestFix(first, await slack.waitForPost('worker-2 keeps'), 'drain-node');
  const [request] = await liveRequests(bot.store.db);
  await bot.store.transaction(async (tx) => {
    const running = await move(tx, request!, { to: 'running', set: { started_at: tx.now } });
    await finishRun(tx, running, { state: 'succeeded', outcome: 'It is drained.', written: 2 });
  });
  await becomes([...well, node('worker-3')]);
  await pass('3m');
  const endingOf = (title) =>
    plainText(slack.thread(slack.messages().find(({ text }) => text.includes(title))!.ts).at(-1)!);
  expect(endingOf('web-0')).toContain('Resolved after drain-node');
  expect(endingOf('worker-2 keeps')).toContain('Resolved after drain-node');
  expect(endingOf('worker-3 is down')).toContain('Resolved outside stuckbot');
});

test('no fix is announced as available while another runs', async () => {
  const { slack, bot, first, becomes } = await onCall(critical);
  const [alert] = slack.messages();
  const announced = () => slack.thread(alert!.ts).filter(({ text }) => text.includes('now available')).length;
  const goesAndReturns = async () => {
    await becomes([...critical, lease('worker-2')]);
    await becomes(critical);
  };
  await goesAndReturns();
  expect(announced()).toBe(1);
  await requestFix(first, alert, 'fence-node', 'worker-2');
  const [request] = await liveRequests(bot.store.db);
  await bot.store.transaction((tx) => move(tx, request!, { to: 'running', set: { started_at: tx.now } }));
  await goesAndReturns();
  expect(announced()).toBe(1);
});

const onlyId = async (bot) => (await bot.store.db.selectFrom('incidents').select('id').executeTakeFirstOrThrow()).id;

test('fifty acknowledgements are three replies, and the last names who has it', async () => {
  const { slack, bot, delivered } = await onCall(critical);
  const id = await onlyId(bot);
  for (let turn = 1; turn <= 50; turn++)
    await acknowledge(bot.store, { id }, { actor: { id: `U${turn}`, name: `person ${turn}` }, responsible: true });
  await delivered();
  expect(slack.thread(slack.messages()[0]!.ts).map(({ text }) => /person \d+/.exec(text)?.[0])).toEqual([
    'person 1',
    'person 2',
    'person 50',
  ]);
});

test('the timeline of an incident that never stops changing keeps its start and its end', async () => {
  const { bot, world } = await onCall(warning);
  for (let scan = 0; scan < 105; scan++) {
    world.objects = [...warning, pod(`web-${scan}`, { node: 'worker-2' })];
    await bot.tick();
  }
  const changes = (await readTimeline(bot.store.db, await onlyId(bot))).filter(({ data }) => data.kind === 'changed');
  expect(changes).toHaveLength(100);
  expect(JSON.stringify([changes[0], changes.at(-1)])).toMatch(/web-0.*web-104/);
});

test('what resolved is named as it was at its largest, not as the last scan caught it', async () => {
  const down = (total) => [
    healthy(2),
    ['a', 'b', 'c', 'd', 'e', 'f'].map((name, at) => (at < total ? deadAndEmpty(name) : node(name))).flat(),
  ];
  const { channel, becomes, pass } = await onCall(down(6));
  await becomes(down(5));
  await becomes(down(0));
  await pass('3m');
  expect(channel()[0]).toContain('Resolved: 6 of 8 nodes');
});

test('a critical that keeps returning stays open through its gaps, and keeps its acknowledgement', async () => {
  const { slack, channel, first, becomes, pass } = await onCall(critical);
  for (let flap = 0; flap < 5; flap++) {
    if (flap === 2)
      await first.click(slack.messages()[0]!, 'acknowledge').then(() => slack.waitForPost('acknowledged this'));
    await becomes(well);
    await pass('10m');
    await becomes(critical);
  }
  expect(channel().filter((text) => text.includes('Back again'))).toHaveLength(2);
  expect(channel()[0]).toMatch(/keeps returning.*acknowledged by/);
  await becomes(well);
  await pass('30m');
  expect(channel()[0]).toContain('Resolved');
});
