import { type Migration, runAll } from './migration.ts';

export const questions: Migration = {
  name: 'questions and failing workloads',
  up: (db) =>
    runAll(db, [
      "alter table clusters add column failing text not null default '[]'",
      `create table questions (
        id text not null,
        cluster text not null,
        question text not null,
        answer text,
        asked_at bigint not null,
        primary key (id, cluster)
      )`,
    ]),
};
