import { type CompiledQuery, type DatabaseConnection, type Dialect, Kysely, type QueryResult } from 'kysely';
import type { Db } from './engine.ts';

export type Execute = (query: CompiledQuery) => Promise<QueryResult<unknown>>;

/**
 * Kysely's query builder over one function. Its own drivers cannot wait for a SQLite lock without blocking, or drop a
 * PostgreSQL connection that has stopped answering, so connections and transactions are left to the engines.
 */
export function kyselyOver(dialect: Omit<Dialect, 'createDriver'>, execute: Execute): Db {
  const nothing = async (): Promise<void> => {};
  const unsupported = (): never => {
    throw new Error('Write through store.transaction(), and read long results in pages.');
  };
  const connection: DatabaseConnection = {
    executeQuery: execute as DatabaseConnection['executeQuery'],
    streamQuery: unsupported,
  };
  const createDriver: Dialect['createDriver'] = () => ({
    init: nothing,
    acquireConnection: async () => connection,
    releaseConnection: nothing,
    destroy: nothing,
    beginTransaction: unsupported,
    commitTransaction: unsupported,
    rollbackTransaction: unsupported,
  });
  return new Kysely({ dialect: { ...dialect, createDriver } });
}
