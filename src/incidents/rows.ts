import { createHash } from 'node:crypto';
import type { SelectQueryBuilder } from 'kysely';
import { planDigest } from '../model/digest.ts';
import { type Incident, namespacesOf } from '../model/incident.ts';
import type { Plan } from '../model/plan.ts';
import { formatRef } from '../model/ref.ts';
import type { Actor } from '../model/request.ts';
import type { IncidentSnapshot } from '../model/timeline.ts';
import type { Handoff, TrackedIncident } from '../model/tracked.ts';
import type { IncidentRow } from '../store/alert-tables.ts';
import { batches } from '../store/batches.ts';
import type { Db } from '../store/engine.ts';
import { refreshMessages } from '../store/outbox.ts';
import type { Tx } from '../store/store.ts';
import type { Tables } from '../store/tables.ts';
import type { Destination, RouteMatch } from './routes.ts';

const MAX_AFFECTED_KEPT = 200;
/** An incident that has returned this often in a row is flapping. */
export const FLAPPING_AFTER = 2;

/** A row without its two large columns. */
export type SlimRow = Omit<IncidentRow, 'facts' | 'objects'>;

export const SLIM_COLUMNS = [
  'id',
  'cluster',
  'type',
  'cause',
  'title',
  'severity',
  'status',
  'channel',
  'mention',
  'runbook',
  'escalations',
  'copies',
  'labels',
  'silence_id',
  'recurrences',
  'opened_at',
  'clear_since',
  'closed_at',
  'superseded_by',
  'news',
  'told_at',
  'summary_id',
  'reminded_at',
  'acked_by',
  'acked_at',
  'ack_stops_reminder',
  'handoff',
  'snoozed_by',
  'snoozed_until',
  'snooze_ends_on_change',
  'noted_at',
  'gist',
  'fingerprint',
  'topics',
  'namespaces',
  'basis',
  'offered',
] as const satisfies readonly (keyof SlimRow)[];

export const NOT_SNOOZED = { snoozed_by: null, snoozed_until: null, snooze_ends_on_change: 0 } as const;
export const NOT_ACKED = { acked_by: null, acked_at: null, ack_stops_reminder: 0, handoff: null } as const;

export function selectOpen(db: Db, cluster: string): SelectQueryBuilder<Tables, 'incidents', object> {
  return db.selectFrom('incidents').where('status', '=', 'open').where('cluster', '=', cluster);
}

export function openRows(db: Db, cluster: string): Promise<SlimRow[]> {
  return selectOpen(db, cluster).select(SLIM_COLUMNS).execute();
}

function hash(value: unknown): string {
  return createHash('sha1').update(JSON.stringify(value)).digest('base64');
}

export function copiesOf({ copies }: Pick<SlimRow, 'copies'>): Destination[] {
  return JSON.parse(copies ?? '[]') as Destination[];
}

export function handoffOf({ handoff }: Pick<SlimRow, 'handoff'>): Handoff | undefined {
  return handoff ? (JSON.parse(handoff) as Handoff) : undefined;
}

/** A pod's successor has another name, but to replace it too is no new fix. */
export function offerKey({ fix, subject, successor }: Plan): string {
  const about = successor
    ? [formatRef(successor.controller), successor.name, successor.nodeName]
    : [formatRef(subject)];
  return [fix, ...about].join(' ');
}

export function fingerprintOf(incident: Incident, placement: RouteMatch): string {
  // A patch holds the time at which it was planned, which must not count as a change.
  const fixes = incident.fixes.map((plan) => [
    planDigest(incident.cluster, plan),
    plan.summary,
    plan.warnings,
    plan.loss,
  ]);
  return hash([{ ...incident, fixes }, placement]);
}

export type FactColumns = Pick<
  IncidentRow,
  | 'id'
  | 'cluster'
  | 'type'
  | 'cause'
  | 'title'
  | 'severity'
  | 'channel'
  | 'mention'
  | 'runbook'
  | 'escalations'
  | 'copies'
  | 'labels'
  | 'gist'
  | 'fingerprint'
  | 'topics'
  | 'namespaces'
  | 'basis'
  | 'offered'
  | 'objects'
  | 'facts'
>;

/** `stillOffered` are fixes that count as offered, whatever this incident says. */
export function factColumns(incident: Incident, placement: RouteMatch, stillOffered: string[] = []): FactColumns {
  const { id, cluster, type, title, ownership } = incident;
  const objects = [incident.cause, ...incident.affected].map(formatRef);
  const offered = [...new Set([...stillOffered, ...incident.fixes.map(offerKey)])];
  return {
    id,
    cluster,
    type,
    cause: formatRef(incident.cause),
    title,
    severity: placement.severity,
    channel: placement.channel,
    mention: placement.mention ?? null,
    runbook: placement.runbook ?? null,
    escalations: placement.escalations ? JSON.stringify(placement.escalations) : null,
    copies: placement.copies ? JSON.stringify(placement.copies) : null,
    labels: ownership ? JSON.stringify({ labels: ownership.labels, drains: ownership.drains }) : null,
    gist: hash([title, placement.severity, objects.toSorted(), offered]),
    fingerprint: fingerprintOf(incident, placement),
    topics: JSON.stringify(incident.topics),
    namespaces: JSON.stringify(namespacesOf(incident)),
    basis: JSON.stringify(incident.basis),
    offered: JSON.stringify(offered),
    objects: `\n${objects.join('\n').toLowerCase()}\n`,
    facts: JSON.stringify({ ...incident, ownership: undefined }),
  };
}

export function snapshotOf(incident: Incident, { severity }: RouteMatch): IncidentSnapshot {
  const { title, since, chain, explanation, evidence } = incident;
  const affected = incident.affected.slice(0, MAX_AFFECTED_KEPT).map(formatRef);
  if (incident.affected.length > affected.length)
    affected.push(`and ${incident.affected.length - affected.length} more`);
  const fixes = incident.fixes.map((plan) => `${plan.title} (${plan.risk} risk)`);
  const withheld = incident.withheld.map(({ fix, reason }) => `${fix}: ${reason}`);
  return { title, severity, since, chain, explanation, evidence, affected, fixes, withheld };
}

export function trackedOf(row: IncidentRow): TrackedIncident {
  return {
    facts: JSON.parse(row.facts) as Incident,
    severity: row.severity,
    status: row.status,
    mention: row.mention ?? undefined,
    runbook: row.runbook ?? undefined,
    flapping: row.recurrences >= FLAPPING_AFTER,
    openedAt: row.opened_at,
    clearSince: row.clear_since ?? undefined,
    closedAt: row.closed_at ?? undefined,
    supersededBy: row.superseded_by ?? undefined,
    ack: row.acked_by
      ? { by: JSON.parse(row.acked_by) as Actor, at: row.acked_at ?? 0, withoutRole: row.ack_stops_reminder === 0 }
      : undefined,
    handoff: handoffOf(row),
    snooze: row.snoozed_by
      ? { by: JSON.parse(row.snoozed_by) as Actor, until: row.snoozed_until ?? undefined }
      : undefined,
  };
}

export async function updateIncidents(
  tx: Tx,
  rows: readonly { id: string }[],
  change: Partial<IncidentRow>,
): Promise<void> {
  for (const batch of batches(rows.map(({ id }) => id))) {
    await tx.db.updateTable('incidents').set(change).where('id', 'in', batch).execute();
  }
}

/** Marks these incidents' messages, and the summaries that include them, for an update. */
export async function refreshIncidentMessages(
  tx: Tx,
  rows: readonly Pick<SlimRow, 'id' | 'summary_id'>[],
): Promise<void> {
  await refreshMessages(
    tx,
    'incident',
    rows.map(({ id }) => id),
  );
  await refreshMessages(tx, 'summary', [...new Set(rows.flatMap((row) => row.summary_id ?? []))]);
}

/** A handoff that no longer waits loses its buttons. The rows are as they were before it ended. */
export async function refreshHandoffs(tx: Tx, rows: readonly Pick<SlimRow, 'id' | 'handoff'>[]): Promise<void> {
  for (const ids of batches(rows.filter(({ handoff }) => handoff !== null).map(({ id }) => id))) {
    const requests = await tx.db
      .selectFrom('moments')
      .select('id')
      .where('incident_id', 'in', ids)
      .where('data', 'like', '{"kind":"handed"%')
      .execute();
    await refreshMessages(
      tx,
      'moment',
      requests.map(({ id }) => id),
    );
  }
}
