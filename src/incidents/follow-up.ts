import { HOUR, MINUTE } from '../lib/duration.ts';
import { groupBy } from '../lib/order.ts';
import { LIVE_STATES } from '../model/request.ts';
import { postAnnouncement } from '../store/announcements.ts';
import { latestMessage } from '../store/outbox.ts';
import type { Db, Tx } from '../store/store.ts';
import { announce, announceSeparately } from './announce.ts';
import { endAcknowledgements } from './attention.ts';
import { readHeldNodes } from './clusters.ts';
import { readHolds } from './holds.ts';
import {
  NOT_SNOOZED,
  openRows,
  refreshHandoffs,
  refreshIncidentMessages,
  selectOpen,
  SLIM_COLUMNS,
  type SlimRow,
  updateIncidents,
} from './rows.ts';
import { activeSilences, covers, markSilenced } from './silences.ts';
import { addToTimelines } from './timeline.ts';

const REMIND_AFTER = 15 * MINUTE;
export const ACK_LIFE = 12 * HOUR;
const MAX_TITLES = 5;

/** Ends expired snoozes and acknowledgements, and sends the announcements and reminders that are due. */
export async function followUp(tx: Tx, cluster: string): Promise<void> {
  const silences = await activeSilences(tx.db, tx.now);
  const readOpen = (): Promise<SlimRow[]> =>
    silences.length > 0 ? openRows(tx.db, cluster) : rowsToFollow(tx.db, cluster);
  let open = await readOpen();
  if (await expire(tx, open)) open = await readOpen();
  await markSilenced(tx, open, silences);

  const active = open.filter((row) => row.clear_since === null);
  const returned = await returnedWhileFenced(tx, cluster, active);
  for (const row of returned) await announceSeparately(tx, row);

  const unmuted = active.filter(
    (row) =>
      row.severity !== 'notice' &&
      row.snoozed_by === null &&
      !returned.includes(row) &&
      !silences.some(({ scope }) => covers(scope, row)),
  );
  await announce(tx, unmuted);
  await remind(tx, cluster, unmuted);
}

/** The open incidents for which something can fall due, and the others in a channel with news, which decide its flood. */
async function rowsToFollow(db: Db, cluster: string): Promise<SlimRow[]> {
  const marks = ['news', 'snoozed_by', 'acked_at', 'silence_id', 'copies'] as const;
  const withNews = selectOpen(db, cluster).where('news', 'is not', null).where('severity', '!=', 'notice');
  return selectOpen(db, cluster)
    .select(SLIM_COLUMNS)
    .where((row) =>
      row.or([
        ...marks.map((column) => row(column, 'is not', null)),
        row('severity', '=', 'critical').and('reminded_at', 'is', null),
        row('channel', 'in', withNews.select('channel')),
      ]),
    )
    .execute();
}

/** Returns whether any snooze or acknowledgement expired. */
async function expire(tx: Tx, open: readonly SlimRow[]): Promise<boolean> {
  const woken = open.filter((row) => row.snoozed_by !== null && (row.snoozed_until ?? 0) <= tx.now);
  await updateIncidents(tx, woken, { ...NOT_SNOOZED, news: 'woke' });
  await refreshIncidentMessages(tx, woken);

  const dropped = open.filter((row) => row.acked_at !== null && row.acked_at <= tx.now - ACK_LIFE);
  await updateIncidents(tx, dropped, { handoff: null, reminded_at: null });
  await refreshHandoffs(tx, dropped);
  await endAcknowledgements(tx, dropped);
  return woken.length + dropped.length > 0;
}

/** A node that stuckbot fenced and that is Ready again is dangerous, so no silence or summary hides it. */
async function returnedWhileFenced(tx: Tx, cluster: string, active: readonly SlimRow[]): Promise<SlimRow[]> {
  const unannounced = active.filter((row) => row.news !== null);
  if (unannounced.length === 0) return [];
  const fenced = (await readHolds(tx.db)).filter((hold) => hold.cluster === cluster && hold.how === 'fenced');
  const returned = (await readHeldNodes(tx.db, cluster)).filter(
    (node) => node.fenced && node.ready && fenced.some(({ subject }) => subject.name === node.name),
  );
  return unannounced.filter((row) => returned.some(({ name }) => row.cause === `Node/${name}`));
}

async function remind(tx: Tx, cluster: string, unmuted: readonly SlimRow[]): Promise<void> {
  const overdue = unmuted.filter(
    (row) =>
      row.severity === 'critical' &&
      row.news === null &&
      row.ack_stops_reminder === 0 &&
      row.reminded_at === null &&
      (row.told_at ?? tx.now) <= tx.now - REMIND_AFTER,
  );
  if (overdue.length === 0) return;
  const live = await tx.db.selectFrom('requests').select('incident_id').where('state', 'in', LIVE_STATES).execute();
  const unattended = overdue.filter((row) => !live.some((request) => request.incident_id === row.id));
  await updateIncidents(tx, unattended, { reminded_at: tx.now });

  for (const [channel, rows] of groupBy(unattended, (row) => row.channel)) {
    const inThread = rows.length === 1 && (await latestMessage(tx.db, 'incident', rows[0].id)) !== undefined;
    await addToTimelines(
      tx,
      rows.map((row) => ({
        incident: row,
        event: { kind: 'reminded', title: row.title, mention: row.mention ?? undefined },
        inThread,
      })),
    );
    if (inThread) continue;
    const titles = rows.slice(0, MAX_TITLES).map((row) => row.title);
    const mentions = [...new Set(rows.flatMap((row) => row.mention ?? []))];
    await postAnnouncement(
      tx,
      { kind: 'reminders', cluster, titles, total: rows.length, mentions },
      { cluster, channel },
    );
  }
}
