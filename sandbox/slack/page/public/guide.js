import { button, byId, el, sync } from './dom.js';
import { act } from './session.js';
import { drawText } from './text.js';

const PARTS = {
  steps: (steps) => [el('h2', {}, 'Try this'), el('ol', {}, steps.map(drawStep))],
  status: (rows) => [el('h2', {}, 'Right now'), el('dl', {}, rows.map(drawStatus))],
  actions: (labels) => [el('h2', {}, 'Make it happen'), el('div.actions', {}, labels.map(drawAction))],
};

export function showGuide(guide) {
  const next = guide.steps.find(({ done }) => !done);
  const steps = guide.steps.map((step) => ({ ...step, next: step === next }));
  const parts = Object.entries({ ...guide, steps }).filter(([, items]) => items.length > 0);
  sync(byId('guide'), parts, ([name, items]) => el('div', {}, PARTS[name](items)));
  // A phone has no room for the guide, but has for its next step.
  sync(byId('next-step'), next ? [next.text] : [], (text) => drawText(text));
}

function drawStep({ text, done, next }) {
  return el(`li.${done ? 'done' : ''}`, { ariaCurrent: next ? 'step' : null }, drawText(text));
}

function drawStatus({ label, value, tone }) {
  return el(`div.${tone ?? ''}`, {}, el('dt', {}, label), el('dd', {}, value));
}

function drawAction(label) {
  const run = async ({ currentTarget }) => {
    currentTarget.disabled = true;
    await act({ act: 'guide', label });
    currentTarget.disabled = false;
  };
  return button('button', run, label);
}
