import type { Announcement, IncidentEvent, TimelineEntry } from '../model/timeline.ts';
import { batches } from '../store/batches.ts';
import { orderedId } from '../store/ids.ts';
import { addMessage, ORDINARY, URGENT } from '../store/outbox.ts';
import type { Db, Tx } from '../store/store.ts';

export interface NewTimelineEntry {
  readonly incident: { readonly id: string; readonly cluster: string };
  readonly event: IncidentEvent;
  /** Also posts it in the incident's thread, if it has one. */
  readonly inThread: boolean;
}

export async function addToTimelines(tx: Tx, entries: readonly NewTimelineEntry[]): Promise<void> {
  for (const batch of batches(entries)) {
    const stamped = batch.map((entry) => ({ ...entry, id: orderedId(tx.now) }));
    const rows = stamped.map(({ id, incident, event }) => ({
      id,
      incident_id: incident.id,
      cluster: incident.cluster,
      at: tx.now,
      data: JSON.stringify(event),
    }));
    await tx.db.insertInto('moments').values(rows).execute();
    const threads = await withThreads(
      tx.db,
      rows.map((row) => row.incident_id),
    );
    for (const { id, incident, event, inThread } of stamped) {
      if (!inThread || !threads.has(incident.id)) continue;
      const priority = event.kind === 'raised' || event.kind === 'reminded' ? URGENT : ORDINARY;
      await addMessage(tx, {
        kind: 'moment',
        subject: id,
        cluster: incident.cluster,
        incidentId: incident.id,
        priority,
      });
    }
  }
}

export async function readMoment(db: Db, id: string): Promise<TimelineEntry | undefined> {
  const row = await db.selectFrom('moments').select(['at', 'data']).where('id', '=', id).executeTakeFirst();
  return row && { at: row.at, data: JSON.parse(row.data) as IncidentEvent | Announcement };
}

export async function readTimeline(db: Db, incidentId: string): Promise<TimelineEntry<IncidentEvent>[]> {
  const rows = await db
    .selectFrom('moments')
    .select(['at', 'data'])
    .where('incident_id', '=', incidentId)
    .orderBy('id')
    .execute();
  return rows.map(({ at, data }) => ({ at, data: JSON.parse(data) as IncidentEvent }));
}

async function withThreads(db: Db, incidentIds: readonly string[]): Promise<Set<string>> {
  const rows = await db
    .selectFrom('messages')
    .select('subject')
    .where('kind', '=', 'incident')
    .where('subject', 'in', incidentIds)
    .execute();
  return new Set(rows.map((row) => row.subject));
}
