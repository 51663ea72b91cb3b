import { stepMeaning } from '../model/digest.ts';
import type { Step } from '../model/plan.ts';
import { type FixRequest, isLive } from '../model/request.ts';
import type { Db, Tx } from '../store/store.ts';
import { readRequest } from './read.ts';

/** A step that was sent, got no answer, and has not been seen in effect. A run stops at its first one. */
export interface UnconfirmedWrite {
  readonly request: FixRequest;
  readonly step: Step;
}

export async function saveUnconfirmed({ db, now }: Tx, { id, cluster }: FixRequest, step: Step): Promise<void> {
  await db
    .insertInto('unconfirmed_writes')
    .values({ request_id: id, cluster, meaning: stepMeaning(step), at: now })
    .execute();
}

/** Call it for every written step. After that, the object can no longer show whether an earlier, equal write landed. */
export async function clearUnconfirmed({ db }: Tx, { cluster }: FixRequest, step: Step): Promise<void> {
  await db
    .deleteFrom('unconfirmed_writes')
    .where('cluster', '=', cluster)
    .where('meaning', '=', stepMeaning(step))
    .execute();
}

/** Those of runs that have ended. */
export async function unconfirmedWrites(db: Db, cluster: string, since: number): Promise<UnconfirmedWrite[]> {
  const rows = await db
    .selectFrom('unconfirmed_writes')
    .selectAll()
    .where('cluster', '=', cluster)
    .where('at', '>', since)
    .execute();
  const writes: UnconfirmedWrite[] = [];
  for (const { request_id, meaning } of rows) {
    const request = await readRequest(db, request_id);
    const step = request?.plan.steps.find((each) => stepMeaning(each) === meaning);
    if (request && step && !isLive(request)) writes.push({ request, step });
  }
  return writes;
}
