import { WebClient } from '@slack/web-api';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { pingsAndLinks } from '../../../sandbox/slack/blocks/pings.ts';
import { startSlack } from '../../../sandbox/slack/start.ts';
import { Delivery } from '../../../src/slack/delivery.ts';
import { postAnnouncement } from '../../../src/store/announcements.ts';
import { acquireLease } from '../../../src/store/leases.ts';
import {
  CHANNELS,
  critical,
  deadWithDisk,
  GROUPS,
  healthy,
  isTold,
  onCall,
  plainText,
  requestFix,
  well,
} from '../../support/on-call.ts';
import { testStore } from '../../support/stores.ts';

const SIGHTED = { kind: 'sighted', cluster: 'prod', unread: [] };
const SUSPICIOUS = { ...SIGHTED, cluster: 'suspicious' };

async function outbox(...announcements) {
  const [slack, store] = await Promise.all([startSlack(), testStore()]);
  onTestFinished(() => slack.stop());
  const lease = (await acquireLease(store, 'prod', 'replica'))!;
  for (const announcement of announcements)
    await store.transaction((tx) => postAnnouncement(tx, announcement, { cluster: 'prod' }));
  const deliveryThrough = (send = fetch) =>
    new Delivery({
      store,
      client: new WebClient(slack.env.SLACK_BOT_TOKEN, {
        slackApiUrl: slack.env.SLACK_API_URL,
        retryConfig: { retries: 0 },
        fetch: send,
      }),
      channel: CHANNELS.incidents,
      sharedChannels: { isForbidden: async () => false },
      display: { offersFixes: false },
      leases: () => [lease],
      onDeadToken: () => undefined,
      log: pino({ level: 'silent' }),
    });
  return { slack, store, deliveryThrough };
}

test.each([
  ['cannot be drawn', { kind: 'blind', cluster: 'prod' }, undefined],
  ['a firewall refuses', SUSPICIOUS, async () => new Response('Blocked', { status: 403 })],
  ['always gets a 500', SUSPICIOUS, async () => new Response('Oops', { status: 500 })],
  ['always has its connection cut', SUSPICIOUS, () => Promise.reject(new Error('socket hang up'))],
  ['gets an unknown refusal', SUSPICIOUS, async () => Response.json({ ok: false, error: 'restricted_action_new' })],
])('a message that %s stays due, and holds up no other', async (_, stuck, answer) => {
  const { slack, store, deliveryThrough } = await outbox(stuck, SIGHTED);
  const delivery = deliveryThrough((url, init: any) =>
    init.body?.includes('suspicious') ? answer!() : fetch(url, init),
  );

  await expect.poll(() => delivery.deliverNext().then(() => slack.posts().length), { timeout: 2500 }).toBe(1);
  expect(slack.posts().map(plainText)).toEqual([expect.stringContaining('prod again')]);
  expect(await store.db.selectFrom('messages').select('sent').orderBy('id').execute()).toEqual([
    { sent: 0 },
    { sent: 1 },
  ]);
});

test('a leader that wakes up after its successor has posted marks its own copy as a duplicate', async () => {
  const { slack, store, deliveryThrough } = await outbox(SIGHTED);
  slack.faults.beforeAnswer = async (method) => {
    if (method !== 'chat.postMessage') return;
    slack.faults.beforeAnswer = undefined;
    await deliveryThrough().deliverNext();
  };
  await deliveryThrough().deliverNext();

  const [first, second] = slack.posts();
  expect(plainText(first)).toContain('posted again');
  expect(pingsAndLinks(first!).links).toEqual([expect.stringContaining(second!.ts.replace('.', ''))]);
  expect(await store.db.selectFrom('messages').select('ts').execute()).toEqual([{ ts: second!.ts }]);
});

test('a copy of an alert that was never recorded stops being red at its first click, which still counts', async () => {
  const { slack, becomes, first, delivered } = await onCall(well);
  slack.faults.loseNextAnswer();
  await becomes(critical);
  const [lost, known] = slack.messages();

  await first.click(lost!, 'acknowledge');
  await expect.poll(() => plainText(slack.message(lost!.ts))).toMatch(/^↪️.*posted again/);
  await first.click(known!, 'details');
  await delivered();
  expect(plainText(slack.message(known!.ts))).toMatch(/🔴.*acknowledged by/s);
});

test.each(['restricted_action_thread_locked', 'restricted_action_non_threadable_channel'])(
  'a reply that gets %s goes to the top level, names its incident, and holds up no alert',
  async (code) => {
    const { slack, first, becomes, channel } = await onCall(critical, { routes: [{ channel: CHANNELS.storage }] });
    slack.faults.fail('chat.postMessage', code, (args) => 'thread_ts' in args);
    await first.click(slack.posts()[0]!, 'acknowledge');
    await slack.waitForPost('First on-call');
    await becomes([healthy(), deadWithDisk('worker-2'), deadWithDisk('worker-3')]);

    expect(channel()).toEqual([]);
    expect(channel(CHANNELS.storage)).toHaveLength(3);
    expect(channel(CHANNELS.storage)).toContainEqual(expect.stringMatching(/^👀 First on-call.*\nAbout: worker-2/));
  },
);

test('an alert that can no longer be edited is posted again, with no second mention', async () => {
  const { slack, first } = await onCall(critical, { routes: [{ mention: GROUPS.onCall }] });
  const [alert] = slack.messages();
  slack.faults.fail('chat.update', 'edit_window_closed', ({ ts }) => ts === alert!.ts);
  await first.click(alert!, 'acknowledge');

  await expect.poll(() => slack.messages()).toHaveLength(2);
  const mentions = slack.calls('chat.postMessage').filter(({ args }) => JSON.stringify(args).includes(GROUPS.onCall));
  expect(mentions).toHaveLength(1);
});

test('a private answer in a thread uses chat.postEphemeral, or the channel if Slack refuses that', async () => {
  const { slack, first, nobody } = await onCall(critical);
  const [alert] = slack.messages();
  await requestFix(first, alert, 'fence-node', 'worker-2');
  const request = await slack.waitForPost('Approval needed');

  await isTold(nobody, () => nobody.click(request, 'approve'));
  slack.faults.fail('chat.postEphemeral', 'restricted_action_thread_locked');
  await isTold(nobody, () => nobody.click(request, 'approve'));

  expect(nobody.ephemerals.map(({ thread_ts }) => thread_ts)).toEqual([alert!.ts, undefined]);
  expect(slack.calls('response_url').filter(({ args }) => args.thread_ts)).toEqual([]);
});
