import type { Plan, Progress } from './plan.ts';

/** Who acts, with the role that allowed it. */
export interface Actor {
  /** A Slack user's id, or an id that starts with its kind: `terminal:…` or `policy:…`. */
  readonly id: string;
  readonly name: string;
  readonly role?: string;
}

export function actorKind({ id }: Pick<Actor, 'id'>): 'user' | 'terminal' | 'policy' {
  return (['terminal', 'policy'] as const).find((kind) => id.startsWith(`${kind}:`)) ?? 'user';
}

/** Users and user groups, by id. */
export interface Audience {
  readonly users: readonly string[];
  readonly groups: readonly string[];
}

/** Each person's pause is stored separately, so that resuming does not lift someone else's. */
export interface Pause {
  readonly by: Actor;
  readonly why?: string;
  readonly at: number;
}

/** What people have said against running a fix. Whoever asks or approves next must see it. */
export interface Objections {
  readonly pauses: readonly Pause[];
  /** Requests that someone rejected or stopped, oldest first. */
  readonly rejected: readonly FixRequest[];
}

/** The runner of a request that the cluster's leader runs. */
export const LEADER = 'leader';

export const LIVE_STATES = ['requested', 'approved', 'running'] as const;

export type RequestState =
  | (typeof LIVE_STATES)[number]
  /** The cluster was seen to change. */
  | 'succeeded'
  /** A dry run passed every check, and nothing was written. */
  | 'rehearsed'
  | 'failed'
  /** Written, but not seen to work before the deadline. */
  | 'unverified'
  /** Its process ended part-way, and a successor reported how far it got. */
  | 'interrupted'
  | 'rejected'
  | 'expired'
  /** A check before the first write said no. */
  | 'refused';

/** A request to run a plan, from click to outcome. Times are on the database's clock. */
export interface FixRequest {
  readonly id: string;
  readonly incidentId?: string;
  readonly cluster: string;
  /** The only one that may claim it: `LEADER`, or one terminal, by the name of the lease that it holds. */
  readonly runner: string;
  readonly state: RequestState;
  /** Frozen when it was requested. */
  readonly plan: Plan;
  readonly digest: string;
  readonly requester: Actor;
  /** The incident's title, and what the requester typed. */
  readonly why: string;
  /** How the requester checked what they had to confirm. */
  readonly vouched?: string;
  /** The reason typed by a requester who approved it alone. */
  readonly breakGlass?: string;
  /** How many different people must agree, the requester among them. */
  readonly needed: number;
  /** Everyone who agreed, other than the requester. */
  readonly approvers: readonly Actor[];
  readonly mayApprove: Audience;
  readonly requestedAt: number;
  readonly expiresAt: number;
  readonly startedAt?: number;
  readonly endedAt?: number;
  /** How many steps have been written. */
  readonly written: number;
  readonly progress?: Progress;
  /** How it ended, in plain sentences. */
  readonly outcome?: string;
  /** Who rejected it, or pressed Stop during its run. */
  readonly rejectedBy?: Actor;
}

/** Nobody is told to ask themselves. */
export function othersIn({ users, groups }: Audience, { id }: Pick<Actor, 'id'>): Audience {
  return { users: users.filter((each) => each !== id), groups };
}

export function isLive({ state }: Pick<FixRequest, 'state'>): boolean {
  return (LIVE_STATES as readonly RequestState[]).includes(state);
}

export function hasStepsLeft({ written, plan }: FixRequest): boolean {
  return written < plan.steps.length;
}
