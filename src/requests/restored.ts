import type { Tx } from '../store/store.ts';
import { move } from './move.ts';
import { liveRequests } from './read.ts';

const OUTCOME =
  'The store was restored from a backup that was made while this request was open. The fix may have run since then, and will not run now. Check the cluster before you request it again.';

/** A request that is open in a backup may have been rejected or run since, so none may go on. Counts them. */
export async function endRestoredRequests(tx: Tx): Promise<number> {
  const requests = await liveRequests(tx.db);
  for (const request of requests) {
    await move(tx, request, { to: request.state === 'running' ? 'interrupted' : 'expired', outcome: OUTCOME });
  }
  return requests.length;
}
