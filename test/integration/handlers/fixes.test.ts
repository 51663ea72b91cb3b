import { expect, test } from 'vitest';
import { pingsAndLinks } from '../../../sandbox/slack/blocks/pings.ts';
import { disk, lease, node, pod } from '../../support/objects.ts';
import {
  deadWithDisk,
  GROUPS,
  healthy,
  isTold,
  onCall,
  opens,
  plainText,
  requestFix,
  USERS,
} from '../../support/on-call.ts';

const critical = [healthy(), deadWithDisk('worker-2')];
const states = async (bot) =>
  (await bot.store.db.selectFrom('requests').select('state').execute()).map(({ state }) => state);

test('the plan shows its steps, their kubectl, and what must be vouched for', async () => {
  const { slack, bot, first } = await onCall(critical);
  const plan = plainText(await opens(first, slack.messages()[0], 'fix:fence-node'));
  expect(plan).toMatch(
    /high risk.*kubectl taint node worker-2 node.kubernetes.io\/out-of-service.*shop\/db-worker-2.*example:\/\/worker-2/s,
  );
  expect((await first.submit({ name: 'worker-3', checked: 'console' })).errors).toEqual({
    name: expect.stringContaining('worker-2'),
  });
  expect((await first.submit({ name: 'worker-2', checked: '  ' })).errors).toHaveProperty('checked');
  expect(await states(bot)).toEqual([]);

  await first.submit({ name: 'Worker-2 ', checked: 'IPMI says off <!channel>' });
  const request = await slack.waitForPost('Approval needed', slack.messages()[0]!.ts);
  expect(plainText(request)).toContain('IPMI says off <!channel>');
  expect(pingsAndLinks(request)).toEqual({ pings: [GROUPS.onCall], links: [] });
});

test('each refusal says why, and leaves the alert as it was', async () => {
  const { slack, bot, first, nobody } = await onCall(critical);
  const [alert] = slack.messages();
  await requestFix(first, alert, 'fence-node', 'worker-2');
  const request = await slack.waitForPost('Approval needed');
  const before = await slack.waitForPost('waits for approval');
  const refusals = [
    [nobody, /no role.*Ask @on-call/s],
    [slack.as(USERS.guest), /Guests/],
    [slack.as(USERS.outsider), /other workspaces/],
  ] as const;
  for (const [person, why] of refusals) {
    expect(await isTold(person, () => person.click(alert!, 'fix:fence-node'))).toMatch(why);
    expect(await isTold(person, () => person.click(request, 'approve'))).toMatch(why);
  }
  expect(await isTold(first, () => first.click(request, 'approve'))).toContain('your own request');
  expect(nobody.ephemerals.map(({ thread_ts }) => thread_ts)).toEqual([undefined, alert!.ts]);
  expect(await states(bot)).toEqual(['requested']);
  expect(slack.message(alert!.ts)!.blocks).toEqual(before.blocks);
});

test('a request expires after 15 minutes, and loses its buttons', async () => {
  const { slack, first, second, pass } = await onCall(critical);
  await requestFix(first, slack.messages()[0], 'fence-node', 'worker-2');
  const request = await slack.waitForPost('Approval needed');
  await pass('15m');
  expect(JSON.stringify(slack.message(request.ts))).not.toContain('"approve"');
  expect(await isTold(second, () => second.click(request, 'approve'))).toContain('expired');
});

test('the alert says that a request waits, for as long as it does', async () => {
  const { slack, channel, first } = await onCall(critical);
  await requestFix(first, slack.messages()[0], 'fence-node', 'worker-2');
  await slack.waitForPost('Fence worker-2 waits for approval');
  await first.click(await slack.waitForPost('Approval needed'), 'reject');
  await expect.poll(() => channel()[0]).not.toContain('Asked by');
});

test('an approver is led to the waiting request from everywhere, and never into asking again', async () => {
  const { slack, bot, first, second } = await onCall(critical);
  const [before] = slack.messages();
  await requestFix(first, before, 'fence-node', 'worker-2');
  const alert = await slack.waitForPost('waits for approval');
  const places = [alert, await second.ask('/stuck'), await second.ask('/stuck nodes'), await second.openHome()];
  for (const place of places) {
    expect(JSON.stringify(place.blocks)).not.toContain('fix:fence-node');
    expect(plainText(await opens(second, place, 'details:request'))).toMatch(/Approval needed.*console shows/s);
  }
  await second.click(await opens(second, before!, 'fix:fence-node'), 'approve');
  await expect.poll(() => states(bot)).toEqual(['approved']);
});

test('a rejection can give a reason, and a withdrawal is not called a rejection', async () => {
  const { slack, first, second, nobody } = await onCall(critical);
  const [alert] = slack.messages();
  await requestFix(first, alert, 'fence-node', 'worker-2');
  const request = await slack.waitForPost('Approval needed');
  expect(await isTold(nobody, () => nobody.click(request, 'reject-with-reason'))).toContain('no role');
  await opens(second, request, 'reject-with-reason');
  await second.submit({ reason: 'its BMC says on' });
  await slack.waitForPost('rejected it (its BMC says on)');
  await requestFix(first, alert, 'fence-node', 'worker-2');
  await first.click(await slack.waitForPost('Approval needed'), 'reject');
  await slack.waitForPost('Withdrawn: Fence worker-2');
});

test("a cluster's own number of approvals holds", async () => {
  const { slack, bot, first, second } = await onCall(critical, {
    clusters: [{ name: 'prod', approvals: { high: 3 } }],
    roles: [{ name: 'oncall', groups: [GROUPS.onCall], users: [USERS.noRole], fixes: ['*'] }],
  });
  await requestFix(first, slack.messages()[0], 'fence-node', 'worker-2');
  await second.click(await slack.waitForPost('needs 2 more people'), 'approve');
  await slack.waitForPost('needs 1 more person');
  expect(await states(bot)).toEqual(['requested']);
});

test('a plan that changed while it was being read is shown again, not requested', async () => {
  const { slack, bot, first, becomes } = await onCall(critical);
  await opens(first, slack.messages()[0], 'fix:fence-node');
  const [, , ...rest] = deadWithDisk('worker-2');
  await becomes([healthy(), node('worker-2', { silent: '20m' }), lease('worker-2', '10m'), rest]);
  expect(await isTold(first, () => first.submit({ name: 'worker-2', checked: 'console' }))).toContain(
    'The plan changed',
  );
  expect(await states(bot)).toEqual([]);
});

test('a dry run says so to the approver, and one that is no longer dry is shown again', async () => {
  const { slack, bot, first } = await onCall(critical, { dryRun: true });
  const [alert] = slack.messages();
  await requestFix(first, alert, 'fence-node', 'worker-2');
  expect(plainText(await slack.waitForPost('Approval needed'))).toContain('dry run');

  await first.click(await slack.waitForPost('Approval needed'), 'reject');
  await slack.waitForPost('withdrew it');
  await opens(first, alert, 'fix:fence-node');
  await bot.store.transaction(({ db }) => db.updateTable('clusters').set({ dry_run: 0 }).execute());
  const again = await isTold(first, () => first.submit({ name: 'worker-2', checked: 'console' }));
  expect(again).toContain('The plan changed');
  expect(again).not.toContain('dry run');
});

test('an old button says why its fix is gone', async () => {
  const { slack, first, becomes } = await onCall(critical);
  const [alert] = slack.messages();
  const click = () => isTold(first, () => first.click(alert!, 'fix:fence-node'));
  const doomed = [
    ...disk('doomed', { on: 'worker-2', deleted: '30s' }),
    pod('holder', { node: 'worker-2', claims: ['doomed'] }),
  ];
  await becomes([...critical, doomed]);
  expect(await click()).toMatch(/no longer offered.*doomed/s);
  await becomes([healthy(), node('worker-2')]);
  expect(await click()).toContain('looks clear');
});

test.each([
  ['fix:fence-node', 'gone'],
  ['fix:retired-fix', '{"old":1}'],
  ['approve', 'gone'],
  ['reject', 'gone'],
  ['acknowledge', 'gone'],
  ['page:1', 'not json'],
  ['never-heard-of', 'x'],
])('a button %s from long ago gets an answer', async (action_id, value) => {
  const { slack, first } = await onCall(critical);
  const button = { type: 'button', text: { type: 'plain_text', text: 'Old' }, action_id, value };
  const old = { ...slack.messages()[0]!, blocks: [{ type: 'actions', block_id: 'old', elements: [button] }] };
  expect(await isTold(first, () => first.click(old as any, action_id))).toMatch(/out of date|no longer|not on record/i);
});
