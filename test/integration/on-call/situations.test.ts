import { expect, test } from 'vitest';
import { pingsAndLinks } from '../../../sandbox/slack/blocks/pings.ts';
import { times } from '../../support/diagnoses.ts';
import { claim, node, pod } from '../../support/objects.ts';
import {
  CHANNELS,
  deadAndEmpty,
  deadWithDisk,
  GROUPS,
  healthy,
  isTold,
  ON_CALL_ROLE,
  onCall,
  opens,
  plainText,
  requestFix,
  USERS,
} from '../../support/on-call.ts';
import { stuckbot } from '../../support/stuckbot.ts';

// Pods that one finalizer holds would be one incident.
const heldPod = (index: number) =>
  pod(`old-${index}`, { node: 'spare-0', deleted: '400d', stopped: true, finalizers: [`example.com/hold-${index}`] });

test('the first hour on a four-year-old cluster is two messages and one reminder', async () => {
  const evicted = times(30, (index) =>
    pod(`web-${index}`, { node: 'spare-1', evicted: '300d', owner: `StatefulSet/web-${index % 3}` }),
  );
  const cordoned = times(4, (index) => node(`forgotten-${index}`, { cordoned: '200d' }));
  const { slack, channel, first, pass } = await onCall([
    healthy(),
    deadWithDisk('worker-2'),
    times(40, heldPod),
    evicted,
    cordoned,
  ]);

  expect(channel()).toEqual([
    expect.stringContaining('worker-2 is down'),
    expect.stringContaining('40 incidents opened together'),
  ]);
  for (const _ of times(6, String)) await pass('10m');
  expect(slack.posts().map(plainText).slice(2)).toEqual([expect.stringContaining('Reminder')]);

  const list = await opens(first, slack.messages()[1], 'page:0');
  expect(plainText(list)).toContain('Page 1 of 8');
  expect(plainText(await opens(first, list, 'page:1'))).toMatch(/old-5\b.*Page 2 of 8/s);

  await pass('20h');
  expect(channel().at(-1)).toMatch(/Daily digest: 7 notices.*audit head/s);
  await pass('1h');
  expect(slack.posts()).toHaveLength(4);
});

test('a 200-node upgrade is silent, but for the node that does not come back', async () => {
  const fleet = (change: (index: number) => object) => times(200, (index) => node(`node-${index}`, change(index)));
  const { slack, channel, world, becomes, pass } = await onCall(fleet(() => ({})));
  for (const wave of times(20, Number)) {
    const now = `-${world.passed / 60_000}m`;
    const rebooting = (index: number) => Math.floor(index / 10) === wave;
    await becomes(
      fleet((index) =>
        index === 3 ? { cordoned: '0s', silent: '0s' } : rebooting(index) ? { cordoned: now, silent: now } : {},
      ),
    );
    await pass('8m');
  }
  expect(slack.posts()).toHaveLength(1);
  expect(channel()[0]).toContain('node-3 is down');
});

test('a wave of spot reclaims is five criticals and a summary, whose members can each be fixed', async () => {
  const spot = (total: number) => [healthy(100), ...times(total, (index) => deadWithDisk(`spot-${index}`))];
  const { slack, channel, first, becomes, pass, delivered } = await onCall(spot(3), {
    routes: [{ severities: ['critical'], mention: GROUPS.onCall }],
  });
  await pass('30s');
  await becomes(spot(12));
  await pass('30s');
  await becomes(spot(20));
  expect(slack.posts()).toHaveLength(6);
  const summary = slack.messages()[5]!;
  expect(plainText(summary)).toContain('15 more critical incidents');
  expect(pingsAndLinks(summary).pings).toEqual([GROUPS.onCall]);

  await pass('15m');
  expect(channel().slice(6)).toEqual([expect.stringContaining('nobody has acknowledged 20 critical incidents')]);

  const details = await opens(first, summary, 'details');
  const [name] = /spot-\d+/.exec(plainText(details))!;
  await requestFix(first, details, 'fence-node', name);
  await delivered();
  const alert = slack.messages().at(-1)!;
  expect(plainText(alert)).toContain(`${name} is down`);
  expect(slack.thread(alert.ts).map(plainText)).toEqual([expect.stringContaining(`Approval needed: Fence ${name}`)]);

  await becomes(spot(0));
  await pass('3m');
  expect(plainText(slack.message(summary.ts)!)).toContain('All 15 incidents of this summary are closed');
  expect(slack.messages()).toHaveLength(8);
});

test('5,000 incidents at once make seven messages, and none is lost', async () => {
  const lost = times(1000, (index) => claim(`lost-${index}`, { phase: 'Lost' }));
  const { slack, channel, first } = await onCall([healthy(), lost, times(4000, heldPod)]);
  expect(slack.posts()).toHaveLength(7);
  expect(channel().slice(5)).toEqual([
    expect.stringContaining('995 more critical'),
    expect.stringContaining('4,000 incidents'),
  ]);
  expect(slack.calls().filter(({ error }) => error)).toEqual([]);
  expect(plainText(await first.ask('/stuck'))).toContain('5,000 open incidents');
  expect(plainText(await first.ask('/stuck why old-3999'))).toContain('example.com/hold');
});

test('a night alone: one alert, one reminder, and the glass broken in the open', async () => {
  const config = { roles: [{ ...ON_CALL_ROLE, breakGlass: true }], routes: [{ mention: GROUPS.onCall }] };
  const { slack, bot, channel, first, pass, delivered } = await onCall([healthy(), deadWithDisk('worker-2')], config);
  const [alert] = slack.messages();
  await pass('14m');
  expect(slack.posts()).toHaveLength(1);
  await pass('1m');
  await pass('30m');
  expect(channel()).toEqual([expect.stringContaining('worker-2 is down'), expect.stringMatching(/Reminder.*@on-call/)]);

  await requestFix(first, alert, 'fence-node', 'worker-2');
  await opens(first, await slack.waitForPost('Approval needed'), 'approve');
  expect((await first.submit({ reason: ' ' })).errors).toHaveProperty('reason');
  await first.submit({ reason: 'Nobody else is awake' });
  await slack.waitForPost('Break glass');
  await delivered();
  expect(channel().slice(2)).toEqual([
    expect.stringMatching(/Break glass: First on-call approved their own request.*Nobody else is awake/s),
  ]);
  expect(slack.posts()).toHaveLength(4);
  expect(
    await bot.store.db.selectFrom('audit').select('why').where('action', '=', 'request.break-glass').execute(),
  ).toEqual([{ why: 'Nobody else is awake' }]);
});

test('a handover shows who has what, and costs the channel nothing', async () => {
  const { slack, first, second, pass, delivered } = await onCall([
    healthy(),
    deadWithDisk('worker-2'),
    deadAndEmpty('worker-3'),
  ]);
  const [alert] = slack.messages();
  await first.click(alert!, 'acknowledge');
  await requestFix(first, alert, 'fence-node', 'worker-2');
  await first.ask('/stuck silence rack-7-* 8h power work');
  await slack.waitForPost('acknowledged this');
  await delivered();
  const before = slack.posts().length;
  expect(before).toBe(5);

  const home = await second.openHome();
  for (const seen of [await second.ask('/stuck'), home]) {
    expect(plainText(seen)).toMatch(
      /2 open incidents.*worker-2.*acknowledged by @First on-call.*worker-3.*Approval needed: Fence worker-2.*rack-7-\*.*power work.*prod · last scan/s,
    );
  }
  expect(slack.posts()).toHaveLength(before);

  await second.click(home, 'reject');
  await slack.waitForPost('Second on-call rejected it');
  await expect.poll(() => plainText(second.home!)).not.toContain('Approval needed');
  await pass('12h');
  expect(slack.thread(alert!.ts).map(plainText).slice(-2).sort()).toEqual([
    expect.stringContaining('has expired'),
    expect.stringContaining('Reminder'),
  ]);
});

test('a post-mortem has the evidence as it was, and says who ended it', async () => {
  const { slack, env, first, nobody, becomes, pass } = await onCall([healthy(), deadWithDisk('worker-2')]);
  const [alert] = slack.messages(CHANNELS.incidents);
  await first.click(alert!, 'acknowledge');
  await slack.waitForPost('acknowledged this');
  expect(await isTold(nobody, () => nobody.click(alert!, 'fix:fence-node'))).toContain('no role');
  await pass('10m');
  await becomes([healthy(), deadAndEmpty('worker-2')]);
  await becomes([healthy(), node('worker-2')]);
  await pass('3m');
  expect(slack.messages()).toHaveLength(1);
  expect(slack.thread(alert!.ts)).toHaveLength(3);

  const prints = async (...args: string[]) => (await stuckbot(args, env)).stdout;
  const [, id] = /^(\w{12}) .*resolved/m.exec(await prints('incident', 'list'))!;
  const report = await prints('incident', 'export', id!);
  expect(report).toMatch(/^# worker-2 is down and holds 1 volume/);
  expect(report).toMatch(
    /\| 2026-03-02 12:00:\d\d \| Opened \(critical\).*Acknowledged by First on-call.*No role was refused.*Changed \(warning\).*Resolved outside stuckbot/s,
  );
  expect(report).toMatch(/## Evidence.*shop\/db-worker-2/s);
  expect(await prints('incident', 'show', id!)).toContain('Resolved outside stuckbot');
  expect(await prints('audit', 'list', '--person', USERS.noRole)).toContain('permission.denied');
});
