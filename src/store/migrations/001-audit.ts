import { type Migration, runAll } from './migration.ts';

const TABLES = [
  `create table audit (
    seq integer primary key,
    at bigint not null,
    action text not null,
    actor_id text,
    actor_name text,
    actor_role text,
    cluster text,
    objects text not null,
    why text,
    outcome text,
    incident_id text,
    request_id text,
    details text,
    previous text not null,
    hash text not null,
    signature text
  )`,
  'create index audit_by_action on audit (action, seq)',
  'create index audit_by_incident on audit (incident_id, seq) where incident_id is not null',
  'create index audit_by_request on audit (request_id, seq) where request_id is not null',
  'create table audit_objects (seq integer not null, object text not null, name text not null, primary key (seq, object))',
  'create index audit_objects_by_name on audit_objects (name, seq)',
];

const REFUSAL = "'the audit log is append-only'";

const APPEND_ONLY = {
  sqlite: [
    ...['audit', 'audit_objects'].flatMap((table) => [
      `create trigger ${table}_no_update before update on ${table} begin select raise(abort, ${REFUSAL}); end`,
      `create trigger ${table}_no_delete before delete on ${table} begin select raise(abort, ${REFUSAL}); end`,
    ]),
    // `insert or replace` fires neither of those.
    `create trigger audit_no_replace before insert on audit when exists (select 1 from audit where seq = new.seq)
      begin select raise(abort, ${REFUSAL}); end`,
  ],
  postgres: [
    `create function audit_append_only() returns trigger language plpgsql as $$ begin raise exception ${REFUSAL}; end $$`,
    ...['audit', 'audit_objects'].map(
      (table) => `create trigger ${table}_append_only before update or delete or truncate on ${table}
        for each statement execute function audit_append_only()`,
    ),
  ],
};

export const audit: Migration = {
  name: 'the audit log',
  up: (db, dialect) => runAll(db, [...TABLES, ...APPEND_ONLY[dialect]]),
};
