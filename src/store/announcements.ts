import type { Announcement } from '../model/timeline.ts';
import { orderedId } from './ids.ts';
import { addMessage, ORDINARY, URGENT } from './outbox.ts';
import type { Tx } from './store.ts';

/** Queues a message that belongs to no incident, for `channel` or else the default one. */
export async function postAnnouncement(
  tx: Tx,
  announcement: Announcement,
  to: { cluster: string; channel?: string },
): Promise<void> {
  const id = orderedId(tx.now);
  const row = { id, incident_id: null, cluster: to.cluster, at: tx.now, data: JSON.stringify(announcement) };
  await tx.db.insertInto('moments').values(row).execute();
  await addMessage(tx, {
    kind: 'moment',
    subject: id,
    ...to,
    priority: announcement.kind === 'digest' ? ORDINARY : URGENT,
  });
}
