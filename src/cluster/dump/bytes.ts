import { tooLarge } from './faults.ts';
import { LIMITS } from './limits.ts';

export const NEWLINE = 0x0a;

/** A stream of bytes that can be looked into before it is consumed. */
export class Bytes {
  /** The line of the next byte, for messages. Whoever consumes text with `skip` keeps it current. */
  line = 1;
  readonly #source: AsyncIterator<Buffer>;
  #held: Buffer = Buffer.alloc(0);
  #position = 0;

  constructor(source: AsyncIterable<Buffer>) {
    this.#source = source[Symbol.asyncIterator]();
  }

  /** What comes next: at least `length` bytes, unless the stream ends first. */
  async peek(length = 1): Promise<Buffer> {
    const rest = this.#held.subarray(this.#position);
    if (rest.length >= length) return rest;
    const chunks = rest.length > 0 ? [rest] : [];
    for (let size = rest.length; size < length; ) {
      const next = await this.#source.next();
      if (next.done) break;
      chunks.push(next.value);
      size += next.value.length;
    }
    this.#held = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
    this.#position = 0;
    return this.#held;
  }

  /** Consumes bytes that `peek` has shown. */
  skip(length: number): void {
    this.#position += length;
  }

  /** As `skip`, counting the lines of `text`. */
  skipText(text: Buffer): void {
    for (let at = text.indexOf(NEWLINE); at >= 0; at = text.indexOf(NEWLINE, at + 1)) this.line++;
    this.skip(text.length);
  }

  /** Consumes the next line if `wanted` takes it. It comes with its line break, if it has one. */
  async takeLine(wanted: (line: string) => boolean = () => true): Promise<string | undefined> {
    const end = this.#held.indexOf(NEWLINE, this.#position) + 1 || (await this.#fetchLine());
    const line = this.#held.toString('utf8', this.#position, end);
    if (line === '' || !wanted(line)) return undefined;
    this.#position = end;
    this.line++;
    return line;
  }

  /** In chunks of at least `length` bytes, but for the last. */
  async *rest(length = 1): AsyncGenerator<Buffer> {
    for (let chunk = await this.peek(length); chunk.length > 0; chunk = await this.peek(length)) {
      this.skip(chunk.length);
      yield chunk;
    }
  }

  /** Where the next line ends, once all of it is held. */
  async #fetchLine(): Promise<number> {
    for (let length = this.#held.length - this.#position + 1; length < 2 * LIMITS.object; ) {
      const ahead = await this.peek(length);
      const end = ahead.indexOf(NEWLINE) + 1;
      if (end > 0 || ahead.length < length) return this.#position + (end || ahead.length);
      length = ahead.length * 2;
    }
    throw tooLarge(this.line);
  }
}
