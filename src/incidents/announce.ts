import { HOUR, MINUTE } from '../model/duration.ts';
import { groupBy } from '../model/order.ts';
import { orderedId } from '../store/ids.ts';
import { addMessage, latestMessage, ORDINARY, refreshMessages, URGENT } from '../store/outbox.ts';
import type { Tx } from '../store/store.ts';
import { addToTimelines, readTimeline } from './timeline.ts';
import { amendIncidents, type LightRow } from './rows.ts';

const MAX_ALONE = 5;
/** Incidents that open within this time of each other, and still stand, have opened together. */
const TOGETHER = 5 * MINUTE;
/** A severity can swing with every pod that comes and goes. The same rise is news once in this time. */
const SAME_RISE = HOUR;

/**
 * Tells people the news of a cluster's incidents: one message each for a few, and a summary for a flood.
 * `audible` are those that stand, and are neither notices, silenced nor snoozed.
 */
export async function announce(tx: Tx, audible: readonly LightRow[]): Promise<void> {
  const stale = new Set<LightRow>();
  for (const row of audible) if (await isOldNews(tx, row)) stale.add(row);
  await amendIncidents(tx, [...stale], { news: null });
  const risen = audible.filter((row) => row.news === 'escalated' && !stale.has(row));
  await amendIncidents(tx, risen, { reminded_at: null });

  for (const group of groupBy(audible, (row) => `${row.channel} ${row.severity}`).values()) {
    const fresh = group
      .filter((row) => row.news !== null && !stale.has(row))
      .sort((a, b) => a.cause.localeCompare(b.cause, 'en', { numeric: true }));
    const [first] = fresh;
    if (!first) continue;

    // Latecomers to a summary bear its time, so their own is counted too: a flood is not over while it trickles on.
    const recent = group.filter(
      (row) => row.news === null && Math.max(row.told_at ?? 0, row.opened_at) > tx.now - TOGETHER,
    );
    const room = Math.max(0, MAX_ALONE - recent.length);
    const alone = first.severity === 'critical' || fresh.length <= room ? fresh.slice(0, room) : [];
    for (const row of alone) await announceAlone(tx, row);
    await summarise(tx, fresh.slice(alone.length), recent);
  }
}

/** Whether its channel has heard this already. */
async function isOldNews({ db, now }: Tx, { id, news, channel, severity, told_at }: LightRow): Promise<boolean> {
  if (news === 'rerouted') {
    const messages = db.selectFrom('messages').select('id').where('kind', '=', 'incident').where('subject', '=', id);
    return (await messages.where('channel', '=', channel).executeTakeFirst()) !== undefined;
  }
  if (news !== 'escalated' || (told_at ?? 0) <= now - SAME_RISE) return false;
  const last = (await readTimeline(db, id)).findLast(({ data }) => data.kind === 'raised');
  return last?.data.kind === 'raised' && last.data.severity === severity && last.at === told_at;
}

export async function announceAlone(tx: Tx, row: LightRow): Promise<void> {
  const { id, cluster, channel, title, severity, news, mention } = row;
  const message = await latestMessage(tx.db, 'incident', id);
  if (message?.channel === channel) {
    // An edit notifies nobody, so this reply is broadcast.
    const happening = {
      kind: 'raised',
      news: news ?? 'opened',
      title,
      severity,
      mention: mention ?? undefined,
    } as const;
    await addToTimelines(tx, [{ incident: row, happening, tell: true }]);
  } else {
    await addMessage(tx, { kind: 'incident', subject: id, cluster, channel, priority: priorityOf(row) });
  }
  await amendIncidents(tx, [row], { news: null, told_at: tx.now, summary_id: null });
  if (row.summary_id) await refreshMessages(tx, 'summary', [row.summary_id]);
}

async function summarise(tx: Tx, rows: readonly LightRow[], recent: readonly LightRow[]): Promise<void> {
  const [first] = rows;
  if (!first) return;
  const joined = joinable(rows, recent, tx.now);
  const summary_id = joined?.summary_id ?? orderedId(tx.now);
  // Sharing the summary's time gives its members one reminder between them, and lets the summary go out of date.
  await amendIncidents(tx, rows, { news: null, told_at: joined?.told_at ?? tx.now, summary_id });
  await refreshMessages(tx, 'summary', [...new Set([summary_id, ...rows.flatMap((row) => row.summary_id ?? [])])]);
  if (joined) return;
  const { cluster, channel } = first;
  await addMessage(tx, { kind: 'summary', subject: summary_id, cluster, channel, priority: priorityOf(first) });
}

/** A member of the newest summary, unless that is old, or someone is yet to be mentioned: an edit pings nobody. */
function joinable(rows: readonly LightRow[], recent: readonly LightRow[], now: number): LightRow | undefined {
  const members = recent.filter((row) => row.summary_id !== null && (row.told_at ?? 0) > now - TOGETHER);
  const mentioned = new Set(members.map((row) => row.mention));
  if (rows.some(({ mention }) => mention !== null && !mentioned.has(mention))) return undefined;
  return members.toSorted((a, b) => (b.told_at ?? 0) - (a.told_at ?? 0))[0];
}

function priorityOf({ severity }: LightRow): number {
  return severity === 'critical' ? URGENT : ORDINARY;
}
