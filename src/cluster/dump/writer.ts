import { VERSION } from '../../lib/version.ts';
import { type Kind, type OnRead, resourceOf } from '../kind.ts';
import { apiKind } from '../records/kind-names.ts';
import type { Meta } from '../records/meta.ts';
import type { Reading, Snapshot } from '../snapshot.ts';
import { known } from '../view.ts';
import { Excerpt } from './excerpt.ts';
import { type Header, HEADER_KEY, type SavedKind } from './header.ts';
import { type Raw, textOf } from './identify.ts';

/** How every such dump begins. */
export const DUMP_START = `{"apiVersion":"v1","kind":"List","${HEADER_KEY}":`;

/** A write for each object would take longer than reading it did. */
const BATCH_LENGTH = 64 * 1024;

/** Turns a read of a cluster into one JSON List that reads back as the same view. */
export class DumpWriter {
  /** By record, so that an object which a later page or copy replaced is not written. */
  readonly #items = new Map<Meta, string>();

  readonly onRead: OnRead = (kind, object, read) => {
    const excerpt = new Excerpt();
    const record = read(excerpt);
    // The items of a built-in list name neither their kind nor their version.
    const apiVersion = textOf((object as Raw).apiVersion) ?? (kind.group ? `${kind.group}/v1` : 'v1');
    const item = excerpt.copy(object as Raw, { apiVersion, kind: apiKind(kind.name) });
    this.#items.set(record, JSON.stringify(item));
    return record;
  };

  /** One object to a line, so that a person can check what is sent. */
  *text(
    view: Snapshot,
    { cluster, skipped, remarks }: Pick<Header, 'cluster' | 'skipped' | 'remarks'>,
  ): Generator<string> {
    const kinds = view.kinds.flatMap((kind) => savedKind(kind, view.reading(kind)) ?? []);
    const header: Header = { version: VERSION, cluster, at: new Date(view.now).toISOString(), kinds, skipped, remarks };
    yield `${DUMP_START}${JSON.stringify(header)},"items":[`;
    let [batch, separator] = ['', '\n'];
    for (const record of view.kinds.flatMap((kind) => known(view.list(kind)))) {
      batch += `${separator}${this.#items.get(record)}`;
      separator = ',\n';
      if (batch.length < BATCH_LENGTH) continue;
      yield batch;
      batch = '';
    }
    yield `${batch}\n]}\n`;
  }
}

function savedKind(kind: Kind, reading: Reading | undefined): SavedKind | undefined {
  const identity = { id: kind.id, name: apiKind(kind.name), resource: resourceOf(kind), namespaced: kind.namespaced };
  if (reading?.state !== 'read') return reading && { ...identity, ...reading };
  const { state, namespaces, table } = reading;
  const malformed = table.isWhole ? undefined : table.malformed();
  return { ...identity, state, namespaces: namespaces && [...namespaces], malformed };
}
