import { type Migration, runAll } from './migration.ts';

export const unconfirmedWrites: Migration = {
  name: 'unconfirmed writes',
  up: (db) =>
    runAll(db, [
      `create table unconfirmed_writes (
        request_id text primary key references requests (id) on delete cascade,
        cluster text not null,
        meaning text not null,
        at bigint not null
      )`,
    ]),
};
