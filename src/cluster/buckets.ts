import { NONE } from '../lib/order.ts';
import type { Index } from './kind.ts';
import type { Meta } from './records/meta.ts';

/** An array that grows takes room for this many more. */
const SPARE_ROOM = 16;

/** The records of one index, by key. Most keys have one record or a few, so these take no spare room. */
export class Buckets<R extends Meta> {
  readonly #index: Index<R>;
  readonly #buckets = new Map<string, R | R[]>();

  constructor(index: Index<R>) {
    this.#index = index;
  }

  get(key: string): readonly R[] {
    const bucket = this.#buckets.get(key) ?? NONE;
    return Array.isArray(bucket) ? bucket : [bucket as R];
  }

  add(record: R): void {
    for (const key of this.#index.keys(record)) {
      const bucket = this.get(key) as R[];
      if (bucket.at(-1) === record) continue;
      if (bucket.length >= SPARE_ROOM) bucket.push(record);
      else this.#buckets.set(key, bucket.length === 0 ? record : bucket.concat([record]));
    }
  }

  remove(record: R): void {
    for (const key of this.#index.keys(record)) {
      const bucket = this.get(key) as R[];
      const position = bucket.indexOf(record);
      if (position < 0) continue;
      if (bucket.length === 1) this.#buckets.delete(key);
      else bucket.splice(position, 1);
    }
  }
}
