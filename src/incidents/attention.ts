import { record } from '../audit/log.ts';
import { DAY } from '../model/duration.ts';
import type { Actor } from '../model/request.ts';
import type { IncidentEvent } from '../model/timeline.ts';
import type { Action } from '../permissions/authorizer.ts';
import type { Db, Store, Tx } from '../store/store.ts';
import { NOT_SNOOZED, refreshIncidentMessages, SLIM_COLUMNS, type SlimRow, updateIncidents } from './rows.ts';
import { ownNamespaces } from './silences.ts';
import { addToTimelines } from './timeline.ts';

/** Without a limit, an incident that never changes would be hidden for ever. */
const MAX_SNOOZE = DAY;

export type AttentionResult = 'done' | 'already' | 'closed' | 'needs-role';

/** A duration, `until-it-changes`, or `off` to end one. */
export type SnoozeFor = number | 'until-it-changes' | 'off';

/** One incident, or all those of a summary. */
export type Selection = { readonly id: string } | { readonly summary_id: string };

export interface Responder {
  readonly actor: Actor;
  /** Anyone in the channel can press a button. Only someone who is responsible for an incident stops its reminder. */
  readonly responsible: boolean;
}

/** What someone must be allowed, to be responsible for these incidents. Nothing, if none is open. */
export async function responsibilityFor(db: Db, selection: Selection): Promise<Action | undefined> {
  const rows = await selectOpen(db, selection);
  const each = rows.map(ownNamespaces);
  const namespaces = each.some(({ length }) => length === 0) ? [] : [...new Set(each.flat())];
  return rows[0] && { act: 'acknowledge', cluster: rows[0].cluster, namespaces };
}

/** Takes over a single incident from someone else. In a summary, it takes only those that nobody has. */
export function acknowledge(store: Store, selection: Selection, responder: Responder): Promise<AttentionResult> {
  const { actor: by, responsible } = responder;
  const replaces = ({ acked_by, ack_stops_reminder }: SlimRow): boolean => {
    if (acked_by === null) return true;
    if (responsible !== (ack_stops_reminder === 1)) return responsible;
    return 'id' in selection && (JSON.parse(acked_by) as Actor).id !== by.id;
  };
  return store.transaction(async (tx) => {
    const open = await selectOpen(tx.db, selection);
    if (open.length === 0) return 'closed';
    const rows = open.filter(replaces);
    if (rows.length === 0) return responsible ? 'already' : 'needs-role';
    const change = { acked_by: JSON.stringify(by), acked_at: tx.now, ack_stops_reminder: Number(responsible) };
    await updateIncidents(tx, rows, change);
    await note(tx, rows, { kind: 'acknowledged', by, ...(!responsible && { withoutRole: true }) });
    return 'done';
  });
}

export function snooze(store: Store, id: string, responder: Responder, span: SnoozeFor): Promise<AttentionResult> {
  const { actor: by, responsible } = responder;
  return store.transaction(async (tx) => {
    const [row] = await selectOpen(tx.db, { id });
    if (!row) return 'closed';
    if (span === 'off') {
      if (row.snoozed_by === null) return 'already';
      await updateIncidents(tx, [row], NOT_SNOOZED);
      await note(tx, [row], { kind: 'unsnoozed', by });
      return 'done';
    }
    // Only a critical has a reminder, and a rise in severity ends any snooze.
    if (row.severity === 'critical' && !responsible) return 'needs-role';
    const endsOnChange = span === 'until-it-changes';
    const until = tx.now + (endsOnChange ? MAX_SNOOZE : span);
    await updateIncidents(tx, [row], {
      snoozed_by: JSON.stringify(by),
      snoozed_until: until,
      snooze_ends_on_change: Number(endsOnChange),
    });
    await note(tx, [row], { kind: 'snoozed', by, until });
    return 'done';
  });
}

function selectOpen(db: Db, selection: Selection): Promise<SlimRow[]> {
  return db
    .selectFrom('incidents')
    .select(SLIM_COLUMNS)
    .where('status', '=', 'open')
    .where((row) => row.and(selection))
    .execute();
}

async function note(tx: Tx, rows: readonly SlimRow[], event: Extract<IncidentEvent, { by: Actor }>): Promise<void> {
  await addToTimelines(
    tx,
    rows.map((incident) => ({ incident, event, inThread: true })),
  );
  await refreshIncidentMessages(tx, rows);
  await record(tx, {
    action: `incident.${event.kind}`,
    actor: event.by,
    cluster: rows[0]?.cluster,
    objects: rows.map((row) => row.cause),
    incidentId: rows.length === 1 ? rows[0]?.id : undefined,
  });
}
