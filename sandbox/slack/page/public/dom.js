export const byId = (id) => document.getElementById(id);

/** Makes an element, as in `el('p.hint', {}, 'text')`. A string child is always text, never HTML. */
export function el(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const button = (classes, onclick, ...children) =>
  el(`button.${classes}`, { type: 'button', onclick }, ...children);

const drawnIn = new WeakMap();

/** Draws a list, leaving unchanged items in place so that focus, selection and open menus survive. */
export function sync(parent, items, draw) {
  const before = drawnIn.get(parent) ?? new Map();
  const after = new Map();
  for (const item of items) {
    const key = JSON.stringify(item);
    after.set(key, before.get(key) ?? draw(item));
  }
  drawnIn.set(parent, after);
  for (const [key, element] of before) if (!after.has(key)) element.remove();
  for (const [index, element] of [...after.values()].entries()) {
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index] ?? null);
  }
}
