import { drawBlocks } from './blocks.js';
import { button, byId, el, sync } from './dom.js';
import { enteredIn, showErrors } from './inputs.js';
import { act } from './session.js';
import { words } from './text.js';

const dialog = byId('modal');
const close = (by) => act({ act: 'close', by });

// The stand-in owns the stack, so Escape asks it rather than closing the dialog.
dialog.oncancel = (event) => {
  event.preventDefault();
  return close('cross');
};

export function showModals(stack) {
  sync(dialog, stack.slice(-1), drawModal);
  if (stack.length === 0) dialog.close();
  else if (!dialog.open) dialog.showModal();
}

function drawModal(view) {
  const icon = (ariaLabel, sign, by) =>
    Object.assign(
      button('icon', () => close(by), sign),
      { ariaLabel },
    );
  const submit = view.submit && el('button.button.primary', {}, words(view.submit));
  const dismiss = words(view.close) ?? (submit ? 'Cancel' : 'Close');
  const form = el(
    'form',
    { tabIndex: -1, autofocus: true },
    el(
      'header',
      {},
      view.previous_view_id ? icon('Back', '‹', 'button') : el('img', { src: '/bot.svg', alt: '' }),
      el('h2', { id: 'modal-title' }, words(view.title)),
      icon('Close all', '×', 'cross'),
    ),
    el('div.body', {}, drawBlocks(view.blocks, view.id)),
    el(
      'footer',
      {},
      button('button', () => close('button'), dismiss),
      submit,
    ),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    const { errors } = await act({ act: 'submit', inputs: enteredIn(view) });
    submit.disabled = false;
    showErrors(form, errors);
  };
  return form;
}
