import { expect, test } from 'vitest';
import { critical, onCall, opens, plainText, requestFix, well } from '../../support/on-call.ts';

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
