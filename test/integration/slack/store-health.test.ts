import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { storeProblem } from '../../../src/slack/messages/store.ts';
import { onCall, plainText, well } from '../../support/on-call.ts';

test('a read-only store shows in /readyz, the metric, /stuck and the channel, with no path', async () => {
  const { slack, bot, env, first, world, errors, channel } = await onCall(well, { http: { port: 0 } });
  const get = (path: string) => fetch(`http://127.0.0.1:${bot.httpPort}${path}`);
  let writer;
  await bot.store.transaction(async ({ db }) => void (writer = db));
  await sql`pragma query_only = on`.execute(writer);

  await expect.poll(async () => (await get('/readyz')).status).toBe(503);
  expect(await (await get('/readyz')).text()).toBe('the store is read-only\n');
  expect(await (await get('/metrics')).text()).toContain('\nstuckbot_store_up 0');
  const answers = [await first.openHome()];
  for (const line of ['/stuck', '/stuck nodes', '/stuck why web', '/stuck pause']) answers.push(await first.ask(line));
  for (const answer of answers.map(plainText)) {
    expect(answer).toContain('database is read-only');
    expect(answer).not.toContain('✅');
  }
  world.passed += 10_000;
  await slack.waitForPost('database is read-only');

  await sql`pragma query_only = off`.execute(writer);
  await slack.waitForPost('works again');
  expect(channel()).toHaveLength(2);
  expect((await get('/readyz')).status).toBe(200);
  expect(plainText(await first.ask('/stuck'))).toContain('Nothing is stuck');
  expect(JSON.stringify(slack.calls())).not.toContain(env.STUCKBOT_DATABASE);
  errors.length = 0;
});

test.each([
  ['is locked by another process.', 'is locked by another process'],
  ['cannot be used: database or disk is full.', 'has a full disk'],
  ['cannot be used: could not extend file "base/5/1": No space left on device.', 'has a full disk'],
  ['cannot be used: cannot execute INSERT in a read-only transaction.', 'is read-only'],
  ['cannot be used: password authentication failed for user "bot".', 'cannot be used'],
])('a store that %s is described in fixed words', (rest, words) => {
  expect(storeProblem(new Error(`The store /locked/readonly.db ${rest}`), '/locked/readonly.db')).toBe(words);
});
