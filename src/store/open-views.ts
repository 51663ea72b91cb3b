import type { OpenViewRow } from './alert-tables.ts';
import type { Db, Tx } from './store.ts';

/** The most recently opened first. */
export function readOpenViews(db: Db): Promise<OpenViewRow[]> {
  return db.selectFrom('open_views').selectAll().orderBy('opened_at', 'desc').execute();
}

export async function saveOpenView({ db, now }: Tx, view: Omit<OpenViewRow, 'opened_at'>): Promise<void> {
  const row = { ...view, opened_at: now };
  await db
    .insertInto('open_views')
    .values(row)
    .onConflict((conflict) => conflict.column('view_id').doUpdateSet(row))
    .execute();
}

/** With no `change`, forgets it. Either way, a view that was saved again since `seen` was read is left alone. */
export async function settleOpenView({ db }: Tx, seen: OpenViewRow, change?: Partial<OpenViewRow>): Promise<void> {
  const same = { view_id: seen.view_id, slack_hash: seen.slack_hash };
  if (change)
    await db
      .updateTable('open_views')
      .set(change)
      .where((row) => row.and(same))
      .execute();
  else
    await db
      .deleteFrom('open_views')
      .where((row) => row.and(same))
      .execute();
}

/** Differs after every scan, and after everything that a person or a fix does, since all of that is audited. */
export async function stateVersion(db: Db): Promise<string> {
  const audit = db.selectFrom('audit').select(({ fn }) => fn.max('seq').as('seq'));
  const scans = db.selectFrom('clusters').select(({ fn }) => fn.sum('scanned_at').as('at'));
  return JSON.stringify(await db.selectNoFrom([audit.as('audit'), scans.as('scans')]).execute());
}
