import type { Diagnosis } from '../model/diagnosis.ts';
import { DAY, HOUR, MINUTE } from '../model/duration.ts';
import { compareSeverity, type Incident } from '../model/incident.ts';
import type { IncidentEvent } from '../model/timeline.ts';
import type { Pausable } from '../model/pausable.ts';
import type { IncidentRow } from '../store/alert-tables.ts';
import { type Placement, place, type Routing } from './routes.ts';
import { snapshotOf, factColumns, fingerprintOf, type LightRow, NOT_ACKED, NOT_SNOOZED, offerKey } from './rows.ts';

/** Drivers reword an error on every retry. That is kept, but not on every scan. */
const EVIDENCE_INTERVAL = 15 * MINUTE;
/** A warning that returns this soon is told in its thread alone. */
const QUIET_RETURN = HOUR;
/** After this long, the old thread is too far up the channel to be found. */
const THREAD_LIFE = DAY;

export interface Rules extends Routing {
  readonly resolveAfter: number;
}

/** What a scan means for one incident. */
export interface Turn {
  readonly row: LightRow;
  readonly write: { readonly insert: IncidentRow } | { readonly update: Partial<IncidentRow> };
  /** For the timeline alone. */
  readonly noted?: readonly IncidentEvent[];
  /** For the timeline and the thread. */
  readonly told?: readonly IncidentEvent[];
  readonly newThread?: boolean;
}

/** `known` holds the cluster's open incidents, and closed ones that the diagnosis has found again. */
export function* turnsOf(
  diagnosis: Diagnosis,
  known: ReadonlyMap<string, LightRow>,
  rules: Rules,
  now: number,
): Pausable<Turn[]> {
  const unread = new Set(diagnosis.unread.map(({ kind }) => kind));
  const outOfSight = (row: LightRow): boolean =>
    unread.size > 0 && (JSON.parse(row.basis) as string[]).some((kind) => unread.has(kind));

  const fencedButReady = new Set(
    diagnosis.heldNodes?.filter(({ fenced, ready }) => fenced && ready).map(({ name }) => `Node/${name}`),
  );

  const turnOf = (diagnosed: Incident): Turn | undefined => {
    const incident = restingOnAffected(diagnosed, unread);
    const placement = place(incident, rules);
    const row = known.get(incident.id);
    if (!row) return open(incident, placement, now);
    if (row.status !== 'open') return reopen(row, incident, placement, { now, urgent: fencedButReady.has(row.cause) });
    // With part of the cluster unread, an incident only looks milder.
    if (outOfSight(row) && compareSeverity(placement.severity, row.severity) >= 0) return unclear(row);
    return update(row, incident, placement, { now, seesAll: unread.size === 0 });
  };
  const present: (Turn | undefined)[] = [];
  for (const incident of diagnosis.incidents) {
    present.push(turnOf(incident));
    yield;
  }

  const found = new Set(diagnosis.incidents.map(({ id }) => id));
  const ignored = new Set(diagnosis.ignored);
  const waiting = new Set(diagnosis.waiting.flatMap(({ id, absorbed }) => [id, ...absorbed]));
  const roots = new Map(diagnosis.incidents.flatMap((root) => root.absorbed.map((id) => [id, root] as const)));
  const missing = [...known.values()].filter((row) => row.status === 'open' && !found.has(row.id));
  const absent = missing.map((row) => {
    if (ignored.has(row.id)) return close(row, { kind: 'ignored' }, now);
    if (outOfSight(row) || waiting.has(row.id)) return unclear(row);
    const root = roots.get(row.id);
    if (root) return close(row, { kind: 'superseded', by: root.id, title: root.title }, now);
    const clearSince = row.clear_since ?? now;
    if (now - clearSince >= rules.resolveAfter) return close(row, { kind: 'resolved', clearSince }, now);
    return row.clear_since === null ? { row, write: { update: { clear_since: now } } } : undefined;
  });
  return [...present, ...absent].filter((turn) => turn !== undefined);
}

/** That what it hurt has recovered must be seen too, unless that was only ever known by name. */
function restingOnAffected(incident: Incident, unread: ReadonlySet<string>): Incident {
  const kinds = incident.affected.map(({ kind }) => kind).filter((kind) => !unread.has(kind));
  return { ...incident, basis: [...new Set([...incident.basis, ...kinds])] };
}

const OPEN = { status: 'open', clear_since: null, closed_at: null, superseded_by: null, ...NOT_ACKED } as const;
const UNTOLD = { told_at: null, summary_id: null, reminded_at: null } as const;

function open(incident: Incident, placement: Placement, now: number): Turn {
  const state = { ...OPEN, ...UNTOLD, ...NOT_SNOOZED, news: 'opened', opened_at: now, noted_at: now } as const;
  const row = { ...factColumns(incident, placement), ...state };
  return { row, write: { insert: row }, noted: [{ kind: 'opened', exhibit: snapshotOf(incident, placement) }] };
}

function reopen(
  row: LightRow,
  incident: Incident,
  placement: Placement,
  { now, urgent }: { now: number; urgent: boolean },
): Turn {
  const away = now - (row.closed_at ?? now);
  const asBefore = row.told_at !== null && row.channel === placement.channel;
  const quiet = away < QUIET_RETURN && asBefore && placement.severity !== 'critical' && !urgent;
  const change: Partial<IncidentRow> = {
    ...factColumns(incident, placement),
    ...OPEN,
    ...(quiet ? {} : { ...UNTOLD, news: 'reopened' }),
    opened_at: now,
    noted_at: now,
  };
  const reopened: IncidentEvent[] = [{ kind: 'reopened', exhibit: snapshotOf(incident, placement) }];
  return { row, write: { update: change }, [quiet ? 'told' : 'noted']: reopened, newThread: away > THREAD_LIFE };
}

function update(
  row: LightRow,
  incident: Incident,
  placement: Placement,
  scan: { now: number; seesAll: boolean },
): Turn | undefined {
  if (fingerprintOf(incident, placement) === row.fingerprint) return unclear(row);
  const { now, seesAll } = scan;
  const offered = JSON.parse(row.offered) as string[];
  // A guard that cannot read withholds its fix. Neither that nor the fix's return is news.
  const columns = factColumns(incident, placement, seesAll ? [] : offered);
  const changed = columns.gist !== row.gist;
  const worth = changed || now - row.noted_at >= EVIDENCE_INTERVAL;
  const direction = compareSeverity(placement.severity, row.severity);
  const change: Partial<IncidentRow> = {
    ...columns,
    clear_since: null,
    ...(worth && { noted_at: now }),
    ...(direction === 0 && placement.channel !== row.channel && { news: row.news ?? 'rerouted' }),
    ...(changed && row.snooze_ends_on_change === 1 && { ...NOT_SNOOZED, news: row.news ?? 'woke' }),
    ...(direction < 0 && { ...NOT_SNOOZED, news: 'escalated' }),
  };

  const titles = incident.fixes.filter((plan) => !offered.includes(offerKey(plan))).map((plan) => plan.title);
  const told: IncidentEvent[] = [];
  if (direction > 0) told.push({ kind: 'eased', severity: placement.severity, title: incident.title });
  if (direction >= 0 && titles.length > 0) told.push({ kind: 'fix-offered', titles });
  const noted: IncidentEvent[] = worth ? [{ kind: 'changed', exhibit: snapshotOf(incident, placement) }] : [];
  return { row, write: { update: change }, noted, told };
}

/** The hold before resolution counts only time in which the incident was seen to be gone. */
function unclear(row: LightRow): Turn | undefined {
  return row.clear_since === null ? undefined : { row, write: { update: { clear_since: null } } };
}

type Ending = Extract<IncidentEvent, { kind: 'resolved' | 'superseded' | 'ignored' | 'abandoned' }>;

export function close(row: LightRow, ending: Ending, now: number): Turn {
  const superseded_by = ending.kind === 'superseded' ? ending.by : null;
  const change = { status: ending.kind, closed_at: now, superseded_by, news: null, ...NOT_SNOOZED };
  return { row, write: { update: change }, told: [ending] };
}
