import { randomBytes } from 'node:crypto';
import { record } from '../audit/log.ts';
import { matchesGlob } from '../lib/glob.ts';
import { groupBy } from '../lib/order.ts';
import type { AuditEvent } from '../model/audit.ts';
import type { Ownership } from '../model/incident.ts';
import type { Actor } from '../model/request.ts';
import { formatScope, type Recurrence, type Silence, type SilenceScope, windowEnd } from '../model/silence.ts';
import type { SilenceRow } from '../store/alert-tables.ts';
import { postAnnouncement } from '../store/announcements.ts';
import { FLEET } from '../store/outbox.ts';
import type { Db, Store, Tx } from '../store/store.ts';
import { refreshIncidentMessages, SLIM_COLUMNS, type SlimRow, updateIncidents } from './rows.ts';
import { nextStart } from './schedule.ts';

/** These affect every namespace, so a namespace's silence or role does not cover them. */
const SHARED_CAUSES = new Set(['node', 'zone', 'cluster']);

/** The namespaces that an incident is confined to. None, if it is about the cluster as a whole. */
export function ownNamespaces({ cause, namespaces }: Pick<SlimRow, 'cause' | 'namespaces'>): string[] {
  const [kind = ''] = cause.toLowerCase().split('/');
  return SHARED_CAUSES.has(kind) ? [] : (JSON.parse(namespaces) as string[]);
}

type Labels = Ownership['labels'];
type Covered = Pick<SlimRow, 'cluster' | 'type' | 'topics' | 'cause' | 'namespaces'> & Partial<Pick<SlimRow, 'labels'>>;

function fits(pattern: string | undefined, ...values: string[]): boolean {
  return pattern === undefined || values.some((value) => matchesGlob(pattern.toLowerCase(), value.toLowerCase()));
}

export function covers(scope: SilenceScope, row: Covered): boolean {
  const [kind = '', ...path] = row.cause.toLowerCase().split('/');
  const touched = ownNamespaces(row);
  const within = (pattern: string | undefined): boolean =>
    touched.length > 0 && touched.every((name) => fits(pattern, name));
  const [ownTopic = ''] = JSON.parse(row.topics) as string[];
  if (!fits(scope.cluster, row.cluster) || !fits(scope.type, row.type, ownTopic)) return false;
  if (scope.namespace !== undefined && !within(scope.namespace)) return false;

  const { labels = {}, drains = [] } = JSON.parse(row.labels ?? '{}') as Partial<Ownership>;
  const named = fits(scope.name, path.join('/'), path.at(-1) ?? '') || (scope.kind === undefined && within(scope.name));
  const coversNode = (node: (typeof drains)[number]): boolean =>
    fits(scope.kind, 'node') && fits(scope.name, node.name) && hasLabels(scope, node.labels);
  return (
    (fits(scope.kind, kind) && named && hasLabels(scope, labels)) || (drains.length > 0 && drains.every(coversNode))
  );
}

function hasLabels({ labels: wanted = {} }: SilenceScope, labels: Labels): boolean {
  return Object.entries(wanted).every(([key, pattern]) =>
    Object.entries(labels).some(([name, value]) => name.toLowerCase() === key && fits(pattern, value)),
  );
}

/** Those that have not ended, including any that start later. */
export async function readSilences(db: Db, now: number): Promise<Silence[]> {
  const rows = await db.selectFrom('silences').selectAll().where('ends_at', '>', now).orderBy('ends_at').execute();
  return rows.map(silenceOf);
}

export async function activeSilences(db: Db, now: number): Promise<Silence[]> {
  return (await readSilences(db, now)).filter((silence) => silence.startsAt <= now && now < windowEnd(silence));
}

export async function readSilence(db: Db, id: string): Promise<Silence | undefined> {
  const row = await db.selectFrom('silences').selectAll().where('id', '=', id).executeTakeFirst();
  return row && silenceOf(row);
}

function silenceOf(row: SilenceRow): Silence {
  return {
    id: row.id,
    scope: JSON.parse(row.scope) as SilenceScope,
    reason: row.reason,
    by: JSON.parse(row.actor) as Actor,
    startsAt: row.starts_at,
    endsAt: row.ends_at,
    recurrence: row.recurrence === null ? undefined : (JSON.parse(row.recurrence) as Recurrence),
  };
}

/** Notes on each of these incidents which silence covers it, so that its messages say so. */
export async function markSilenced(tx: Tx, open: readonly SlimRow[], active: readonly Silence[]): Promise<void> {
  const longestFirst = active.toSorted((a, b) => windowEnd(b) - windowEnd(a));
  for (const [id, rows] of groupBy(open, (row) => longestFirst.find(({ scope }) => covers(scope, row))?.id ?? '')) {
    const changed = rows.filter((row) => (row.silence_id ?? '') !== id);
    await updateIncidents(tx, changed, { silence_id: id || null });
    await refreshIncidentMessages(tx, changed);
  }
}

async function markAllSilenced(tx: Tx): Promise<void> {
  await markSilenced(tx, await allOpen(tx.db), await activeSilences(tx.db, tx.now));
}

function allOpen(db: Db): Promise<SlimRow[]> {
  return db.selectFrom('incidents').select(SLIM_COLUMNS).where('status', '=', 'open').execute();
}

export async function countCovered(db: Db, scope: SilenceScope): Promise<number> {
  return (await allOpen(db)).filter((row) => covers(scope, row)).length;
}

/** It starts now unless it says otherwise, and ends `duration` after its start. */
export function addSilence(
  store: Store,
  wanted: Pick<Silence, 'scope' | 'reason' | 'by' | 'recurrence'> & { readonly startsAt?: number },
  duration: number,
): Promise<Silence> {
  return store.transaction(async (tx) => {
    const { scope, reason, by, recurrence, startsAt = tx.now } = wanted;
    const silence = { ...wanted, id: randomBytes(4).toString('hex'), startsAt, endsAt: startsAt + duration };
    const row = {
      id: silence.id,
      scope: JSON.stringify(scope),
      reason,
      actor: JSON.stringify(by),
      created_at: tx.now,
      starts_at: startsAt,
      ends_at: silence.endsAt,
      recurrence: recurrence ? JSON.stringify(recurrence) : null,
      end_recorded: 0,
    };
    await tx.db.insertInto('silences').values(row).execute();
    await markAllSilenced(tx);
    await record(tx, { action: 'silence.added', actor: by, ...audited(silence) });
    await postAnnouncement(tx, { kind: 'silenced', by, silence }, { cluster: FLEET });
    return silence;
  });
}

/** False if it had already ended. */
export function liftSilence(store: Store, silence: Silence, by: Actor): Promise<boolean> {
  return store.transaction(async (tx) => {
    const lifted = await tx.db
      .updateTable('silences')
      .set({ ends_at: tx.now, end_recorded: 1 })
      .where('id', '=', silence.id)
      .where('ends_at', '>', tx.now)
      .returning('id')
      .executeTakeFirst();
    if (!lifted) return false;
    await markAllSilenced(tx);
    await record(tx, { action: 'silence.lifted', actor: by, ...audited(silence) });
    await postAnnouncement(tx, { kind: 'unsilenced', by, silence }, { cluster: FLEET });
    return true;
  });
}

/** Records the end of each silence that has run out, and moves each that recurs on to its next window. */
export async function advanceSilences(tx: Tx): Promise<void> {
  const rows = await tx.db.selectFrom('silences').selectAll().where('end_recorded', '=', 0).execute();
  for (const silence of rows.map(silenceOf).filter((each) => windowEnd(each) <= tx.now)) {
    const { id, recurrence, endsAt } = silence;
    const next = recurrence && nextStart(recurrence, tx.now - recurrence.duration);
    const recurs = next !== undefined && Math.max(next, tx.now) < endsAt;
    const change = recurs ? { starts_at: next } : { ends_at: Math.min(endsAt, tx.now), end_recorded: 1 };
    await tx.db.updateTable('silences').set(change).where('id', '=', id).execute();
    if (!recurs) await record(tx, { action: 'silence.expired', ...audited(silence) });
  }
}

function audited({ id, scope, reason, startsAt, endsAt, recurrence }: Silence): Omit<AuditEvent, 'action'> {
  const [from, until] = [startsAt, endsAt].map((at) => new Date(at).toISOString());
  return {
    cluster: scope.cluster,
    why: reason,
    outcome: `${formatScope(scope)}, until ${until}`,
    details: { id, scope, from, until, recurrence },
  };
}
