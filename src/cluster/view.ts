import type { Unread } from '../model/diagnosis.ts';
import type { Indexed, IndexName } from './indexes.ts';
import type { Kind } from './kinds.ts';
import type { Records } from './records/index.ts';

/** `absent` is proof that there is no such object. `unread` is proof of nothing. */
export type Lookup<T> = T | 'absent' | 'unread';
export type Listing<T> = readonly T[] | 'unread';

/** A cluster at one moment. Listings come in no particular order. */
export interface View {
  /** On the cluster's clock, in milliseconds since the epoch. */
  readonly now: number;
  get<K extends Kind>(kind: K, name: string, namespace?: string): Lookup<Records[K]>;
  list<K extends Kind>(kind: K): Listing<Records[K]>;
  find<I extends IndexName>(index: I, key: string): Listing<Indexed<I>>;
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
