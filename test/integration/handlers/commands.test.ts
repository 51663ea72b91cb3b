import { describe, expect, test } from 'vitest';
import { parseSilence } from '../../../handlers/commands/silence-terms.ts';
import { node, pod } from '../../support/objects.ts';
import {
  deadWithDisk,
  healthy,
  heldPod,
  isTold,
  ON_CALL_ROLE,
  onCall,
  plainText,
  requestFix,
  USERS,
} from '../../support/on-call.ts';

const critical = [healthy(), deadWithDisk('worker-2.example.com')];

test('an empty answer says when the last scan was', async () => {
  const { first } = await onCall(healthy());
  for (const line of ['/stuck', '/stuck nodes', '/stuck pvc prod']) {
    expect(plainText(await first.ask(line))).toMatch(/✅.*stuck.*prod · last scan 2026-03-02 12:00 UTC/s);
  }
  expect(JSON.stringify(first.ephemerals)).toContain('<!date^');
});

test('forgives how people type', async () => {
  const { first } = await onCall(critical);
  const lines = [
    'nodes',
    'NODE',
    ' Nodes  Prod ',
    '`nodes`',
    'why worker-2.example.com',
    'why “Worker-2.example.com”',
    'why `shop/db-worker-2.example.com`',
    'why is pod db-worker-2.example.com stuck?',
    'why pvc/data-worker-2.example.com',
    'why Pod/shop/db-worker-2.example.com',
    'why db-worker-2.example.com -n shop',
    'why <http://worker-2.example.com|worker-2.example.com>',
  ];
  for (const line of lines)
    expect(plainText(await first.ask(`/stuck ${line}`)), line).toContain('worker-2.example.com is down');
  for (const line of ['volumes', 'pv', 'PVC'])
    expect(plainText(await first.ask(`/stuck ${line}`))).toContain('Volumes: shop/data-worker-2.example.com');
  expect(plainText(await first.ask('/stuck ns'))).toContain('No namespaces are stuck');
});

test('a typo gets a suggestion', async () => {
  const { first } = await onCall(critical);
  const says = async (line: string) => plainText(await first.ask(line));
  expect(await says('/stuck ndoes prod')).toContain('Did you mean /stuck nodes prod?');
  expect(await says('/stuck nodes prdo')).toMatch(
    /^No open incident about nodes is in a namespace named prdo.*Did you mean the cluster prod/s,
  );
  expect(await says('/stuck nodes cluster:prdo')).toContain('Did you mean prod?');
  expect(await says('/stuck reboot worker-2')).not.toContain('Did you mean');
  expect(await says('/stuck stop')).toMatch(/nothing was done.*\/stuck pause/);
  expect(await says('/stuck cluster prod')).toMatch(/^No open incident is about the cluster itself/);
  expect(await says('/stuck silence cluster 1h upgrade')).toContain('as in cluster:prod');
  expect(await says('/stuck silence db 1h upgrade')).toMatch(/covers 0 open incidents now\. A name must be/);
  expect(await says('/stuck worker-2')).toContain('Did you mean /stuck why worker-2?');
  expect(await says('/stuck why wroker-2.example.com')).toContain('Did you mean /stuck why Node/worker-2.example.com?');
  expect(await says('/stuck why %')).toContain('Nothing named % was found');
  expect(await says('/stuck help')).toContain('/stuck silence <what> <duration> <reason>');
});

test('why says when something waits but is not yet overdue', async () => {
  const { first } = await onCall([healthy(), node('worker-3', { silent: '2m' }), pod('web-0', { node: 'worker-3' })]);
  expect(plainText(await first.ask('/stuck why web-0'))).toMatch(
    /worker-3.*not yet overdue.*until 2026-03-02 12:03 UTC, it becomes an incident/s,
  );
});

test('a long answer is paged in place', async () => {
  const held = Array.from({ length: 12 }, (_, index) =>
    pod(`old-${index}`, { node: 'spare-0', deleted: '1d', finalizers: [`team-${index}.io/hold`] }),
  );
  const { first } = await onCall([healthy(), held]);
  await first.click(await first.ask('/stuck pods'), 'page:1');
  await expect.poll(() => first.ephemerals.map(plainText)).toEqual([expect.stringContaining('Page 2 of 3')]);
});

test('the audit log needs a role, and can be searched and paged', async () => {
  const { slack, first, nobody } = await onCall(critical);
  expect(plainText(await nobody.ask('/stuck audit'))).toContain('no role');
  for (let click = 0; click < 9; click++)
    await isTold(nobody, () => nobody.click(slack.messages()[0]!, 'fix:fence-node'));
  const page = await first.ask('/stuck audit node/worker-2.example.com');
  expect(plainText(page).match(/permission.denied/g)).toHaveLength(8);
  await first.click(page, 'audit-page');
  await expect.poll(() => plainText(first.ephemerals.at(-1)!).match(/permission.denied/g)).toHaveLength(1);
});

test('a pause stops fixes until it is lifted, and the channel hears of both', async () => {
  const { slack, first, second } = await onCall(critical);
  await first.ask('/stuck pause storage upgrade');
  expect(await isTold(second, () => second.click(slack.messages()[0]!, 'fix:fence-node'))).toContain(
    'paused by First on-call (storage upgrade)',
  );
  expect(plainText(await second.ask('/stuck'))).toContain('Fixes are paused');
  await first.ask('/stuck pause etcd restore');
  expect(plainText(await second.ask('/stuck'))).toContain('etcd restore');
  await second.ask('/stuck resume');
  await slack.waitForPost('First on-call paused all fixes');
  await slack.waitForPost('Second on-call resumed fixes');
});

test('a fix is one entry of the audit log, found by object or by person', async () => {
  const { slack, first, second, nobody } = await onCall(critical);
  await requestFix(first, slack.messages()[0], 'fence-node', 'worker-2.example.com');
  const request = await slack.waitForPost('Approval needed');
  await second.click(request, 'approve');
  await slack.waitForPost('It starts in a moment');
  await second.click(request, 'reject');
  await slack.waitForPost('rejected it');
  await isTold(nobody, () => nobody.click(request, 'approve'));
  for (const search of ['', 'worker-2.example.com', 'me', 'by second on-call', '@second.on-call']) {
    const seen = plainText(await first.ask(`/stuck audit ${search}`));
    expect(seen.match(/Fence worker-2/g), search).toHaveLength(1);
    expect(seen).toMatch(/Asked by First on-call \(oncall\), approved by Second on-call.*console shows.*rejected it/s);
    expect(seen).not.toMatch(/request\.\w/);
  }
  const refused = plainText(await first.ask('/stuck audit by @No role'));
  expect(refused).toContain('permission.denied');
  expect(refused).not.toContain('Asked by');
});

test('a list takes a namespace, and "mine" follows roles and acknowledgements', async () => {
  const shop = { name: 'shop', users: [USERS.noRole], namespaces: ['shop'] };
  const objects = [critical, heldPod('lab'), heldPod('billing')].flat();
  const { first, nobody } = await onCall(objects, { roles: [ON_CALL_ROLE, shop] });
  for (const place of ['lab', '-n lab', 'prod lab', 'in ns:lab on cluster prod'])
    expect(plainText(await first.ask(`/stuck pods ${place}`))).toMatch(/^1 open incident about pods in namespace lab/);
  expect(plainText(await nobody.ask('/stuck mine'))).toMatch(/^1 open incident of yours.*worker-2/s);
  const lab = await nobody.ask('/stuck pods lab');
  await isTold(nobody, () => nobody.click(lab, 'acknowledge'));
  expect(plainText(await nobody.ask('/stuck mine'))).toContain('2 open incidents of yours');
});

test('unsilence says when it ended nothing', async () => {
  const { first } = await onCall(critical);
  await first.ask('/stuck silence worker-9 1h disk');
  expect(plainText(await first.ask('/stuck unsilence worker-8'))).toMatch(/^No silence was ended.*worker-8.*worker-9/s);
});

test('a guest is shown nothing', async () => {
  const { slack } = await onCall(critical);
  const guest = slack.as(USERS.guest);
  for (const seen of [await guest.ask('/stuck nodes'), await guest.openHome()]) {
    expect(plainText(seen)).toContain('Guests');
    expect(plainText(seen)).not.toContain('worker-2');
  }
});

describe('what to silence', () => {
  const parse = (line: string) =>
    parseSilence(line.split(' '), { clusters: ['Prod'], types: ['node-down'] }, Date.parse('2026-03-02T12:00Z'));

  test.each([
    ['worker-2 2h disk', { name: 'worker-2' }],
    ['node worker-2 for 120min disk', { kind: 'node', name: 'worker-2' }],
    ['nodes prod 2 hours disk', { type: 'nodes', cluster: 'Prod' }],
    ['node-down on cluster prod 2h disk', { type: 'node-down', cluster: 'Prod' }],
    ['namespace/shop 2h disk', { namespace: 'shop' }],
    ['pvc/shop/data-* 2h disk', { kind: 'persistentvolumeclaim', name: 'shop/data-*' }],
    ['all 2h disk', {}],
    [
      'label:rack=7 label topology.kubernetes.io/zone=a 2h disk',
      { labels: { rack: '7', 'topology.kubernetes.io/zone': 'a' } },
    ],
  ])('%s', (line, scope) => expect(parse(line)).toEqual({ scope, duration: 7_200_000, reason: 'disk' }));

  test.each([
    ['in 3h', '2026-03-02T15:00Z'],
    ['at 11:00', '2026-03-03T11:00Z'],
    ['at 2026-03-07 22:10 Asia/Kathmandu', '2026-03-07T16:25Z'],
    ['every Saturday at 2:00', '2026-03-07T02:00Z'],
    ['cron 30 2 * * 3', '2026-03-04T02:30Z'],
  ])('starts %s', (start, at) =>
    expect(parse(`worker-2 2h ${start} in the rack`)).toMatchObject({
      startsAt: Date.parse(at),
      reason: 'in the rack',
    }),
  );

  test.each([
    ['worker-2', 'how long'],
    ['2h disk', 'what to silence'],
    ['worker-2 2h', 'reason'],
    ['worker-2 0m disk', 'longer than 0'],
    ['rack=7 2h disk', 'not a name'],
    ['team:shop 2h disk', 'not a name'],
    ['worker-2,worker-3 2h disk', 'not a name'],
    ['label:rack 2h disk', 'not a label'],
    ['worker-2 2h at 25:00 disk', 'not understood'],
    ['worker-2 2h at 10:00 pm disk', 'not understood'],
    ['worker-2 2h at 10:00 CET disk', 'not understood'],
    ['worker-2 2h tomorrow disk', 'not understood'],
    ['worker-2 2h at 2025-03-07 22:00 disk', 'within the next month'],
    ['worker-2 2h at 22:00 Europe/Berlim disk', 'no time zone'],
    ['worker-2 90d disk', 'at most 30 days'],
    ['worker-2 worker-3 2h disk', 'one of each'],
    ['type:node-donw 2h disk', 'Did you mean "node-down"'],
  ])('%s is refused', (line, problem) => expect(parse(line)).toContain(problem));
});
