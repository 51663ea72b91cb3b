import { setImmediate as nextTurn } from 'node:timers/promises';
import { SECOND } from '../../lib/duration.ts';
import { Failure } from '../../lib/failure.ts';
import type { ApiClient } from './client.ts';
import type { Position } from './list.ts';
import { withQuery } from './paths.ts';
import { Refusal } from './refusal.ts';

const NEWLINE = 0x0a;
/** A backlog is read without ever waiting for the network, and Slack must be answered meanwhile. */
const EVENTS_PER_TURN = 100;

export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: {
    readonly metadata: { readonly name: string; readonly namespace?: string; readonly resourceVersion: string };
  };
}

export interface WatchOptions {
  /** The server is asked to end the watch after this long. A clean end shows that a quiet connection is alive. */
  readonly lifetime: number;
  /** How much longer than that to wait, before the connection counts as silent. */
  readonly patience: number;
  readonly signal: AbortSignal;
  readonly onOpen?: () => void;
  /** The next event waits for it. */
  readonly onEvent: (event: WatchEvent) => void | Promise<void>;
}

/** One watch request. Resolves when the server ends it; rejects when it is refused, cut or silent. */
export async function watch(client: ApiClient, from: Position, options: WatchOptions): Promise<void> {
  const { lifetime, patience, signal, onOpen, onEvent } = options;
  const path = withQuery(from.path, {
    watch: 'true',
    allowWatchBookmarks: 'true',
    resourceVersion: from.resourceVersion,
    timeoutSeconds: String(Math.ceil(lifetime / SECOND)),
  });
  let failure: Failure | undefined;
  const request = { method: 'GET', path, timeout: lifetime + patience, trickles: true, signal } as const;
  const response = await client.send(request, async (body) => {
    onOpen?.();
    let taken = 0;
    for await (const line of linesOf(body)) {
      const event = parseEvent(client, line);
      if (event instanceof Failure) {
        failure = event;
        return;
      }
      await onEvent(event);
      if (++taken % EVENTS_PER_TURN === 0) await nextTurn();
    }
  });
  if (response.status !== 200) throw new Refusal(client, response);
  if (failure) throw failure;
}

function parseEvent(client: ApiClient, line: string): WatchEvent | Failure {
  try {
    const event = JSON.parse(line);
    if (event.type === 'ERROR') return new Refusal(client, { status: event.object.code, body: event.object });
    if (event.object.metadata.resourceVersion) return event;
  } catch {
    // Reported below, without the line, which may hold a pod's environment.
  }
  return new Refusal(client, { status: 200, body: undefined });
}

/** Splits bytes, not text, because a chunk may end inside a character. */
async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
      if (end > 0) yield rest.toString('utf8', 0, end);
      rest = rest.subarray(end + 1);
    }
  }
  if (rest.length > 0) throw new Error('the watch ended in the middle of an event');
}
