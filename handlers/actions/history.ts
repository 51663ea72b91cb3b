import type { ModalView } from '@slack/types';
import { declineHandoff } from '../../src/incidents/attention.ts';
import { readIncident } from '../../src/incidents/incidents.ts';
import { sentence } from '../../src/slack/messages/blocks.ts';
import { handOffModal, noteModal } from '../../src/slack/messages/history.ts';
import { md, name } from '../../src/slack/messages/markup.ts';
import { asModal } from '../../src/slack/messages/replies.ts';
import { asResponder, CLOSED, showPostMortem } from '../history.ts';
import { acknowledge } from './attention.ts';
import { forMembers } from './browse.ts';
import { type ClickHandler, OUTDATED } from './click.ts';

function opening(form: (incidentId: string, title: string) => ModalView): ClickHandler {
  return async (deps, { userId, value: id }) => {
    const responder = await asResponder(deps, userId, id);
    if ('say' in responder) return responder;
    const shown = await readIncident(deps.store.db, id);
    return shown ? { open: form(id, shown.facts.title) } : OUTDATED;
  };
}

export const note = opening(noteModal);
export const handOff = opening(handOffModal);

const NOT_WAITING = { say: sentence('This handoff is no longer waiting. The alert shows who has the incident.') };

function forRecipient(answer: ClickHandler): ClickHandler {
  return forMembers(async (deps, click) => {
    const shown = await readIncident(deps.store.db, click.value);
    if (shown?.status !== 'open') return CLOSED;
    const { handoff } = shown;
    if (!handoff) return NOT_WAITING;
    if (handoff.to.id !== click.userId) return { say: sentence(md`Only ${name(handoff.to)} can answer this.`) };
    return answer(deps, click);
  });
}

export const accept = forRecipient(acknowledge);

export const decline = forRecipient(async ({ store }, { userId, value }) =>
  (await declineHandoff(store, value, userId)) === 'done' ? { done: sentence('Declined.') } : NOT_WAITING,
);

export const postMortem = forMembers(async (deps, { userId, value }) => ({
  open: asModal(await showPostMortem(deps, userId, value), 'Post-mortem'),
}));
