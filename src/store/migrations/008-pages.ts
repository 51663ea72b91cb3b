import { type Migration, runAll } from './migration.ts';

export const pages: Migration = {
  name: 'pages',
  up: (db) =>
    runAll(db, [
      'alter table incidents add column runbook text',
      'alter table incidents add column escalations text',
      `create table pages (
        pager text not null,
        dedup_key text not null,
        lease text not null,
        subject text not null,
        state text not null,
        delivered text,
        alert text not null,
        fingerprint text not null,
        created_at bigint not null,
        changed_at bigint not null,
        primary key (pager, dedup_key)
      )`,
    ]),
};
