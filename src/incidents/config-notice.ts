import type { ConfigNotice } from '../model/timeline.ts';
import { postAnnouncement } from '../store/announcements.ts';
import { FLEET } from '../store/outbox.ts';
import type { Tx } from '../store/store.ts';

/** Tells the channel once, however many replicas read the file. A file that is in use is news only after a problem. */
export async function announceConfig(tx: Tx, notice: ConfigNotice): Promise<void> {
  const [cluster = FLEET] = notice.clusters;
  const last = await tx.db
    .selectFrom('moments')
    .select('data')
    .where('incident_id', 'is', null)
    .where('cluster', '=', cluster)
    .where('data', 'like', '{"kind":"config",%')
    .orderBy('id', 'desc')
    .limit(1)
    .executeTakeFirst();
  const hadProblem = last !== undefined && (JSON.parse(last.data) as ConfigNotice).state !== 'in-use';
  const isNews = notice.state === 'in-use' ? hadProblem : last?.data !== JSON.stringify(notice);
  if (isNews) await postAnnouncement(tx, notice, { cluster });
}
