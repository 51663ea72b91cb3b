import { randomBytes } from 'node:crypto';
import { record } from '../audit/log.ts';
import { matchesGlob } from '../model/glob.ts';
import type { Actor } from '../model/request.ts';
import { formatScope, type Silence, type SilenceScope } from '../model/silence.ts';
import { postAnnouncement } from '../store/announcements.ts';
import { FLEET } from '../store/outbox.ts';
import type { Db, Store } from '../store/store.ts';
import type { SlimRow } from './rows.ts';

/** These affect every namespace, so a namespace's silence or role does not cover them. */
const SHARED_CAUSES = new Set(['node', 'zone', 'cluster']);

/** The namespaces that an incident is confined to. None, if it is about the cluster as a whole. */
export function ownNamespaces({ cause, namespaces }: Pick<SlimRow, 'cause' | 'namespaces'>): string[] {
  const [kind = ''] = cause.toLowerCase().split('/');
  return SHARED_CAUSES.has(kind) ? [] : (JSON.parse(namespaces) as string[]);
}

export function covers(
  scope: SilenceScope,
  row: Pick<SlimRow, 'cluster' | 'type' | 'topics' | 'cause' | 'namespaces'>,
): boolean {
  const fits = (pattern: string | undefined, ...values: string[]): boolean =>
    pattern === undefined || values.some((value) => matchesGlob(pattern.toLowerCase(), value.toLowerCase()));
  const [kind = '', ...path] = row.cause.toLowerCase().split('/');
  const touched = ownNamespaces(row);
  const within = (pattern: string | undefined): boolean =>
    touched.length > 0 && touched.every((name) => fits(pattern, name));
  const [ownTopic = ''] = JSON.parse(row.topics) as string[];
  return (
    fits(scope.cluster, row.cluster) &&
    fits(scope.type, row.type, ownTopic) &&
    fits(scope.kind, kind) &&
    (scope.namespace === undefined || within(scope.namespace)) &&
    (fits(scope.name, path.join('/'), path.at(-1) ?? '') || (scope.kind === undefined && within(scope.name)))
  );
}

export async function activeSilences(db: Db, now: number): Promise<Silence[]> {
  const rows = await db.selectFrom('silences').selectAll().where('ends_at', '>', now).orderBy('ends_at').execute();
  return rows.map((row) => ({
    id: row.id,
    scope: JSON.parse(row.scope) as SilenceScope,
    reason: row.reason,
    by: JSON.parse(row.actor) as Actor,
    endsAt: row.ends_at,
  }));
}

export async function countCovered(db: Db, scope: SilenceScope): Promise<number> {
  const open = await db
    .selectFrom('incidents')
    .select(['cluster', 'type', 'topics', 'cause', 'namespaces'])
    .where('status', '=', 'open')
    .execute();
  return open.filter((row) => covers(scope, row)).length;
}

export function addSilence(
  store: Store,
  action: Pick<Silence, 'scope' | 'reason' | 'by'>,
  duration: number,
): Promise<Silence> {
  return store.transaction(async (tx) => {
    const silence = { ...action, id: randomBytes(4).toString('hex'), endsAt: tx.now + duration };
    const { id, scope, reason, by, endsAt } = silence;
    const row = {
      id,
      scope: JSON.stringify(scope),
      reason,
      actor: JSON.stringify(by),
      created_at: tx.now,
      ends_at: endsAt,
    };
    await tx.db.insertInto('silences').values(row).execute();
    await record(tx, { action: 'silence.added', actor: by, ...audited(silence) });
    await postAnnouncement(tx, { kind: 'silenced', by, silence }, { cluster: FLEET });
    return silence;
  });
}

/** False if it had already ended. */
export function liftSilence(store: Store, silence: Silence, by: Actor): Promise<boolean> {
  return store.transaction(async (tx) => {
    const lifted = await tx.db
      .updateTable('silences')
      .set({ ends_at: tx.now })
      .where('id', '=', silence.id)
      .where('ends_at', '>', tx.now)
      .returning('id')
      .executeTakeFirst();
    if (!lifted) return false;
    await record(tx, { action: 'silence.lifted', actor: by, ...audited(silence) });
    await postAnnouncement(tx, { kind: 'unsilenced', by, silence }, { cluster: FLEET });
    return true;
  });
}

function audited({ id, scope, reason, endsAt }: Silence): {
  cluster?: string;
  why: string;
  outcome: string;
  details: object;
} {
  const until = new Date(endsAt).toISOString();
  return {
    cluster: scope.cluster,
    why: reason,
    outcome: `${formatScope(scope)}, until ${until}`,
    details: { id, scope, until },
  };
}
