import { type Migration, runAll } from './migration.ts';

export const auditIndexes: Migration = {
  name: "the indexes of the audit log's filters",
  up: (db) =>
    runAll(db, [
      'create index audit_by_time on audit (at, seq)',
      // A silence's cluster is typed by a person, and PostgreSQL refuses an index entry over 2,700 bytes.
      'create index audit_by_cluster on audit (substr(cluster, 1, 255), seq)',
      'create index audit_by_actor_id on audit (lower(actor_id), seq)',
      'create index audit_by_actor_name on audit (lower(actor_name), seq)',
    ]),
};
