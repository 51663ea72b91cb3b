// Every text object arrives as a list of rich-text paragraphs.
import { formatDate } from './dates.js';
import { el } from './dom.js';

const PARAGRAPHS = { rich_text_section: 'div', rich_text_preformatted: 'pre', rich_text_quote: 'blockquote' };
const STYLES = { code: 'code', bold: 'b', italic: 'i', strike: 's' };

export function drawText(paragraphs, classes = '') {
  const drawn = paragraphs?.map(({ type, elements }) => el(PARAGRAPHS[type], {}, elements.map(drawStyled)));
  return drawn && el(`div.text.${classes}`, {}, drawn);
}

/** For places that take only plain text. */
export function words(paragraphs) {
  return paragraphs?.flatMap(({ elements }) => elements.map(({ text }) => text)).join('');
}

function drawStyled(inline) {
  return Object.entries(STYLES)
    .filter(([style]) => inline.style?.[style])
    .reduce((inner, [, tag]) => el(tag, {}, inner), drawInline(inline));
}

function drawInline(inline) {
  const { type, text, url } = inline;
  if (type === 'text' || type === 'emoji') return text;
  if (type === 'link') return drawLink(url, text ?? url);
  if (type === 'date') return drawLink(url, formatDate(inline.timestamp, inline.format));
  return el('span.mention', {}, text);
}

function drawLink(url, label) {
  return /^(https?|mailto):/i.test(url ?? '')
    ? el('a', { href: url, target: '_blank', rel: 'noreferrer' }, label)
    : label;
}
