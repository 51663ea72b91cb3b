import { record } from '../audit/log.ts';
import { listed } from '../lib/words.ts';
import { LIVE_STATES, type Pause } from '../model/request.ts';
import { postAnnouncement } from '../store/announcements.ts';
import { FLEET, refreshMessages } from '../store/outbox.ts';
import type { Db, Tx } from '../store/store.ts';
import { authorize, type RequestDeps, type RequestRefusal } from './authorize.ts';

interface PauseCommand {
  readonly actorId: string;
  readonly why?: string;
}

/** `changed` is false when there was nothing to do. Fixes run only when `pauses` is empty. */
export type PauseResult =
  { readonly ok: true; readonly changed: boolean; readonly pauses: readonly Pause[] } | RequestRefusal;

/** Oldest first. While there is any, no fix starts on any cluster. */
export async function readPauses(db: Db): Promise<Pause[]> {
  const rows = await db.selectFrom('pauses').selectAll().orderBy('paused_at').execute();
  return rows.map((row) => ({ by: JSON.parse(row.actor), why: row.why ?? undefined, at: row.paused_at }));
}

/** Says who paused fixes and why, if anyone has. */
export async function pausedRefusal(db: Db, readerId?: string): Promise<Omit<RequestRefusal, 'ok'> | undefined> {
  const pauses = await readPauses(db);
  if (pauses.length === 0) return undefined;
  const who = listed(pauses.map(({ by, why }) => (why ? `${by.name} (${why})` : by.name)));
  const ask = { users: pauses.map(({ by }) => by.id).filter((id) => id !== readerId), groups: [] };
  return { code: 'paused', reason: `Fixes are paused by ${who}. "/stuck resume" allows them again.`, ask };
}

/** A second pause by the same person replaces the reason of their first. */
export async function pause(deps: RequestDeps, command: PauseCommand): Promise<PauseResult> {
  const allowed = await authorize(deps, command.actorId, { act: 'pause' });
  if (!allowed.ok) return allowed;
  const { actor } = allowed;
  const why = command.why?.trim() || undefined;
  return deps.store.transaction(async (tx) => {
    const earlier = (await readPauses(tx.db)).find(({ by }) => by.id === actor.id);
    const changed = !earlier || (why !== undefined && why !== earlier.why);
    if (changed) {
      const row = { user_id: actor.id, actor: JSON.stringify(actor), why: why ?? null, paused_at: tx.now };
      await tx.db
        .insertInto('pauses')
        .values(row)
        .onConflict((conflict) => conflict.column('user_id').doUpdateSet({ why: row.why }))
        .execute();
      await record(tx, { action: 'fixes.paused', actor, why });
      await refreshFixMessages(tx);
      await postAnnouncement(tx, { kind: 'paused', by: actor, why }, { cluster: FLEET });
    }
    return { ok: true, changed, pauses: await readPauses(tx.db) };
  });
}

/** Anyone with a role lifts their own pause. Only a role as wide as every other lifts them all. */
export async function resume(deps: RequestDeps, { actorId, why }: PauseCommand): Promise<PauseResult> {
  const liftsAll = (await deps.authorizer.authorize({ id: actorId }, { act: 'resume' })).allowed;
  const before = await readPauses(deps.store.db);
  const onlyOthers = before.length > 0 && before.every(({ by }) => by.id !== actorId);
  const allowed = await authorize(deps, actorId, { act: liftsAll || onlyOthers ? 'resume' : 'pause' });
  if (!allowed.ok) {
    const users = [...new Set([...before.map(({ by }) => by.id), ...allowed.ask.users])];
    return { ...allowed, ask: { ...allowed.ask, users } };
  }
  return deps.store.transaction(async (tx) => {
    const lifted = (await readPauses(tx.db))
      .map(({ by }) => by.id)
      .filter((id) => liftsAll || onlyOthers || id === actorId);
    if (lifted.length === 0) return { ok: true, changed: false, pauses: await readPauses(tx.db) };
    await tx.db.deleteFrom('pauses').where('user_id', 'in', lifted).execute();
    await refreshFixMessages(tx);
    const pauses = await readPauses(tx.db);
    const outcome = (await pausedRefusal(tx.db))?.reason;
    const event = { actor: allowed.actor, why: why?.trim() || undefined, outcome, details: { lifted } };
    await record(tx, { action: pauses.length === 0 ? 'fixes.resumed' : 'pause.lifted', ...event });
    if (pauses.length === 0) await postAnnouncement(tx, { kind: 'resumed', by: allowed.actor }, { cluster: FLEET });
    return { ok: true, changed: true, pauses };
  });
}

/** Every message that offers a fix or asks for one shows the pauses. */
async function refreshFixMessages(tx: Tx): Promise<void> {
  const live = tx.db.selectFrom('requests').where('state', 'in', LIVE_STATES);
  const incidents = tx.db
    .selectFrom('incidents')
    .where('status', '=', 'open')
    .where((row) => row.or([row('offered', '!=', '[]'), row('id', 'in', live.select('incident_id'))]));
  await refreshMessages(
    tx,
    'incident',
    (await incidents.select('id').execute()).map(({ id }) => id),
  );
  await refreshMessages(
    tx,
    'request',
    (await live.select('id').execute()).map(({ id }) => id),
  );
}
