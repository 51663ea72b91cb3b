import { expect, test } from 'vitest';
import { requestFix, USERS } from '../../support/on-call.ts';
import { startLabBot } from '../bot.ts';
import type { Guest } from '../guest.ts';
import { waitFor } from '../lab.ts';
import { expectSafe, lab, measure } from '../shared-lab.ts';

const DELAY = '10s';

function startFencingBot({ fixes = ['fence-node'], delay = DELAY } = {}) {
  const automatic = [{ types: ['node-down', 'node-left-tainted'], fixes, delay }];
  return startLabBot(lab, { approvals: { high: 1 }, automatic });
}

async function expectLeftAlone(writer: Guest) {
  await lab.writes(5, writer);
  expect({ on: writer.isOn(), fenced: await lab.isFenced(writer) }).toEqual({ on: true, fenced: false });
}

test('a node that comes back during the delay is left alone', async () => {
  const { writer, start } = await lab.prepare();
  const bot = await startFencingBot({ delay: '3m' });
  writer.link.cut();
  await bot.post(new RegExp(`Automatic fix: Fence ${writer.name}`));
  writer.link.heal();
  expect(await bot.outcomeOf(`Fence ${writer.name}`)).toMatch(/Not run.*went away.*Nothing was changed/s);
  await expectLeftAlone(writer);
  await expectSafe('back during the delay', start, [writer]);
});

test.each([
  ['is silent', 'stop', /Refused.*fence_ipmilan.*Nothing was changed/s],
  ['says yes and stays on', 'jam', /Failed.*Timed out waiting to power OFF/s],
] as const)('with a BMC that %s, a cut-off node is not tainted', async (how, fault, message) => {
  const { writer, start } = await lab.prepare({ keepCut: true });
  const bot = await startFencingBot();
  await bot.bmcs.get(writer)![fault]();
  writer.link.cut();
  const outcome = await bot.outcomeOf(`Fence ${writer.name}`);
  await expectLeftAlone(writer);
  await expectSafe(`BMC ${how}`, start, [writer]);
  expect(outcome).toMatch(message);
  expect(outcome).toMatch(/Do not add the out-of-service taint by hand.*A person must take over/s);
});

test('a node that is cut off and still writing is powered off, fenced, powered on and unfenced', async () => {
  const { writer, spare, start } = await lab.prepare({ keepCut: true });
  const bot = await startFencingBot({ fixes: ['fence-node', 'power-on-node', 'unfence-node'] });
  writer.link.cut();
  await bot.post(new RegExp(`Automatic fix: Fence ${writer.name}`));
  await lab.writes(2, writer);
  await waitFor('the taint', () => lab.isFenced(writer));
  expect(writer.isOn()).toBe(false);
  writer.link.heal();
  expect(await bot.outcomeOf(`Fence ${writer.name}`)).toContain('Succeeded');
  await lab.writes(10, spare);
  await expectSafe('cut off, still writing', start, [writer, spare], await bot.timeToTaint(DELAY));

  expect(await bot.outcomeOf(`Power on ${writer.name}`)).toContain('Succeeded');
  expect(await bot.outcomeOf(`Unfence ${writer.name}`)).toContain('Succeeded');
  expect([await lab.readiness(writer), await lab.isFenced(writer)]).toEqual(['True', false]);
  await lab.writes(10, spare);
  await expectSafe("the node's return", start, [writer, spare]);
});

test('after a power cut, the writer moves', async () => {
  const { writer, spare, start } = await lab.prepare();
  const bot = await startFencingBot();
  await writer.setPower(false);
  expect(await bot.outcomeOf(`Fence ${writer.name}`)).toContain('Succeeded');
  await lab.writes(10, spare);
  expect([writer.isOn(), await lab.isFenced(writer)]).toEqual([false, true]);
  await expectSafe('power cut', start, [writer, spare], await bot.timeToTaint(DELAY));
});

test('a bot that is killed between the power-off and the taint says so, and a person finishes', async () => {
  const { writer, spare, start } = await lab.prepare();
  const bot = await startFencingBot();
  writer.link.cut();
  await waitFor('the power-off', () => !writer.isOn());
  await bot.kill();
  await bot.restart();
  const outcome = await bot.outcomeOf(`Fence ${writer.name}`);
  expect([writer.isOn(), await lab.isFenced(writer)]).toEqual([false, false]);
  expect(outcome).toMatch(/Interrupted.*Power off.*is not fenced.*A person must take over/s);

  // The alert gets its button back a moment after the outcome is posted.
  const alert = await bot.post(new RegExp(`${writer.name} is down.*\\[ Fence node`, 's'));
  await requestFix(bot.slack.as(USERS.firstOnCall), alert, 'fence-node');
  await lab.writes(10, spare);
  expect(bot.transcript()).toContain(`Succeeded: Fence ${writer.name}`);
  await expectSafe('kill -9 of the bot', start, [writer, spare]);
});

// Last, because it damages the disk.
test('control: the bare taint on a cut-off node gives two writers, and loses records', async () => {
  const { writer, spare, start } = await lab.prepare();
  writer.link.cut();
  await waitFor(`${writer.name} to be Unknown`, async () => (await lab.readiness(writer)) === 'Unknown');
  await lab.setFenced(writer, true);
  await lab.writes(20, spare);
  const { writers, lost } = await measure('control: bare taint', start);
  expect(writers.length).toBeGreaterThan(2);
  expect(lost).toBeGreaterThan(0);
});
