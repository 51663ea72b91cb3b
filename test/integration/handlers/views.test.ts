import { expect, test } from 'vitest';
import { readOpenViews } from '../../../src/store/open-views.ts';
import { critical, heldPod, onCall, opens, plainText, requestFix, USERS, well } from '../../support/on-call.ts';

test('an open Home tab follows what others do, and says when it no longer does', async () => {
  const { slack, first, second, pass } = await onCall(critical);
  const home = () => plainText(second.home);
  await first.ask('/stuck pause upgrade');
  await second.openHome();
  await first.ask('/stuck resume');
  await expect.poll(home).not.toContain('paused');
  await requestFix(first, slack.messages()[0], 'fence-node', 'worker-2');
  await expect.poll(home).toContain('Approval needed');
  await pass('15m');
  await expect.poll(home).not.toContain('Approval needed');

  await pass('12h');
  await expect.poll(home).toContain('how things were');
  await second.click(second.home!, 'refresh');
  await expect.poll(home).not.toContain('how things were');
});

test('Details shows the result of an action in it, follows the incident, and is forgotten once closed', async () => {
  const { slack, bot, first, becomes, pass } = await onCall(critical);
  const details = await opens(first, slack.messages()[0]!, 'details');
  const after = await opens(first, details, 'acknowledge');
  expect([after.id, plainText(after)]).toEqual([details.id, expect.stringContaining('acknowledged by')]);
  await becomes(well);
  await expect.poll(() => plainText(first.modal)).toContain('Looks clear');
  await first.closeModal();
  await pass('3m');
  await expect.poll(() => bot.store.db.selectFrom('open_views').selectAll().execute()).toEqual([]);
});

test('with visibility limited to roles, people see only their own part', async () => {
  const lab = { name: 'lab', users: [USERS.secondOnCall], namespaces: ['lab'] };
  const roles = [{ name: 'sre', users: [USERS.firstOnCall] }, lab];
  const { slack, first, second, nobody } = await onCall([...critical, heldPod('lab')], { roles, visibility: 'roles' });
  await first.ask('/stuck silence worker-2 1h disk');
  const alert = await slack.waitForPost('worker-2 is down');
  const seen = [await second.openHome(), await opens(second, alert, 'details')];
  for (const line of ['', 'pods', 'mine', 'silences', 'why db-worker-2']) seen.push(await second.ask(`/stuck ${line}`));
  expect(seen.map(plainText).join()).not.toMatch(/worker-2 is down|silenced worker-2/);
  expect(plainText(seen[0])).toMatch(/1 open incident within your roles.*lab\/old/s);
  expect(plainText(await nobody.ask('/stuck'))).toContain('🔒');
  expect(plainText(await first.ask('/stuck'))).toContain('2 open incidents');
});

test("a plan's form is never redrawn, though Details is", async () => {
  const { slack, bot, first, second } = await onCall(critical);
  await opens(first, slack.messages()[0], 'fix:fence-node');
  await opens(second, slack.messages()[0], 'details');
  const followed = async () => (await readOpenViews(bot.store.db)).map(({ user_id }) => user_id);
  await expect.poll(followed).toEqual([USERS.secondOnCall]);
});
