import { expect, test } from 'vitest';
import { move } from '../../../src/requests/move.ts';
import { liveRequests } from '../../../src/requests/read.ts';
import { finishRun } from '../../../src/requests/runs.ts';
import { saveUnconfirmed } from '../../../src/requests/unconfirmed.ts';
import { event, node, pod } from '../../support/objects.ts';
import { healthy, onCall, plainText, requestFix, well } from '../../support/on-call.ts';

test('an incident that clears after a write with no answer is not "resolved outside stuckbot"', async () => {
  const flapping = event(node('worker-2'), 'NodeNotReady', 'Node is not ready', { count: 3, first: '25m', last: '2m' });
  const web = pod('web-0', { node: 'worker-2', owner: 'ReplicaSet/web' });
  const { slack, bot, first, becomes, pass } = await onCall([healthy(), node('worker-2'), flapping, web]);
  const alert = await slack.waitForPost('worker-2 keeps');
  await requestFix(first, alert, 'drain-node');
  const [request] = await liveRequests(bot.store.db);
  await bot.store.transaction(async (tx) => {
    const running = await move(tx, request!, { to: 'running', set: { started_at: tx.now } });
    await saveUnconfirmed(tx, running, running.plan.steps[0]);
    await finishRun(tx, running, { state: 'interrupted', outcome: 'It got no answer.', written: 0 });
  });
  await becomes(well);
  await pass('3m');
  expect(plainText(slack.thread(alert.ts).at(-1)!)).toMatch(/Resolved after drain-node .*may have been written/);
});
