import { createHash } from 'node:crypto';
import { WebAPIHTTPError, WebAPIRateLimitedError, type WebClient } from '@slack/web-api';
import type { Logger } from 'pino';
import { SECOND } from '../model/duration.ts';
import { messageOf } from '../model/failure.ts';
import type { MessageRow } from '../store/alert-tables.ts';
import type { Lease } from '../store/lease.ts';
import { desertedLeases } from '../store/leases.ts';
import { amendMessage, dueMessages, FLEET, latestMessage } from '../store/outbox.ts';
import { type Store, StoreUnavailable } from '../store/store.ts';
import { codeOf, isDeadToken } from './client.ts';
import { draw } from './draw.ts';
import type { Message } from './messages/blocks.ts';
import type { Look } from './messages/incident-parts.ts';
import { EDITS, EDITS_OF_ONE, Pacer, POSTS } from './pacer.ts';

const OUTAGE_WAIT = 3 * SECOND;
const REFUSAL_WAIT = 10 * SECOND;

const MESSAGE_LOST = new Set(['message_not_found', 'cant_update_message', 'edit_window_closed']);
const THREAD_LOST = new Set(['thread_not_found', 'cannot_reply_to_message', 'invalid_thread_ts']);
const CHANNEL_LOST = /^(not_in_channel|channel_not_found|is_archived|is_inactive|restricted_action.*)$/;
const UNDRAWABLE = new Set(['invalid_blocks', 'invalid_blocks_format', 'msg_too_long', 'msg_blocks_too_long']);

export interface DeliveryOptions {
  readonly store: Store;
  readonly client: WebClient;
  /** The default channel, which also takes what another channel refuses. */
  readonly channel: string;
  readonly look: Look;
  /** Those that this process holds. It delivers their messages and, with the fleet's, those that nobody else would. */
  readonly leases: () => readonly Lease[];
  readonly onDeadToken: (error: unknown) => void;
  readonly log: Logger;
}

interface Parcel {
  readonly row: MessageRow;
  readonly channel: string;
  readonly thread?: MessageRow;
}

interface Change {
  readonly id: string;
  readonly change: Partial<MessageRow>;
}

/** Makes Slack show the latest state of every message that is due, at a pace that Slack accepts. */
export class Delivery {
  readonly #options: DeliveryOptions;
  readonly #pacer = new Pacer();
  /** Sent, but not yet noted in the store. Nothing else is sent until it is, or it would be sent again. */
  #unsaved: Change[] = [];
  /** Clusters whose own replicas are all gone. */
  #deserted: readonly string[] = [];

  constructor(options: DeliveryOptions) {
    this.#options = options;
  }

  /** Deals with the most urgent message that may go now. False when there is none. */
  async deliverNext(): Promise<boolean> {
    await this.#save();
    const parcel = this.#pacer.isClosed('slack') ? undefined : await this.#next();
    if (!parcel) return false;
    const { row } = parcel;
    const drawn = await draw(this.#options.store.db, row, this.#options.look).catch((error: unknown) => {
      // One that cannot be drawn must not stand in the way of the rest.
      if (!(error instanceof StoreUnavailable)) this.#pacer.close(row.id, REFUSAL_WAIT);
      throw error;
    });
    const shown = createHash('sha1')
      .update(JSON.stringify(drawn ?? null))
      .digest('base64');
    if (!drawn || (row.ts && shown === row.shown)) this.#unsaved.push({ id: row.id, change: { sent: row.wanted } });
    else if (this.#held().includes(row.cluster)) {
      try {
        const ts = await this.#send(parcel, drawn);
        this.#unsaved.push({ id: row.id, change: { sent: row.wanted, shown, ts, channel: parcel.channel } });
      } catch (error) {
        this.#recover(parcel, error);
      }
    }
    await this.#save();
    return true;
  }

  #held(): string[] {
    const own = this.#options
      .leases()
      .filter((lease) => lease.surelyHeld())
      .map((lease) => lease.name);
    return own.includes(FLEET) ? [...own, ...this.#deserted] : own;
  }

  async #next(): Promise<Parcel | undefined> {
    const { store } = this.#options;
    const { db } = store;
    this.#deserted = this.#held().includes(FLEET) ? await desertedLeases(store) : [];
    const held = this.#held();
    for (const row of held.length > 0 ? await dueMessages(db, held) : []) {
      if (this.#pacer.isClosed(row.id, row.ts ? 'edit' : 'post')) continue;
      const thread = !row.ts && row.incident_id ? await latestMessage(db, 'incident', row.incident_id) : undefined;
      // A reply waits for its thread, and lends that its place in the queue.
      const parcel = thread && !thread.ts ? this.#parcel(thread) : this.#parcel(row, thread);
      if (!this.#pacer.isClosed(parcel.row.id, laneOf(parcel))) return parcel;
    }
    return undefined;
  }

  #parcel(row: MessageRow, thread?: MessageRow): Parcel {
    return { row, thread, channel: thread?.channel ?? row.channel ?? this.#options.channel };
  }

  async #send(parcel: Parcel, drawn: Message): Promise<string | undefined> {
    try {
      return await this.#call(parcel, drawn);
    } catch (error) {
      if (!UNDRAWABLE.has(codeOf(error) ?? '')) throw error;
      this.#options.log.error(`Slack refused a message's blocks (${codeOf(error)}), so it goes with its buttons alone`);
      const words = { type: 'section', text: { type: 'mrkdwn', text: drawn.text, verbatim: true } } as const;
      return this.#call(parcel, {
        ...drawn,
        blocks: [words, ...drawn.blocks.filter(({ type }) => type === 'actions')],
      });
    }
  }

  async #call(parcel: Parcel, { text, blocks, broadcast = false }: Message): Promise<string | undefined> {
    const { row, channel, thread } = parcel;
    const { chat } = this.#options.client;
    const content = { channel, text, blocks, parse: 'none' } as const;
    this.#pacer.spend(laneOf(parcel), row.ts ? EDITS : POSTS);
    if (row.ts) this.#pacer.spend(row.id, EDITS_OF_ONE);
    if (row.ts) return chat.update({ ...content, ts: row.ts }).then(() => row.ts ?? undefined);
    const post = { ...content, unfurl_links: false, unfurl_media: false };
    if (!thread?.ts) return (await chat.postMessage(post)).ts;
    const reply = { ...post, thread_ts: thread.ts };
    const { ts, message } = await chat.postMessage(broadcast ? { ...reply, reply_broadcast: true } : reply);
    // A reply to a deleted message lands in the channel, with no error. Editing the parent shows whether it is gone.
    if (message && !message.thread_ts) this.#unsaved.push({ id: thread.id, change: { sent: 0, shown: null } });
    return ts;
  }

  #recover({ row, channel, thread }: Parcel, error: unknown): void {
    const { log, onDeadToken, channel: fallback } = this.#options;
    const code = codeOf(error);
    if (isDeadToken(error)) onDeadToken(error);
    log.warn({ channel, kind: row.kind }, `Slack did not take a message: ${code ?? messageOf(error)}`);

    if (error instanceof WebAPIRateLimitedError) this.#pacer.close(row.ts ? 'edit' : 'post', error.retryAfter * SECOND);
    else if (isRefusedOnTheWay(error)) this.#pacer.close(row.id, REFUSAL_WAIT);
    else if (code === undefined) this.#pacer.close('slack', OUTAGE_WAIT);
    else if (MESSAGE_LOST.has(code)) this.#repost(row, channel);
    else if (thread && THREAD_LOST.has(code)) this.#repost(thread, channel);
    else if (CHANNEL_LOST.test(code) && channel !== fallback) this.#repost(thread ?? row, fallback);
    else this.#pacer.close(CHANNEL_LOST.test(code) && !row.ts ? `post ${channel}` : row.id, REFUSAL_WAIT);
  }

  #repost({ id }: MessageRow, channel: string): void {
    this.#unsaved.push({ id, change: { ts: null, sent: 0, channel } });
  }

  async #save(): Promise<void> {
    if (this.#unsaved.length === 0) return;
    // Not fenced by a lease: that a message was posted is true whoever holds it now.
    await this.#options.store.transaction(async (tx) => {
      for (const { id, change } of this.#unsaved) await amendMessage(tx, id, change);
    });
    this.#unsaved = [];
  }
}

/** A firewall or proxy dislikes this one message, and may well take the next. */
function isRefusedOnTheWay(error: unknown): boolean {
  return error instanceof WebAPIHTTPError && [400, 403, 413].includes(error.statusCode);
}

function laneOf({ row, channel }: Parcel): string {
  return row.ts ? 'edit' : `post ${channel}`;
}
