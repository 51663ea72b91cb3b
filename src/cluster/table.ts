import { groupBy } from '../lib/order.ts';
import { isSame } from '../lib/same.ts';
import { type Ref, shortName } from '../model/ref.ts';
import { Buckets } from './buckets.ts';
import { type Index, type Kind, type OnRead, slim } from './kind.ts';
import type { ReadLog } from './records/fields.ts';
import type { Meta } from './records/meta.ts';
import type { Lookup } from './view.ts';

/** The slim records of one kind, and their indexes. */
export class Table<R extends Meta = Meta> {
  readonly kind: Kind<R>;
  /** By namespace and then name, which needs no key beyond the strings that a record has anyway. */
  readonly #records = new Map<string, Map<string, R>>();
  /** Objects that exist but made no sense. They are unread, never absent. */
  readonly #odd = new Map<string, Omit<Ref, 'kind'>>();
  /** Each is built when first asked for, and kept current from then on. */
  readonly #indexes = new Map<Index<R>, Buckets<R>>();
  #all: readonly R[] | undefined;
  /** Told of each record that comes, goes or is replaced. With neither record, a malformed object came or went. */
  onChange?: (before?: Meta, after?: Meta) => void;

  constructor(kind: Kind<R>) {
    this.kind = kind;
  }

  /** Adds or replaces an API object. Throws if it makes no sense, and from then on answers `unread` for it. */
  put(object: unknown, onRead?: OnRead): R {
    const read = (log?: ReadLog): R => this.#reuse(slim(this.kind, object, log));
    let record: R;
    try {
      record = onRead ? onRead(this.kind, object, read) : read();
    } catch (error) {
      this.markOdd(object);
      throw error;
    }
    const { name, namespace = '' } = record;
    const neighbours = this.#records.get(namespace) ?? new Map<string, R>();
    const before = neighbours.get(name);
    if (before === record) return record;
    if (neighbours.size === 0) this.#records.set(namespace, neighbours);
    neighbours.set(name, record);
    this.#forgetOdd(name, namespace);
    this.#noteChange(before, record);
    return record;
  }

  /** Most updates, such as a node's heartbeat, change nothing that is kept. The old record then stays in its place. */
  #reuse(record: R): R {
    const { name, namespace = '', resourceVersion } = record;
    const before = this.#records.get(namespace)?.get(name);
    return before && isSame({ ...before, resourceVersion }, record)
      ? Object.assign(before, { resourceVersion })
      : record;
  }

  remove(name: string, namespace = ''): void {
    const neighbours = this.#records.get(namespace);
    const record = neighbours?.get(name);
    this.#forgetOdd(name, namespace);
    if (!neighbours || !record) return;
    neighbours.delete(name);
    if (neighbours.size === 0) this.#records.delete(namespace);
    this.#noteChange(record, undefined);
  }

  /** A namespace at a time, since one set of a large cluster's pods would take 10 MB. */
  keepOnly(records: readonly (R | undefined)[]): void {
    const byNamespace = groupBy(records, (record) => record?.namespace ?? '');
    for (const [namespace, neighbours] of this.#records) {
      const kept = new Set(byNamespace.get(namespace));
      for (const record of neighbours.values()) if (!kept.has(record)) this.remove(record.name, namespace);
    }
  }

  #noteChange(before: R | undefined, after: R | undefined): void {
    this.#all = undefined;
    for (const buckets of this.#indexes.values()) {
      if (before) buckets.remove(before);
      if (after) buckets.add(after);
    }
    this.onChange?.(before, after);
  }

  #forgetOdd(name: string, namespace: string): void {
    if (this.#odd.size > 0 && this.#odd.delete(shortName({ name, namespace }))) this.onChange?.();
  }

  get(name: string, namespace = ''): Lookup<R> {
    const record = this.#records.get(namespace)?.get(name);
    return record ?? (this.isWhole || !this.#odd.has(shortName({ name, namespace })) ? 'absent' : 'unread');
  }

  /** Whether its listings leave nothing out. */
  get isWhole(): boolean {
    return this.#odd.size === 0;
  }

  malformed(): Omit<Ref, 'kind'>[] {
    return [...this.#odd.values()];
  }

  all(): readonly R[] {
    if (this.#all) return this.#all;
    const all: R[] = [];
    for (const neighbours of this.#records.values()) for (const record of neighbours.values()) all.push(record);
    this.#all = all;
    return all;
  }

  find(index: Index<R>, key: string): readonly R[] {
    let buckets = this.#indexes.get(index);
    if (!buckets) {
      buckets = new Buckets(index);
      for (const record of this.all()) buckets.add(record);
      this.#indexes.set(index, buckets);
    }
    return buckets.get(key);
  }

  /** From now on answers `unread` for this object. */
  markOdd(object: unknown): void {
    const { name, namespace } = (object as { metadata?: Record<string, unknown> } | null)?.metadata ?? {};
    if (typeof name !== 'string') return;
    const given = typeof namespace === 'string' && namespace ? namespace : 'default';
    const place = this.kind.namespaced ? given : undefined;
    this.remove(name, place);
    this.#odd.set(shortName({ name, namespace: place }), { name, namespace: place });
    this.onChange?.();
  }
}
