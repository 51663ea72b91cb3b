import { maskCredentials } from '../../lib/credentials.ts';
import { NONE } from '../../lib/order.ts';
import { isSame } from '../../lib/same.ts';

export const EMPTY: Readonly<Record<string, never>> = Object.freeze({});

/** A rollout leaves values that nothing uses, and a pool holds twice this many. */
const GENERATION_SIZE = 8000;

/** Hands out one copy of equal values. What goes unasked for a whole generation is forgotten, so it cannot grow. */
class Pool<Key> {
  #recent = new Map<Key, unknown>();
  #older = new Map<Key, unknown>();

  share<T>(key: Key, make: (key: Key) => T): T {
    const known = this.#recent.get(key);
    if (known !== undefined) return known as T;
    const kept = (this.#older.get(key) ?? make(key)) as T;
    if (this.#recent.size >= GENERATION_SIZE) [this.#older, this.#recent] = [this.#recent, new Map()];
    this.#recent.set(key, kept);
    return kept;
  }
}

const texts = new Pool<string>();
const messages = new Pool<string>();
const values = new Pool<number>();

/** Masks each distinct message once. */
export function shareMessage(text: string): string {
  return messages.share(text, maskCredentials);
}

export function shareText(text: string): string {
  return texts.share(text, String);
}

/** For plain data that replicas have in common: labels, tolerations, containers. Nobody may change the result. */
export function share<T extends object>(value: T): T {
  if (value === NONE || value === EMPTY) return value;
  // As a key, its JSON would be slower to make, and take more memory than the value.
  const known = values.share(hashOf(value, 0) >> 1, () => value);
  return isSame(known, value) ? known : value;
}

type Data = Readonly<Record<string, unknown>>;

/** FNV-1a over the values. Two that collide only go unshared. */
function hashOf(value: unknown, seed: number): number {
  let hash = mix(seed, 1);
  if (typeof value === 'string') for (let at = 0; at < value.length; at++) hash = mix(hash, value.charCodeAt(at));
  else if (typeof value === 'number') hash = mix(mix(hash, value), value < 2 ** 20 ? value * 1000 : value / 2 ** 20);
  else if (Array.isArray(value)) for (const item of value) hash = hashOf(item, hash);
  else if (typeof value !== 'object') hash = mix(hash, value ? 2 : 3);
  else for (const key in value) hash = hashOf((value as Data)[key], mix(hash, key.length));
  return hash;
}

function mix(hash: number, part: number): number {
  return Math.imul(hash ^ part, 16_777_619);
}
