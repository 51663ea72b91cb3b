import { HOUR, MINUTE } from '../model/duration.ts';
import { type Actor, LIVE_STATES } from '../model/request.ts';
import { groupBy } from '../scanners/order.ts';
import { postAnnouncement } from '../store/announcements.ts';
import { latestMessage } from '../store/outbox.ts';
import type { Tx } from '../store/store.ts';
import { announce, announceAlone } from './announce.ts';
import { readHolds } from './holds.ts';
import { openRows } from './reconcile.ts';
import { amendIncidents, type LightRow, NOT_ACKED, NOT_SNOOZED, redraw } from './rows.ts';
import { activeSilences, covers } from './silences.ts';
import { addToTimelines } from './timeline.ts';

const REMIND_AFTER = 15 * MINUTE;
export const ACK_LIFE = 12 * HOUR;
const MAX_TITLES = 5;

/** Everything that falls due for a cluster's open incidents: lapses, announcements and reminders. */
export async function followUp(tx: Tx, cluster: string): Promise<void> {
  let open = await openRows(tx.db, cluster);
  if (await lapse(tx, open)) open = await openRows(tx.db, cluster);

  const standing = open.filter((row) => row.clear_since === null);
  const returned = await returnedWhileFenced(tx, cluster, standing);
  for (const row of returned) await announceAlone(tx, row);

  const silences = await activeSilences(tx.db, tx.now);
  const audible = standing.filter(
    (row) =>
      row.severity !== 'notice' &&
      row.snoozed_by === null &&
      !returned.includes(row) &&
      !silences.some(({ scope }) => covers(scope, row)),
  );
  await announce(tx, audible);
  await remind(tx, cluster, audible);
}

/** Ends snoozes and acknowledgements whose time is up. Says whether there were any. */
async function lapse(tx: Tx, open: readonly LightRow[]): Promise<boolean> {
  const woken = open.filter((row) => row.snoozed_until !== null && row.snoozed_until <= tx.now);
  await amendIncidents(tx, woken, { ...NOT_SNOOZED, news: 'woke' });

  const dropped = open.filter((row) => row.acked_at !== null && row.acked_at <= tx.now - ACK_LIFE);
  await amendIncidents(tx, dropped, { ...NOT_ACKED, reminded_at: null });
  await addToTimelines(
    tx,
    dropped.map((row) => ({
      incident: row,
      happening: { kind: 'ack-lapsed', by: JSON.parse(row.acked_by ?? '') as Actor },
      tell: true,
    })),
  );
  await redraw(tx, [...woken, ...dropped]);
  return woken.length + dropped.length > 0;
}

/** A node that stuckbot fenced and that is Ready again is dangerous, so no silence or summary hides it. */
async function returnedWhileFenced(tx: Tx, cluster: string, standing: readonly LightRow[]): Promise<LightRow[]> {
  const unannounced = standing.filter((row) => row.news !== null);
  if (unannounced.length === 0) return [];
  const holds = await readHolds(tx.db);
  const returned = holds.filter((hold) => hold.cluster === cluster && hold.how === 'fenced' && hold.ready);
  return unannounced.filter((row) => returned.some(({ node }) => row.cause === `Node/${node}`));
}

async function remind(tx: Tx, cluster: string, audible: readonly LightRow[]): Promise<void> {
  const overdue = audible.filter(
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
  await amendIncidents(tx, unattended, { reminded_at: tx.now });

  for (const [channel, rows] of groupBy(unattended, (row) => row.channel)) {
    const inThread = rows.length === 1 && (await latestMessage(tx.db, 'incident', rows[0].id)) !== undefined;
    await addToTimelines(
      tx,
      rows.map((row) => ({
        incident: row,
        happening: { kind: 'reminded', title: row.title, mention: row.mention ?? undefined },
        tell: inThread,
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
