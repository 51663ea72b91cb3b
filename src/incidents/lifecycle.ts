import { CATALOG } from '../catalog/catalog.ts';
import { reportedName } from '../cluster/kind.ts';
import { DAY, HOUR, MINUTE } from '../lib/duration.ts';
import type { Diagnosis } from '../model/diagnosis.ts';
import { compareSeverity, type Incident } from '../model/incident.ts';
import type { IncidentEvent } from '../model/timeline.ts';
import type { IncidentRow } from '../store/alert-tables.ts';
import { place, type RouteMatch, type Routing } from './routes.ts';
import { factColumns, FLAPPING_AFTER, NOT_ACKED, NOT_SNOOZED, offerKey, type SlimRow, snapshotOf } from './rows.ts';

/** Drivers reword an error on every retry, so new evidence is saved at most this often. */
const EVIDENCE_INTERVAL = 15 * MINUTE;
/** A warning that returns this soon is posted only in its thread. */
const QUIET_RETURN = HOUR;
/** How long a flapping incident must stay clear. It doubles, once, if the incident still returns. */
const FLAPPING_HOLD = 30 * MINUTE;
/** One that has been open for this long may resolve at the usual pace again. */
const FLAPPING_MEMORY = 6 * HOUR;
/** After this long, the old thread is too far up the channel to be found. */
const THREAD_LIFE = DAY;
const CATALOG_KINDS = new Set(CATALOG.kinds.map(reportedName));

export interface Rules extends Routing {
  readonly resolveAfter: number;
}

/** What a scan means for one incident. */
export interface Transition {
  readonly row: SlimRow;
  readonly write: { readonly insert: IncidentRow } | { readonly update: Partial<IncidentRow> };
  /** Its facts, where they are new. */
  readonly incident?: Incident;
  /** Added to the timeline only. */
  readonly logged?: readonly IncidentEvent[];
  /** Added to the timeline, and posted in the thread. */
  readonly posted?: readonly IncidentEvent[];
  readonly newThread?: boolean;
}

/** What the store has of a cluster's open incidents, and of closed ones that the diagnosis has found again. */
export interface Stored {
  /** The ids of those that are open, and just as the diagnosis has them. */
  readonly unchanged: ReadonlySet<string>;
  /** The others, by id. */
  readonly rows: ReadonlyMap<string, SlimRow>;
}

/** One for each incident that may have changed. They are made as they are asked for, since each holds all its facts. */
export function* transitionsOf(
  diagnosis: Diagnosis,
  { unchanged, rows }: Stored,
  rules: Rules,
  now: number,
): Generator<Transition | undefined> {
  const unread = new Set(diagnosis.unread.map(({ kind }) => kind));
  // Generic kinds are found through discovery and deleted namespaces. While those are unread, so is any generic kind.
  const genericUnread = [...unread].some((kind) => kind === 'Namespace' || kind.startsWith('*.'));
  const isUnread = (kind: string): boolean => unread.has(kind) || (genericUnread && !CATALOG_KINDS.has(kind));
  const dependsOnUnread = (row: SlimRow): boolean =>
    unread.size > 0 && (JSON.parse(row.basis) as string[]).some(isUnread);
  const allRead = diagnosis.unread.every(({ optional }) => optional);

  const fencedButReady = new Set(
    diagnosis.heldNodes?.filter(({ fenced, ready }) => fenced && ready).map(({ name }) => `Node/${name}`),
  );

  const transitionOf = (diagnosed: Incident): Transition | undefined => {
    const incident = withAffectedKinds(diagnosed, unread);
    const placement = place(incident, rules);
    const row = rows.get(incident.id);
    if (!row) return open(incident, placement, now);
    if (row.status !== 'open') return reopen(row, incident, placement, { now, urgent: fencedButReady.has(row.cause) });
    if (!dependsOnUnread(row)) return update(row, incident, placement, { now, allRead });
    // With part of the cluster unread, a lower severity cannot be trusted, and it still rests on that part.
    if (compareSeverity(placement.severity, row.severity) > 0) return resetClearSince(row);
    const basis = [...new Set([...(JSON.parse(row.basis) as string[]), ...incident.basis])];
    return update(row, { ...incident, basis }, placement, { now, allRead });
  };
  for (const incident of diagnosis.incidents) if (!unchanged.has(incident.id)) yield transitionOf(incident);

  const found = new Set(diagnosis.incidents.map(({ id }) => id));
  const ignored = new Set(diagnosis.ignored);
  const waiting = new Set(diagnosis.waiting.flatMap(({ id, absorbed }) => [id, ...absorbed]));
  const roots = new Map(diagnosis.incidents.flatMap((root) => root.absorbed.map((id) => [id, root] as const)));
  const missing = [...rows.values()].filter((row) => row.status === 'open' && !found.has(row.id));
  yield* missing.map((row) => {
    if (ignored.has(row.id)) return close(row, { kind: 'ignored' }, now);
    if (dependsOnUnread(row) || waiting.has(row.id)) return resetClearSince(row);
    const root = roots.get(row.id);
    if (root) return close(row, { kind: 'superseded', by: root.id, title: root.title }, now);
    const clearSince = row.clear_since ?? now;
    if (now - clearSince >= Math.max(rules.resolveAfter, flappingHold(row, clearSince)))
      return close(row, { kind: 'resolved', clearSince }, now);
    return row.clear_since === null ? { row, write: { update: { clear_since: now } } } : undefined;
  });
}

/** A flapping incident stays open through its gaps, so it keeps its acknowledgement and its page, and wakes nobody. */
function flappingHold({ recurrences, opened_at }: SlimRow, clearSince: number): number {
  if (recurrences < FLAPPING_AFTER || clearSince - opened_at > FLAPPING_MEMORY) return 0;
  return recurrences === FLAPPING_AFTER ? FLAPPING_HOLD : 2 * FLAPPING_HOLD;
}

/** An incident resolves only if the kinds that it affects are read too, except those that are unread from the start. */
export function withAffectedKinds(incident: Incident, unread: ReadonlySet<string>): Incident {
  const kinds = incident.affected.map(({ kind }) => kind).filter((kind) => !unread.has(kind));
  return { ...incident, basis: [...new Set([...incident.basis, ...kinds])] };
}

const OPEN = { status: 'open', clear_since: null, closed_at: null, superseded_by: null, ...NOT_ACKED } as const;
const UNANNOUNCED = { told_at: null, summary_id: null, reminded_at: null } as const;

function open(incident: Incident, placement: RouteMatch, now: number): Transition {
  const state = { ...OPEN, ...UNANNOUNCED, ...NOT_SNOOZED, news: 'opened', opened_at: now, noted_at: now } as const;
  const row = {
    ...factColumns(incident, placement),
    ...state,
    recurrences: 0,
    silence_id: null,
  };
  return {
    row,
    incident,
    write: { insert: row },
    logged: [{ kind: 'opened', exhibit: snapshotOf(incident, placement) }],
  };
}

function reopen(
  row: SlimRow,
  incident: Incident,
  placement: RouteMatch,
  { now, urgent }: { now: number; urgent: boolean },
): Transition {
  const away = now - (row.closed_at ?? now);
  const asBefore = row.told_at !== null && row.channel === placement.channel;
  const quiet = away < QUIET_RETURN && asBefore && placement.severity !== 'critical' && !urgent;
  const change: Partial<IncidentRow> = {
    ...factColumns(incident, placement),
    ...OPEN,
    ...(quiet ? {} : { ...UNANNOUNCED, news: 'reopened' }),
    recurrences: away < QUIET_RETURN && row.status === 'resolved' && !urgent ? row.recurrences + 1 : 0,
    opened_at: now,
    noted_at: now,
  };
  const reopened: IncidentEvent[] = [{ kind: 'reopened', exhibit: snapshotOf(incident, placement) }];
  return {
    row,
    incident,
    write: { update: change },
    [quiet ? 'posted' : 'logged']: reopened,
    newThread: away > THREAD_LIFE,
  };
}

function update(
  row: SlimRow,
  incident: Incident,
  placement: RouteMatch,
  scan: { now: number; allRead: boolean },
): Transition | undefined {
  const { now, allRead } = scan;
  const offered = JSON.parse(row.offered) as string[];
  // A guard that cannot read withholds its fix. Neither that nor the fix's return is announced.
  const columns = factColumns(incident, placement, allRead ? [] : offered);
  if (columns.fingerprint === row.fingerprint) return resetClearSince(row);
  const changed = columns.gist !== row.gist;
  const saveEvidence = changed || now - row.noted_at >= EVIDENCE_INTERVAL;
  const direction = compareSeverity(placement.severity, row.severity);
  const change: Partial<IncidentRow> = {
    ...columns,
    clear_since: null,
    ...(saveEvidence && { noted_at: now }),
    ...(direction === 0 && placement.channel !== row.channel && { news: row.news ?? 'rerouted' }),
    ...(changed && row.snooze_ends_on_change === 1 && { ...NOT_SNOOZED, news: row.news ?? 'woke' }),
    ...(direction < 0 && { ...NOT_SNOOZED, news: 'escalated' }),
  };

  const titles = incident.fixes.filter((plan) => !offered.includes(offerKey(plan))).map((plan) => plan.title);
  const posted: IncidentEvent[] = [];
  if (direction > 0) posted.push({ kind: 'eased', severity: placement.severity, title: incident.title });
  if (direction >= 0 && titles.length > 0) posted.push({ kind: 'fix-offered', titles });
  const logged: IncidentEvent[] = saveEvidence ? [{ kind: 'changed', exhibit: snapshotOf(incident, placement) }] : [];
  return { row, incident, write: { update: change }, logged, posted };
}

/** `resolveAfter` counts only time in which the incident was seen to be gone. */
function resetClearSince(row: SlimRow): Transition | undefined {
  return row.clear_since === null ? undefined : { row, write: { update: { clear_since: null } } };
}

type Ending = Extract<IncidentEvent, { kind: 'resolved' | 'superseded' | 'ignored' | 'abandoned' }>;

export function close(row: SlimRow, ending: Ending, now: number): Transition {
  const superseded_by = ending.kind === 'superseded' ? ending.by : null;
  const change = { status: ending.kind, closed_at: now, superseded_by, news: null, silence_id: null, ...NOT_SNOOZED };
  return { row, write: { update: change }, posted: [ending] };
}
