import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { until } from '../until.ts';
import { plainText } from './blocks/plain-text.ts';
import type { Faults } from './faults.ts';
import type { Call } from './journal.ts';
import type { Message } from './messages.ts';
import type { Guide } from './page/guide.ts';
import { Person } from './people/person.ts';
import { serve } from './server.ts';
import { type SlackOptions, State } from './state.ts';
import { CHANNELS, type Workspace } from './workspace.ts';

/** Starts a stand-in for Slack on loopback, which an unmodified Bolt app can use. */
export async function startSlack(options: SlackOptions = {}): Promise<Slack> {
  const server = createServer().listen(options.port ?? 0, '127.0.0.1');
  await once(server, 'listening');
  return new Slack(server, options);
}

export class Slack {
  /** The address of the web page. */
  readonly url: string;
  /** Points a bot at this stand-in. */
  readonly env: Record<string, string>;
  readonly workspace: Workspace;
  readonly faults: Faults;
  /** One line for each time that the bot broke one of Slack's rules. */
  readonly violations: readonly string[];
  /** In milliseconds. */
  readonly ackLatencies: readonly number[];
  readonly #server: Server;
  readonly #state: State;

  constructor(server: Server, options: SlackOptions) {
    this.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const state = new State(this.url, options);
    this.env = {
      SLACK_API_URL: `${this.url}/api/`,
      SLACK_BOT_TOKEN: state.tokens.bot,
      ...(options.http ? { SLACK_SIGNING_SECRET: options.http.signingSecret } : { SLACK_APP_TOKEN: state.tokens.app }),
    };
    this.workspace = state.workspace;
    this.faults = state.faults;
    this.violations = state.journal.violations;
    this.ackLatencies = state.journal.ackLatencies;
    this.#server = server;
    this.#state = state;
    serve(server, state);
  }

  /** How many sockets are open. */
  get connections(): number {
    return this.#state.sockets.count;
  }

  as(user: string): Person {
    return new Person(this.workspace.user(user), this.#state);
  }

  /** Every message that is not ephemeral or deleted, in any channel or thread, oldest first. */
  posts(): Message[] {
    return this.#state.messages.all().filter(({ onlyFor, deleted }) => !onlyFor && !deleted);
  }

  /** What a channel shows: its own messages, and replies that were broadcast. */
  messages(channel: string = CHANNELS.incidents): Message[] {
    return this.posts().filter((post) => post.channel === channel && (!post.thread_ts || post.broadcast));
  }

  /** The replies to a message. */
  thread(ts: string): Message[] {
    return this.posts().filter(({ thread_ts }) => thread_ts === ts);
  }

  /** A message as it is now. */
  message(ts: string): Message | undefined {
    return this.#state.messages.get(ts);
  }

  /** Waits for a post that reads as given, anywhere or in one thread. */
  waitForPost(words: string | RegExp, thread?: string): Promise<Message> {
    const matches = (text: string): boolean => (typeof words === 'string' ? text.includes(words) : words.test(text));
    return until(`a message that says ${String(words)}`, () =>
      (thread ? this.thread(thread) : this.posts()).find((post) => matches(plainText(post))),
    );
  }

  /** The bot's calls, refused ones included: all, or those of one method. */
  calls(method?: string): Call[] {
    return this.#state.journal.calls.filter((call) => method === undefined || call.method === method);
  }

  /** Replaces the given parts of the page's side panel. */
  guide(parts: Partial<Guide>): void {
    this.#state.guide = { ...this.#state.guide, ...parts };
    this.#state.changes.emit('change');
  }

  async stop(): Promise<void> {
    const closed = once(this.#server.close(), 'close');
    this.#state.sockets.drop();
    this.#server.closeAllConnections();
    await closed;
  }
}
