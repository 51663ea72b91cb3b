import { WebClient } from '@slack/web-api';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { postAnnouncement } from '../../../src/incidents/timeline.ts';
import type { Announcement } from '../../../src/model/timeline.ts';
import { startSlack } from '../../../sandbox/slack/start.ts';
import { Delivery } from '../../../src/slack/delivery.ts';
import { acquireLease } from '../../../src/store/leases.ts';
import { CHANNELS, plainText } from '../../support/on-call.ts';
import { testStore } from '../../support/stores.ts';

test.each([
  ['cannot be drawn', { kind: 'blind', cluster: 'prod' }],
  ['a firewall refuses', { kind: 'sighted', cluster: 'suspicious', unread: [] }],
])('a message that %s stays due, and holds up no other', async (_, stuck) => {
  const [slack, store] = await Promise.all([startSlack(), testStore()]);
  onTestFinished(() => slack.stop());
  const client = new WebClient(slack.env.SLACK_BOT_TOKEN, {
    slackApiUrl: slack.env.SLACK_API_URL,
    retryConfig: { retries: 0 },
    fetch: async (url, init: any) =>
      init.body.includes('suspicious') ? new Response('Blocked', { status: 403 }) : fetch(url, init),
  });
  const lease = (await acquireLease(store, 'prod', 'replica'))!;
  const delivery = new Delivery({
    store,
    client,
    channel: CHANNELS.incidents,
    look: { offersFixes: false },
    leases: () => [lease],
    onDeadToken: () => undefined,
    log: pino({ level: 'silent' }),
  });
  for (const announcement of [stuck, { kind: 'sighted', cluster: 'prod', unread: [] }]) {
    await store.transaction((tx) => postAnnouncement(tx, announcement as Announcement, { cluster: 'prod' }));
  }

  await delivery.deliverNext().catch(() => undefined);
  await delivery.deliverNext();
  expect(slack.posts().map(plainText)).toEqual([expect.stringContaining('can see prod again')]);
  expect(await store.db.selectFrom('messages').select('sent').orderBy('id').execute()).toEqual([
    { sent: 0 },
    { sent: 1 },
  ]);
});
