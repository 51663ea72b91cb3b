import { groupBy } from '../lib/order.ts';
import type { Unread } from '../model/diagnosis.ts';
import type { Ref } from '../model/ref.ts';
import { type Index, isReadIn, type Kind } from './kind.ts';
import type { Meta } from './records/meta.ts';

/** `absent` is proof that there is no such object. `unread` is proof of nothing. */
export type Lookup<T> = T | 'absent' | 'unread';
export type Listing<T> = readonly T[] | 'unread';

/** The cluster's clock. Times are milliseconds since the epoch. */
export abstract class Moment {
  /** A diagnosis that reads this cannot be kept until the next scan, so it asks the methods below. */
  abstract readonly now: number;

  isPast(time: number): boolean {
    return time < this.now;
  }

  isFuture(time: number): boolean {
    return time > this.now;
  }

  /** The time, only to write down. Nothing may be decided by it. */
  timestamp(): number {
    return this.now;
  }
}

export type Question<Subject, Answer> = (view: View, subject: Subject) => Answer;

/** A cluster at one moment. Listings come in no particular order. */
export interface View extends Moment {
  /** The kinds that it can be asked about. */
  readonly kinds: readonly Kind[];
  get<R extends Meta>(kind: Kind<R>, name: string, namespace?: string): Lookup<R>;
  list<R extends Meta>(kind: Kind<R>): Listing<R>;
  find<R extends Meta>(index: Index<R>, key: string): Listing<R>;
  /**
   * For an answer that stays the same while what it reads keeps changing, such as whether a Lease is fresh. A kept
   * diagnosis asks it again at each scan. The renewal time of a listed Lease may be read in no other way.
   */
  poll<S, A extends boolean | number | string | undefined>(question: Question<S, A>, subject: S): A;
  /** Kinds that should have been read and were not. One that the cluster does not serve is not among them. */
  unread(): readonly Unread[];
}

export function isFound<T extends object>(answer: T | 'absent' | 'unread'): answer is T {
  return typeof answer !== 'string';
}

/** For what only adds to a finding or to its wording. Never use it to prove that something is gone. */
export function known<T>(listing: Listing<T>): readonly T[] {
  return listing === 'unread' ? [] : listing;
}

/** Like `known`, for one object. */
export function ifFound<T extends object>(answer: Lookup<T>): T | undefined {
  return isFound(answer) ? answer : undefined;
}

const kindsByName = new WeakMap<View, Map<string, Kind[]>>();

export function kindsNamed(view: View, name: string): readonly Kind[] {
  if (!kindsByName.has(view))
    kindsByName.set(
      view,
      groupBy(view.kinds, (kind) => kind.name),
    );
  return kindsByName.get(view)?.get(name) ?? [];
}

/** The object that a reference names. One of a kind that stuckbot does not read is `unread`. */
export function lookUpRef(view: View, { kind, name, namespace }: Ref): Lookup<Meta> {
  let answer: Lookup<Meta> = 'unread';
  for (const each of kindsNamed(view, kind)) {
    const found = isReadIn(each, namespace) ? view.get(each, name, namespace) : 'unread';
    if (isFound(found)) return found;
    if (found === 'absent') answer = found;
  }
  return answer;
}

/** Two API groups can each have a kind of the record's name. */
export function kindOf(view: View, object: Meta): Kind | undefined {
  return kindsNamed(view, object.kind).find((each) => view.get(each, object.name, object.namespace) === object);
}

export function isRead(view: View, kind: Kind): boolean {
  return view.poll(isListed, kind);
}

function isListed(view: View, kind: Kind): boolean {
  return view.list(kind) !== 'unread';
}
