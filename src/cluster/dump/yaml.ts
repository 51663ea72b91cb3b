import { groupOf, qualifiedKind } from '../records/kind-names.ts';
import type { Bytes } from './bytes.ts';
import { cutOff, tooLarge } from './faults.ts';
import { isList, isManifest, isRaw, type Raw, textOf } from './identify.ts';
import { LIMITS, MIB } from './limits.ts';
import { hasAnchors, parseYaml } from './parse.ts';
import type { Sink } from './sink.ts';

/** API fields start in lower case, which tells them from kubectl's `Warning:` lines. */
export const YAML_KEY = /^["']?(?!error:)([a-z][\w.-]*)["']?:(?:\s|$)/;
const ITEM = /^\s*-(?:\s|$)/;
const ALWAYS_WITH_STATUS = /^(Node|Namespace|Pod|PersistentVolume(Claim)?|VolumeAttachment)$/;
/** A list is parsed whenever this much of it is held. */
const BATCH = MIB / 4;

/** Reads the document that `bytes` starts with, whose keys are indented by `indent`. */
export async function readYaml(bytes: Bytes, sink: Sink, indent: number): Promise<void> {
  const document = new YamlDocument(sink, indent, bytes.line);
  const add = (line: string): boolean => document.add(line);
  while (await bytes.takeLine(add));
  document.end((await bytes.peek()).length === 0);
}

class YamlDocument {
  readonly #sink: Sink;
  readonly #indent: number;
  readonly #firstLine: number;
  readonly #keys = new Set<string>();
  #lines: string[] = [];
  #size = 0;
  #isArray = false;
  /** While in the list's items: the index of their first line, and the column of their dashes. */
  #items: { readonly from: number; dash?: number } | undefined;
  /** The lines that have been parsed and dropped, and the index at which they were. */
  #dropped = { from: 0, count: 0 };
  #hasAnchors = false;

  constructor(sink: Sink, indent: number, firstLine: number) {
    this.#sink = sink;
    this.#indent = indent;
    this.#firstLine = firstLine;
  }

  /** Takes a line, unless it belongs to whatever follows this document. */
  add(line: string): boolean {
    const column = line.search(/[^ \u00a0\t\r\n]/);
    if (column >= 0 && line[column] !== '#' && !this.#place(line, column)) return false;
    this.#lines.push(line);
    // A line costs memory even when it is empty.
    this.#size += line.length + 8;
    if (this.#size > LIMITS.object)
      throw tooLarge(this.#lineOf(this.#items?.from ?? 0), this.#hasAnchors ? 'a list with YAML anchors' : 'an object');
    return true;
  }

  end(endsFile: boolean): void {
    const document = this.#parse(this.#lines.join(''));
    const sign = isRaw(document) && signOfCutList(document);
    if (sign) throw cutOff(sign);
    if (endsFile && isRaw(document)) this.#checkEnd(document);
    this.#sink.document(document);
  }

  #place(line: string, column: number): boolean {
    if (column < this.#indent) return false;
    if (column <= (this.#items?.dash ?? column) && ITEM.test(line)) {
      this.#isArray ||= this.#lines.length === 0;
      if (this.#isArray) this.#items ??= { from: 0 };
      this.#beforeItem(column);
      return true;
    }
    if (column > this.#indent) return true;
    const key = YAML_KEY.exec(line.slice(column))?.[1];
    // A key that comes twice starts the output of a second command, appended with no `---`.
    if (key === undefined || this.#isArray || this.#keys.has(key)) return false;
    this.#keys.add(key);
    this.#items = key === 'items' ? { from: this.#lines.length + 1 } : undefined;
    return true;
  }

  #beforeItem(column: number): void {
    if (!this.#items) return;
    this.#items.dash ??= column;
    if (this.#size < BATCH || this.#hasAnchors) return;
    const text = this.#lines.join('');
    // A later item may refer to an anchor, so such a list stays in one piece.
    this.#hasAnchors = hasAnchors(text);
    if (this.#hasAnchors) return;
    // The parser's strings are slices, each of which would keep the whole text alive.
    const batch: unknown = structuredClone(this.#parse(text));
    const head = isRaw(batch) ? batch : undefined;
    const items = head ? head.items : batch;
    if (Array.isArray(items)) for (const item of items) this.#sink.item(item, head);
    const { from } = this.#items;
    this.#dropped = { from, count: this.#dropped.count + this.#lines.length - from };
    this.#lines.length = from;
    this.#size = 0;
  }

  /** Each of these can also be true of a complete file. */
  #checkEnd(document: Raw): void {
    const endsInItem = this.#items?.dash !== undefined;
    const last: unknown = endsInItem && Array.isArray(document.items) ? document.items.at(-1) : document;
    if (isRaw(last) && lacksStatus(last)) this.#sink.mayBeCut('its last object has no status', last);
    else if (endsInItem && !this.#lines.at(-1)?.endsWith('\n')) this.#sink.mayBeCut('its last line has no line break');
    else if ('apiVersion' in document && !document.kind) this.#sink.mayBeCut('its last document has no kind');
    else if (document.kind && !document.metadata && !isList(document))
      this.#sink.mayBeCut('its last object has no metadata');
  }

  #parse(text: string): unknown {
    return parseYaml(text, (line) => this.#lineOf(line));
  }

  #lineOf(index: number): number {
    return this.#firstLine + index + (index >= this.#dropped.from ? this.#dropped.count : 0);
  }
}

function lacksStatus(object: Raw): boolean {
  const kind = qualifiedKind(textOf(object.kind) ?? '', groupOf(textOf(object.apiVersion)));
  return ALWAYS_WITH_STATUS.test(kind) && !isManifest(object) && !object.status;
}

/** YAML has no closing bracket, but kubectl sorts keys, so a list's `kind` comes after its items. */
function signOfCutList(document: Raw): string | undefined {
  if (!('items' in document)) return isList(document) ? `it has a ${textOf(document.kind)} with no items` : undefined;
  const isWhole = textOf(document.kind) && (isList(document) || 'metadata' in document);
  return isWhole ? undefined : 'a list lacks the `kind: List` line that kubectl prints after its items';
}
