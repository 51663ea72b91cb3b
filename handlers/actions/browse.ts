import { z } from 'zod';
import { readIncident } from '../../src/incidents/incidents.ts';
import { authorize } from '../../src/requests/authorize.ts';
import { SEVERITIES, TOPICS } from '../../src/model/incident.ts';
import { detailsModal } from '../../src/slack/messages/incident.ts';
import { refusalMessage } from '../../src/slack/messages/replies.ts';
import { showAudit } from '../commands/audit.ts';
import { showList } from '../commands/list.ts';
import { type Action, OUTDATED, parseValue } from './click.ts';

const text = z.string().optional();
const pageValue = z.object({
  page: z.int().min(0),
  topic: z.enum(TOPICS).optional(),
  severity: z.enum(SEVERITIES).optional(),
  cluster: text,
  namespace: text,
  mine: z.boolean().optional(),
  channel: text,
  summary: text,
  object: text,
});
const auditValue = z.object({ object: text, person: text, before: z.int() });

function forMembers(action: Action): Action {
  return async (deps, click) => {
    const allowed = await authorize(deps, click.userId, { act: 'view' });
    return allowed.ok ? action(deps, click) : { say: refusalMessage(allowed) };
  };
}

export const details = forMembers(async ({ store, display }, { value }) => {
  const tracked = await readIncident(store.db, value);
  return tracked ? { open: detailsModal(tracked, display) } : OUTDATED;
});

export const page = forMembers(async (deps, { userId, value }) => {
  const wanted = parseValue(pageValue, value);
  return wanted ? { page: await showList(deps, userId, wanted, wanted.page) } : OUTDATED;
});

export const auditPage: Action = async (deps, { userId, value }) => {
  const wanted = parseValue(auditValue, value);
  return wanted ? { page: await showAudit(deps, userId, wanted) } : OUTDATED;
};
