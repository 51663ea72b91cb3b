// Finds the control that a person means, and describes its use as Slack does.
import { controlsOf } from '../blocks/elements.ts';
import type { Block, Control } from '../blocks/schema.ts';
import { isOption } from './form.ts';

/** Tells apart controls that share an action_id. */
export interface Which {
  value?: string;
  blockId?: string;
}

export function buttonAction(blocks: readonly Block[], actionId: string, { value, blockId }: Which): object {
  for (const { block_id, control } of candidates(blocks, actionId, blockId)) {
    if (control.type !== 'button' || (value !== undefined && control.value !== value)) continue;
    const { type, action_id, text, style } = control;
    return { type, action_id, block_id, text, style, value: control.value };
  }
  throw missing(blocks, `button "${actionId}"${value === undefined ? '' : ` with the value "${value}"`}`);
}

export function menuAction(blocks: readonly Block[], actionId: string, option: string, blockId?: string): object {
  for (const { block_id, control } of candidates(blocks, actionId, blockId)) {
    const selected_option = control.type !== 'button' && control.options.find((each) => isOption(each, option));
    if (selected_option) return { type: control.type, action_id: actionId, block_id, selected_option };
  }
  throw missing(blocks, `menu "${actionId}" with the option "${option}"`);
}

function candidates(
  blocks: readonly Block[],
  actionId: string,
  blockId: string | undefined,
): { block_id?: string; control: Control }[] {
  return blocks
    .filter(({ block_id }) => blockId === undefined || block_id === blockId)
    .flatMap((block) => controlsOf(block).map((control) => ({ block_id: block.block_id, control })))
    .filter(({ control }) => control.action_id === actionId);
}

function missing(blocks: readonly Block[], what: string): Error {
  const present = blocks.flatMap(controlsOf).map(({ action_id }) => action_id);
  return new Error(`There is no ${what}. The controls are: ${present.join(', ') || 'none'}`);
}
