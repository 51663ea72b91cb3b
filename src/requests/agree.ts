import type { Actor, FixRequest } from '../model/request.ts';
import type { Tx } from '../store/store.ts';
import { REQUEST_LIFE } from './expire.ts';
import { move } from './move.ts';

/** Counts one person's agreement, and approves the request once there are enough, or with break glass. */
export function agree(tx: Tx, request: FixRequest, actor: Actor, breakGlass?: string): Promise<FixRequest> {
  const approvers = actor.id === request.requester.id ? request.approvers : [...request.approvers, actor];
  const agreed = approvers.length + 1;
  const event = { actor, details: { digest: request.digest, agreed, needed: request.needed } };
  const set = { approvers: JSON.stringify(approvers) };
  if (agreed < request.needed && !breakGlass) {
    return move(tx, request, { ...event, to: 'requested', action: 'request.agreed', set });
  }
  const approved = { ...set, expires_at: tx.now + REQUEST_LIFE, break_glass: breakGlass ?? null };
  const flag = breakGlass ? { action: 'request.break-glass', why: breakGlass } : {};
  return move(tx, { ...request, breakGlass }, { ...event, ...flag, to: 'approved', set: approved });
}
