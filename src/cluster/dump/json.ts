import { type Bytes, NEWLINE } from './bytes.ts';
import { cutOff, tooLarge } from './faults.ts';
import { isRaw, type Raw } from './identify.ts';
import { LIMITS } from './limits.ts';
import { parseJson } from './parse.ts';
import type { Sink } from './sink.ts';

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

const GUESS_LENGTH = 64 * 1024;
const MAX_MISSES = 100;

type JsonSink = Pick<Sink, 'item' | 'document'>;

/**
 * Reads the object or array that `bytes` starts with. A list may be longer than a string can be, so each item's
 * bounds are found in the bytes, and the items are parsed one at a time.
 */
export async function readJson(bytes: Bytes, sink: JsonSink): Promise<void> {
  const pieces = new Pieces(bytes);
  const firstLine = bytes.line;
  const next = async (): Promise<Piece> => pieces.next() ?? (await pieces.fetch());
  let envelope = '';
  for (;;) {
    const { text, mark, depth } = await next();
    envelope += text + String.fromCharCode(mark);
    if (envelope.length > LIMITS.object) throw tooLarge(firstLine);
    if (depth === 0) return sink.document(parseJson(envelope, firstLine));
    if (mark !== OPEN_ARRAY || (depth > 1 && !/^\s*"?items"?\s*:\s*$/.test(text))) continue;
    const head = depth > 1 ? parseJson(`${envelope}]}`, firstLine) : undefined;
    await readItems(pieces, sink, isRaw(head) ? head : undefined);
    envelope += ']';
    if (depth === 1) return sink.document([]);
  }
}

async function readItems(pieces: Pieces, sink: JsonSink, head: Raw | undefined): Promise<void> {
  pieces.enterArray();
  for (;;) {
    const piece = pieces.next() ?? (await pieces.fetch());
    if (/\S/.test(piece.text)) sink.item(parseJson(piece.text, piece.line), head);
    if (piece.mark !== COMMA) break;
    const seam = `},${piece.text.slice(0, piece.text.indexOf(':') + 1)}`;
    for (const item of pieces.guessItems(seam)) sink.item(item, head);
  }
  pieces.leaveArray();
}

function parseRun(run: Buffer): unknown[] | undefined {
  try {
    return JSON.parse(`[${run.toString()}]`);
  } catch {
    return undefined;
  }
}

interface Piece {
  readonly text: string;
  readonly line: number;
  /** The bracket or comma that follows the text, and how many brackets are open after it. */
  readonly mark: number;
  readonly depth: number;
}

/** Cuts JSON at the commas and brackets of the outermost value, or of the array that has been entered. */
class Pieces {
  readonly #bytes: Bytes;
  #chunk: Buffer = Buffer.alloc(0);
  #start = 0;
  /** One past the chunk's end when its last byte is a backslash, so that the escaped byte is stepped over. */
  #position = 0;
  #earlier: Buffer[] = [];
  #line: number;
  #depth = 0;
  #inString = false;
  #array: number | undefined;
  #misses = 0;

  constructor(bytes: Bytes) {
    this.#bytes = bytes;
    this.#line = bytes.line;
  }

  enterArray(): void {
    this.#array = this.#depth;
  }

  leaveArray(): void {
    this.#array = undefined;
  }

  /** The next piece, if it ends in the current chunk. */
  next(): Piece | undefined {
    if (!this.#findMark()) return undefined;
    const end = this.#position - 1;
    const last = this.#chunk.subarray(this.#start, end);
    const text = (this.#earlier.length > 0 ? Buffer.concat([...this.#earlier, last]) : last).toString();
    const piece = { text, line: this.#line, mark: this.#chunk[end] ?? 0, depth: this.#depth };
    this.#bytes.skip(this.#position - this.#start);
    this.#earlier = [];
    this.#start = this.#position;
    this.#line = this.#bytes.line;
    return piece;
  }

  /**
   * A short cut past `#findMark`. Items mostly start alike, so a native search for the `seam` between two of them
   * finds where a run of items ends. If that run parses, the guess was right.
   */
  *guessItems(seam: string): Generator<unknown> {
    while (this.#misses < MAX_MISSES) {
      const ahead = this.#chunk.subarray(this.#start, this.#start + GUESS_LENGTH);
      const run = ahead.subarray(0, ahead.lastIndexOf(seam) + 1);
      if (run.length === 0) return;
      const items = parseRun(run);
      this.#misses = items ? 0 : this.#misses + 1;
      if (!items) return;
      this.#bytes.skipText(ahead.subarray(0, run.length + 1));
      this.#position = this.#start += run.length + 1;
      this.#line = this.#bytes.line;
      yield* items;
    }
  }

  /** Reads on until the next piece ends. */
  async fetch(): Promise<Piece> {
    for (let size = 0; size <= LIMITS.object; size += this.#chunk.length) {
      this.#earlier.push(this.#chunk.subarray(this.#start));
      this.#bytes.skip(this.#chunk.length - this.#start);
      this.#position -= this.#chunk.length;
      this.#start = 0;
      this.#chunk = await this.#bytes.peek();
      if (this.#chunk.length === 0) throw cutOff(`it ends at line ${this.#bytes.line}, in the middle of its JSON`);
      const piece = this.next();
      if (piece) return piece;
    }
    throw tooLarge(this.#line);
  }

  // Every byte of a dump passes through here, so the state is kept in locals.
  #findMark(): boolean {
    const chunk = this.#chunk;
    const end = chunk.length;
    const level = this.#array ?? 1;
    const arraysUpTo = this.#array === undefined ? 2 : 0;
    let position = this.#position;
    let depth = this.#depth;
    let inString = this.#inString;
    let lines = 0;
    let found = false;
    while (position < end && !found) {
      const byte = chunk[position++];
      if (inString) {
        if (byte === QUOTE) inString = false;
        else if (byte === BACKSLASH) position++;
      } else if (byte === QUOTE) inString = true;
      else if (byte === COMMA) found = depth === level;
      else if (byte === OPEN_OBJECT) found = ++depth === 1;
      else if (byte === OPEN_ARRAY) found = ++depth <= arraysUpTo;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) found = --depth < level;
      else if (byte === NEWLINE) lines++;
    }
    this.#position = position;
    this.#depth = depth;
    this.#inString = inString;
    this.#bytes.line += lines;
    return found;
  }
}
