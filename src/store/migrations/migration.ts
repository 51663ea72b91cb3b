import { sql } from 'kysely';
import type { Db, Engine } from '../engine.ts';

export interface Migration {
  readonly name: string;
  up(db: Db, dialect: Engine['dialect']): Promise<void>;
}

/** Runs SQL that both databases understand. Times need `bigint`: PostgreSQL's `integer` has 32 bits. */
export async function runAll(db: Db, statements: readonly string[]): Promise<void> {
  for (const statement of statements) await sql.raw(statement).execute(db);
}
