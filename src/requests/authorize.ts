import { record } from '../audit/log.ts';
import type { AuditEvent } from '../model/audit.ts';
import { formatRef } from '../model/ref.ts';
import type { Actor, Audience, FixRequest } from '../model/request.ts';
import type { Action, Authorizer } from '../permissions/authorizer.ts';
import type { Store, Tx } from '../store/store.ts';

export interface RequestDeps {
  readonly store: Store;
  readonly authorizer: Authorizer;
}

export interface RequestRefusal {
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

export type Result = { readonly ok: true; readonly request: FixRequest } | RequestRefusal;

export const NOBODY: Audience = { users: [], groups: [] };

type Context = Pick<AuditEvent, 'incidentId' | 'requestId'>;

/** Asks the authorizer, and records a refusal in the audit log. */
export async function authorize(
  { store, authorizer }: RequestDeps,
  actorId: string,
  action: Action,
  context: Context = {},
): Promise<{ readonly ok: true; readonly actor: Actor } | RequestRefusal> {
  const decision = await authorizer.authorize({ id: actorId }, action);
  if (decision.allowed) return { ok: true, actor: decision.actor };
  const { actor, reason, ask } = decision;
  await store.transaction((tx) =>
    record(tx, { action: 'permission.denied', actor, outcome: reason, ...context, ...aboutAction(action) }),
  );
  return { ok: false, code: 'denied', reason, ask };
}

/** Records a refusal of someone who has the role. */
export async function refuse(
  tx: Tx,
  attempt: Omit<AuditEvent, 'action' | 'outcome'>,
  refusal: Omit<RequestRefusal, 'ok'>,
): Promise<RequestRefusal> {
  const details = { ...attempt.details, code: refusal.code };
  await record(tx, { ...attempt, action: 'attempt.refused', outcome: refusal.reason, details });
  return { ok: false, ...refusal };
}

export function aboutAction(action: Action): Pick<AuditEvent, 'cluster' | 'objects' | 'details'> {
  if ('plan' in action) {
    const { act, cluster, plan } = action;
    return { cluster, objects: [formatRef(plan.subject)], details: { act, fix: plan.fix } };
  }
  if (!('namespaces' in action)) return { details: action };
  return { cluster: action.cluster, objects: action.namespaces.map((name) => `Namespace/${name}`), details: action };
}
