import { record } from '../audit/log.ts';
import { maskCredentials } from '../model/credentials.ts';
import type { Note } from '../model/occurrence.ts';
import type { Store } from '../store/store.ts';
import { updateLatest } from './history/record.ts';
import { refreshIncidentMessages } from './rows.ts';
import { addToTimelines } from './timeline.ts';

export const MAX_NOTE = 500;

/** A closed incident takes notes too: what fixed it is often written down afterwards. False if there is no such incident. */
export function addNote(store: Store, id: string, { by, text }: Note): Promise<boolean> {
  const note = { by, text: maskCredentials(text) };
  return store.transaction(async (tx) => {
    const incident = await tx.db
      .selectFrom('incidents')
      .select(['id', 'cluster', 'cause', 'summary_id'])
      .where('id', '=', id)
      .executeTakeFirst();
    if (!incident) return false;
    await addToTimelines(tx, [{ incident, event: { kind: 'noted', ...note }, inThread: true }]);
    await updateLatest(tx, [id], { note: JSON.stringify(note) });
    await refreshIncidentMessages(tx, [incident]);
    const { cluster, cause } = incident;
    await record(tx, {
      action: 'incident.noted',
      actor: by,
      cluster,
      objects: [cause],
      why: note.text,
      incidentId: id,
    });
    return true;
  });
}
