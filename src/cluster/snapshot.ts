import { groupBy } from '../lib/order.ts';
import type { Unread } from '../model/diagnosis.ts';
import { type Index, type Kind, reportedName } from './kind.ts';
import type { Meta } from './records/meta.ts';
import type { Table } from './table.ts';
import { type Listing, type Lookup, Moment, type Question, type View } from './view.ts';

export type Reading =
  /** `namespaces` is set when only those were collected, as in most support bundles. Nothing else is absent. */
  | { readonly state: 'read'; readonly table: Table; readonly namespaces?: ReadonlySet<string> }
  /** Forbidden, stale or failing. With `optional`, that is not an outage, whatever the reason. */
  | { readonly state: 'unread'; readonly reason: string; readonly optional?: true }
  /** The cluster has no such API. That is normal, and still proves nothing absent. */
  | { readonly state: 'unserved' };

/** A kind with no reading was not collected. */
export type Readings = readonly (readonly [Kind, Reading | undefined])[];

/** A kind that was listed only in these namespaces. With none, a dump has single objects of it and no listing. */
export interface PartlyRead {
  readonly kind: string;
  readonly namespaces: readonly string[];
}

/** An optional kind may be forbidden. One that is granted and fails is an outage like any other. */
export function unreadKind(kind: Kind, reason: string): Unread {
  const optional = kind.optional && reason.startsWith('forbidden');
  return { kind: reportedName(kind), reason, ...(optional && { optional }) };
}

/** A view over tables. */
export class Snapshot extends Moment implements View {
  readonly now: number;
  readonly kinds: readonly Kind[];
  readonly #readings: ReadonlyMap<string, Reading | undefined>;
  #unread?: readonly Unread[];

  constructor(readings: Readings, now: number) {
    super();
    this.kinds = readings.map(([kind]) => kind);
    this.#readings = new Map(readings.map(([{ id }, reading]) => [id, reading]));
    this.now = now;
  }

  get<R extends Meta>(kind: Kind<R>, name: string, namespace?: string): Lookup<R> {
    const answer = this.#table(kind)?.get(name, namespace) ?? 'unread';
    return answer === 'absent' && !this.#table(kind, namespace ?? '') ? 'unread' : answer;
  }

  list<R extends Meta>(kind: Kind<R>): Listing<R> {
    return this.#table(kind)?.all() ?? 'unread';
  }

  find<R extends Meta>(index: Index<R>, key: string): Listing<R> {
    const reading = this.reading(index.kind);
    const namespace = reading?.state === 'read' && reading.namespaces ? index.scope(key).namespace : undefined;
    return this.#table(index.kind, namespace)?.find(index, key) ?? 'unread';
  }

  poll<S, A>(question: Question<S, A>, subject: S): A {
    return question(this, subject);
  }

  unread(): readonly Unread[] {
    return (this.#unread ??= this.#findUnread());
  }

  #findUnread(): Unread[] {
    const namesRead = new Set(this.kinds.filter((kind) => this.#table(kind)).map(({ name }) => name));
    const unread = this.kinds.flatMap((kind): Unread | [] => {
      const reading = this.#readings.get(kind.id);
      if (reading?.state === 'unread')
        return { ...unreadKind(kind, reading.reason), ...(reading.optional && { optional: true }) };
      if (reading) return [];
      const { name, optional, custom } = kind;
      // A dump with one group's Machines does not lack the other's, and few clusters have any one optional custom resource.
      if (namesRead.has(name) || (optional && custom)) return [];
      return { kind: reportedName(kind), reason: 'not in the dump', ...(optional && { optional }) };
    });
    // Where kinds share a name, an optional one must not hide one that is needed.
    return [...groupBy(unread, ({ kind }) => kind).values()].flatMap(
      (same) => same.find(({ optional }) => !optional) ?? same.slice(0, 1),
    );
  }

  reading({ id }: Kind): Reading | undefined {
    return this.#readings.get(id);
  }

  /** The same objects and any `more`, judged at another time. */
  at(now: number, more: Readings = []): Snapshot {
    return new Snapshot([...this.kinds.map((kind) => [kind, this.reading(kind)] as const), ...more], now);
  }

  /** Generic kinds are left out: they are read only where they matter. */
  partlyRead(): PartlyRead[] {
    return this.kinds.flatMap((kind) => {
      const reading = this.reading(kind);
      if (kind.generic || reading?.state !== 'read' || !reading.namespaces) return [];
      return { kind: kind.name, namespaces: [...reading.namespaces].sort() };
    });
  }

  #table<R extends Meta>({ id }: Kind<R>, namespace?: string): Table<R> | undefined {
    const reading = this.#readings.get(id);
    if (reading?.state !== 'read') return undefined;
    return namespace !== undefined && reading.namespaces?.has(namespace) === false
      ? undefined
      : (reading.table as Table<R>);
  }
}
