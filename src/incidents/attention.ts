import { record } from '../audit/log.ts';
import { DAY } from '../model/duration.ts';
import type { IncidentEvent } from '../model/timeline.ts';
import type { Actor } from '../model/request.ts';
import type { Store, Tx } from '../store/store.ts';
import { addToTimelines } from './timeline.ts';
import { amendIncidents, LIGHT_COLUMNS, type LightRow, NOT_SNOOZED, redraw } from './rows.ts';

/** Without a limit, an incident that never changes would be hidden for ever. */
const MAX_SNOOZE = DAY;

export type Attended = 'done' | 'already' | 'closed';

/** A duration, `until-it-changes`, or `off` to end one. */
export type SnoozeFor = number | 'until-it-changes' | 'off';

export function acknowledge(store: Store, id: string, by: Actor): Promise<Attended> {
  return store.transaction(async (tx) => {
    const [row] = await openWhere(tx, 'id', id);
    if (!row) return 'closed';
    if (row.acked_by && (JSON.parse(row.acked_by) as Actor).id === by.id) return 'already';
    await amendIncidents(tx, [row], { acked_by: JSON.stringify(by), acked_at: tx.now, ack_stops_reminder: 1 });
    await note(tx, [row], { kind: 'acknowledged', by });
    return 'done';
  });
}

/** Takes every incident of a summary that nobody has yet. */
export function acknowledgeSummary(store: Store, summaryId: string, by: Actor): Promise<Attended> {
  return store.transaction(async (tx) => {
    const open = await openWhere(tx, 'summary_id', summaryId);
    const rows = open.filter((row) => row.acked_by === null);
    if (rows.length === 0) return open.length === 0 ? 'closed' : 'already';
    await amendIncidents(tx, rows, { acked_by: JSON.stringify(by), acked_at: tx.now, ack_stops_reminder: 1 });
    await note(tx, rows, { kind: 'acknowledged', by });
    return 'done';
  });
}

export function snooze(store: Store, id: string, by: Actor, span: SnoozeFor): Promise<Attended> {
  return store.transaction(async (tx) => {
    const [row] = await openWhere(tx, 'id', id);
    if (!row) return 'closed';
    if (span === 'off') {
      if (row.snoozed_by === null) return 'already';
      await amendIncidents(tx, [row], NOT_SNOOZED);
      await note(tx, [row], { kind: 'unsnoozed', by });
      return 'done';
    }
    const endsOnChange = span === 'until-it-changes';
    const until = tx.now + (endsOnChange ? MAX_SNOOZE : span);
    const change = {
      snoozed_by: JSON.stringify(by),
      snoozed_until: until,
      snooze_ends_on_change: Number(endsOnChange),
    };
    await amendIncidents(tx, [row], change);
    await note(tx, [row], { kind: 'snoozed', by, until });
    return 'done';
  });
}

function openWhere(tx: Tx, column: 'id' | 'summary_id', value: string): Promise<LightRow[]> {
  return tx.db
    .selectFrom('incidents')
    .select(LIGHT_COLUMNS)
    .where('status', '=', 'open')
    .where(column, '=', value)
    .execute();
}

async function note(
  tx: Tx,
  rows: readonly LightRow[],
  happening: Extract<IncidentEvent, { by: Actor }>,
): Promise<void> {
  await addToTimelines(
    tx,
    rows.map((incident) => ({ incident, happening, tell: true })),
  );
  await redraw(tx, rows);
  await record(tx, {
    action: `incident.${happening.kind}`,
    actor: happening.by,
    cluster: rows[0]?.cluster,
    objects: rows.map((row) => row.cause),
    incidentId: rows.length === 1 ? rows[0]?.id : undefined,
  });
}
