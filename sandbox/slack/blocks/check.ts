import type { z } from 'zod';
import { elementsOf } from './elements.ts';
import { type Block, messageSchema, type Surface, viewSchema } from './schema.ts';

/** chat.postMessage takes more, but such a message can never be edited. */
const MAX_TEXT = 4000;
/** Undocumented: apps report msg_blocks_too_long at about this size. */
const MAX_BLOCKS_JSON = 13_000;
const MAX_VIEW_BYTES = 250_000;

export interface Problem {
  /** The error that Slack answers with. */
  code: string;
  detail: string;
}

/** Every reason for which Slack would refuse a message, a modal or a Home view. */
export function blockKitProblems(surface: Surface): Problem[] {
  return surface.type === 'modal' || surface.type === 'home' ? viewProblems(surface) : messageProblems(surface);
}

export function messageProblems(message: unknown): Problem[] {
  const parsed = messageSchema.safeParse(message);
  if (!parsed.success) return schemaProblems('invalid_blocks', parsed.error);
  const { text = '', blocks = [] } = parsed.data;
  return [
    ...blockProblems('invalid_blocks', blocks),
    ...(!text && blocks.length === 0 ? [{ code: 'no_text', detail: 'must have text or blocks' }] : []),
    ...tooLarge('msg_blocks_too_long', JSON.stringify(blocks).length, MAX_BLOCKS_JSON),
    ...tooLarge('msg_too_long', text.length, MAX_TEXT),
  ];
}

export function viewProblems(view: unknown): Problem[] {
  const parsed = viewSchema.safeParse(view);
  if (!parsed.success) return schemaProblems('invalid_arguments', parsed.error);
  return [
    ...blockProblems('invalid_arguments', parsed.data.blocks),
    ...tooLarge('view_too_large', Buffer.byteLength(JSON.stringify(view)), MAX_VIEW_BYTES),
  ];
}

function schemaProblems(code: string, error: z.ZodError): Problem[] {
  return error.issues.map(({ message, path }) => ({ code, detail: `${message} [json-pointer:/${path.join('/')}]` }));
}

function tooLarge(code: string, size: number, most: number): Problem[] {
  return size > most ? [{ code, detail: `its size is ${size}, and the limit is ${most}` }] : [];
}

function blockProblems(code: string, blocks: readonly Block[]): Problem[] {
  const details = repeated(blocks.map((block) => block.block_id)).map((id) => `block_id "${id}" already exists`);
  for (const [index, block] of blocks.entries()) {
    const elements = elementsOf(block);
    const faults = [
      ...repeated(elements.map((element) => element.action_id)).map((id) => `action_id "${id}" already exists`),
      ...elements.flatMap(optionFaults),
    ];
    details.push(...faults.map((fault) => `${fault} [json-pointer:/blocks/${index}]`));
  }
  return details.map((detail) => ({ code, detail }));
}

function optionFaults(element: ReturnType<typeof elementsOf>[number]): string[] {
  if (!('options' in element)) return [];
  const values = element.options.map(({ value }) => value);
  const initial = [
    ...(element.type === 'checkboxes' ? (element.initial_options ?? []) : []),
    ...(element.type === 'static_select' && element.initial_option ? [element.initial_option] : []),
  ];
  return [
    ...repeated(values).map((value) => `option "${value}" already exists`),
    ...initial.filter(({ value }) => !values.includes(value)).map(({ value }) => `"${value}" is not an option`),
  ];
}

function repeated(ids: readonly (string | undefined)[]): string[] {
  return ids.filter((id, index): id is string => id !== undefined && ids.indexOf(id) < index);
}
