import { readFileSync } from 'node:fs';
import Database from 'libsql';
import { openEngine } from '../../src/store/location.ts';
import { sqliteLocation } from './stores.ts';

/** What is known about the fixture from outside it. */
export const FIRST_FORMAT = {
  key: 'the-key-of-the-fixture',
  head: '11:54b1f9e3b13c05a5503013a9e4c284cb25930b700eb35aa3a0ab3f4cdd5e570a',
};

/** The path of a fresh SQLite store as the first release wrote it. The default one has rows in every table. */
export function firstFormatStore(fixture = 'first-format.sql'): string {
  const location = sqliteLocation();
  const database = new Database(location);
  database.exec(readFileSync(new URL(`../integration/store/fixtures/${fixture}`, import.meta.url), 'utf8'));
  database.close();
  return location;
}

/** Everything in a store, in an order that is the same on both databases. */
export async function rowsByTable(location: string): Promise<Record<string, string[]>> {
  const engine = await openEngine(location, true);
  const tables: Record<string, string[]> = {};
  for (const name of await engine.tableNames(engine.db)) {
    const rows = await engine.db.selectFrom(name).selectAll().execute();
    tables[name] = rows.map((row) => JSON.stringify(row)).sort();
  }
  await engine.close();
  return tables;
}
