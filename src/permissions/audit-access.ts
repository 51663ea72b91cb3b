import { type AuditFilter, PAGE_SIZE, readEntries, recentEntries } from '../audit/read.ts';
import type { AuditEntry } from '../model/audit.ts';
import type { Db } from '../store/store.ts';
import type { Authorizer, Caller } from './authorizer.ts';
import { coversEntry } from './roles.ts';

/** A narrow role may match nothing in a long log. One request reads this many entries at most. */
const MAX_SEARCHED = 10 * PAGE_SIZE;

/** These name a request, but are not part of its course. */
const REFUSALS = new Set(['permission.denied', 'attempt.refused']);

export type AuditSearch = Pick<AuditFilter, 'object' | 'person'>;

export interface AuditPage {
  /** Newest first. */
  readonly entries: readonly AuditEntry[];
  /** Where the next page starts, if there may be one. */
  readonly before?: number;
}

/**
 * The latest entries that the caller may read: those that one of their roles covers, and those of their own actions.
 * A fix has many entries, and only the first that matches is given.
 */
export async function readVisibleEntries(
  { db, authorizer }: { readonly db: Db; readonly authorizer: Authorizer },
  caller: Caller,
  { before, size, ...search }: AuditSearch & { readonly before?: number; readonly size: number },
): Promise<AuditPage> {
  const roles = await authorizer.rolesOf(caller, 'fresh');
  const isVisible = (entry: AuditEntry): boolean =>
    entry.actor?.id === caller.id || roles.some((role) => coversEntry(role, entry));
  const firstOfFix = new Map<string, number | undefined>();
  const isRepeat = async (entry: AuditEntry): Promise<boolean> => {
    const requestId = fixOf(entry);
    if (requestId === undefined) return false;
    if (!firstOfFix.has(requestId)) firstOfFix.set(requestId, await firstSeq(db, { ...search, requestId }, isVisible));
    return firstOfFix.get(requestId) !== entry.seq;
  };
  const entries: AuditEntry[] = [];
  let cursor = before;
  for (let searched = 0, limit = size + 1; searched < MAX_SEARCHED; searched += limit, limit = PAGE_SIZE) {
    const batch = await recentEntries(db, search, limit, cursor);
    for (const entry of batch.filter(isVisible)) {
      if (await isRepeat(entry)) continue;
      if (entries.length === size) return { entries, before: entries.at(-1)?.seq };
      entries.push(entry);
    }
    if (batch.length < limit) return { entries };
    cursor = batch.at(-1)?.seq;
  }
  return { entries, before: cursor };
}

/** The id of the request whose course this entry records, if any. */
export function fixOf({ action, requestId }: AuditEntry): string | undefined {
  return REFUSALS.has(action) ? undefined : requestId;
}

async function firstSeq(
  db: Db,
  filter: AuditFilter,
  isVisible: (entry: AuditEntry) => boolean,
): Promise<number | undefined> {
  for await (const entry of readEntries(db, filter)) if (fixOf(entry) && isVisible(entry)) return entry.seq;
  return undefined;
}
