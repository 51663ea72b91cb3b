import { maskCredentials } from '../../lib/credentials.ts';
import { NONE } from '../../lib/order.ts';
import { EMPTY, shareMessage, shareText } from './share.ts';

/** Kubernetes' times have four-digit years. Adding to a much later one would overflow a Date. */
export const END_OF_TIME = Date.UTC(10_000, 0);

/** Far more than any real object has. Each item becomes a record, which takes more memory than its text. */
const MAX_ITEMS = 10_000;
export const TOO_MANY_ITEMS = 'is past the limit of 10,000 items';

type Raw = Readonly<Record<string, unknown>>;

/** No name, label or image has these, and a credential within other text needs one. */
const MAY_HOLD_CREDENTIAL = /[\s={]|@(?!sha\d)|:\/\//;

/** Is told all that a reader learns of one part of an object, which is all that a dump keeps of it. */
export interface ReadLog {
  /** With `text`, the reader was given that in place of the field's own. */
  field(key: string | number, text?: string): void;
  keys(): void;
  /** The log of an object or a list within it. */
  at(key: string | number): ReadLog;
}

/** Finds the words that matter in a text. Given what it has found, it must find the same again. */
type Pick = (text: string) => string | undefined;

/** The fields of one of @kubernetes/client-node's models, or of any of several. */
export type Key<Model> = Model extends unknown ? keyof Model & string : never;
type At<Model, K> = Model extends unknown ? (K extends keyof Model ? NonNullable<Model[K]> : never) : never;
type Item<List> = List extends readonly (infer T)[] ? (0 extends 1 & List ? List : T) : never;

/**
 * Reads one part of an API object. A missing or null field is normal; one of the wrong type throws, naming its path.
 * The compiler checks each key against `Model`. Credentials in its text are masked.
 * This runs for every field of every pod, which is why it is not a schema.
 */
// oxlint-disable-next-line typescript/no-explicit-any -- A custom resource has no model, so any key may be asked of it.
export class Fields<Model = any> {
  readonly #raw: Raw;
  readonly #parent: Fields | undefined;
  readonly #key: string;
  readonly #log: ReadLog | undefined;

  constructor(value: unknown, log?: ReadLog, parent?: Fields, key = '') {
    this.#log = log;
    this.#parent = parent;
    this.#key = key;
    this.#raw = (value ?? EMPTY) as Raw;
    if (typeof this.#raw !== 'object' || Array.isArray(this.#raw)) {
      throw new Error(`${this.#path().join('.') || 'it'} is not an object`);
    }
  }

  has(key: Key<Model>): boolean {
    return this.#value(key) !== undefined;
  }

  keys(): Key<Model>[] {
    this.#log?.keys();
    return Object.keys(this.#raw) as Key<Model>[];
  }

  /** For an object with no model: the keys that match and hold this type, sorted. A dump keeps nothing for it. */
  keysOf(type: 'string' | 'boolean' | 'number' | 'object' | 'objects', pattern: RegExp): string[] {
    return Object.keys(this.#raw)
      .filter((key) => pattern.test(key) && typeOf(this.#raw[key]) === type)
      .sort();
  }

  at<K extends Key<Model>>(key: K): Fields<At<Model, K>> {
    const value = this.#value(key);
    return new Fields(value, value === undefined ? undefined : this.#log?.at(key), this, key);
  }

  /** An empty string counts as missing, as it does in Kubernetes. YAML turns unquoted text into other scalars. */
  text(key: Key<Model>): string | undefined {
    return this.#read(key, masked);
  }

  /** Text that many objects have in common, kept once. */
  word(key: Key<Model>): string | undefined {
    const text = this.text(key);
    return text && shareText(text);
  }

  /** Free text, such as an error, which may be nothing but a token. */
  message(key: Key<Model>): string | undefined {
    return this.#read(key, shareMessage);
  }

  /** For text that may hold anything, such as a container's output or arguments. A dump keeps only what is picked. */
  part(key: Key<Model>, pick: Pick): string | undefined {
    return this.#read(key, (text) => pick(maskCredentials(text)) ?? '');
  }

  /** As `part`, for a list. */
  parts(key: Key<Model>, pick: Pick): string[] {
    return this.#readEach(key, (text) => pick(maskCredentials(text)) ?? '').filter(Boolean);
  }

  required(key: Key<Model>): string {
    return this.text(key) ?? this.#fail(key, 'is missing');
  }

  number(key: Key<Model>): number | undefined {
    const value = this.#value(key);
    return value === undefined || typeof value === 'number' ? value : this.#fail(key, 'is not a number');
  }

  flag(key: Key<Model>): boolean | undefined {
    const value = this.#value(key);
    return value === undefined || typeof value === 'boolean' ? value : this.#fail(key, 'is not true or false');
  }

  /** Milliseconds since the epoch. Go's zero time means never. */
  time(key: Key<Model>): number | undefined {
    const value = this.#value(key);
    if (value === undefined) return undefined;
    const text = value instanceof Date ? value.toISOString() : value;
    if (typeof text !== 'string') this.#fail(key, 'is not a time');
    const time = text === '' ? 0 : parseTime(text);
    if (!(time < END_OF_TIME)) this.#fail(key, 'is not a time');
    this.#log?.field(key, text);
    return time > 0 ? time : undefined;
  }

  each<K extends Key<Model>, T>(key: K, read: (item: Fields<Item<At<Model, K>>>) => T): readonly T[] {
    const items = this.#items(key);
    if (items.length === 0) return NONE;
    const log = this.#log?.at(key);
    return items.map((item, index) => read(new Fields(item, log?.at(index), this, key)));
  }

  list<K extends Key<Model>>(key: K): readonly Fields<Item<At<Model, K>>>[] {
    return this.each(key, (item) => item);
  }

  texts(key: Key<Model>): readonly string[] {
    return this.#readEach(key, masked);
  }

  /** A map of text, such as labels. */
  pairs(key: Key<Model>, keep?: (name: string) => boolean): Readonly<Record<string, string>> {
    if (!this.has(key)) return EMPTY;
    const map: Fields = this.at(key);
    const names = keep ? map.keys().filter(keep) : map.keys();
    if (names.length === 0) return EMPTY;
    const pairs: Record<string, string> = {};
    for (const name of names) setOwn(pairs, name, map.text(name) ?? '');
    return pairs;
  }

  #value(key: string): unknown {
    const value = this.#peek(key);
    if (value !== undefined) this.#log?.field(key);
    return value ?? undefined;
  }

  /** For a caller that tells the log itself. */
  #peek(key: string): unknown {
    return this.#raw === EMPTY ? undefined : this.#raw[key];
  }

  #read(key: string, keep: (text: string) => string): string | undefined {
    const value = this.#peek(key);
    if (value === undefined) return undefined;
    const text = value === null ? undefined : keep(this.#asText(key, value));
    this.#log?.field(key, text);
    return text || undefined;
  }

  #readEach(key: string, keep: (text: string) => string): readonly string[] {
    const items = this.#items(key);
    if (items.length === 0) return NONE;
    return items.map((item, index) => {
      const text = keep(this.#asText(key, item));
      this.#log?.at(key).field(index, text);
      return text;
    });
  }

  #items(key: string): readonly unknown[] {
    const value = this.#value(key);
    if (value === undefined) return NONE;
    if (!Array.isArray(value)) this.#fail(key, 'is not a list');
    this.#log?.at(key).keys();
    return value.length <= MAX_ITEMS ? value : this.#fail(key, TOO_MANY_ITEMS);
  }

  #asText(key: string, value: unknown): string {
    if (typeof value === 'string') return value;
    if (typeof value === 'number' || typeof value === 'boolean') return String(value);
    return value instanceof Date ? value.toISOString() : this.#fail(key, 'is not text');
  }

  #path(): string[] {
    return this.#parent ? [...this.#parent.#path(), this.#key] : [];
  }

  #fail(key: string, problem: string): never {
    throw new Error(`${[...this.#path(), key].join('.')} ${problem}`);
  }
}

function typeOf(value: unknown): string {
  if (!Array.isArray(value)) return value === null || value instanceof Date ? 'other' : typeof value;
  const isObject = (item: unknown): boolean => !Array.isArray(item) && typeOf(item) === 'object';
  return value.length <= MAX_ITEMS && value.every(isObject) ? 'objects' : 'other';
}

function masked(text: string): string {
  return MAY_HOLD_CREDENTIAL.test(text) ? shareMessage(text) : text;
}

/** A label may be called `__proto__`. Object.fromEntries is safe too, but several times slower. */
export function setOwn(object: Record<string, unknown>, key: string, value: unknown): void {
  if (key === '__proto__') Object.defineProperty(object, key, { value, enumerable: true });
  else object[key] = value;
}

let lastParsed = { text: '', time: 0 };

/** The times in one object are often the same. */
function parseTime(text: string): number {
  if (text !== lastParsed.text) lastParsed = { text, time: Date.parse(text) };
  return lastParsed.time;
}
