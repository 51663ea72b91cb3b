import { shortName } from '../model/ref.ts';
import { INDEXES, type Index, type IndexName } from './indexes.ts';
import { type Kind, kindInfo } from './kinds.ts';
import { type Records, slim } from './records/index.ts';
import type { Lookup } from './view.ts';

/** The slim records of one kind, and their indexes. */
export class Table<K extends Kind> {
  readonly kind: K;
  /** By namespace and then name, which needs no key beyond the strings that a record has anyway. */
  readonly #records = new Map<string, Map<string, Records[K]>>();
  /** Objects that exist but made no sense. They are unread, never absent. */
  readonly #odd = new Set<string>();
  /** Each is built when first asked for, and kept current from then on. */
  readonly #indexes = new Map<IndexName, Map<string, Records[K][]>>();
  #all: readonly Records[K][] | undefined;

  constructor(kind: K) {
    this.kind = kind;
  }

  /** Adds or replaces an API object. Throws if it makes no sense, and from then on answers `unread` for it. */
  put(object: unknown): Records[K] {
    let record: Records[K];
    try {
      record = slim(this.kind, object);
    } catch (error) {
      this.markOdd(object);
      throw error;
    }
    this.remove(record.name, record.namespace);
    const neighbours = this.#records.get(record.namespace ?? '') ?? new Map<string, Records[K]>();
    this.#records.set(record.namespace ?? '', neighbours.set(record.name, record));
    for (const [name, buckets] of this.#indexes) this.#file(name, buckets, record);
    return record;
  }

  remove(name: string, namespace = ''): void {
    const neighbours = this.#records.get(namespace);
    const record = neighbours?.get(name);
    this.#all = undefined;
    if (this.#odd.size > 0) this.#odd.delete(shortName({ name, namespace }));
    if (!neighbours || !record) return;
    neighbours.delete(name);
    if (neighbours.size === 0) this.#records.delete(namespace);
    for (const [index, buckets] of this.#indexes) this.#unfile(index, buckets, record);
  }

  get(name: string, namespace = ''): Lookup<Records[K]> {
    const record = this.#records.get(namespace)?.get(name);
    return record ?? (this.#odd.has(shortName({ name, namespace })) ? 'unread' : 'absent');
  }

  /** Whether its listings leave nothing out. */
  get isWhole(): boolean {
    return this.#odd.size === 0;
  }

  all(): readonly Records[K][] {
    if (this.#all) return this.#all;
    const all: Records[K][] = [];
    for (const neighbours of this.#records.values()) for (const record of neighbours.values()) all.push(record);
    this.#all = all;
    return all;
  }

  find(index: IndexName, key: string): readonly Records[K][] {
    let buckets = this.#indexes.get(index);
    if (!buckets) {
      buckets = new Map();
      for (const record of this.all()) this.#file(index, buckets, record);
      this.#indexes.set(index, buckets);
    }
    return buckets.get(key) ?? [];
  }

  #keys(index: IndexName, record: Records[K]): readonly string[] {
    return (INDEXES[index] as unknown as Index<K>).keys(record);
  }

  #file(index: IndexName, buckets: Map<string, Records[K][]>, record: Records[K]): void {
    for (const key of this.#keys(index, record)) {
      const bucket = buckets.get(key);
      if (!bucket) buckets.set(key, [record]);
      else if (bucket.at(-1) !== record) bucket.push(record);
    }
  }

  #unfile(index: IndexName, buckets: Map<string, Records[K][]>, record: Records[K]): void {
    for (const key of this.#keys(index, record)) {
      const bucket = buckets.get(key) ?? [];
      const position = bucket.indexOf(record);
      if (position >= 0) bucket.splice(position, 1);
      if (bucket.length === 0) buckets.delete(key);
    }
  }

  /** From now on answers `unread` for this object. */
  markOdd(object: unknown): void {
    const { name, namespace } = (object as { metadata?: Record<string, unknown> } | null)?.metadata ?? {};
    if (typeof name !== 'string') return;
    const given = typeof namespace === 'string' && namespace ? namespace : 'default';
    const place = kindInfo(this.kind).namespaced ? given : undefined;
    this.remove(name, place);
    this.#odd.add(shortName({ name, namespace: place }));
  }
}
