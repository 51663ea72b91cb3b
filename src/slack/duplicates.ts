import type { WebClient } from '@slack/web-api';
import type { MessageKind } from '../store/alert-tables.ts';
import type { Db } from '../store/store.ts';
import { sentence } from './messages/blocks.ts';
import { link, md } from './messages/markup.ts';

/** One copy of a message in Slack. */
export interface Copy {
  readonly kind: MessageKind;
  readonly subject: string;
  readonly channel: string;
  readonly ts: string;
}

/**
 * Slack has no idempotency key, so a failover or a lost answer can post a message twice. Only the copy in the store is
 * kept up to date. Any other would stay red for ever, so it is replaced with a link.
 */
export async function replaceIfDuplicate(db: Db, client: WebClient, copy: Copy): Promise<void> {
  const known = await db
    .selectFrom('messages')
    .select(['channel', 'ts'])
    .where('kind', '=', copy.kind)
    .where('subject', '=', copy.subject)
    .orderBy('id', 'desc')
    .execute();
  const [current] = known;
  // A row with no `ts` may be this very copy, posted a moment ago.
  if (!current?.ts || !current.channel || known.some(({ ts }) => !ts || ts === copy.ts)) return;
  const { permalink = '' } = await client.chat.getPermalink({ channel: current.channel, message_ts: current.ts });
  const { text, blocks } = sentence(md`↪️ This message was posted again. ${link(permalink, 'Open the current one')}.`);
  await client.chat.update({ channel: copy.channel, ts: copy.ts, text, blocks, parse: 'none' });
}
