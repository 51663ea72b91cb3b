import { authorize } from '../../src/requests/authorize.ts';
import { readVisibleEntries } from '../../src/permissions/audit-access.ts';
import type { Message } from '../../src/slack/messages/blocks.ts';
import { AUDIT_PAGE_SIZE, auditMessage, refusalMessage } from '../../src/slack/messages/replies.ts';
import type { Deps } from '../deps.ts';
import type { Command } from './command.ts';
import { objectIn } from './typed.ts';

export const audit: Command = {
  words: ['audit', 'log', 'history'],
  usage: 'audit [name]',
  does: 'Who did what, newest first. Needs a role.',
  run: (deps, { userId, args }) => showAudit(deps, userId, { object: objectIn(args) }),
};

export async function showAudit(
  deps: Deps,
  userId: string,
  { object, before }: { object?: string; before?: number },
): Promise<Message> {
  const allowed = await authorize(deps, userId, { act: 'read-audit' });
  if (!allowed.ok) return refusalMessage(allowed);
  const reader = { db: deps.store.db, authorizer: deps.authorizer };
  const page = await readVisibleEntries(reader, allowed.actor, { object, before, size: AUDIT_PAGE_SIZE });
  return auditMessage(page.entries, object, page.before);
}
