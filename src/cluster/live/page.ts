import { setImmediate as nextTurn } from 'node:timers/promises';
import type { LimitFunction } from 'p-limit';
import { MINUTE } from '../../lib/duration.ts';
import { Bytes } from '../dump/bytes.ts';
import { Damaged } from '../dump/faults.ts';
import { isRaw } from '../dump/identify.ts';
import { readJson } from '../dump/json.ts';
import type { ApiClient } from './client.ts';
import { withQuery } from './paths.ts';
import { Refusal } from './refusal.ts';

const PAGE_SIZE = 500;
/** In bytes. Parsed whole, a page would live long enough to be copied into V8's old generation. */
const BATCH = 128 * 1024;

interface ListMeta {
  readonly resourceVersion: string;
  readonly continue?: string;
}

/** A custom resource's page has its metadata only with the last batch, which may be empty. */
type Take = (items: readonly unknown[], metadata: Partial<ListMeta>) => unknown;

interface PageOptions {
  readonly signal?: AbortSignal;
  readonly timeout?: number;
  /** The request leaves at once, and its answer waits in the socket for this. */
  readonly after?: Promise<unknown>;
}

export interface PagesOptions {
  readonly fieldSelector?: string;
  readonly signal?: AbortSignal;
  /** For the pages after the first, so that a short list never waits behind long ones. */
  readonly limit?: LimitFunction;
  /** The server then works on the next page while this one is read. */
  readonly asksAhead: boolean;
}

/** Reads a list to its end, and gives its resourceVersion. */
export async function fetchPages(
  client: ApiClient,
  path: string,
  { fieldSelector, signal, limit, asksAhead }: PagesOptions,
  take: Take,
): Promise<string> {
  const pages: Promise<ListMeta>[] = [];
  const request = (token?: string, after?: Promise<unknown>): void => {
    const query = { limit: String(PAGE_SIZE), fieldSelector, continue: token };
    const read = (): Promise<ListMeta> =>
      fetchPage(client, withQuery(path, query), { signal, after }, (items, metadata) => {
        if (asksAhead) requestNext(page, metadata);
        return take(items, metadata);
      });
    const page = token && limit ? limit(read) : read();
    // It may fail before anything awaits it.
    page.catch(() => undefined);
    pages.push(page);
  };
  const requestNext = (page: Promise<ListMeta>, { continue: token }: Partial<ListMeta>): void => {
    if (token && page === pages.at(-1)) request(token, page);
  };
  request();
  let last: ListMeta = { resourceVersion: '' };
  for (const page of pages) {
    last = await page;
    requestNext(page, last);
  }
  return last.resourceVersion;
}

/** Reads one page of a list as it arrives, and hands over its items in batches. */
export async function fetchPage(
  client: ApiClient,
  path: string,
  { signal, timeout = MINUTE, after }: PageOptions,
  take?: Take,
): Promise<ListMeta> {
  const response = await client.send({ method: 'GET', path, timeout, signal }, async (body) => {
    try {
      await after;
      return await parse(new Bytes(body), take);
    } finally {
      body.destroy();
    }
  });
  if (response.status !== 200 || !isList(response.body)) throw new Refusal(client, response);
  return response.body.metadata;
}

function isList(list: unknown): list is { metadata: ListMeta } {
  return isRaw(list) && (Array.isArray(list.items) || list.items === null) && isRaw(list.metadata);
}

/** Gives the document without its items, or nothing if it is not JSON. */
async function parse(body: Bytes, take: Take | undefined): Promise<unknown> {
  const items: unknown[] = [];
  let list: unknown;
  const flush = (): unknown => take?.(items.splice(0), isList(list) ? list.metadata : {});
  async function* batches(): AsyncGenerator<Buffer> {
    for await (const batch of body.rest(BATCH)) {
      yield batch;
      await flush();
      // Slack is answered while a large cluster loads. Items that waited for that would reach V8's old generation.
      await nextTurn();
    }
  }
  try {
    await readJson(new Bytes(batches()), {
      item(item, head) {
        items.push(item);
        list = head;
      },
      document: (whole) => (list = whole),
    });
  } catch (error) {
    if (error instanceof Damaged) return undefined;
    throw error;
  }
  // Only a connection whose answer was read to its end is used again.
  await body.peek(BATCH);
  await flush();
  return list;
}
