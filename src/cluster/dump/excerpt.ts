import { type ReadLog, setOwn } from '../records/fields.ts';
import type { Raw } from './identify.ts';

/** Stands for text that a reader knows to be there, and was not given. */
const OMITTED = '(omitted)';

/** Its copy of an API object makes the same record, and holds nothing but what the kind's reader was given. */
export class Excerpt implements ReadLog {
  /** By each key that was read: the text that the reader was given, or what it read within. */
  readonly #parts = new Map<string | number, Excerpt | string | undefined>();
  #isListed = false;

  field(key: string | number, text?: string): void {
    const known = this.#parts.get(key);
    if (!(known instanceof Excerpt)) this.#parts.set(key, combine(known, text));
  }

  keys(): void {
    this.#isListed = true;
  }

  at(key: string | number): Excerpt {
    const known = this.#parts.get(key);
    if (known instanceof Excerpt) return known;
    const part = new Excerpt();
    this.#parts.set(key, part);
    return part;
  }

  copy(value: object, kept: Record<string, unknown> = {}): object {
    if (Array.isArray(value)) return this.#isListed ? value.map((item, at) => this.#copyField(at, item)) : [];
    let hasMore = false;
    for (const key in value) {
      if (!this.#parts.has(key)) hasMore = true;
      else setOwn(kept, key, this.#copyField(key, (value as Raw)[key]));
    }
    // A reader that lists the keys may ask only whether there are any others.
    if (this.#isListed && hasMore) kept[OMITTED] = null;
    return kept;
  }

  #copyField(key: string | number, value: unknown): unknown {
    const part = this.#parts.get(key);
    if (typeof value === 'object' && value !== null) return (part instanceof Excerpt ? part : UNREAD).copy(value);
    const text = typeof part === 'string' ? part : undefined;
    if (typeof value === 'string') return text ?? OMITTED;
    // YAML turns unquoted text, such as a PIN, into a number.
    return text === undefined || text === JSON.stringify(value) ? value : text;
  }
}

const UNREAD = new Excerpt();

/** A reader may pick several parts of one text. */
function combine(a: string | undefined, b: string | undefined): string | undefined {
  if (a === undefined || b?.includes(a)) return b;
  return b === undefined || a.includes(b) ? a : `${a}\n${b}`;
}
