import { randomBytes } from 'node:crypto';
import { record } from '../audit/log.ts';
import { planDigest } from '../model/digest.ts';
import { NODE_LIST } from '../model/drain.ts';
import { isPool, type Plan } from '../model/plan.ts';
import { formatRef } from '../model/ref.ts';
import {
  type Actor,
  actorKind,
  type Audience,
  type FixRequest,
  LEADER,
  LIVE_STATES,
  othersIn,
} from '../model/request.ts';
import { batches } from '../store/batches.ts';
import { isKnownPlan } from '../store/previous-release.ts';
import type { Db, Tx } from '../store/store.ts';
import { assertUpgraded } from '../store/upgrade.ts';
import { agree } from './agree.ts';
import {
  aboutAction,
  authorize,
  NOBODY,
  refuse,
  type RequestDeps,
  type RequestRefusal,
  type Result,
} from './authorize.ts';
import { isDelayed } from './delayed.ts';
import { expireOverdue, REQUEST_LIFE } from './expire.ts';
import { aboutRequest, announce } from './move.ts';
import { pausedRefusal } from './pause.ts';
import { findRequests, readRequest } from './read.ts';

export interface NewRequest extends Pick<FixRequest, 'cluster' | 'incidentId' | 'plan' | 'needed' | 'why' | 'vouched'> {
  readonly actorId: string;
  /** By default the cluster's leader. */
  readonly runner?: string;
}

/** Freezes a plan as a request. It is approved at once when one person is enough. */
export async function requestFix(deps: RequestDeps, asked: NewRequest): Promise<Result> {
  const { actorId, cluster, incidentId, plan, needed, why } = asked;
  const action = { act: 'fix', cluster, plan } as const;
  const allowed = await authorize(deps, actorId, action, { incidentId });
  if (!allowed.ok) return allowed;
  const { actor } = allowed;
  const audience = deps.authorizer.audience(action);

  return deps.store.transaction(async (tx) => {
    await expireOverdue(tx);
    const refusal = await refusalFor(tx.db, asked);
    if (refusal) return refuse(tx, { actor, incidentId, why, ...aboutAction(action) }, refusal);
    const request = await createRequest(tx, asked, { actor, audience });
    return { ok: true, request: needed <= 1 ? await agree(tx, request, actor) : request };
  });
}

/** Stores and announces a request that is already authorized, and that no other is in the way of. */
export async function createRequest(
  tx: Tx,
  asked: Omit<NewRequest, 'actorId'>,
  { actor, audience, delay = 0 }: { actor: Actor; audience: Audience; delay?: number },
): Promise<FixRequest> {
  const { cluster, incidentId, plan, needed, why } = asked;
  if (!isKnownPlan(plan)) await assertUpgraded(tx.db);
  const request: FixRequest = {
    id: randomBytes(6).toString('hex'),
    incidentId,
    cluster,
    runner: asked.runner ?? LEADER,
    state: 'requested',
    plan,
    digest: planDigest(cluster, plan),
    requester: actor,
    why,
    vouched: asked.vouched?.trim() || undefined,
    needed,
    approvers: [],
    mayApprove: othersIn(audience, actor),
    requestedAt: tx.now,
    expiresAt: tx.now + delay + REQUEST_LIFE,
    written: 0,
  };
  await insert(tx, request);
  await record(tx, { action: 'request.created', actor, why, ...aboutRequest(request), details: detailsOf(request) });
  await announce(tx, request, 'request');
  return request;
}

async function refusalFor(
  db: Db,
  { actorId, cluster, plan, vouched, runner }: NewRequest,
): Promise<Omit<RequestRefusal, 'ok'> | undefined> {
  if (plan.vouch && !vouched?.trim()) {
    return { code: 'not-vouched', reason: `Say how you checked that ${plan.vouch.statement}.`, ask: NOBODY };
  }
  const paused = await pausedRefusal(db, actorId);
  if (paused) return paused;
  const other = await conflictingRequest(db, cluster, plan, runner);
  if (!other) return undefined;
  const waiting = isDelayed(other) ? 'about to run' : 'waiting for approval';
  const stage = other.state === 'requested' ? waiting : other.state;
  const isOwn = other.requester.id === actorId;
  const reason = `${isOwn ? 'You have' : `${other.requester.name} has`} already asked for "${other.plan.title}", which is ${stage}. An object gets one fix at a time.`;
  const ask = !isOwn && actorKind(other.requester) === 'user' ? { users: [other.requester.id], groups: [] } : NOBODY;
  return { code: 'busy', reason, ask, request: other };
}

/** Unique indexes enforce this too. Looking first lets the refusal name the other request. */
export async function conflictingRequest(
  db: Db,
  cluster: string,
  plan: Plan,
  runner = LEADER,
): Promise<FixRequest | undefined> {
  const [sameTarget] = await findRequests(db, (query) =>
    query
      .where('cluster', '=', cluster)
      .where('target', '=', formatRef(plan.subject))
      .where('state', 'in', LIVE_STATES),
  );
  if (sameTarget) return sameTarget;
  for (const objects of batches(writtenBy(plan))) {
    const taken = await db
      .selectFrom('request_objects')
      .select('request_id')
      .where('cluster', '=', cluster)
      .where('object', 'in', objects)
      .executeTakeFirst();
    if (taken) return readRequest(db, taken.request_id);
  }
  return withSameUids(db, plan, runner);
}

/**
 * A terminal that may not read kube-system can have another name for the cluster, but it sees the same uids. A pool
 * takes long, so it keeps only other drains from its nodes, and never a fence.
 */
async function withSameUids(db: Db, { fix, steps }: Plan, runner: string): Promise<FixRequest | undefined> {
  const uids = new Set(steps.map(({ target }) => target.uid));
  const others = await findRequests(db, (query) =>
    query
      .where((row) => row.or([row('runner', '!=', runner), row('target', 'like', `${NODE_LIST}/%`)]))
      .where('state', 'in', LIVE_STATES),
  );
  return others
    .filter(({ plan }) => !isPool(plan) || plan.fix === fix)
    .find(({ plan }) => plan.steps.some(({ target }) => uids.has(target.uid)));
}

function writtenBy(plan: Plan): string[] {
  return [...new Set(plan.steps.map((step) => formatRef(step.target)))];
}

async function insert({ db }: Tx, request: FixRequest): Promise<void> {
  const { id, cluster, plan } = request;
  await db
    .insertInto('requests')
    .values({
      id,
      cluster,
      runner: request.runner,
      incident_id: request.incidentId ?? null,
      target: formatRef(plan.subject),
      fix: plan.fix,
      risk: plan.risk,
      state: request.state,
      digest: request.digest,
      requester: JSON.stringify(request.requester),
      why: request.why,
      vouched: request.vouched ?? null,
      needed: request.needed,
      approvers: JSON.stringify(request.approvers),
      may_approve: JSON.stringify(request.mayApprove),
      requested_at: request.requestedAt,
      expires_at: request.expiresAt,
      written: request.written,
    })
    .execute();
  await db
    .insertInto('request_plans')
    .values({ request_id: id, plan: JSON.stringify(plan) })
    .execute();
  for (const objects of batches(isPool(plan) ? [] : writtenBy(plan))) {
    await db
      .insertInto('request_objects')
      .values(objects.map((object) => ({ cluster, object, request_id: id })))
      .execute();
  }
}

/** What the requester was shown, and what they said. */
function detailsOf({ plan, digest, needed, vouched }: FixRequest): object {
  const { fix, risk, title, endangered, warnings, vouch } = plan;
  return {
    fix,
    risk,
    title,
    digest,
    needed,
    steps: plan.steps.map(({ kubectl }) => kubectl),
    endangered,
    warnings,
    vouch,
    vouched,
  };
}
