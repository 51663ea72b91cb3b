import { setImmediate as breathe } from 'node:timers/promises';
import type { Diagnosis } from '../model/diagnosis.ts';
import type { IncidentEvent } from '../model/timeline.ts';
import { withPauses } from '../model/pausable.ts';
import type { Actor } from '../model/request.ts';
import { expireWaiting } from '../requests/expire.ts';
import { batches } from '../store/batches.ts';
import type { Lease } from '../store/lease.ts';
import type { Db, Store, Tx } from '../store/store.ts';
import { type Rules, type Turn, turnsOf } from './lifecycle.ts';
import { addToTimelines, type NewTimelineEntry } from './timeline.ts';
import { amendIncidents, LIGHT_COLUMNS, type LightRow, redraw } from './rows.ts';

/** Small enough that a click never waits long for the write lock. */
const TURNS_PER_TRANSACTION = 50;

/** Brings a cluster's stored incidents in line with a diagnosis. */
export async function reconcile(store: Store, lease: Lease, diagnosis: Diagnosis, rules: Rules): Promise<void> {
  const turns = await withPauses(turnsOf(diagnosis, await readKnown(store.db, diagnosis), rules, await store.now()));
  for (const batch of batches(turns, TURNS_PER_TRANSACTION)) {
    await store.transaction((tx) => applyTurns(tx, batch), lease);
    // SQLite answers without ever yielding to the event loop.
    await breathe();
  }
}

export function openRows(db: Db, cluster: string): Promise<LightRow[]> {
  return db
    .selectFrom('incidents')
    .select(LIGHT_COLUMNS)
    .where('status', '=', 'open')
    .where('cluster', '=', cluster)
    .execute();
}

async function readKnown(db: Db, { cluster, incidents }: Diagnosis): Promise<Map<string, LightRow>> {
  const known = new Map((await openRows(db, cluster)).map((row) => [row.id, row]));
  for (const ids of batches(incidents.map(({ id }) => id).filter((id) => !known.has(id)))) {
    const closed = await db.selectFrom('incidents').select(LIGHT_COLUMNS).where('id', 'in', ids).execute();
    for (const row of closed) known.set(row.id, row);
  }
  return known;
}

export async function applyTurns(tx: Tx, turns: readonly Turn[]): Promise<void> {
  const inserts = turns.flatMap(({ write }) => ('insert' in write ? [write.insert] : []));
  if (inserts.length > 0) await tx.db.insertInto('incidents').values(inserts).execute();

  const entries: NewTimelineEntry[] = [];
  for (const { row, write, noted = [], told = [], newThread } of turns) {
    if (newThread)
      await tx.db.deleteFrom('messages').where('kind', '=', 'incident').where('subject', '=', row.id).execute();
    if ('update' in write) {
      await amendIncidents(tx, [row], write.update);
      const { status = 'open' } = write.update;
      if (status !== 'open') await expireWaiting(tx, { incident_id: row.id }, `Its incident is ${status}.`);
    }
    for (const happening of noted) entries.push({ incident: row, happening, tell: false });
    for (const happening of told)
      entries.push({ incident: row, happening: await credit(tx.db, row, happening), tell: true });
  }
  await addToTimelines(tx, entries);
  await redraw(
    tx,
    turns.map(({ row }) => row),
  );
}

/** Names the latest fix that was written while the incident was open: its own, or else one that acted on its cause. */
async function credit(db: Db, row: LightRow, happening: IncidentEvent): Promise<IncidentEvent> {
  if (happening.kind !== 'resolved') return happening;
  const latest = db
    .selectFrom('requests')
    .select(['fix', 'requester'])
    .where('started_at', '>=', row.opened_at)
    .where('written', '>', 0)
    .orderBy('started_at', 'desc');
  const onCause = db.selectFrom('run_objects').select('request_id').where('object', '=', row.cause.toLowerCase());
  const run =
    (await latest.where('incident_id', '=', row.id).executeTakeFirst()) ??
    (await latest.where('cluster', '=', row.cluster).where('id', 'in', onCause).executeTakeFirst());
  return run ? { ...happening, fix: { id: run.fix, by: JSON.parse(run.requester) as Actor } } : happening;
}
