import { type Migration, runAll } from './migration.ts';

export const requests: Migration = {
  name: 'requests and leases',
  up: (db) =>
    runAll(db, [
      `create table requests (
        id text primary key,
        cluster text not null,
        incident_id text not null,
        target text not null,
        fix text not null,
        risk text not null,
        state text not null,
        digest text not null,
        requester text not null,
        why text not null,
        vouched text,
        break_glass text,
        needed integer not null,
        approvers text not null,
        may_approve text not null,
        requested_at bigint not null,
        expires_at bigint not null,
        started_at bigint,
        ended_at bigint,
        written integer not null,
        progress text,
        outcome text,
        rejected_by text,
        audit_head text
      )`,
      `create unique index requests_one_live_per_target on requests (cluster, target)
        where state in ('requested', 'approved', 'running')`,
      'create index requests_by_state on requests (state, cluster)',
      'create index requests_by_incident on requests (incident_id)',
      'create index requests_by_start on requests (cluster, started_at)',
      'create table request_plans (request_id text primary key references requests (id) on delete cascade, plan text not null)',
      `create table request_objects (
        cluster text not null,
        object text not null,
        request_id text not null references requests (id) on delete cascade,
        primary key (cluster, object)
      )`,
      'create table pauses (user_id text primary key, actor text not null, why text, paused_at bigint not null)',
      'create table leases (name text primary key, holder text, token bigint not null, expires_at bigint not null)',
    ]),
};
