import { messageProblems } from './blocks/check.ts';
import { withIds } from './blocks/elements.ts';
import { type Block, messageSchema } from './blocks/schema.ts';
import { refuseProblems } from './refusal.ts';

const TRUNCATE_AT = 40_000;

export interface Content {
  text: string;
  blocks: Block[];
  parse?: string;
  link_names?: boolean;
}

export interface Placement {
  channel: string;
  thread_ts?: string;
  /** A reply that was also sent to the channel. */
  broadcast?: boolean;
  /** The one person who sees an ephemeral message. */
  onlyFor?: string;
}

/** A message as it was at one moment: an edit makes a new object. */
export interface Message extends Content, Placement {
  /** Unique in the whole workspace. */
  ts: string;
  edits: number;
  deleted?: boolean;
}

/** Checks what a bot sent as a message. Only chat.update refuses long text; elsewhere it is cut. */
export function contentOf(sent: Record<string, unknown>, longText: 'cut' | 'refuse' = 'cut'): Content {
  refuseProblems(messageProblems(sent).filter(({ code }) => longText === 'refuse' || code !== 'msg_too_long'));
  const { text = '', blocks = [] } = messageSchema.parse(sent);
  return {
    text: text.slice(0, TRUNCATE_AT),
    blocks: withIds(blocks),
    parse: typeof sent.parse === 'string' ? sent.parse : undefined,
    link_names: sent.link_names === true,
  };
}

export class Messages {
  readonly #byTs = new Map<string, Message>();
  readonly #now: () => number;
  readonly #changed: () => void;
  #lastMicros = 0;

  constructor(now: () => number, changed: () => void) {
    this.#now = now;
    this.#changed = changed;
  }

  /** Oldest first, deleted ones included. */
  all(): Message[] {
    return [...this.#byTs.values()];
  }

  get(ts: string): Message | undefined {
    const message = this.#byTs.get(ts);
    return message?.deleted ? undefined : message;
  }

  post(content: Content, placement: Placement): Message {
    this.#lastMicros = Math.max(this.#lastMicros + 1, Math.floor(this.#now()) * 1000);
    const ts = String(this.#lastMicros).replace(/\d{6}$/, '.$&');
    const thread_ts = this.#threadOf(placement);
    const broadcast = thread_ts !== undefined && placement.broadcast === true;
    return this.#keep({ ...content, ...placement, thread_ts, broadcast, ts, edits: 0 });
  }

  edit(message: Message, content: Content): Message {
    return this.#keep({ ...message, ...content, edits: message.edits + 1 });
  }

  delete(ts: string): void {
    const message = this.get(ts);
    if (message) this.#keep({ ...message, text: 'This message was deleted.', blocks: [], deleted: true });
  }

  /** A deleted message keeps the thread that it had. A reply to no message lands in the channel. */
  #threadOf({ channel, thread_ts }: Placement): string | undefined {
    const parent = this.#byTs.get(thread_ts ?? '');
    if (parent?.channel !== channel || parent.onlyFor) return undefined;
    if (parent.deleted && !this.all().some((reply) => reply.thread_ts === parent.ts)) return undefined;
    return parent.thread_ts ?? parent.ts;
  }

  #keep(message: Message): Message {
    this.#byTs.set(message.ts, message);
    this.#changed();
    return message;
  }
}
