import { actorKind, type FixRequest } from '../model/request.ts';
import type { Db } from '../store/store.ts';
import { REQUEST_LIFE } from './expire.ts';
import { findRequests } from './read.ts';

/** A policy's request waits for its delay to end, where a person's waits for approval. */
export function isDelayed({ state, requester }: Pick<FixRequest, 'state' | 'requester'>): boolean {
  return state === 'requested' && actorKind(requester) === 'policy';
}

/** A delayed request gets the usual time to start, counted from the end of its delay. */
export function delayEndsAt({ expiresAt }: Pick<FixRequest, 'expiresAt'>): number {
  return expiresAt - REQUEST_LIFE;
}

export function delayedRequests(db: Db, cluster: string): Promise<FixRequest[]> {
  return findRequests(db, (query) =>
    query.where('cluster', '=', cluster).where('state', '=', 'requested').where('requester', 'like', '{"id":"policy:%'),
  );
}
