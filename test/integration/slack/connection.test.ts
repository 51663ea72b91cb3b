import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { SocketModeReceiver } from '@slack/bolt';
import { WebClient } from '@slack/web-api';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { freePort } from '../../../sandbox/cluster/ports.ts';
import { startSlack } from '../../../sandbox/slack/start.ts';
import { SlackLink } from '../../../src/bot/slack-link.ts';
import { CHANNELS, critical, onCall, opens, plainText, well } from '../../support/on-call.ts';

const FENCE = { name: 'worker-2', checked: 'It is off' };

/** Holds the store's write lock, and gives the way to release it. */
const lock = (store) => new Promise<() => void>((locked) => store.transaction(() => new Promise<void>(locked)));

async function httpMode(slackPort?: number) {
  const port = await freePort();
  const http = { url: `http://127.0.0.1:${slackPort ?? port}/slack/events`, signingSecret: 'the-signing-secret' };
  return { port, ...(await onCall(critical, { http: { port } }, { http })) };
}

test("an eleventh socket is blamed on Slack's limit, and not on the network", async () => {
  const slack = await startSlack();
  const client = new WebClient(slack.env.SLACK_APP_TOKEN, { slackApiUrl: slack.env.SLACK_API_URL });
  for (let taken = 0; taken < 10; taken++)
    await once(new WebSocket((await client.apps.connections.open()).url!), 'message');
  const link = new SlackLink(slack.env, true, pino({ level: 'silent' }));
  onTestFinished(() => link.disconnect().then(() => slack.stop()));
  link.serve({});

  await expect(link.connect()).rejects.toThrow(/ten sockets.*slack\.listen/);
  expect(link.problem).toMatch(/too_many_websockets/);
});

test("the socket client's wait to reconnect still grows with the private field that we reset", async () => {
  const { client } = new SocketModeReceiver({ appToken: 'xapp-unused' }) as any;
  expect(client.numOfConsecutiveReconnectionFailures).toBe(0);
  expect(String(client.delayReconnectAttempt)).toMatch(/\* this\.numOfConsecutiveReconnectionFailures/);
});

test('in HTTP mode, a modal that is submitted just before shutdown still gets its answer', async () => {
  const { slack, bot, first } = await httpMode();
  await opens(first, slack.messages()[0]!, 'fix:fence-node');
  const unlock = await lock(bot.store);
  const lookups = slack.calls('users.info').length;
  await sleep(250);
  const submitted = first.submit(FENCE);
  await expect.poll(() => slack.calls('users.info').length).toBeGreaterThan(lookups);

  const stopped = bot.stop();
  unlock();
  expect(await submitted).toEqual({});
  await stopped;
});

test('the result of a slow modal is not overwritten by a placeholder that reaches Slack late', async () => {
  let onAnswer = async () => {};
  const forward = async (request, response) => {
    const { headers } = request;
    const answer = await fetch(`http://127.0.0.1:${port}/slack/events`, {
      method: 'POST',
      headers: Object.entries(headers).filter(([name]) => /^(x-slack|content-type)/.test(name)),
      body: await buffer(request),
    });
    await onAnswer();
    response.end(await answer.text());
  };
  const network = createServer((request, response) => void forward(request, response)).listen(0, '127.0.0.1');
  await once(network, 'listening');
  onTestFinished(() => void network.close());
  const { port, slack, bot, first } = await httpMode(network.address().port);
  await opens(first, slack.messages()[0]!, 'fix:fence-node');

  const unlock = await lock(bot.store);
  onAnswer = () => {
    unlock();
    return sleep(700);
  };
  await first.submit(FENCE);
  await expect.poll(() => plainText(first.modal), { timeout: 4000 }).toContain('Follow it in');
});

test('an archived default channel does not stop the start, and gets its messages when it is back', async () => {
  const { slack, becomes, channel } = await onCall(
    well,
    {},
    {
      prepare: ({ faults }) => faults.archive(CHANNELS.incidents),
    },
  );
  slack.faults.unarchive(CHANNELS.incidents);
  await becomes(critical);
  expect(channel()).toHaveLength(1);
});
