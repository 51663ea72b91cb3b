import { setImmediate } from 'node:timers/promises';
import { distinct, groupBy } from '../lib/order.ts';
import { withPauses } from '../lib/pausable.ts';
import type { Diagnosis } from '../model/diagnosis.ts';
import type { Actor } from '../model/request.ts';
import type { IncidentEvent } from '../model/timeline.ts';
import { expireWaiting } from '../requests/expire.ts';
import type { IncidentRow } from '../store/alert-tables.ts';
import { batches } from '../store/batches.ts';
import type { Lease } from '../store/lease.ts';
import type { Db, Store, Tx } from '../store/store.ts';
import { fromExcluded } from '../store/upsert.ts';
import { Fingerprints } from './fingerprints.ts';
import { latestRuns, type Run } from './history/credit.ts';
import { recordOccurrences } from './history/record.ts';
import { type Rules, type Stored, type Transition, transitionsOf } from './lifecycle.ts';
import {
  refreshHandoffs,
  refreshIncidentMessages,
  selectOpen,
  SLIM_COLUMNS,
  type SlimRow,
  updateIncidents,
} from './rows.ts';
import { addToTimelines, pruneTimelines } from './timeline.ts';

/** Small enough that a click never waits long for the write lock. */
const TRANSITIONS_PER_TRANSACTION = 50;

interface Leader {
  readonly store: Store;
  readonly lease: Lease;
  /** Those of its last scan. */
  readonly fingerprints?: Fingerprints;
}

/** Updates a cluster's stored incidents to match a diagnosis. */
export async function reconcile(
  { store, lease, fingerprints = new Fingerprints() }: Leader,
  diagnosis: Diagnosis,
  rules: Rules,
): Promise<void> {
  const stored = await readStored(store.db, diagnosis, await withPauses(fingerprints.of(diagnosis, rules)));
  const transitions = transitionsOf(diagnosis, stored, rules, await store.now());
  for (const batch of batches(transitions, TRANSITIONS_PER_TRANSACTION)) {
    const due = batch.filter((transition) => transition !== undefined);
    if (due.length > 0) await store.clusterTransaction(diagnosis.cluster, (tx) => applyTransitions(tx, due), lease);
    // SQLite answers without ever yielding to the event loop.
    await setImmediate();
  }
}

/** Reads whole rows only where they may change. In a large outage, most are as the last scan left them. */
async function readStored(db: Db, { cluster }: Diagnosis, fingerprints: ReadonlyMap<string, string>): Promise<Stored> {
  const open = await selectOpen(db, cluster).select(['id', 'fingerprint', 'clear_since']).execute();
  const same = open.filter((row) => row.clear_since === null && row.fingerprint === fingerprints.get(row.id));
  const unchanged = new Set(same.map(({ id }) => id));
  const others = distinct([...open.map(({ id }) => id), ...fingerprints.keys()].filter((id) => !unchanged.has(id)));
  const rows = new Map<string, SlimRow>();
  for (const ids of batches(others)) {
    for (const row of await db.selectFrom('incidents').select(SLIM_COLUMNS).where('id', 'in', ids).execute())
      rows.set(row.id, row);
  }
  return { unchanged, rows };
}

export async function applyTransitions(tx: Tx, transitions: readonly Transition[]): Promise<void> {
  const inserts = transitions.flatMap(({ write }) => ('insert' in write ? [write.insert] : []));
  if (inserts.length > 0) await tx.db.insertInto('incidents').values(inserts).execute();
  const updates = transitions.flatMap(({ row, write }) => ('update' in write ? [{ row, change: write.update }] : []));
  const updated = updates.map(({ row, change }) => ({ ...row, ...change }));
  const runs = await latestRuns(tx, updated);
  await recordOccurrences(tx, transitions, runs);

  for (const ids of batches(transitions.filter(({ newThread }) => newThread).map(({ row }) => row.id)))
    await tx.db.deleteFrom('messages').where('kind', '=', 'incident').where('subject', 'in', ids).execute();
  await updateEach(tx, updates);
  for (const [status, rows] of groupBy(updated, (row) => row.status)) {
    if (status === 'open') continue;
    await expireWaiting(tx, { incidentIds: rows.map(({ id }) => id) }, `Its incident is ${status}.`);
    await refreshHandoffs(tx, rows);
  }

  const beingFixed = await incidentsBeingFixed(tx.db, transitions);
  const entries = transitions.flatMap(({ row, logged = [], posted = [] }) => [
    ...logged.map((event) => ({ incident: row, event, inThread: false })),
    ...posted.map((event) => ({
      incident: row,
      event: credit(event, runs.get(row.id)),
      // Halfway through a reboot, a power-on suits the node, and is no news.
      inThread: event.kind !== 'fix-offered' || !beingFixed.has(row.id),
    })),
  ]);
  await addToTimelines(tx, entries);
  const grown = transitions.filter(({ write, logged = [] }) => 'update' in write && logged.length > 0);
  await pruneTimelines(
    tx,
    grown.map(({ row }) => row.id),
  );
  await refreshIncidentMessages(
    tx,
    transitions.map(({ row }) => row),
  );
}

/** It asks the store only if a new fix is about to be announced. */
async function incidentsBeingFixed(db: Db, transitions: readonly Transition[]): Promise<Set<string | null>> {
  if (!transitions.some(({ posted }) => posted?.some(({ kind }) => kind === 'fix-offered'))) return new Set();
  const running = await db.selectFrom('requests').select('incident_id').where('state', '=', 'running').execute();
  return new Set(running.map(({ incident_id }) => incident_id));
}

interface Update {
  readonly row: SlimRow;
  readonly change: Partial<IncidentRow>;
}

/** Takes one statement for each kind of change, since clicks wait for the transaction. */
async function updateEach(tx: Tx, updates: readonly Update[]): Promise<void> {
  const kindOf = ({ change }: Update): string => JSON.stringify(change.facts ? Object.keys(change) : change);
  for (const group of groupBy(updates, kindOf).values()) {
    const [{ change }] = group;
    if (change.facts) {
      // New facts differ by row. An upsert writes them together, and leaves the other columns as they are.
      const rows = group.map((each) => ({ ...each.row, ...each.change }) as IncidentRow);
      const insert = tx.db.insertInto('incidents').values(rows);
      await insert.onConflict((conflict) => conflict.column('id').doUpdateSet(fromExcluded([change]))).execute();
    } else
      await updateIncidents(
        tx,
        group.map(({ row }) => row),
        change,
      );
  }
}

function credit(event: IncidentEvent, run: Run | undefined): IncidentEvent {
  if (event.kind !== 'resolved' || !run) return event;
  const by = JSON.parse(run.requester) as Actor;
  return { ...event, fix: { id: run.fix, by, ...(run.written === 0 && { unconfirmed: true }) } };
}
