import { type AuditSearch, fixOf, readVisibleEntries } from '../../src/permissions/audit-access.ts';
import { authorize } from '../../src/requests/authorize.ts';
import { readRequest } from '../../src/requests/read.ts';
import { AUDIT_PAGE_SIZE, auditMessage } from '../../src/slack/messages/audit.ts';
import type { Message } from '../../src/slack/messages/blocks.ts';
import { refusalMessage } from '../../src/slack/messages/replies.ts';
import type { Deps } from '../deps.ts';
import type { Command, Invocation } from './command.ts';
import { normalize, objectIn } from './typed.ts';

export const audit: Command = {
  words: ['audit', 'log', 'history'],
  usage: 'audit [name] [by @person]',
  does: 'Who did what, newest first, with one entry for each fix. Needs a role.',
  run: (deps, invocation) => showAudit(deps, invocation.userId, searchIn(invocation)),
};

/** A person is a mention, `me`, or whatever follows `by` or `@`. */
function searchIn({ userId, args, mentions: [mentioned] }: Invocation): AuditSearch {
  const found = args.findIndex((word) => /^(by$|me$|@)/.test(normalize(word)));
  const start = found < 0 && mentioned ? args.length - 1 : found;
  if (start < 0) return { object: objectIn(args) };
  const typed = args
    .slice(start)
    .join(' ')
    .replace(/^(by\b\s*)?@?/i, '')
    .slice(0, 200);
  const person = mentioned ?? (normalize(typed) === 'me' ? userId : typed);
  return { object: objectIn(args.slice(0, start)), person: person || undefined };
}

export async function showAudit(
  deps: Deps,
  userId: string,
  search: AuditSearch & { before?: number },
): Promise<Message> {
  const allowed = await authorize(deps, userId, { act: 'read-audit' });
  if (!allowed.ok) return refusalMessage(allowed);
  const { db } = deps.store;
  const page = await readVisibleEntries({ db, authorizer: deps.authorizer }, allowed.actor, {
    ...search,
    size: AUDIT_PAGE_SIZE,
  });
  const items = await Promise.all(
    page.entries.map(async (entry) => {
      const id = fixOf(entry);
      return { entry, request: id ? await readRequest(db, id) : undefined };
    }),
  );
  return auditMessage(items, search, page.before);
}
