import { PAGE_SIZE, recentEntries } from '../audit/read.ts';
import type { AuditEntry } from '../model/audit.ts';
import type { Db } from '../store/store.ts';
import type { Authorizer, Caller } from './authorizer.ts';
import { coversEntry } from './roles.ts';

/** A narrow role may match nothing in a long log. One request reads this many entries at most. */
const MAX_SEARCHED = 10 * PAGE_SIZE;

export interface AuditPage {
  /** Newest first. */
  readonly entries: readonly AuditEntry[];
  /** Where the next page starts, if there may be one. */
  readonly before?: number;
}

/** The latest entries that the caller may read: those that one of their roles covers, and those of their own actions. */
export async function readVisibleEntries(
  { db, authorizer }: { readonly db: Db; readonly authorizer: Authorizer },
  caller: Caller,
  { object, before, size }: { readonly object?: string; readonly before?: number; readonly size: number },
): Promise<AuditPage> {
  const roles = await authorizer.rolesOf(caller);
  const isVisible = (entry: AuditEntry): boolean =>
    entry.actor?.id === caller.id || roles.some((role) => coversEntry(role, entry));
  const entries: AuditEntry[] = [];
  let cursor = before;
  for (let searched = 0, limit = size + 1; searched < MAX_SEARCHED; searched += limit, limit = PAGE_SIZE) {
    const batch = await recentEntries(db, { object }, limit, cursor);
    entries.push(...batch.filter(isVisible));
    if (entries.length > size) return { entries: entries.slice(0, size), before: entries[size - 1]?.seq };
    if (batch.length < limit) return { entries };
    cursor = batch.at(-1)?.seq;
  }
  return { entries, before: cursor };
}
