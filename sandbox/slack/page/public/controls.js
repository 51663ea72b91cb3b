import { button, el } from './dom.js';
import { act } from './session.js';
import { drawText, words } from './text.js';

const CONTROLS = { button: drawButton, overflow: drawOverflow, static_select: drawSelect };

/** `place` says which message or view, and which of its blocks, holds the control. */
export function drawControl(control, place) {
  const use = async (fields) => {
    if (control.confirm && !(await confirmed(control.confirm))) return;
    await act({ ...fields, ...place, actionId: control.action_id });
  };
  return CONTROLS[control.type](control, use);
}

function drawButton({ text, style, url, value }, use) {
  const click = () => {
    if (/^https?:/i.test(url ?? '')) window.open(url, '_blank', 'noreferrer');
    return use({ act: 'click', value });
  };
  return button(`button.${style ?? ''}`, click, words(text));
}

function drawOverflow({ options }, use) {
  const item = ({ text, description, value }) => {
    const choose = () => {
      menu.hidePopover();
      return use({ act: 'choose', option: value });
    };
    return button('item', choose, words(text), drawText(description, 'hint'));
  };
  const menu = el('div.menu', { popover: 'auto' }, options.map(item));
  const opener = el('button.button.more', { type: 'button', ariaLabel: 'More', popoverTargetElement: menu }, '⋯');
  menu.addEventListener('beforetoggle', () => placeBeside(menu, opener));
  return el('span.overflow', {}, opener, menu);
}

function placeBeside(menu, opener) {
  const { top, bottom, left, right } = opener.getBoundingClientRect();
  const [inTop, inLeft] = [top < innerHeight / 2, left < innerWidth / 2];
  menu.style.top = inTop ? `${bottom + 4}px` : 'auto';
  menu.style.bottom = inTop ? 'auto' : `${innerHeight - top + 4}px`;
  menu.style.left = inLeft ? `${left}px` : 'auto';
  menu.style.right = inLeft ? 'auto' : `${innerWidth - right}px`;
}

function drawSelect(control, use) {
  const select = selectOf(control);
  select.onchange = () => use({ act: 'choose', option: select.value });
  return select;
}

export function selectOf({ placeholder, options, initial_option }) {
  const prompt = words(placeholder) ?? 'Select an item';
  const select = el(
    'select',
    { ariaLabel: prompt },
    el('option', { value: '', disabled: true }, prompt),
    options.map(({ text, value }) => el('option', { value }, words(text))),
  );
  select.value = initial_option?.value ?? '';
  return select;
}

function confirmed({ title, text, confirm, deny, style }) {
  const heading = words(title) ?? 'Are you sure?';
  const answer = (classes, value, label) => button(classes, () => dialog.close(value), label);
  const dialog = el(
    'dialog.confirm',
    { ariaLabel: heading },
    el('header', {}, el('h2', {}, heading)),
    el('div.body', {}, drawText(text)),
    el(
      'footer',
      {},
      answer('button', 'no', words(deny) ?? 'Cancel'),
      answer(`button.${style ?? 'primary'}`, 'yes', words(confirm) ?? 'Okay'),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    };
  });
}
