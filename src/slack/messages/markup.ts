import type { Actor, Audience } from '../../model/request.ts';

/** Our own markup is kept or dropped whole. Outside text may be cut anywhere. */
interface Piece {
  readonly text: string;
  readonly cuttable: boolean;
  /** Its text is between backticks, and a cut must keep the closing one. */
  readonly isCode?: boolean;
}

/** Slack's mrkdwn, made only in ways that keep outside text from pinging, linking or styling anything. */
export class Markup {
  readonly pieces: readonly Piece[];

  constructor(pieces: readonly Piece[]) {
    this.pieces = pieces;
  }

  toString(): string {
    return this.pieces.map(({ text }) => text).join('');
  }

  clip(limit: number): Markup {
    if (sizeOf(this.toString()) <= limit) return this;
    const kept: Piece[] = [];
    let room = limit - 1;
    for (const piece of this.pieces) {
      if (sizeOf(piece.text) > room) {
        if (piece.cuttable) kept.push(shortened(piece, room));
        break;
      }
      kept.push(piece);
      room -= sizeOf(piece.text);
    }
    return new Markup([...kept, { text: '…', cuttable: false }]);
  }
}

function shortened(piece: Piece, size: number): Piece {
  const start = (text: string, room: number): string => cut(text, Math.max(0, room)).replace(/&[a-z]*$/, '');
  if (!piece.isCode) return { ...piece, text: start(piece.text, size) };
  const inside = start(piece.text.slice(1, -1), size - 2);
  return { ...piece, text: inside && `\`${inside}\`` };
}

/** What may be left out by writing `condition && …`. */
export type Maybe<T> = T | false | undefined | '';
export type Text = Markup | string | number;

function trusted(text: string): Markup {
  return new Markup([{ text, cuttable: false }]);
}

/** The template is markup. What is put into it stays text, unless it is `Markup` already. */
export function md(template: TemplateStringsArray, ...values: Maybe<Text>[]): Markup {
  return new Markup(
    template.flatMap((literal, index) => [...trusted(literal).pieces, ...markup(values[index]).pieces]),
  );
}

export function markup(value: Maybe<Text>): Markup {
  if (value instanceof Markup) return value;
  if (value === false || value === undefined) return new Markup([]);
  return new Markup(piecesOf(oneLine(String(value))));
}

export function join(parts: readonly Maybe<Text>[], separator: '\n' | ' ' | ', ' | '; ' | ' · '): Markup {
  const present = parts.filter((part) => part !== false && part !== undefined && part !== '');
  return new Markup(
    present.flatMap((part, index) => [...(index ? trusted(separator).pieces : []), ...markup(part).pieces]),
  );
}

export function clip(value: Text, limit: number): Markup {
  return markup(value).clip(limit);
}

export function bold(value: Text, limit = 250): Markup {
  return md`*${clip(value, limit)}*`;
}

/** Exact, except that a backtick becomes an apostrophe. */
export function code(text: string, limit = 250): Markup {
  return new Markup([codePiece(oneLine(text) || ' ')]).clip(limit + 2);
}

/** Exact, except that three backticks in a row, which would end the block, become apostrophes. */
export function codeBlock(lines: readonly string[], limit: number): Markup {
  const text = escapeText(lines.map(oneLine).join('\n').replaceAll('```', "'''"));
  const body = new Markup([{ text, cuttable: true }]).clip(limit);
  // A backtick must not touch the fence.
  const gap = /^`|`$/.test(text) && trusted('\n');
  return md`\`\`\`${gap}${body}${gap}\`\`\``;
}

/** Slack draws it in the reader's time zone. */
export function time(at: number): Markup {
  const fallback = `${new Date(at).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  return trusted(`<!date^${Math.max(0, Math.floor(at / 1000))}^{date_short_pretty} {time}|${fallback}>`);
}

/** Only for an address that Slack itself gave. */
export function link(url: string, text: string): Markup {
  return trusted(`<${escapeText(url)}|${markup(text).toString()}>`);
}

function reference(prefix: string, id: string): Markup {
  return /^\w{1,30}$/.test(id) ? trusted(`<${prefix}${id}>`) : clip(id, 30);
}

/** Notifies them when it is posted. Where that is not wanted, use their name. */
export function user({ id }: Pick<Actor, 'id'>): Markup {
  return reference('@', id);
}

export function channel(id: string): Markup {
  return reference('#', id);
}

/** A user group, or all whom a route mentions: ids of groups and users, with spaces between them. */
export function group(ids: string): Markup {
  return join(
    ids
      .split(' ')
      .slice(0, 20)
      .map((id) => reference(/^[UW]/.test(id) ? '@' : '!subteam^', id)),
    ' ',
  );
}

export function name(actor: Actor): Markup {
  return clip(actor.name, 80);
}

export function audience({ users, groups }: Audience): Maybe<Markup> {
  const all = [...groups.map(group), ...users.map((id) => user({ id }))];
  return all.length > 0 && join(all.slice(0, 20), ', ');
}

/** The first few as lines, and how many there are besides. */
export function someLines<T>(items: readonly T[], most: number, draw: (item: T) => Text): Markup {
  return join([...items.slice(0, most).map(draw), items.length > most && `and ${items.length - most} more`], '\n');
}

/** For `plain_text`, where nothing is markup. */
export function plain(text: string, limit: number): string {
  const line = oneLine(text) || '…';
  return line.length <= limit ? line : `${cut(line, limit - 1)}…`;
}

/** As it is sent, where a quote or a backslash counts twice towards the size of a message. */
function sizeOf(text: string): number {
  return JSON.stringify(text).length - 2;
}

function cut(text: string, size: number): string {
  let kept = text.slice(0, size);
  while (sizeOf(kept) > size) kept = kept.slice(0, -Math.ceil((sizeOf(kept) - size) / 6));
  return kept.replace(/[\ud800-\udbff]$/, '');
}

/** Also drops the marks that reverse the direction of what follows. */
function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]+/gu, ' ').trim();
}

function escapeText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** A phrase between backticks with the punctuation around it, or else one word. */
const TOKEN = /(\(?)`([^`]+)`([.,;:!?)]{0,3})(?!\S)|\S+/g;
/** What Slack would read as a style or an `:emoji:`. A time such as 11:46:00 is neither. */
const SPECIAL = /[*~]|(?<![\p{L}\p{N}])_|:(?!\d\d:)[a-z0-9_+-]+:/u;

/** mrkdwn has no escape for its special characters. Inside code they mean nothing, and can be copied exactly. */
function piecesOf(text: string): Piece[] {
  const pieces: Piece[] = [];
  let from = 0;
  for (const { 0: token, 1: before = '', 2: quoted, 3: after = '', index } of text.matchAll(TOKEN)) {
    if (quoted === undefined && !SPECIAL.test(token)) continue;
    const inside = quoted ?? token.replace(/[.,;]$/, '');
    pieces.push(textPiece(text.slice(from, index) + before), codePiece(inside));
    from = index + (quoted ? token.length - after.length : inside.length);
  }
  return [...pieces, textPiece(text.slice(from))];
}

function textPiece(text: string): Piece {
  return { text: escapeText(text.replaceAll('`', "'")), cuttable: true };
}

function codePiece(text: string): Piece {
  return { text: `\`${textPiece(text).text}\``, cuttable: true, isCode: true };
}
