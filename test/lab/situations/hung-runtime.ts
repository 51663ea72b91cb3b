import { expect, test } from 'vitest';
import { ON_CALL_ROLE, plainText, requestFix, USERS } from '../../support/on-call.ts';
import { startLabBot } from '../bot.ts';
import { expectInService, expectSafe, lab } from '../shared-lab.ts';

test('a node whose containerd hangs is rebooted, and its writer comes back', async () => {
  const { writer, start } = await lab.prepare();
  const bot = await startLabBot(lab, { roles: [{ ...ON_CALL_ROLE, fixes: ['*', 'reboot-node'] }] });
  const bootId = async () => (await lab.nodeOf(writer)).status.nodeInfo.bootID;
  const firstBoot = await bootId();
  await writer.run('kill -STOP $(pidof containerd)');

  const alert = await bot.post(new RegExp(`${writer.name} is NotReady`));
  expect(plainText(alert)).toMatch(/container runtime (hangs|is down)/);
  expect(/\[ (.*?) \]/.exec(plainText(alert))?.[1]).toBe('Reboot node…');
  await requestFix(bot.slack.as(USERS.firstOnCall), alert, 'reboot-node');
  await bot.slack.as(USERS.secondOnCall).click(await bot.post(/Approval needed/), 'approve');
  expect(await bot.outcomeOf(`Reboot ${writer.name}`)).toContain('Succeeded');
  expect(await bootId()).not.toBe(firstBoot);
  await lab.writes(10, writer);
  await bot.post(/Resolved/);
  expect(bot.transcript()).not.toMatch(/A fix is now available|is powered off/);
  await expectInService();
  await expectSafe('containerd hangs', start, [writer]);
});
