import { formatRef } from '../model/ref.ts';
import { type Actor, actorKind, type FixRequest, hasStepsLeft, othersIn } from '../model/request.ts';
import type { Tx } from '../store/store.ts';
import { agree } from './agree.ts';
import { authorize, NOBODY, refuse, type RequestDeps, type RequestRefusal, type Result } from './authorize.ts';
import { expireOverdue } from './expire.ts';
import { move } from './move.ts';
import { pausedRefusal } from './pause.ts';
import { readRequest } from './read.ts';
import { stopRun } from './runs.ts';

interface Answer {
  readonly actorId: string;
  readonly requestId: string;
}

type Refusal = Omit<RequestRefusal, 'ok'>;

/** `breakGlass` is the reason with which a requester approves their own request. It is ignored from anyone else. */
export async function approve(deps: RequestDeps, answer: Answer & { readonly breakGlass?: string }): Promise<Result> {
  const seen = await readRequest(deps.store.db, answer.requestId);
  if (!seen) return refuseUnknown(deps, answer, 'approve');
  const breakGlass = answer.actorId === seen.requester.id ? answer.breakGlass?.trim() : undefined;
  const allowed = await authorizeFor(deps, answer.actorId, seen, breakGlass === undefined ? 'fix' : 'break-glass');
  if (!allowed.ok) return allowed;
  const { actor } = allowed;
  return deps.store.transaction(async (tx) => {
    const request = await current(tx, seen);
    const refusal = refusalFor(request, actor, breakGlass) ?? (await pausedRefusal(tx.db, actor.id));
    if (refusal) return refuseAnswer(tx, { actor, act: 'approve' }, { ...refusal, request });
    return { ok: true, request: await agree(tx, request, actor, breakGlass) };
  });
}

/** Ends a request, or stops its run before the next step. Its requester may always do so, even if they have lost their role. */
export async function reject(deps: RequestDeps, answer: Answer & { readonly why?: string }): Promise<Result> {
  const seen = await readRequest(deps.store.db, answer.requestId);
  if (!seen) return refuseUnknown(deps, answer, 'reject');
  const automatic = actorKind(seen.requester) === 'policy';
  const withdraws = answer.actorId === seen.requester.id;
  const allowed = withdraws ? undefined : await authorizeFor(deps, answer.actorId, seen, automatic ? 'stop' : 'reject');
  if (allowed && !allowed.ok) return allowed;
  const actor = allowed?.actor ?? seen.requester;
  return deps.store.transaction(async (tx) => {
    const request = await current(tx, seen);
    if (request.state === 'running' && hasStepsLeft(request)) {
      return { ok: true, request: await stopRun(tx, request, actor, answer.why) };
    }
    if (request.state !== 'requested' && request.state !== 'approved') {
      return refuseAnswer(tx, { actor, act: 'reject' }, { ...tooLate(request), request });
    }
    const { why } = answer;
    const verb = automatic ? 'stopped' : 'rejected';
    const outcome = `${actor.name} ${withdraws ? 'withdrew' : verb} it${why ? ` (${why})` : ''}. Nothing was changed.`;
    const set = { rejected_by: JSON.stringify(actor) };
    return { ok: true, request: await move(tx, request, { to: 'rejected', actor, outcome, set, ...(why && { why }) }) };
  });
}

function authorizeFor(
  deps: RequestDeps,
  actorId: string,
  { id, incidentId, cluster, plan }: FixRequest,
  act: 'fix' | 'reject' | 'stop' | 'break-glass',
): ReturnType<typeof authorize> {
  return authorize(deps, actorId, { act, cluster, plan }, { incidentId, requestId: id });
}

/** Permission was checked outside the transaction, and someone else may have answered since. */
async function current(tx: Tx, seen: FixRequest): Promise<FixRequest> {
  await expireOverdue(tx);
  return (await readRequest(tx.db, seen.id)) ?? seen;
}

function refusalFor(request: FixRequest, actor: Actor, breakGlass?: string): Refusal | undefined {
  if (request.state !== 'requested') return tooLate(request);
  const ask = request.approvers.reduce(othersIn, request.mayApprove);
  if (request.approvers.some(({ id }) => id === actor.id)) {
    return { code: 'repeat', reason: 'You have already approved this. It waits for someone else.', ask };
  }
  if (actor.id !== request.requester.id || breakGlass) return undefined;
  if (breakGlass === '') {
    const reason = 'Break glass needs a reason. Say why nobody else can approve this.';
    return { code: 'no-reason', reason, ask: NOBODY };
  }
  return { code: 'self-approval', reason: 'You cannot approve your own request. It needs a different person.', ask };
}

function tooLate(request: FixRequest): Refusal {
  const { state, outcome } = request;
  const reasons: Partial<Record<typeof state, string>> = {
    approved: 'This request is already approved, and will run once.',
    running: `This request is already approved and running.${hasStepsLeft(request) ? '' : ' Every step has been written.'}`,
    expired: `This request has expired. ${outcome ?? ''} If the fix is still needed, ask for it again.`,
  };
  const reason = reasons[state] ?? `This request has already ended. ${outcome ?? ''}`.trim();
  return { code: 'too-late', reason, ask: NOBODY };
}

function refuseAnswer(
  tx: Tx,
  { actor, act }: { actor: Actor; act: string },
  refusal: Refusal & { request: FixRequest },
): Promise<RequestRefusal> {
  const { id, cluster, incidentId, plan } = refusal.request;
  const objects = [formatRef(plan.subject)];
  return refuse(tx, { actor, cluster, incidentId, requestId: id, objects, details: { act, fix: plan.fix } }, refusal);
}

async function refuseUnknown(deps: RequestDeps, { actorId, requestId }: Answer, act: string): Promise<RequestRefusal> {
  const allowed = await authorize(deps, actorId, { act: 'view' }, { requestId });
  if (!allowed.ok) return allowed;
  const reason = 'This request is not on record. If the fix is still needed, ask for it again from the incident.';
  return deps.store.transaction((tx) =>
    refuse(tx, { actor: allowed.actor, requestId, details: { act } }, { code: 'unknown', reason, ask: NOBODY }),
  );
}
