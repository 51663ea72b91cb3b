import { authorize } from '../../src/requests/authorize.ts';
import { recentEntries } from '../../src/audit/read.ts';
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
  return auditMessage(await recentEntries(deps.store.db, { object }, AUDIT_PAGE_SIZE + 1, before), object);
}
