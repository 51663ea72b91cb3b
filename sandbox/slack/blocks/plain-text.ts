import { nameOf } from '../workspace.ts';
import { emojiOf } from './emoji.ts';
import { paragraphsOf, topLevelParagraphs } from './mrkdwn.ts';
import type { Block, Control, Inline, InputBlock, Paragraph, Surface, Text } from './schema.ts';

/** A message or view as a person reads it: no markup, names for ids, and `[ Label ]` for a button. */
export function plainText(surface: Surface | undefined): string {
  if (!surface) return '';
  const blocks = (surface.blocks ?? []) as readonly Block[];
  return [
    ...(surface.title ? [read(surface.title)] : []),
    ...(blocks.length > 0 ? blocks.flatMap(blockLines) : topLevelParagraphs(surface).map(readParagraph)),
    ...(surface.submit ? [`[ ${read(surface.submit)} ]`] : []),
  ].join('\n');
}

function blockLines(block: Block): string[] {
  switch (block.type) {
    case 'header':
      return [read(block.text)];
    case 'divider':
      return ['───'];
    case 'context':
      return [block.elements.map(read).join('  ')];
    case 'actions':
      return [block.elements.map(readControl).join('  ')];
    case 'rich_text':
      return block.elements.map(readParagraph);
    case 'section':
      return [
        ...[block.text ?? [], block.fields ?? []].flat().map(read),
        ...(block.accessory ? [readControl(block.accessory)] : []),
      ];
    case 'input':
      return [read(block.label), ...inputLines(block.element), ...(block.hint ? [read(block.hint)] : [])];
  }
}

function inputLines(element: InputBlock['element']): string[] {
  if (element.type === 'static_select') return [readControl(element)];
  if (element.type === 'users_select') return ['[ ▾ Select a user ]'];
  if (element.type === 'plain_text_input') return [element.initial_value ?? '____'];
  return element.options.map(({ text, description }) => `☐ ${[text, description ?? []].flat().map(read).join(' ')}`);
}

function readControl(control: Control): string {
  if (control.type === 'button') return `[ ${read(control.text)} ]`;
  const options = control.options.map(({ text }) => read(text)).join(' | ');
  return `[ ${control.type === 'overflow' ? '⋯' : '▾'} ${options} ]`;
}

function read(text: Text): string {
  return paragraphsOf(text).map(readParagraph).join('\n');
}

function readParagraph({ elements }: Paragraph): string {
  return elements.map(readInline).join('');
}

/** A date reads as its fallback, since plain text has no reader whose time zone is known. */
export function readInline(inline: Inline): string {
  switch (inline.type) {
    case 'text':
      return inline.text;
    case 'user':
      return `@${nameOf(inline.user_id)}`;
    case 'usergroup':
      return `@${nameOf(inline.usergroup_id)}`;
    case 'channel':
      return `#${nameOf(inline.channel_id)}`;
    case 'broadcast':
      return `@${inline.range}`;
    case 'link':
      return inline.text ?? inline.url;
    case 'date':
      return inline.fallback ?? new Date(inline.timestamp * 1000).toUTCString();
    case 'emoji':
      return emojiOf(inline);
  }
}
