import { type Expression, SqliteAdapter, sql } from 'kysely';
import type { Db } from './engine.ts';

/**
 * Runs a query on rows that may have been damaged or edited. libsql cuts text short at a NUL, which would hide the
 * rest, and aborts the process on text that is not UTF-8. So from SQLite each row comes as the bytes of a JSON object.
 */
export async function exactRows<Row>(
  db: Db,
  query: Expression<Row> & { execute(): Promise<Row[]> },
  columns: readonly (keyof Row & string)[],
): Promise<Row[]> {
  if (!(db.getExecutor().adapter instanceof SqliteAdapter)) return query.execute();
  const fields = columns.map((name) => `'${name}', iif(typeof(${name}) = 'blob', quote(${name}), ${name})`).join();
  const packed = sql<{
    bytes: ArrayBuffer;
  }>`select cast(json_object(${sql.raw(fields)}) as blob) as bytes from ${query}`;
  return (await packed.execute(db)).rows.map(({ bytes }) => JSON.parse(Buffer.from(bytes).toString()));
}
