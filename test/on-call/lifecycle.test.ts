import { describe, expect, test } from 'vitest';
import { reportUnwatched } from '../../src/alerts/housekeeping.ts';
import { move } from '../../src/approvals/move.ts';
import { recordNodeChange } from '../../src/approvals/node-changes.ts';
import { liveRequests } from '../../src/approvals/read.ts';
import { extendOutcome, finishRun } from '../../src/approvals/runs.ts';
import { ALL_KINDS } from '../../src/cluster/kinds.ts';
import { pingsAndLinks } from '../../src/sandbox/slack/blocks/pings.ts';
import { deployment, times } from '../support/diagnoses.ts';
import { attachment, disk, event, node, pod } from '../support/objects.ts';
import {
  CHANNELS,
  deadAndEmpty,
  deadWithDisk,
  GROUPS,
  healthy,
  ON_CALL_ROLE,
  onCall,
  plainText,
  requestFix,
  USERS,
} from '../support/on-call.ts';

const critical = [healthy(), deadWithDisk('worker-2')];
const warning = [healthy(), deadAndEmpty('worker-2')];
const well = [healthy(), node('worker-2')];
const heldPod = (namespace: string) =>
  pod('old', { namespace, node: 'spare-0', deleted: '1d', finalizers: ['example.com/hold'] });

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
    await slack.waitForPost('has this');
    await becomes(well);
    await pass('3m');
    const rows = async (table) => (await bot.store.db.selectFrom(table).selectAll().execute()).length;
    const entries = await rows('audit');
    expect(await rows('incidents')).toBe(1);
    await pass('61m');
    expect(await Promise.all(['incidents', 'moments', 'messages', 'audit'].map(rows))).toEqual([0, 0, 0, entries]);
  });
});

describe('routes', () => {
  test('send by namespace, mention a group, and override a severity', async () => {
    const routes = [
      { namespaces: ['team-*'], channel: CHANNELS.storage, mention: GROUPS.storage, severity: 'critical' },
      { types: ['pod-deleting'], severity: 'notice' },
    ];
    const { channel } = await onCall([healthy(), heldPod('team-a'), heldPod('lab')], { routes });
    expect(channel(CHANNELS.storage)).toEqual([expect.stringMatching(/^🔴 .*team-a\/old.*@storage-team/)]);
    expect(channel()).toEqual([]);
  });

  test('a rise in severity is broadcast', async () => {
    const { channel, becomes } = await onCall(warning);
    await becomes(critical);
    expect(channel()).toEqual([expect.stringMatching(/^🔴/), expect.stringContaining('Now worse (critical)')]);
  });

  test('a severity that swings is broadcast once an hour', async () => {
    const { channel, becomes, pass } = await onCall(warning);
    for (let swing = 0; swing < 3; swing++) {
      await becomes(critical);
      await pass('16m');
      await becomes(warning);
    }
    expect(channel().slice(1)).toEqual([expect.stringContaining('Now worse'), expect.stringContaining('Reminder')]);
    await pass('13m');
    await becomes(critical);
    expect(channel().slice(3)).toEqual([expect.stringContaining('Now worse')]);
  });

  test("an incident that spreads to a team's namespace reaches their channel, once", async () => {
    const { channel, becomes } = await onCall(warning, {
      routes: [{ namespaces: ['shop'], channel: CHANNELS.storage, mention: GROUPS.storage }],
    });
    const spread = [...warning, pod('web-0', { node: 'worker-2' })];
    for (const objects of [spread, warning, spread]) await becomes(objects);
    expect(channel(CHANNELS.storage)).toEqual([expect.stringMatching(/worker-2 is down.*@storage-team/)]);
    expect(channel()).toHaveLength(1);
  });

  test('a rise that changes its route is posted there, and both messages stay current', async () => {
    const { channel, becomes, pass } = await onCall(warning, {
      routes: [{ severities: ['critical'], channel: CHANNELS.platform }],
    });
    await becomes(critical);
    await becomes(well);
    await pass('3m');
    for (const id of [CHANNELS.incidents, CHANNELS.platform])
      expect(channel(id)).toEqual([expect.stringContaining('Resolved: worker-2')]);
  });
});

describe('a flood', () => {
  const held = (total: number, namespace = 'shop') =>
    times(total, (index) => pod(`old-${index}`, { namespace, node: 'spare-0', deleted: '1d', finalizers: ['a.io/b'] }));

  test('that trickles on is one summary every five minutes, after the first five', async () => {
    const { channel, world, pass } = await onCall(well);
    for (let total = 1; total <= 30; total++) {
      world.objects = [...well, held(total)];
      await pass('31s');
    }
    expect(channel().slice(5)).toEqual(times(3, () => expect.stringContaining('opened together')));
  });

  test('mentions a team whose incident comes after its summary was posted', async () => {
    const { slack, becomes } = await onCall([...well, held(6)], {
      routes: [{ namespaces: ['storage'], mention: GROUPS.storage }],
    });
    await becomes([...well, held(6), held(1, 'storage')]);
    await becomes([...well, held(7), held(2, 'storage')]);
    expect(slack.calls('chat.postMessage')).toHaveLength(2);
    expect(pingsAndLinks(slack.messages()[1]!).pings).toEqual([GROUPS.storage]);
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

describe('snoozing', () => {
  test('for an hour holds back the reminder, and ends with a word in the channel', async () => {
    const { slack, channel, first, pass } = await onCall(critical);
    await first.choose(slack.messages()[0]!, 'snooze', 'Snooze for an hour');
    await slack.waitForPost('snoozed this');
    await pass('59m');
    expect(channel()).toEqual([expect.stringContaining('snoozed until')]);
    await pass('2m');
    expect(channel()[1]).toContain('Snooze over');
  });

  test('until it changes outlasts hours, but not a change', async () => {
    const { slack, channel, first, becomes, pass } = await onCall(warning);
    await first.choose(slack.messages()[0]!, 'snooze', 'Snooze until it changes');
    await slack.waitForPost('snoozed this');
    await pass('5h');
    expect(channel()).toHaveLength(1);
    await becomes([...warning, pod('web-0', { node: 'worker-2' })]);
    expect(channel()[1]).toContain('Snooze over');
  });
});

describe('silences', () => {
  test('need a role, hold back what they cover, and announce it when they end', async () => {
    const { slack, channel, first, nobody, becomes, pass } = await onCall(well);
    expect(plainText(await nobody.ask('/stuck silence worker-2 1h reboot'))).toMatch(/no role.*Ask @on-call/s);
    await first.ask('/stuck silence “Worker-2” 2 hours new disk');
    await becomes([...critical, deadAndEmpty('worker-3')]);
    expect(channel()).toEqual([expect.stringContaining('new disk'), expect.stringContaining('worker-3')]);
    await pass('2h1m');
    expect(channel()[2]).toContain('worker-2 is down');
    expect(slack.posts()).toHaveLength(3);
  });

  test('are listed, lifted and audited', async () => {
    const { slack, bot, first, second } = await onCall(well);
    await first.ask('/stuck silence ns:shop type:pod-deleting 1d migration');
    await second.click(await second.ask('/stuck silences'), 'unsilence');
    await slack.waitForPost('Second on-call lifted the silence on ns:shop type:pod-deleting');
    expect(plainText(await first.ask('/stuck silences'))).toBe('Nothing is silenced.');
    const entries = await bot.store.db
      .selectFrom('audit')
      .select(['action', 'actor_id'])
      .where('action', 'like', 'silence.%')
      .execute();
    expect(entries).toEqual([
      { action: 'silence.added', actor_id: USERS.firstOnCall },
      { action: 'silence.lifted', actor_id: USERS.secondOnCall },
    ]);
  });

  test("of a namespace's own role cover that namespace, and never a node", async () => {
    const { channel, first, becomes } = await onCall(well, { roles: [{ ...ON_CALL_ROLE, namespaces: ['shop'] }] });
    expect(plainText(await first.ask('/stuck silence node worker-2 1h mine'))).toContain('🔒');
    expect(plainText(await first.ask('/stuck silence shop 1h mine'))).toContain('ns:shop');
    await becomes([...critical, heldPod('shop')]);
    expect(channel().slice(1)).toEqual([expect.stringContaining('worker-2 is down')]);
  });
});

test('a node that the bot fenced stays listed, and its return is told through a silence', async () => {
  const { bot, channel, first, becomes, pass } = await onCall(well);
  const step = {
    verb: 'patch',
    text: 'Fence it',
    target: { kind: 'Node', name: 'worker-2', uid: 'uid-worker-2' },
    change: { type: 'add-taint' },
  };
  await bot.store.transaction((tx) => recordNodeChange(tx, { id: 'r', cluster: 'prod' } as any, step as any));
  await first.ask('/stuck silence worker-2 1d repair');
  await becomes([healthy(), node('worker-2', { silent: '20m', fenced: '5m' }), node('by-hand', { cordoned: '1m' })]);
  const handover = plainText(await first.ask('/stuck'));
  expect(handover).toContain('worker-2 is fenced');
  expect(handover).not.toContain('by-hand');

  await becomes([healthy(), node('worker-2', { fenced: '5m', readyFor: '1s' })]);
  expect(channel().at(-1)).toMatch(/worker-2.*out-of-service/s);
  await becomes(well);
  expect(plainText(await first.ask('/stuck'))).not.toContain('is fenced');

  await pass('3m');
  await becomes([healthy(), node('worker-2', { fenced: '1m', readyFor: '1s' })]);
  expect(channel().at(-1)).toMatch(/Back again.*worker-2/);
});

describe('a bot that cannot see', () => {
  test('says so once, resolves nothing, and says once that it can again', async () => {
    const { channel, first, becomes, pass } = await onCall(critical);
    await becomes([], ALL_KINDS);
    expect(channel()).toHaveLength(1);
    await pass('5m');
    await pass('5m');
    expect(channel()).toEqual([expect.stringMatching(/^🔴 worker-2/), expect.stringContaining('cannot see prod')]);
    expect(plainText(await first.ask('/stuck namespaces'))).toContain('cannot see everything');
    await becomes(critical);
    await pass('1m');
    expect(channel().slice(2)).toEqual([expect.stringContaining('can see prod again')]);
  });

  test('says that it can again, though one kind was never readable', async () => {
    const { channel, becomes, pass } = await onCall(well);
    await becomes(well, ['APIService']);
    await pass('1m');
    await pass('1h');
    await becomes([], ALL_KINDS);
    await becomes(well, ['APIService']);
    await pass('2m');
    await pass('2m');
    expect(channel()).toEqual([
      expect.stringContaining('cannot see part of prod'),
      expect.stringContaining('cannot see prod'),
      expect.stringMatching(/can see prod again.*APIService/),
    ]);
  });

  test('resolves an incident that names objects of a kind which it never could read', async () => {
    const { channel, becomes, pass } = await onCall(well);
    await becomes(
      [...warning, deployment(), pod('web-0', { node: 'worker-2', deleted: '9m', owner: 'ReplicaSet/web-new' })],
      ['Deployment'],
    );
    await becomes(well, ['Deployment']);
    await pass('3m');
    expect(channel()[0]).toContain('Resolved: worker-2');
  });

  test('says so when its own scans cannot be made', async () => {
    const { bot, channel, delivered } = await onCall(well);
    await bot.store.transaction(async (tx) => {
      await tx.db.updateTable('clusters').set({ next_scan_at: 0, scanned_at: 0 }).execute();
      await reportUnwatched(tx, ['prod']);
    });
    await delivered();
    expect(channel()).toEqual([expect.stringContaining('No replica has scanned it')]);
  });

  test('does not take an incident for milder because a kind is unread', async () => {
    const { slack, becomes } = await onCall(critical);
    await becomes(critical, ['Pod', 'VolumeAttachment']);
    expect(slack.calls('chat.update')).toEqual([]);
  });

  test('takes a fix back while its guard cannot read, and does not call its return news', async () => {
    const orphan = [healthy(), attachment('data', 'gone')];
    const { slack, becomes } = await onCall(orphan, { scan: { schedule: '0 0 0 1 1 *', after: { default: '0s' } } });
    const offered = () => JSON.stringify(slack.posts()).includes('fix:delete-attachment');
    await becomes(orphan, ['Pod']);
    expect(offered()).toBe(false);
    await becomes(orphan);
    expect([offered(), slack.posts().length]).toEqual([true, 1]);
  });

  test('still resolves what does not rest on the unread kind', async () => {
    const { channel, becomes, pass } = await onCall(critical);
    await becomes(well, ['APIService']);
    await pass('3m');
    expect(channel()).toEqual([
      expect.stringContaining('Resolved'),
      expect.stringContaining('cannot see part of prod'),
    ]);
  });

  test("is reported by another replica when a cluster's own has died, and is forgotten after a week", async () => {
    const { bot, channel, world, delivered } = await onCall(warning, { digest: { at: '23:59' } });
    const look = async () => {
      await bot.store.transaction(async (tx) => {
        await tx.db.updateTable('clusters').set({ next_scan_at: 0 }).execute();
        await reportUnwatched(tx, []);
      });
      await delivered();
    };
    await look();
    await look();
    expect(channel().slice(1)).toEqual([expect.stringContaining('No replica has scanned it')]);
    world.passed += 8 * 24 * 3_600_000;
    await look();
    expect(channel()[0]).toContain('closed, as nothing scans its cluster');
  });
});
