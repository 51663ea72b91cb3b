import type { InputBlock, Option } from '../blocks/schema.ts';
import type { View } from '../views.ts';

/** By block_id or action_id: the text typed, the value or user id selected, or the values ticked (`true` ticks all). */
export type Inputs = Record<string, string | boolean | readonly string[]>;

interface Field {
  value: object;
  error?: string;
}

const REQUIRED = 'Please complete this required field.';

/** Fills in a modal. Its errors, by block_id, are those that Slack shows without asking the bot. */
export function fillIn(view: View, inputs: Inputs): { values: object; errors: Record<string, string> } {
  const blocks = view.blocks.filter((block) => block.type === 'input');
  const names = blocks.flatMap((block) => [block.block_id, block.element.action_id]);
  const stray = Object.keys(inputs).find((name) => !names.includes(name));
  if (stray) throw new Error(`The modal has no input "${stray}". It has: ${names.join(', ') || 'none'}`);

  const values: Record<string, object> = {};
  const errors: Record<string, string> = {};
  for (const block of blocks) {
    const { block_id = '', element } = block;
    const { action_id = '', type } = element;
    const { value, error } = fieldOf(block, inputs[block_id] ?? inputs[action_id]);
    values[block_id] = { [action_id]: { type, ...value } };
    if (error) errors[block_id] = error;
  }
  return { values, errors };
}

function fieldOf({ element, optional }: InputBlock, input: Inputs[string] | undefined): Field {
  const ifEmpty = optional ? undefined : REQUIRED;
  if (element.type === 'plain_text_input') {
    const text = String(input ?? element.initial_value ?? '');
    return { value: { value: text || null }, error: text ? lengthError(text, element) : ifEmpty };
  }
  if (element.type === 'users_select')
    return { value: { selected_user: input || null }, error: input ? undefined : ifEmpty };
  const initial = element.type === 'checkboxes' ? element.initial_options : element.initial_option;
  const chosen = input === undefined ? [initial ?? []].flat() : pick(element.options, input);
  const value = element.type === 'checkboxes' ? { selected_options: chosen } : { selected_option: chosen[0] ?? null };
  return { value, error: chosen.length > 0 ? undefined : ifEmpty };
}

function lengthError(text: string, limits: { min_length?: number; max_length?: number }): string | undefined {
  const { min_length = 0, max_length = 3000 } = limits;
  if (text.length < min_length) return `Please enter at least ${min_length} characters.`;
  return text.length > max_length ? `Please enter at most ${max_length} characters.` : undefined;
}

function pick(options: readonly Option[], input: Inputs[string]): readonly Option[] {
  if (typeof input === 'boolean') return input ? options : [];
  return [input].flat().map((wanted) => {
    const option = options.find((candidate) => isOption(candidate, wanted));
    if (!option) throw new Error(`There is no option "${wanted}"`);
    return option;
  });
}

export function isOption({ value, text }: Option, valueOrLabel: string): boolean {
  return value === valueOrLabel || text.text === valueOrLabel;
}
