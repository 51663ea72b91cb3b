// Reads mrkdwn into rich text, so that the page, the plain text and the list of pings all agree on what it means.
import type { Inline, InlineStyle, Paragraph, Surface, Text } from './schema.ts';

/** What Slack links by itself, with no angle brackets around it. */
interface Reading {
  urls: boolean;
  names: boolean;
  style?: InlineStyle;
}

const CODE_BLOCK = /\n?```\n?([\s\S]+?)\n?```\n?/g;
const QUOTED_LINES = /\n?((?:^(?:>|&gt;).*(?:\n|$))+)/gm;
const CODE = /`([^`\n]+)`/g;
const BRACKETED = /<([^<>\n]+)>/g;
const UNSTYLED = new RegExp(`${BRACKETED.source}|${CODE.source}`, 'g');
const STYLED = /(?<![\p{L}\p{N}])([*_~])(?!\s|\1)([^\n]+?)\1(?![\p{L}\p{N}])/gu;
const BARE_URL =
  /\b(?:[a-z]{2,10}:\/\/|www\.)[^\s<>]+|(?<![\w.-])[\w.-]+\.(?:com|net|org|io|dev|sh|co)\b(?:\/[^\s<>]*)?/gi;
const BARE_NAME = /(?<![\w&])([@#])([a-z][\w.-]*)/gi;
const STYLES: Record<string, InlineStyle> = { '*': { bold: true }, _: { italic: true }, '~': { strike: true } };

export function paragraphsOf(text: Text): Paragraph[] {
  if (text.type === 'mrkdwn') return readBlocks(text.text, { urls: !text.verbatim, names: !text.verbatim });
  return [{ type: 'rich_text_section', elements: [{ type: 'text', text: decode(text.text) }] }];
}

/** A message's top-level `text`: its notification, and its body when it has no blocks. */
export function topLevelParagraphs({ text = '', parse, link_names }: Surface): Paragraph[] {
  return readBlocks(text, { urls: parse !== 'none', names: parse === 'full' || link_names === true });
}

function readBlocks(source: string, reading: Reading): Paragraph[] {
  const quotesAndSections = (prose: string): Paragraph[] =>
    split<Paragraph>(prose, prose.matchAll(QUOTED_LINES), {
      between: (lines) => [{ type: 'rich_text_section', elements: readStyles(lines, reading) }],
      match: ([, lines = '']) => [
        { type: 'rich_text_quote', elements: readStyles(lines.replace(/^(>|&gt;) ?/gm, '').trimEnd(), reading) },
      ],
    });
  return split<Paragraph>(source, source.matchAll(CODE_BLOCK), {
    between: quotesAndSections,
    match: ([, code = '']) => [{ type: 'rich_text_preformatted', elements: readBrackets(code, reading) }],
  });
}

function readStyles(source: string, reading: Reading): Inline[] {
  // A style may span a link or code, but a marker inside one is no marker.
  const masked = source.replace(UNSTYLED, (span) => '\uE000'.repeat(span.length));
  return split(source, masked.matchAll(STYLED), {
    between: (rest) => readCode(rest, reading),
    match: ({ 0: whole, 1: marker = '', index }) =>
      readStyles(source.slice(index + 1, index + whole.length - 1), withStyle(reading, STYLES[marker])),
  });
}

function readCode(source: string, reading: Reading): Inline[] {
  const spans = [...source.matchAll(UNSTYLED)].filter(([span]) => span.startsWith('`'));
  return split(source, spans, {
    between: (rest) => readBrackets(rest, reading),
    match: ([span]) => readBrackets(span.slice(1, -1), withStyle(reading, { code: true })),
  });
}

function readBrackets(source: string, reading: Reading): Inline[] {
  const inlines = split(source, source.matchAll(BRACKETED), {
    between: (rest) => readBareUrls(rest, reading),
    match: ([, inside = '']) => [bracketed(inside)],
  });
  return inlines.map((inline) => (reading.style ? { ...inline, style: reading.style } : inline));
}

function readBareUrls(source: string, reading: Reading): Inline[] {
  return split<Inline>(source, reading.urls ? source.matchAll(BARE_URL) : [], {
    between: (rest) => readBareNames(rest, reading),
    match: ([url]) => [{ type: 'link', url: decode(url.includes('://') ? url : `http://${url}`), text: decode(url) }],
  });
}

function readBareNames(source: string, reading: Reading): Inline[] {
  return split<Inline>(source, reading.names ? source.matchAll(BARE_NAME) : [], {
    between: (rest) => [{ type: 'text', text: decode(rest) }],
    match: ([whole, sign, name = '']) => [(sign === '@' && broadcast(name.replace(/[.-]+$/, ''))) || bracketed(whole)],
  });
}

function bracketed(inside: string): Inline {
  const [target = '', ...labels] = decode(inside).split('|');
  const label = labels.join('|') || undefined;
  const [command, argument = '', format = '', url] = target.split('^');
  if (target.startsWith('@')) return { type: 'user', user_id: target.slice(1) };
  if (target.startsWith('#')) return { type: 'channel', channel_id: target.slice(1) };
  if (!target.startsWith('!')) return { type: 'link', url: target, text: label };
  if (command === '!subteam') return { type: 'usergroup', usergroup_id: argument };
  if (command === '!date' && /^\d+$/.test(argument)) {
    return { type: 'date', timestamp: Number(argument), format, url, fallback: label };
  }
  return broadcast(target.slice(1)) ?? { type: 'text', text: `<${label ?? target.slice(1)}>` };
}

function broadcast(range: string): Inline | undefined {
  return range === 'here' || range === 'channel' || range === 'everyone' ? { type: 'broadcast', range } : undefined;
}

function withStyle(reading: Reading, style: InlineStyle | undefined): Reading {
  return { ...reading, style: { ...reading.style, ...style } };
}

function decode(text: string): string {
  return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}

/** Reads the matches, and the stretches of text between them, in order. */
function split<T>(
  source: string,
  matches: Iterable<RegExpExecArray>,
  read: { between: (text: string) => T[]; match: (match: RegExpExecArray) => T[] },
): T[] {
  const parts: T[] = [];
  let from = 0;
  for (const match of matches) {
    if (match.index > from) parts.push(...read.between(source.slice(from, match.index)));
    parts.push(...read.match(match));
    from = match.index + match[0].length;
  }
  return from < source.length ? [...parts, ...read.between(source.slice(from))] : parts;
}
