import { record } from '../audit/log.ts';
import type { AuditEvent } from '../model/audit.ts';
import { formatRef } from '../model/ref.ts';
import type { Actor, Audience, FixRequest } from '../model/request.ts';
import type { Gate, Wish } from '../permissions/authorizer.ts';
import type { Store, Tx } from '../store/store.ts';

export interface Deps {
  readonly store: Store;
  readonly gate: Gate;
}

export interface Refusal {
  readonly ok: false;
  readonly code:
    | 'denied'
    | 'paused'
    | 'not-vouched'
    | 'no-reason'
    /** Another live request has the same target, or writes to the same object. */
    | 'busy'
    | 'unknown'
    | 'self-approval'
    /** This person has agreed already. */
    | 'repeat'
    /** It no longer waits for an answer. */
    | 'too-late';
  /** For the person who was refused, in plain text. */
  readonly reason: string;
  readonly ask: Audience;
  /** The request that it is about, or that is in the way. */
  readonly request?: FixRequest;
}

export type Result = { readonly ok: true; readonly request: FixRequest } | Refusal;

export const NOBODY: Audience = { users: [], groups: [] };

type Context = Pick<AuditEvent, 'incidentId' | 'requestId'>;

/** Asks the gate, and records a refusal in the audit log. */
export async function authorize(
  { store, gate }: Deps,
  userId: string,
  wish: Wish,
  context: Context = {},
): Promise<{ readonly ok: true; readonly actor: Actor } | Refusal> {
  const verdict = await gate.check(userId, wish);
  if (verdict.allowed) return { ok: true, actor: verdict.actor };
  const { actor, reason, ask } = verdict;
  await store.transaction((tx) =>
    record(tx, { action: 'permission.denied', actor, outcome: reason, ...context, ...aboutWish(wish) }),
  );
  return { ok: false, code: 'denied', reason, ask };
}

/** Records why someone who has the role was refused all the same. */
export async function refuse(
  tx: Tx,
  attempt: Omit<AuditEvent, 'action' | 'outcome'>,
  refusal: Omit<Refusal, 'ok'>,
): Promise<Refusal> {
  const details = { ...attempt.details, code: refusal.code };
  await record(tx, { ...attempt, action: 'attempt.refused', outcome: refusal.reason, details });
  return { ok: false, ...refusal };
}

export function aboutWish(wish: Wish): Pick<AuditEvent, 'cluster' | 'objects' | 'details'> {
  if ('plan' in wish) {
    const { act, cluster, plan } = wish;
    return { cluster, objects: [formatRef(plan.subject)], details: { act, fix: plan.fix } };
  }
  if (wish.act !== 'silence') return { details: wish };
  return { cluster: wish.cluster, objects: wish.namespaces.map((name) => `Namespace/${name}`), details: wish };
}
