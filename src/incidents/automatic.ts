import { formatDuration, HOUR, MINUTE } from '../lib/duration.ts';
import type { Incident } from '../model/incident.ts';
import type { Plan } from '../model/plan.ts';
import { formatRef } from '../model/ref.ts';
import { type Actor, actorKind, type FixRequest, isLive } from '../model/request.ts';
import type { Silence } from '../model/silence.ts';
import type { Authorizer } from '../permissions/authorizer.ts';
import { type Policy, policyActor, policyRole, whyOnlyPeople } from '../permissions/policies.ts';
import { rolesCovering } from '../permissions/roles.ts';
import { agree } from '../requests/agree.ts';
import { delayedRequests, delayEndsAt } from '../requests/delayed.ts';
import { expireOverdue } from '../requests/expire.ts';
import { move } from '../requests/move.ts';
import { readPauses } from '../requests/pause.ts';
import { readRequest, requestsOfIncident } from '../requests/read.ts';
import { conflictingRequest, createRequest } from '../requests/request.ts';
import { policiesSuspendedSince } from '../requests/restored.ts';
import type { Lease } from '../store/lease.ts';
import type { Db, Store, Tx } from '../store/store.ts';
import { readClusters } from './clusters.ts';
import { readIncident } from './incidents.ts';
import { openRows, SLIM_COLUMNS, type SlimRow } from './rows.ts';
import { activeSilences, covers } from './silences.ts';
import { addToTimelines, readTimeline } from './timeline.ts';

/** An incident that is back this soon after a fix was not really fixed. */
const QUICK_RETURN = HOUR;
/** A scan may still offer a fix that has just succeeded. */
const SCAN_LAG = MINUTE;
/** More than this many at once could not be read and stopped in time. The rest wait for their turn. */
const MAX_DELAYED = 10;

export interface AutomaticOptions {
  readonly store: Store;
  readonly lease: Lease;
  readonly authorizer: Authorizer;
  readonly cluster: string;
  readonly policies: readonly Policy[];
  readonly dryRun: boolean;
}

interface Match {
  readonly actor: Actor;
  readonly plan: Plan;
  readonly delay: number;
}

/** Requests the fixes that policies name, for the incidents of the scan that was just recorded. */
export async function requestAutomaticFixes(options: AutomaticOptions): Promise<void> {
  const { store, lease, cluster, policies } = options;
  if (policies.length === 0 || (await readPauses(store.db)).length > 0) return;
  const now = await store.now();
  const isNamed = ({ type, offered }: SlimRow): boolean =>
    offered !== '[]' && policies.some(({ types }) => types.includes(type));
  const isActionable = await actionable(store.db, cluster, now);
  let room = MAX_DELAYED - (await delayedRequests(store.db, cluster)).length;
  for (const row of (await openRows(store.db, cluster)).filter(isNamed).filter(isActionable)) {
    if (room <= 0) return;
    if (await store.transaction((tx) => requestFor(tx, options, row), lease)) room--;
  }
}

/** Approves each request whose delay is over, and ends those that are no longer wanted. It only reads when idle. */
export async function startAutomaticFixes(options: AutomaticOptions): Promise<void> {
  const { store, lease, cluster } = options;
  for (const waiting of await delayedRequests(store.db, cluster)) {
    if (!(await nextMove(store.db, await store.now(), options, waiting))) continue;
    await store.transaction(async (tx) => {
      await expireOverdue(tx);
      const request = await readRequest(tx.db, waiting.id);
      if (request?.state !== 'requested') return;
      const next = await nextMove(tx.db, tx.now, options, request);
      if (next === 'start') await agree(tx, request, request.requester);
      else if (next) await move(tx, request, { to: 'expired', outcome: `${next.cancel} Nothing was changed.` });
    }, lease);
  }
}

async function nextMove(
  db: Db,
  now: number,
  { cluster, policies }: AutomaticOptions,
  request: FixRequest,
): Promise<'start' | { cancel: string } | undefined> {
  const row = await db
    .selectFrom('incidents')
    .select(SLIM_COLUMNS)
    .where('id', '=', request.incidentId ?? '')
    .executeTakeFirst();
  if (row?.status !== 'open' || row.clear_since !== null) return { cancel: 'The problem went away during the delay.' };
  if (match(policies, row, request.plan)?.actor.id !== request.requester.id) {
    return { cancel: 'The policy was changed or removed during the delay.' };
  }
  if (row.snoozed_by !== null) return { cancel: 'The incident was snoozed during the delay.' };
  const silences = await activeSilences(db, now);
  if (silences.some(({ scope }) => covers(scope, row)))
    return { cancel: 'The incident was silenced during the delay.' };
  if (isSubjectSilenced(silences, row, request.plan)) {
    return { cancel: `${formatRef(request.plan.subject)} was silenced during the delay.` };
  }
  return now >= delayEndsAt(request) && (await actionable(db, cluster, now))(row) ? 'start' : undefined;
}

/** A policy acts only on an incident that the last scan saw, and that nobody has muted. */
async function actionable(db: Db, cluster: string, now: number): Promise<(row: SlimRow) => boolean> {
  const silences = await activeSilences(db, now);
  const unread = (await readClusters(db, now)).find(({ name }) => name === cluster)?.unread ?? [];
  return (row) =>
    row.clear_since === null &&
    row.snoozed_by === null &&
    !silences.some(({ scope }) => covers(scope, row)) &&
    !unread.some(({ kind }) => (JSON.parse(row.basis) as string[]).includes(kind));
}

/** A fix may change another object than the incident's cause, as when it uncordons a node for a Pending pod. */
function isSubjectSilenced(silences: readonly Silence[], row: SlimRow, { subject, namespaces }: Plan): boolean {
  const about = { ...row, cause: formatRef(subject), namespaces: JSON.stringify(namespaces), labels: null };
  return silences.some(({ scope }) => covers(scope, about));
}

/** The first policy that covers the plan decides. */
function match(
  policies: readonly Policy[],
  { cluster, type }: Pick<Incident, 'cluster' | 'type'>,
  plan: Plan,
): Match | undefined {
  const index = policies.findIndex(
    (policy, at) =>
      policy.types.includes(type) && rolesCovering([policyRole(policy, at)], { act: 'fix', cluster, plan }).length > 0,
  );
  const policy = policies[index];
  return policy && { actor: policyActor(index), plan, delay: policy.delay };
}

/** Returns whether it made a request. */
async function requestFor(tx: Tx, options: AutomaticOptions, row: SlimRow): Promise<boolean> {
  const { cluster, policies, dryRun, authorizer } = options;
  const offered = (await readIncident(tx.db, row.id))?.facts.fixes ?? [];
  const history = await requestsOfIncident(tx.db, row.id);
  const current = history.filter(({ requestedAt }) => requestedAt >= row.opened_at);
  // Once a fix has failed or been stopped, people have the incident. The thread already says so.
  if (history.some(isLive) || current.some(({ state }) => state !== 'succeeded' && state !== 'expired')) return false;
  const runOf = ({ fix }: Plan): FixRequest | undefined =>
    current.findLast(({ plan, state }) => plan.fix === fix && state === 'succeeded');
  const silences = await activeSilences(tx.db, tx.now);
  const matches = offered
    .filter((plan) => !isSubjectSilenced(silences, row, plan))
    .filter((plan) => (runOf(plan)?.endedAt ?? 0) <= tx.now - SCAN_LAG)
    .flatMap((plan) => match(policies, row, plan) ?? []);
  const suspended = (await policiesSuspendedSince(tx.db, row.id, row.opened_at - QUICK_RETURN))
    ? "stuckbot's database lost part of this incident's record, so someone may have stopped or run this fix."
    : undefined;
  const whyNot = (plan: Plan): string | undefined =>
    runOf(plan)
      ? 'This fix has already run once for this incident.'
      : (suspended ?? whyNotAgain(history, row) ?? whyOnlyPeople(plan));

  const chosen = matches.find(({ plan }) => !whyNot(plan));
  if (!chosen) {
    const plan = matches[0]?.plan;
    const reason = plan && whyNot(plan);
    if (reason) await leaveToPeople(tx, row, plan, reason);
    return false;
  }
  const { actor, delay } = chosen;
  const plan = dryRun ? { ...chosen.plan, dryRun } : chosen.plan;
  if (await conflictingRequest(tx.db, cluster, plan)) return false;
  const audience = authorizer.audience({ act: 'fix', cluster, plan });
  await createRequest(tx, { cluster, incidentId: row.id, plan, needed: 1, why: row.title }, { actor, audience, delay });
  return true;
}

function whyNotAgain(history: readonly FixRequest[], { opened_at }: SlimRow): string | undefined {
  const own = history.filter(({ requester }) => actorKind(requester) === 'policy');
  if (own.some(({ state, requestedAt }) => state === 'expired' && requestedAt >= opened_at)) {
    return 'A policy asks only once for an incident.';
  }
  // A problem that went away by itself during the delay was never fixed, so its return shows no failed fix.
  const last = own.findLast(
    ({ state, requestedAt, endedAt = requestedAt }) =>
      state !== 'expired' && requestedAt < opened_at && endedAt > opened_at - QUICK_RETURN,
  );
  return (
    last && `This is back less than ${formatDuration(QUICK_RETURN)} after a policy asked for "${last.plan.title}".`
  );
}

/** Says it once for each time that the incident opens. */
async function leaveToPeople(tx: Tx, row: SlimRow, { title }: Plan, reason: string): Promise<void> {
  const timeline = await readTimeline(tx.db, row.id);
  if (timeline.some(({ at, data }) => data.kind === 'not-automatic' && at >= row.opened_at)) return;
  await addToTimelines(tx, [{ incident: row, event: { kind: 'not-automatic', title, reason }, inThread: true }]);
}
