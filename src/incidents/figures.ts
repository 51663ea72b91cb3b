import { readPauses } from '../requests/pause.ts';
import type { Store } from '../store/store.ts';
import { type ClusterState, readClusters } from './clusters.ts';
import { ACK_LIFE } from './follow-up.ts';
import { activeSilences, covers } from './silences.ts';

/** The values of the metrics. Durations are in milliseconds. */
export interface Figures {
  readonly clusters: readonly (ClusterState & { readonly unattendedFor: number })[];
  readonly incidents: readonly { cluster: string; severity: string; type: string; total: number }[];
  readonly requests: readonly { cluster: string; fix: string; state: string; total: number }[];
  readonly messagesDue: number;
  readonly longestWait: number;
  readonly paused: boolean;
}

export async function readFigures(store: Store): Promise<Figures> {
  const { db } = store;
  const now = await store.now();
  const total = db.fn.countAll<number>().as('total');
  const open = db.selectFrom('incidents').where('status', '=', 'open');
  const [clusters, silences, criticals, incidents, requests, due, pauses] = await Promise.all([
    readClusters(db, now),
    activeSilences(db, now),
    open
      .select(['cluster', 'type', 'topics', 'cause', 'namespaces', 'labels', 'opened_at'])
      .where('severity', '=', 'critical')
      .where('clear_since', 'is', null)
      // Scans clear these when they run out, but scans may have stopped.
      .where((row) => row.or([row('ack_stops_reminder', '=', 0), row('acked_at', '<=', now - ACK_LIFE)]))
      .where((row) => row.or([row('snoozed_by', 'is', null), row('snoozed_until', '<=', now)]))
      .orderBy('opened_at')
      .execute(),
    open.select(['cluster', 'severity', 'type', total]).groupBy(['cluster', 'severity', 'type']).execute(),
    db.selectFrom('requests').select(['cluster', 'fix', 'state', total]).groupBy(['cluster', 'fix', 'state']).execute(),
    db
      .selectFrom('messages')
      .select(({ fn }) => [total, fn.min<number | null>('wanted_at').as('oldest')])
      .whereRef('wanted', '>', 'sent')
      .executeTakeFirstOrThrow(),
    readPauses(db),
  ]);
  const oldestOn = (cluster: string): number =>
    criticals.find((row) => row.cluster === cluster && !silences.some(({ scope }) => covers(scope, row)))?.opened_at ??
    now;
  return {
    clusters: clusters.map((cluster) => ({ ...cluster, unattendedFor: now - oldestOn(cluster.name) })),
    incidents,
    requests,
    messagesDue: due.total,
    longestWait: now - (due.oldest ?? now),
    paused: pauses.length > 0,
  };
}
