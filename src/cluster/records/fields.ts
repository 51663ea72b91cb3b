import { shareMessage, shareText } from './share.ts';

export const NONE: readonly never[] = Object.freeze([]);

/** Kubernetes' times have four-digit years. Adding to a much later one would overflow a Date. */
export const END_OF_TIME = Date.UTC(10_000, 0);

/** Far more than any real object has. Each item becomes a record, which takes more memory than its text. */
const MAX_ITEMS = 10_000;

type Raw = Readonly<Record<string, unknown>>;

const EMPTY: Raw = Object.freeze({});

/**
 * Reads one part of an API object. A missing or null field is normal; one of the wrong type throws, naming its path.
 * This runs for every field of every pod, which is why it is not a schema.
 */
export class Fields {
  readonly #raw: Raw;
  readonly #parent: Fields | undefined;
  readonly #key: string;

  constructor(value: unknown, parent?: Fields, key = '') {
    this.#parent = parent;
    this.#key = key;
    this.#raw = (value ?? EMPTY) as Raw;
    if (typeof this.#raw !== 'object' || Array.isArray(this.#raw)) {
      throw new Error(`${this.#path().join('.') || 'it'} is not an object`);
    }
  }

  has(key: string): boolean {
    return this.#value(key) !== undefined;
  }

  keys(): string[] {
    return Object.keys(this.#raw);
  }

  at(key: string): Fields {
    return new Fields(this.#raw[key], this, key);
  }

  /** An empty string counts as missing, as it does in Kubernetes. YAML turns unquoted text into other scalars. */
  text(key: string): string | undefined {
    const value = this.#value(key);
    return value === undefined ? undefined : this.#asText(key, value) || undefined;
  }

  /** Text that many objects have in common, kept once. */
  word(key: string): string | undefined {
    const text = this.text(key);
    return text && shareText(text);
  }

  /** Free text, such as an error, with its credentials masked. */
  message(key: string): string | undefined {
    const text = this.text(key);
    return text && shareMessage(text);
  }

  required(key: string): string {
    return this.text(key) ?? this.#fail(key, 'is missing');
  }

  number(key: string): number | undefined {
    const value = this.#value(key);
    return value === undefined || typeof value === 'number' ? value : this.#fail(key, 'is not a number');
  }

  flag(key: string): boolean | undefined {
    const value = this.#value(key);
    return value === undefined || typeof value === 'boolean' ? value : this.#fail(key, 'is not true or false');
  }

  /** Milliseconds since the epoch. Go's zero time means never. */
  time(key: string): number | undefined {
    const value = this.#value(key);
    if (value === undefined || value === '') return undefined;
    const time = typeof value === 'string' ? Date.parse(value) : value instanceof Date ? value.getTime() : Number.NaN;
    if (!(time < END_OF_TIME)) this.#fail(key, 'is not a time');
    return time > 0 ? time : undefined;
  }

  each<T>(key: string, read: (item: Fields) => T): readonly T[] {
    const items = this.#items(key);
    return items.length === 0 ? NONE : items.map((item) => read(new Fields(item, this, key)));
  }

  list(key: string): readonly Fields[] {
    return this.each(key, (item) => item);
  }

  texts(key: string): readonly string[] {
    const items = this.#items(key);
    return items.length === 0 ? NONE : items.map((item) => this.#asText(key, item));
  }

  /** A map of text, such as labels. */
  pairs(key: string, keep?: (name: string) => boolean): Readonly<Record<string, string>> {
    if (!this.has(key)) return EMPTY as Record<string, string>;
    const map = this.at(key);
    const names = keep ? map.keys().filter(keep) : map.keys();
    if (names.length === 0) return EMPTY as Record<string, string>;
    return Object.fromEntries(names.map((name) => [name, map.text(name) ?? '']));
  }

  #value(key: string): unknown {
    return this.#raw[key] ?? undefined;
  }

  #items(key: string): readonly unknown[] {
    const value = this.#value(key) ?? NONE;
    if (!Array.isArray(value)) this.#fail(key, 'is not a list');
    return value.length <= MAX_ITEMS ? value : this.#fail(key, 'is past the limit of 10,000 items');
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
