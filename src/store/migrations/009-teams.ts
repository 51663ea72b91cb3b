import { type Migration, runAll } from './migration.ts';

export const teams: Migration = {
  name: 'open views, scheduled silences and shared incidents',
  up: (db) =>
    runAll(db, [
      'alter table incidents add column recurrences integer not null default 0',
      'alter table incidents add column silence_id text',
      'alter table incidents add column labels text',
      'alter table incidents add column copies text',
      'alter table messages add column copied_to text',
      'create index messages_by_incident on messages (incident_id) where incident_id is not null',
      'alter table silences add column starts_at bigint not null default 0',
      'alter table silences add column recurrence text',
      'alter table silences add column end_recorded integer not null default 0',
      `update silences set end_recorded = 1 where ends_at <= ${Date.now()}`,
      `create table open_views (
        view_id text primary key,
        user_id text not null,
        subject text not null,
        slack_hash text not null,
        shown text not null,
        opened_at bigint not null
      )`,
    ]),
};
