import { expect, test } from 'vitest';
import { times } from '../../support/diagnoses.ts';
import { node, pod } from '../../support/objects.ts';
import { deadWithDisk, healthy, onCall, opens, plainText, requestFix } from '../../support/on-call.ts';
import { startPostgres } from '../../support/postgres.ts';

const postgres = await startPostgres();

test.skipIf(!postgres)('a day on call reads the same on PostgreSQL', async () => {
  const held = times(7, (index) =>
    pod(`old-${index}`, { node: 'spare-0', deleted: '1d', finalizers: [`example.com/hold-${index}`] }),
  );
  const calm = [healthy(), node('forgotten', { cordoned: '9d' })];
  const { slack, bot, channel, first, second, becomes, pass } = await onCall(
    [...calm, deadWithDisk('worker-2'), held],
    { retention: '1h', http: { port: 0 } },
    {},
    await postgres!.newDatabase(),
  );
  const says = async (line: string) => plainText(await first.ask(line));
  const [alert, summary] = slack.messages();
  expect(plainText(summary!)).toContain('7 incidents opened together');
  expect(plainText(await opens(first, await opens(first, summary, 'page:0'), 'page:1'))).toMatch(/old-6.*Page 2 of 2/s);
  expect(await says('/stuck volumes prod')).toContain('data-worker-2');
  expect(await says('/stuck why DB-worker-2')).toContain('worker-2 is down');
  expect(await says('/stuck why old-_')).toContain('Not found');

  await second.click(summary!, 'acknowledge-all');
  await expect.poll(() => channel()[1]).toContain('7 acknowledged');
  await requestFix(second, alert, 'fence-node', 'worker-2');
  await slack.waitForPost('Approval needed');
  expect(await says('/stuck silence ns:lab 1h tests')).toContain('0 open incidents');
  expect(await says('/stuck')).toMatch(/9 open incidents.*Approval needed.*ns:lab/s);
  expect(await says('/stuck audit worker-2')).toContain('Asked by Second on-call');

  await pass('10m');
  const metrics = await (await fetch(`http://127.0.0.1:${bot.httpPort}/metrics`)).text();
  expect(metrics).toContain('stuckbot_incidents_open{cluster="prod",severity="warning",type="pod-deleting"} 7');
  expect(metrics).toContain('stuckbot_requests{cluster="prod",fix="fence-node",state="requested"} 1');
  expect(metrics).toMatch(/stuckbot_unacknowledged_critical_seconds{cluster="prod"} [67]\d\d/);

  await becomes(calm);
  await pass('6m');
  expect(channel().slice(0, 2)).toEqual([expect.stringContaining('Resolved'), expect.stringContaining('are closed')]);
  await pass('1d');
  expect(channel().at(-1)).toContain('Daily digest: 1 notice');
  expect(await bot.store.db.selectFrom('incidents').select('type').execute()).toEqual([{ type: 'node-left-cordoned' }]);
});
