import { sql } from 'kysely';
import type { Db } from '../engine.ts';
import { type Migration, runAll } from './migration.ts';

const ONE_DAY = 86_400_000;

const REQUESTS = [
  "alter table requests add column runner text not null default 'leader'",
  // SQLite cannot drop NOT NULL from a column, so the column is replaced.
  'drop index requests_by_incident',
  'alter table requests rename column incident_id to old_incident_id',
  'alter table requests add column incident_id text',
  'update requests set incident_id = old_incident_id',
  'alter table requests drop column old_incident_id',
  'create index requests_by_incident on requests (incident_id)',
];

const NEW_TABLES = [
  `create table node_changes (
    seq integer primary key,
    cluster text not null,
    name text not null,
    uid text not null,
    type text not null,
    at bigint not null,
    request_id text not null
  )`,
  'create index node_changes_by_time on node_changes (cluster, at)',
  'create table run_objects (object text not null, request_id text not null, primary key (object, request_id))',
  `insert into run_objects (object, request_id)
    select distinct object, request_id from audit join audit_objects on audit_objects.seq = audit.seq
    where action = 'request.running' and request_id is not null`,
  `create table cluster_uids (
    cluster text not null,
    uid text not null,
    owns_name integer not null,
    seen_at bigint not null,
    primary key (cluster, uid)
  )`,
  'create unique index cluster_uids_one_owner on cluster_uids (cluster) where owns_name = 1',
];

const INCIDENTS = [
  'alter table incidents add column ack_stops_reminder integer not null default 0',
  'update incidents set ack_stops_reminder = 1 where acked_by is not null',
  'alter table incidents add column snooze_ends_on_change integer not null default 0',
  `update incidents
    set snooze_ends_on_change = 1,
      snoozed_until = ${ONE_DAY} + coalesce(
        (select max(at) from audit where action = 'incident.snoozed' and audit.incident_id = incidents.id), opened_at)
    where snoozed_by is not null and snoozed_until is null`,
  "update incidents set snoozed_by = null, snoozed_until = null, snooze_ends_on_change = 0 where status != 'open'",
];

export const runners: Migration = {
  name: 'runners, cluster uids, and state that was read from the audit log',
  async up(db) {
    await runAll(db, [...REQUESTS, ...NEW_TABLES, ...INCIDENTS]);
    await copyNodeChanges(db);
  },
};

async function copyNodeChanges(db: Db): Promise<void> {
  const { rows } = await sql<{ seq: number; details: string }>`
    select seq, details from audit where action = 'node.changed'`.execute(db);
  for (const { seq, details } of rows) {
    const node = parseNode(details);
    if (!node) continue;
    await sql`
      insert into node_changes (seq, cluster, name, uid, type, at, request_id)
      select seq, coalesce(cluster, ''), ${node.name}, ${node.uid}, ${node.type}, at, coalesce(request_id, '')
      from audit where seq = ${seq}`.execute(db);
  }
}

/** A damaged entry must not keep the bot from starting. `audit verify` reports it. */
function parseNode(details: string): { name: string; uid: string; type: string } | undefined {
  try {
    const { name, uid, type } = JSON.parse(details);
    return [name, uid, type].every((value) => typeof value === 'string') ? { name, uid, type } : undefined;
  } catch {
    return undefined;
  }
}
