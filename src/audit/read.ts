import { type Expression, type SqlBool, sql } from 'kysely';
import type { AuditEntry } from '../model/audit.ts';
import { Failure } from '../model/failure.ts';
import { exactRows } from '../store/exact-rows.ts';
import type { Db } from '../store/store.ts';
import type { AuditRow } from '../store/tables.ts';
import { COLUMNS, entryOf, lastPart } from './chain.ts';

export interface AuditFilter {
  /** From this time on. */
  readonly since?: number;
  /** Before this time. */
  readonly until?: number;
  /** A Slack user's id or name, in any letter case. */
  readonly person?: string;
  /** `name`, `namespace/name`, `Kind/name` or `Kind/namespace/name`, in any letter case. */
  readonly object?: string;
  readonly action?: string;
  readonly cluster?: string;
  readonly incidentId?: string;
  readonly requestId?: string;
}

/** Small, since one entry may hold thousands of objects. */
export const PAGE_SIZE = 200;

/** The latest entries that match, newest first. `before` is a `seq`, for the next page. */
export async function recentEntries(
  db: Db,
  filter: AuditFilter,
  limit: number,
  before?: number,
): Promise<AuditEntry[]> {
  return (await readRows(db, filter, { order: 'desc', limit, past: before })).map(parsed);
}

/** The requests that the latest matching entries are about. No entry is parsed, as one may be large or damaged. */
export async function recentRequestIds(db: Db, filter: AuditFilter, limit: number): Promise<string[]> {
  const rows = await readRows(db, filter, { order: 'desc', limit, past: undefined });
  return rows.flatMap(({ request_id }) => request_id ?? []);
}

/** Every entry that matches, oldest first, in constant memory. */
export async function* readEntries(db: Db, filter: AuditFilter = {}): AsyncGenerator<AuditEntry> {
  for await (const rows of pagesOfRows(db, filter)) yield* rows.map(parsed);
}

export async function readEntry(db: Db, seq: number): Promise<AuditEntry | undefined> {
  const [row] = await exactRows(db, db.selectFrom('audit').selectAll().where('seq', '=', seq), COLUMNS);
  return row && parsed(row);
}

export async function* pagesOfRows(db: Db, filter: AuditFilter = {}): AsyncGenerator<AuditRow[]> {
  let rows: AuditRow[] = [];
  do {
    rows = await readRows(db, filter, { order: 'asc', limit: PAGE_SIZE, past: rows.at(-1)?.seq });
    if (rows.length > 0) yield rows;
  } while (rows.length === PAGE_SIZE);
}

interface Page {
  readonly order: 'asc' | 'desc';
  readonly limit: number;
  readonly past: number | undefined;
}

function readRows(db: Db, filter: AuditFilter, { order, limit, past }: Page): Promise<AuditRow[]> {
  const conditions = conditionsOf(filter);
  // With an object, the page is picked by walking the index of names, so its cost does not grow with the log.
  const seq = sql.ref(filter.object === undefined ? 'audit.seq' : 'audit_objects.seq');
  if (past !== undefined) conditions.push(order === 'asc' ? sql`${seq} > ${past}` : sql`${seq} < ${past}`);
  const query = db
    .selectFrom('audit')
    .where((where) => where.and(conditions))
    .orderBy(seq, order)
    .limit(limit);
  if (filter.object === undefined) return exactRows(db, query.selectAll(), COLUMNS);
  const page = query
    .innerJoin('audit_objects', 'audit_objects.seq', 'audit.seq')
    .where(naming(filter.object.toLowerCase()))
    .select('audit_objects.seq')
    .distinct();
  return exactRows(db, db.selectFrom('audit').selectAll().where('seq', 'in', page).orderBy('seq', order), COLUMNS);
}

function conditionsOf(filter: AuditFilter): Expression<SqlBool>[] {
  const { since, until, person, action, cluster, incidentId, requestId } = filter;
  const conditions: Expression<SqlBool>[] = [];
  if (since !== undefined) conditions.push(sql`at >= ${since}`);
  if (until !== undefined) conditions.push(sql`at < ${until}`);
  if (person !== undefined) conditions.push(sql`lower(${person}) in (lower(actor_id), lower(actor_name))`);
  for (const [column, value] of Object.entries({ action, cluster, incident_id: incidentId, request_id: requestId })) {
    if (value !== undefined) conditions.push(sql`${sql.ref(column)} = ${value}`);
  }
  return conditions;
}

function naming(object: string): Expression<SqlBool> {
  const literal = object.replaceAll(/[!%_]/g, '!$&');
  const inAnyNamespace = literal.replace('/', '/%/');
  return sql`name = ${lastPart(object)}
    and (object = ${object} or object like ${`%/${literal}`} escape '!' or object like ${inAnyNamespace} escape '!')`;
}

function parsed(row: AuditRow): AuditEntry {
  try {
    return entryOf(row);
  } catch {
    throw new Failure(`Audit entry ${row.seq} is damaged. Run "stuckbot audit verify".`);
  }
}
