import { z } from 'zod';
import { authorize } from '../../src/requests/authorize.ts';
import { refusalMessage } from '../../src/slack/messages/replies.ts';
import { showAudit } from '../commands/audit.ts';
import { showList } from '../commands/list.ts';
import { drawModal, listPage } from '../views/draw.ts';
import { type ClickHandler, OUTDATED, parseValue } from './click.ts';

const text = z.string().optional();
const auditValue = z.object({ object: text, person: text, before: z.int() });

export function forMembers(action: ClickHandler): ClickHandler {
  return async (deps, click) => {
    const allowed = await authorize(deps, click.userId, { act: 'view' });
    return allowed.ok ? action(deps, click) : { say: refusalMessage(allowed) };
  };
}

export const details = forMembers(async (deps, { userId, value }) => ({
  open: await drawModal(deps, userId, { incident: value }),
}));

export const page = forMembers(async (deps, { userId, value, surface }) => {
  const list = parseValue(listPage, value);
  if (!list) return OUTDATED;
  if (surface === 'private') return { page: await showList(deps, userId, list, list.page) };
  return { open: await drawModal(deps, userId, { list }), replace: surface === 'modal' };
});

export const auditPage: ClickHandler = async (deps, { userId, value }) => {
  const wanted = parseValue(auditValue, value);
  return wanted ? { page: await showAudit(deps, userId, wanted) } : OUTDATED;
};
