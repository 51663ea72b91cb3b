import { drawControl } from './controls.js';
import { el } from './dom.js';
import { drawInput } from './inputs.js';
import { drawText, words } from './text.js';

const drawAll = (texts) => texts.map((text) => drawText(text));

const BLOCKS = {
  header: ({ text }) => el('h3', {}, words(text)),
  divider: () => el('hr'),
  context: ({ elements }) => el('div.context', {}, drawAll(elements)),
  rich_text: ({ elements }) => drawText(elements),
  input: (block, { target }) => drawInput(block, target),
  actions: ({ elements }, place) =>
    el(
      'div.actions',
      {},
      elements.map((control) => drawControl(control, place)),
    ),
  section: ({ text, fields, accessory }, place) =>
    el(
      'div.section',
      {},
      el('div', {}, drawText(text), fields && el('div.fields', {}, drawAll(fields))),
      accessory && drawControl(accessory, place),
    ),
};

/** `target` is the ts of the message, or the id of the view. */
export function drawBlocks(blocks, target) {
  const drawn = blocks.map((block) => BLOCKS[block.type](block, { target, blockId: block.block_id }));
  return el('div.blocks', {}, drawn);
}
