import { Failure } from '../lib/failure.ts';
import { distinct } from '../lib/order.ts';
import { listed } from '../lib/words.ts';
import { type Actor, actorKind, type Audience, othersIn } from '../model/request.ts';
import { type Policy, policyRole, UNDOER_ROLE } from './policies.ts';
import { type Action, type Role, rolesCovering } from './roles.ts';

export type { Role, Action };

export interface Person {
  readonly id: string;
  readonly name: string;
  readonly standing: 'member' | 'guest' | 'outsider' | 'inactive';
}

/**
 * `fresh` fails when the directory does not answer. `cached` then falls back to its last answer, for a while.
 * `recent` is like `cached`, but does not ask again so soon. `last-known` is like `recent`, however old the answer.
 */
export type Freshness = 'fresh' | 'cached' | 'recent' | 'last-known';

/** The users and user groups that roles name. A lookup that rejects grants nothing. */
export interface Directory {
  person(id: string, freshness?: Freshness): Promise<Person>;
  members(groupId: string, freshness?: Freshness): Promise<readonly string[]>;
  /** By the last answer, however old. It only says which group to ask about first. */
  wasMember?(groupId: string, userId: string): boolean;
}

/** An actor before its name and role are known. */
export type Caller = Pick<Actor, 'id'>;

export type Decision =
  | { readonly allowed: true; readonly actor: Actor }
  | { readonly allowed: false; readonly actor: Actor; readonly reason: string; readonly ask: Audience };

const NOT_A_MEMBER = {
  guest: 'Guests of this workspace cannot use stuckbot.',
  outsider: 'People from other workspaces cannot use stuckbot.',
  inactive: 'This account is deactivated.',
} as const;

/** These cannot lead to a write, and on-call needs them while the directory is slow. */
const FRESH_ENOUGH: Partial<Record<Action['act'], Freshness>> = {
  view: 'recent',
  acknowledge: 'cached',
  pause: 'cached',
  reject: 'cached',
  stop: 'cached',
};

/** With no roles, policies may still run fixes, and somebody has to be able to stop them. */
const BRAKES = new Set<Action['act']>(['stop', 'pause']);

/** A function, for a list that can be reloaded. */
type Reloadable<T> = readonly T[] | (() => readonly T[]);

const currentOf = <T>(list: Reloadable<T>): readonly T[] => (typeof list === 'function' ? list() : list);

/** Decides who may do what. Whatever no role allows is refused. */
export class Authorizer {
  readonly #source: Reloadable<Role>;
  readonly #policies: Reloadable<Policy>;
  readonly #directory: Directory;

  constructor(roles: Reloadable<Role>, directory: Directory, policies: Reloadable<Policy> = []) {
    this.#source = roles;
    this.#policies = policies;
    this.#directory = directory;
  }

  get #roles(): readonly Role[] {
    return currentOf(this.#source);
  }

  get #policyRoles(): readonly Role[] {
    return currentOf(this.#policies).map(policyRole);
  }

  authorize(caller: Caller, action: Action): Promise<Decision> {
    return this.#decide(caller, action, FRESH_ENOUGH[action.act] ?? 'fresh');
  }

  /** For someone who was authorized before. An approved fix must not wait for the directory. */
  recheck(caller: Caller, action: Action, freshness: Freshness = 'cached'): Promise<Decision> {
    return this.#decide(caller, action, freshness);
  }

  /** Everyone whose role allows the action. */
  audience(action: Action): Audience {
    const covering = rolesCovering(this.#roles, action);
    return {
      users: [...new Set(covering.flatMap((role) => role.users))],
      groups: [...new Set(covering.flatMap((role) => role.groups))],
    };
  }

  /** False only if it is certain that fewer than `wanted` people, other than the caller, may do it. */
  async enoughOthersMay(caller: Caller, action: Action, wanted: number): Promise<boolean> {
    const { users, groups } = this.audience(action);
    try {
      const members = await Promise.all(groups.map((group) => this.#directory.members(group, 'cached')));
      let found = 0;
      for (const id of new Set([...users, ...members.flat()])) {
        if (found >= wanted) break;
        if (id !== caller.id && (await this.#person({ id }, 'cached')).standing === 'member') found++;
      }
      return found >= wanted;
    } catch {
      return true;
    }
  }

  /** Every role that the caller holds. It fails rather than say "none" while a user group cannot be read. */
  async rolesOf({ id }: Caller, freshness: Freshness): Promise<Role[]> {
    const held = await Promise.all(this.#roles.map((role) => this.#firstHeld(id, [role], freshness)));
    const roles = held.flatMap(({ role }) => role ?? []);
    const unread = distinct(held.flatMap(({ unreadGroups }) => unreadGroups));
    if (roles.length === 0 && unread.length > 0)
      throw new Failure(`The user group ${listed(unread)} could not be read, so your roles are not known.`);
    return roles;
  }

  async #decide(caller: Caller, action: Action, freshness: Freshness): Promise<Decision> {
    const person = await this.#person(caller, freshness).catch(() => undefined);
    const actor = { id: caller.id, name: person?.name ?? caller.id };
    const refuse = (reason: string): Decision => ({
      allowed: false,
      actor,
      reason,
      ask: othersIn(this.audience(action), caller),
    });
    if (!person) return refuse('Your account could not be looked up, so nothing is allowed. Try again in a moment.');
    if (person.standing !== 'member') return refuse(NOT_A_MEMBER[person.standing]);
    if (this.#needsNoRole(action)) return { allowed: true, actor };

    const roles = actorKind(caller) === 'policy' ? [...this.#policyRoles, UNDOER_ROLE, ...this.#roles] : this.#roles;
    const covering = rolesCovering(roles, action);
    if (covering.length === 0) return refuse(`No role in stuckbot's config lets anyone ${describe(action)}.`);
    const { role, unreadGroups } = await this.#firstHeld(caller.id, covering, freshness);
    if (role) return { allowed: true, actor: { ...actor, role: role.name } };
    if (unreadGroups.length > 0) {
      return refuse(
        `The user group ${listed(unreadGroups)} could not be read, so you cannot ${describe(action)} now. Try again in a moment.`,
      );
    }
    const names = covering.map(({ name }) => name);
    const needed = names.length === 1 ? 'the role' : 'one of the roles';
    return refuse(`You have no role that lets you ${describe(action)}. It takes ${needed} ${listed(names)}.`);
  }

  #needsNoRole({ act }: Action): boolean {
    if (this.#roles.length > 0) return act === 'view';
    return act === 'view' || act === 'acknowledge' || (BRAKES.has(act) && this.#policyRoles.length > 0);
  }

  /** A terminal user or a policy is not in the directory. Its id is its name. */
  async #person({ id }: Caller, freshness: Freshness): Promise<Person> {
    return actorKind({ id }) === 'user' ? this.#directory.person(id, freshness) : { id, name: id, standing: 'member' };
  }

  /** A role that names the actor comes first, so that it works while user groups cannot be read. */
  async #firstHeld(
    id: string,
    roles: readonly Role[],
    freshness: Freshness,
  ): Promise<{ role?: Role; unreadGroups: string[] }> {
    const unreadGroups: string[] = [];
    const named = roles.find((role) => role.users.includes(id));
    if (named || actorKind({ id }) !== 'user') return { role: named, unreadGroups };
    const groups = roles.flatMap((role) => role.groups);
    const likely = groups.filter((group) => this.#directory.wasMember?.(group, id));
    for (const group of new Set([...likely, ...groups])) {
      const members = await this.#directory.members(group, freshness).catch(() => void unreadGroups.push(group));
      if (members?.includes(id)) return { role: roles.find((role) => role.groups.includes(group)), unreadGroups };
    }
    return { unreadGroups };
  }
}

/** Completes "lets you …". */
function describe(action: Action): string {
  switch (action.act) {
    case 'fix':
      return `run ${action.plan.fix} ${place(action.cluster, action.plan.namespaces)}`;
    case 'break-glass':
      return `break glass for ${action.plan.fix} ${place(action.cluster, action.plan.namespaces)}`;
    case 'reject':
      return `reject ${action.plan.fix} ${place(action.cluster, action.plan.namespaces)}`;
    case 'acknowledge':
      return `stop the reminders of incidents ${place(action.cluster, action.namespaces)}`;
    case 'silence':
      return `silence alerts ${place(action.cluster ?? 'every cluster', action.namespaces)}`;
    case 'read-logs':
      return `read logs ${place(action.cluster, action.namespaces)}`;
    case 'stop':
      return 'stop an automatic fix';
    case 'pause':
      return 'pause fixes';
    case 'resume':
      return "lift someone else's pause of all fixes";
    case 'read-audit':
      return 'read the audit log';
    case 'view':
      return 'see incidents';
  }
}

function place(cluster: string, namespaces: readonly string[]): string {
  return namespaces.length === 0 ? `cluster-wide on ${cluster}` : `in ${listed(namespaces)} on ${cluster}`;
}
