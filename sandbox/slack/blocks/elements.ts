import { randomBytes } from 'node:crypto';
import type { Block, Control, InputBlock } from './schema.ts';

export function controlsOf(block: Block): Control[] {
  if (block.type === 'actions') return block.elements;
  return block.type === 'section' && block.accessory ? [block.accessory] : [];
}

export function elementsOf(block: Block): (Control | InputBlock['element'])[] {
  return block.type === 'input' ? [block.element] : controlsOf(block);
}

/** Slack makes up each block_id and action_id that an app leaves out. */
export function withIds(blocks: readonly Block[]): Block[] {
  const madeUp = (): string => randomBytes(6).toString('base64');
  return blocks.map((original) => {
    const block = structuredClone(original);
    block.block_id ??= madeUp();
    for (const element of elementsOf(block)) element.action_id ??= madeUp();
    return block;
  });
}
