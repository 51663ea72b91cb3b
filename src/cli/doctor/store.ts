import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { sql } from 'kysely';
import { readAuditKey } from '../../audit/key.ts';
import { checkAuditKey } from '../../audit/log.ts';
import { Failure, messageOf } from '../../model/failure.ts';
import type { Engine } from '../../store/engine.ts';
import { isPostgres, openEngine, sqlitePath, storeLocation } from '../../store/location.ts';
import { formatOf } from '../../store/migrate.ts';
import { MIGRATIONS } from '../../store/migrations/index.ts';
import { attempt, compareClock, type Finding, fail, ok } from './finding.ts';

/** Only reads: making and migrating the store are left to `run`. */
export async function checkStore(env: NodeJS.ProcessEnv): Promise<Finding[]> {
  let key: { readonly value?: string } | undefined;
  const keyFindings = await attempt(() => {
    key = { value: readAuditKey(env) };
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
    return inspect(engine, key).finally(() => engine.close());
  });
  return [...findings, ...keyFindings];
}

async function inspect(engine: Engine, key: { readonly value?: string } | undefined): Promise<Finding[]> {
  const format = await formatOf(engine).catch((error: unknown) => {
    const advice = messageOf(error).includes('cannot be used') ? ' Check STUCKBOT_DATABASE.' : '';
    throw new Failure(messageOf(error) + advice);
  });
  const behind = format < MIGRATIONS.length;
  const state = format === 0 ? 'The first start will set it up' : 'The next start will upgrade it';
  const findings = [ok(behind ? `${engine.label} answers. ${state}.` : `${engine.label} is up to date.`)];
  if (engine.dialect === 'postgres') findings.push(...(await checkPostgres(engine, behind)));
  if (format === 0 || !key) return findings;
  const signing = await attempt(async () => {
    await checkAuditKey(engine.db, key.value);
    return key.value ? ok('The audit key fits the log.') : [];
  });
  return [...findings, ...signing];
}

async function checkPostgres({ db, clock, label }: Engine, mustCreate: boolean): Promise<Finding[]> {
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
