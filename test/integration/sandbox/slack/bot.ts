import { once } from 'node:events';
import { createServer } from 'node:http';
import { App, HTTPReceiver, LogLevel, SocketModeReceiver } from '@slack/bolt';
import { WebClient } from '@slack/web-api';
import { onTestFinished } from 'vitest';
import { startSlack } from '../../../../sandbox/slack/start.ts';

const quiet = {
  debug() {},
  info() {},
  warn() {},
  error() {},
  setLevel() {},
  setName() {},
  getLevel: () => LogLevel.ERROR,
};

const clientOptions = (slack) => ({
  slackApiUrl: slack.env.SLACK_API_URL,
  retryConfig: { retries: 0 },
  rejectRateLimitedCalls: true,
  logger: quiet,
});

export const clientOf = (slack, token = slack.env.SLACK_BOT_TOKEN, options = {}) =>
  new WebClient(token, { ...clientOptions(slack), ...options });

/** A stand-in that is stopped with the test, and is patient unless the test is about time. */
export async function standIn(options = {}) {
  const slack = await startSlack({ rateLimits: false, ackWithin: 30_000, ...options });
  onTestFinished(() => slack.stop());
  return slack;
}

async function appOn(slack, receiver) {
  const app = new App({
    token: slack.env.SLACK_BOT_TOKEN,
    receiver,
    logger: quiet,
    deferInitialization: true,
    clientOptions: clientOptions(slack),
  });
  await app.init();
  return app;
}

async function connectBot(slack) {
  const receiver = new SocketModeReceiver({
    appToken: slack.env.SLACK_APP_TOKEN,
    logger: quiet,
    installerOptions: { clientOptions: clientOptions(slack) },
  });
  const app = await appOn(slack, receiver);
  await app.start();
  onTestFinished(() => app.stop());
  return app;
}

export async function overSocket(options = {}) {
  const slack = await standIn(options);
  return { slack, app: await connectBot(slack) };
}

export async function overHttp({ botSecret = 'shared-secret' } = {}) {
  const receiver = new HTTPReceiver({ signingSecret: botSecret, logger: quiet });
  const server = createServer(receiver.requestListener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}/slack/events`;
  const slack = await standIn({ http: { url, signingSecret: 'shared-secret' } });
  return { slack, app: await appOn(slack, receiver) };
}

export const plain = (text) => ({ type: 'plain_text', text });
export const mrkdwn = (text, verbatim = true) => ({ type: 'mrkdwn', text, verbatim });
export const section = (text, rest = {}) => ({ type: 'section', text: mrkdwn(text), ...rest });
export const actions = (...elements) => ({ type: 'actions', elements });
export const option = (value) => ({ text: plain(`Option ${value}`), value });
export const button = (action_id, rest = {}) => ({ type: 'button', action_id, text: plain(action_id), ...rest });
export const modal = (title, blocks = [], rest = {}) => ({ type: 'modal', title: plain(title), blocks, ...rest });

export const FORM = modal(
  'Fence',
  [
    {
      type: 'input',
      block_id: 'reason',
      label: plain('Reason'),
      element: { type: 'plain_text_input', action_id: 'typed', min_length: 3 },
    },
    {
      type: 'input',
      block_id: 'vouch',
      label: plain('Vouch'),
      element: { type: 'checkboxes', action_id: 'ticked', options: [option('off'), option('sure')] },
    },
  ],
  { callback_id: 'fence', submit: plain('Request'), private_metadata: 'worker-2' },
);

/** Slack's error code for a call, or `ok`. */
export const codeOf = (call) =>
  call.then(
    () => 'ok',
    (error) => error.data?.error ?? error.message,
  );

export function stoppedClock() {
  let time = Date.now();
  return { now: () => time, pass: (milliseconds) => (time += milliseconds) };
}
