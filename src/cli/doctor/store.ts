import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { sql } from 'kysely';
import { readAuditKey } from '../../audit/key.ts';
import { checkAuditKey } from '../../audit/log.ts';
import { Failure, messageOf } from '../../model/failure.ts';
import { type Engine, StoreUnavailable } from '../../store/engine.ts';
import { isPostgres, openEngine, sqlitePath, storeLocation } from '../../store/location.ts';
import { formatOf } from '../../store/migrate.ts';
import { MIGRATIONS } from '../../store/migrations/index.ts';
import { attempt, compareClock, type CheckResult, fail, ok } from './finding.ts';

/** Only reads: making and migrating the store are left to `run`. */
export async function checkStore(env: NodeJS.ProcessEnv): Promise<CheckResult[]> {
  const keyProblems = await attempt(() => {
    readAuditKey(env);
    return [];
  });
  const findings = await attempt(async () => {
    const location = storeLocation(env);
    if (!isPostgres(location)) {
      const path = resolve(sqlitePath(location));
      checkWritable(path);
      if (!existsSync(path)) return ok(`${path} can be made, which the first start will do.`);
    }
    const engine = await openEngine(location, true);
    try {
      const format = await formatOf(engine).catch(withAdvice);
      return [
        describeFormat(engine, format),
        ...(engine.dialect === 'postgres' ? await checkPostgres(engine, format < MIGRATIONS.length) : []),
        ...(format > 0 && keyProblems.length === 0 ? await attempt(() => checkSigning(engine, readAuditKey(env))) : []),
      ];
    } finally {
      await engine.close();
    }
  });
  return [...findings, ...keyProblems];
}

function withAdvice(error: unknown): never {
  throw error instanceof StoreUnavailable ? new Failure(`${error.message} Check STUCKBOT_DATABASE.`) : error;
}

function describeFormat({ label }: Engine, format: number): CheckResult {
  if (format === MIGRATIONS.length) return ok(`${label} is up to date.`);
  return ok(`${label} answers. ${format === 0 ? 'The first start will set it up' : 'The next start will upgrade it'}.`);
}

async function checkSigning({ db }: Engine, key: string | undefined): Promise<CheckResult[]> {
  await checkAuditKey(db, key);
  return key ? [ok('The audit key fits the log.')] : [];
}

async function checkPostgres({ db, clock, label }: Engine, mustCreate: boolean): Promise<CheckResult[]> {
  const { now, readOnly, mayCreate } = await db
    .selectNoFrom([
      clock.as('now'),
      sql<string>`current_setting('transaction_read_only')`.as('readOnly'),
      sql<boolean | null>`has_schema_privilege(current_schema(), 'create')`.as('mayCreate'),
    ])
    .executeTakeFirstOrThrow();
  const findings = [compareClock('the database', now)];
  if (readOnly === 'on') findings.push(fail(`${label} is read-only. Point STUCKBOT_DATABASE at the primary.`));
  if (mustCreate && !mayCreate)
    findings.push(
      fail(
        `Its user may not create tables in ${label}. Make it the database's owner, or grant it CREATE on the schema.`,
      ),
    );
  return findings;
}

/** SQLite also writes its journal beside the file. */
function checkWritable(path: string): void {
  let folder = dirname(path);
  while (!existsSync(folder)) folder = dirname(folder);
  try {
    if (!statSync(folder).isDirectory()) throw new Error(`${folder} is not a folder`);
    for (const each of [folder, path].filter(existsSync)) accessSync(each, constants.W_OK);
  } catch (error) {
    throw new Failure(
      `The store ${path} cannot be written: ${messageOf(error)}. Set STUCKBOT_DATABASE to a place that can.`,
    );
  }
}
