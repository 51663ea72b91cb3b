import { DAY } from '../lib/duration.ts';
import { LIVE_STATES } from '../model/request.ts';
import type { IncidentEvent } from '../model/timeline.ts';
import { endAbandonedRuns } from '../requests/abandoned.ts';
import { postAnnouncement } from '../store/announcements.ts';
import { batches } from '../store/batches.ts';
import { FLEET } from '../store/outbox.ts';
import type { Tx } from '../store/store.ts';
import { SCAN_GRACE } from './clusters.ts';
import { close } from './lifecycle.ts';
import { applyTransitions } from './reconcile.ts';
import { openRows } from './rows.ts';
import { advanceSilences } from './silences.ts';

const FORGET_CLUSTER_AFTER = 7 * DAY;
/** Keeps one transaction short. The rest goes next time. */
const MAX_PRUNED = 500;

/** A dead replica cannot report its clusters or end its runs, so the holder of the fleet's lease does. */
export async function reportUnwatched(tx: Tx, ownClusters: readonly string[]): Promise<void> {
  await endAbandonedRuns(tx);
  const late = await tx.db
    .selectFrom('clusters')
    .select(['name', 'scanned_at', 'told'])
    .where('next_scan_at', '<', tx.now - SCAN_GRACE)
    .execute();
  for (const { name, scanned_at, told } of late) {
    if (scanned_at < tx.now - FORGET_CLUSTER_AFTER && !ownClusters.includes(name))
      await forgetCluster(tx, name, { kind: 'abandoned' });
    else if (told !== 'unwatched') {
      await tx.db
        .updateTable('clusters')
        .set({ told: 'unwatched', told_at: tx.now })
        .where('name', '=', name)
        .execute();
      await postAnnouncement(tx, { kind: 'unwatched', cluster: name, since: scanned_at }, { cluster: FLEET });
    }
  }
}

/** Closes a cluster's open incidents without calling them resolved, and frees its name. */
export async function forgetCluster(
  tx: Tx,
  cluster: string,
  ending: Extract<IncidentEvent, { kind: 'abandoned' }>,
): Promise<void> {
  for (const rows of batches(await openRows(tx.db, cluster))) {
    await applyTransitions(
      tx,
      rows.map((row) => close(row, ending, tx.now)),
    );
  }
  await tx.db.updateTable('messages').set({ cluster: FLEET }).where('cluster', '=', cluster).execute();
  await tx.db.updateTable('pages').set({ lease: FLEET }).where('lease', '=', cluster).execute();
  await tx.db.deleteFrom('cluster_uids').where('cluster', '=', cluster).execute();
  await tx.db.deleteFrom('clusters').where('name', '=', cluster).execute();
}

/** Removes what closed more than `retention` ago. Requests and the audit log stay. */
export async function prune(tx: Tx, retention: number): Promise<void> {
  const before = tx.now - retention;
  const live = tx.db
    .selectFrom('requests')
    .select('incident_id')
    .where('state', 'in', LIVE_STATES)
    .where('incident_id', 'is not', null);
  const old = await tx.db
    .selectFrom('incidents')
    .select('id')
    .where('status', '!=', 'open')
    .where('closed_at', '<', before)
    .where('id', 'not in', live)
    .limit(MAX_PRUNED)
    .execute();
  const ids = old.map(({ id }) => id);
  if (ids.length > 0) {
    await tx.db
      .deleteFrom('messages')
      .where((row) => row.or([row('subject', 'in', ids), row('incident_id', 'in', ids)]))
      .execute();
    await tx.db.deleteFrom('moments').where('incident_id', 'in', ids).execute();
    await tx.db.deleteFrom('incidents').where('id', 'in', ids).execute();
  }
  await pruneOccurrences(tx, before, ids);
  const summaries = tx.db.selectFrom('incidents').select('summary_id').where('summary_id', 'is not', null);
  await tx.db
    .deleteFrom('messages')
    .where('kind', 'in', ['moment', 'summary'])
    .where('created_at', '<', before)
    .where('subject', 'not in', summaries)
    .execute();
  await tx.db.deleteFrom('moments').where('incident_id', 'is', null).where('at', '<', before).execute();
  await advanceSilences(tx);
  await tx.db.deleteFrom('silences').where('ends_at', '<', before).execute();
}

/** An incident that keeps returning is never pruned, but its old occurrences are. Its latest goes only with it. */
async function pruneOccurrences({ db }: Tx, before: number, prunedIncidents: readonly string[]): Promise<void> {
  const old = await db
    .selectFrom('occurrences')
    .innerJoin('incidents', 'incidents.id', 'incident_id')
    .select('occurrences.id')
    .where('ended_at', '<', before)
    .whereRef('occurrences.opened_at', '<', 'incidents.opened_at')
    .limit(MAX_PRUNED)
    .execute();
  for (const ids of batches(prunedIncidents))
    old.push(...(await db.selectFrom('occurrences').select('id').where('incident_id', 'in', ids).execute()));
  for (const ids of batches(old.map(({ id }) => id))) {
    await db.deleteFrom('occurrence_workloads').where('occurrence_id', 'in', ids).execute();
    await db.deleteFrom('occurrences').where('id', 'in', ids).execute();
  }
}
