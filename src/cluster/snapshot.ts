import type { Unread } from '../model/diagnosis.ts';
import { INDEXES, type Indexed, type IndexName } from './indexes.ts';
import { ALL_KINDS, type Kind, kindInfo } from './kinds.ts';
import type { Records } from './records/index.ts';
import type { Table } from './table.ts';
import type { Listing, Lookup, View } from './view.ts';

export type Reading<K extends Kind> =
  /** `namespaces` is set when only those were collected, as in most support bundles. Nothing else is absent. */
  | { readonly state: 'read'; readonly table: Table<K>; readonly namespaces?: ReadonlySet<string> }
  /** Forbidden, stale or failing. */
  | { readonly state: 'unread'; readonly reason: string }
  /** The cluster has no such API. That is normal, and still proves nothing absent. */
  | { readonly state: 'unserved' };

/** A kind with no entry was not collected. */
export type Readings = { readonly [K in Kind]?: Reading<K> };

/** A view over tables. */
export class Snapshot implements View {
  readonly now: number;
  readonly #readings: Readings;

  constructor(readings: Readings, now: number) {
    this.#readings = readings;
    this.now = now;
  }

  get<K extends Kind>(kind: K, name: string, namespace?: string): Lookup<Records[K]> {
    const answer = this.#table(kind)?.get(name, namespace) ?? 'unread';
    return answer === 'absent' && !this.#table(kind, namespace ?? '') ? 'unread' : answer;
  }

  list<K extends Kind>(kind: K): Listing<Records[K]> {
    return this.#table(kind)?.all() ?? 'unread';
  }

  find<I extends IndexName>(index: I, key: string): Listing<Indexed<I>> {
    const definition = INDEXES[index];
    const table = this.#table<Kind>(definition.kind, definition.scope(key).namespace);
    return (table?.find(index, key) as readonly Indexed<I>[] | undefined) ?? 'unread';
  }

  unread(): Unread[] {
    const namesRead = new Set(ALL_KINDS.filter((kind) => this.#table(kind)).map((kind) => kindInfo(kind).name));
    const reasons = new Map<string, string>();
    for (const kind of ALL_KINDS) {
      const { name } = kindInfo(kind);
      const reading = this.#readings[kind];
      if (reading?.state === 'unread') reasons.set(name, reading.reason);
      // A dump with one group's Machines does not lack the other's.
      else if (!reading && !namesRead.has(name)) reasons.set(name, 'not in the dump');
    }
    return [...reasons].map(([kind, reason]) => ({ kind, reason }));
  }

  #table<K extends Kind>(kind: K, namespace?: string): Table<K> | undefined {
    const reading: Reading<K> | undefined = this.#readings[kind];
    if (reading?.state !== 'read') return undefined;
    return namespace !== undefined && reading.namespaces?.has(namespace) === false ? undefined : reading.table;
  }
}
