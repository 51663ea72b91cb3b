import { messageOf } from '../../lib/failure.ts';
import { formatRef } from '../../model/ref.ts';
import type { Kind, OnRead, Scope } from '../kind.ts';
import type { Meta } from '../records/meta.ts';
import type { Reading } from '../snapshot.ts';
import { Table } from '../table.ts';
import { ifFound } from '../view.ts';
import type { ApiClient } from './client.ts';
import { atServedVersion, Unserved } from './discovery.ts';
import { Latch } from './latch.ts';
import { fetchPages, type PagesOptions } from './page.ts';
import { pathOf, withQuery } from './paths.ts';
import { isRefusal } from './refusal.ts';

const MAX_RESTARTS = 2;

/** Called for an object that was malformed and was skipped, as in `Pod/shop/web-0: why`. */
export type OnSkipped = (problem: string) => void;

export interface ListOptions extends Scope, Pick<PagesOptions, 'signal' | 'limit'> {
  readonly onSkipped?: OnSkipped;
  readonly onRead?: OnRead;
  /** For a table that is in use meanwhile. */
  readonly latch?: Latch;
}

/** Where a watch can resume. */
export interface Position {
  readonly path: string;
  readonly resourceVersion: string;
}

/** Lists a kind into a new table. Never rejects: what went wrong is in the reading. */
export async function readKind(client: ApiClient, kind: Kind, options: ListOptions): Promise<Reading> {
  const table = new Table(kind);
  try {
    await listInto(client, table, options);
    return { state: 'read', table };
  } catch (error) {
    return failedReading(error);
  }
}

export function failedReading(error: unknown): Exclude<Reading, { state: 'read' }> {
  return error instanceof Unserved ? { state: 'unserved' } : { state: 'unread', reason: messageOf(error) };
}

/** Makes the table equal to the cluster. It works in place, so that listing again needs no second copy. */
export function listInto(client: ApiClient, table: Table, options: ListOptions): Promise<Position> {
  return atServedVersion(client, table.kind, async (version) => {
    const all = pathOf(table.kind, { namespace: options.namespace, version });
    // It is part of the path, so that the watch which resumes from here has it too.
    const fieldSelector = table.kind.except?.map((namespace) => `metadata.namespace!=${namespace}`).join();
    const path = fieldSelector ? withQuery(all, { fieldSelector }) : all;
    for (let restarts = 0; ; restarts++) {
      try {
        return { path, resourceVersion: await readPages(client, table, path, options) };
      } catch (error) {
        // The continue token has expired, and the pages so far are from a resourceVersion that the server has compacted.
        if (!isRefusal(error, 410) || restarts === MAX_RESTARTS) throw error;
      }
    }
  });
}

async function readPages(
  client: ApiClient,
  table: Table,
  path: string,
  { fieldSelector, signal, onSkipped, onRead, limit, latch = new Latch() }: ListOptions,
): Promise<string> {
  const listed: (Meta | undefined)[] = [];
  // In a relist, the bytes that wait their turn would pile up as garbage.
  const asksAhead = table.all().length === 0;
  const resourceVersion = await fetchPages(client, path, { fieldSelector, signal, limit, asksAhead }, (items) =>
    latch.change(() => {
      for (const item of items) listed.push(unchangedRecord(table, item) ?? putOrSkip(table, item, onSkipped, onRead));
    }),
  );
  await latch.change(() => table.keepOnly(listed));
  return resourceVersion;
}

/** Most of a second list is what the table has already, and keeping that leaves no garbage. */
function unchangedRecord(table: Table, object: unknown): Meta | undefined {
  const { name = '', namespace, uid, resourceVersion } = metadataOf(object);
  const record = ifFound(table.get(name, namespace));
  return resourceVersion && record?.resourceVersion === resourceVersion && record.uid === uid ? record : undefined;
}

export function putOrSkip(table: Table, object: unknown, onSkipped?: OnSkipped, onRead?: OnRead): Meta | undefined {
  try {
    return table.put(object, onRead);
  } catch (error) {
    const { name = '?', namespace } = metadataOf(object);
    onSkipped?.(`${formatRef({ kind: table.kind.name, name, namespace })}: ${messageOf(error)}`);
    return undefined;
  }
}

function metadataOf(object: unknown): Partial<Record<string, string>> {
  return (object as { metadata?: Record<string, string> } | null)?.metadata ?? {};
}
