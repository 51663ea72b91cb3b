import { setImmediate } from 'node:timers/promises';
import type { Diagnosis } from '../model/diagnosis.ts';
import { withPauses } from '../model/pausable.ts';
import type { Actor } from '../model/request.ts';
import type { IncidentEvent } from '../model/timeline.ts';
import { expireWaiting } from '../requests/expire.ts';
import { batches } from '../store/batches.ts';
import type { Lease } from '../store/lease.ts';
import type { Db, Store, Tx } from '../store/store.ts';
import { latestRun } from './history/credit.ts';
import { recordOccurrences } from './history/record.ts';
import { type Rules, type Transition, transitionsOf } from './lifecycle.ts';
import { refreshIncidentMessages, SLIM_COLUMNS, type SlimRow, updateIncidents } from './rows.ts';
import { addToTimelines, type NewTimelineEntry, pruneTimeline } from './timeline.ts';

/** Small enough that a click never waits long for the write lock. */
const TRANSITIONS_PER_TRANSACTION = 50;

/** Updates a cluster's stored incidents to match a diagnosis. */
export async function reconcile(store: Store, lease: Lease, diagnosis: Diagnosis, rules: Rules): Promise<void> {
  const transitions = await withPauses(
    transitionsOf(diagnosis, await readKnown(store.db, diagnosis), rules, await store.now()),
  );
  for (const batch of batches(transitions, TRANSITIONS_PER_TRANSACTION)) {
    await store.transaction((tx) => applyTransitions(tx, batch), lease);
    // SQLite answers without ever yielding to the event loop.
    await setImmediate();
  }
}

export function openRows(db: Db, cluster: string): Promise<SlimRow[]> {
  return db
    .selectFrom('incidents')
    .select(SLIM_COLUMNS)
    .where('status', '=', 'open')
    .where('cluster', '=', cluster)
    .execute();
}

async function readKnown(db: Db, { cluster, incidents }: Diagnosis): Promise<Map<string, SlimRow>> {
  const known = new Map((await openRows(db, cluster)).map((row) => [row.id, row]));
  for (const ids of batches(incidents.map(({ id }) => id).filter((id) => !known.has(id)))) {
    const closed = await db.selectFrom('incidents').select(SLIM_COLUMNS).where('id', 'in', ids).execute();
    for (const row of closed) known.set(row.id, row);
  }
  return known;
}

export async function applyTransitions(tx: Tx, transitions: readonly Transition[]): Promise<void> {
  const inserts = transitions.flatMap(({ write }) => ('insert' in write ? [write.insert] : []));
  if (inserts.length > 0) await tx.db.insertInto('incidents').values(inserts).execute();
  await recordOccurrences(tx, transitions);

  const entries: NewTimelineEntry[] = [];
  for (const { row, write, logged = [], posted = [], newThread } of transitions) {
    if (newThread)
      await tx.db.deleteFrom('messages').where('kind', '=', 'incident').where('subject', '=', row.id).execute();
    if ('update' in write) {
      await updateIncidents(tx, [row], write.update);
      const { status = 'open' } = write.update;
      if (status !== 'open') await expireWaiting(tx, { incident_id: row.id }, `Its incident is ${status}.`);
    }
    for (const event of logged) entries.push({ incident: row, event, inThread: false });
    for (const event of posted) entries.push({ incident: row, event: await credit(tx.db, row, event), inThread: true });
  }
  await addToTimelines(tx, entries);
  for (const { row, write, logged = [] } of transitions)
    if ('update' in write && logged.length > 0) await pruneTimeline(tx, row.id);
  await refreshIncidentMessages(
    tx,
    transitions.map(({ row }) => row),
  );
}

async function credit(db: Db, row: SlimRow, event: IncidentEvent): Promise<IncidentEvent> {
  if (event.kind !== 'resolved') return event;
  const run = await latestRun(db, row);
  if (!run) return event;
  const by = JSON.parse(run.requester) as Actor;
  return { ...event, fix: { id: run.fix, by, ...(run.written === 0 && { unconfirmed: true }) } };
}
