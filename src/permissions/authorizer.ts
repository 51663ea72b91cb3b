import type { Actor, Audience } from '../model/request.ts';
import { listed } from '../model/words.ts';
import { type Role, rolesCovering, type Action } from './roles.ts';

export type { Role, Action };

export interface Person {
  readonly id: string;
  readonly name: string;
  readonly standing: 'member' | 'guest' | 'outsider' | 'inactive';
}

/** Who is who in Slack. A lookup that rejects grants nothing. */
export interface Directory {
  person(id: string): Promise<Person>;
  members(groupId: string): Promise<readonly string[]>;
}

export type Decision =
  | { readonly allowed: true; readonly actor: Actor }
  | { readonly allowed: false; readonly actor: Actor; readonly reason: string; readonly ask: Audience };

const NOT_A_MEMBER = {
  guest: 'Guests of this workspace cannot use stuckbot.',
  outsider: 'People from other workspaces cannot use stuckbot.',
  inactive: 'This Slack account is deactivated.',
} as const;

/** Decides who may do what. Whatever no role allows is refused. */
export class Authorizer {
  readonly #roles: readonly Role[];
  readonly #directory: Directory;

  constructor(roles: readonly Role[], directory: Directory) {
    this.#roles = roles;
    this.#directory = directory;
  }

  async check(userId: string, action: Action): Promise<Decision> {
    const person = await this.#directory.person(userId).catch(() => undefined);
    const actor = { id: userId, name: person?.name ?? userId };
    const refuse = (reason: string): Decision => ({ allowed: false, actor, reason, ask: this.audience(action) });
    if (!person) return refuse('Slack did not say who you are, so nothing is allowed. Try again in a moment.');
    if (person.standing !== 'member') return refuse(NOT_A_MEMBER[person.standing]);
    if (action.act === 'view') return { allowed: true, actor };

    const covering = rolesCovering(this.#roles, action);
    if (covering.length === 0) return refuse(`No role in stuckbot's config lets anyone ${describe(action)}.`);
    const { role, unreadGroups } = await this.#firstHeld(userId, covering);
    if (role) return { allowed: true, actor: { ...actor, role: role.name } };
    if (unreadGroups.length > 0) {
      return refuse(
        `Slack did not say who is in the user group ${listed(unreadGroups)}, so you cannot ${describe(action)} for now.`,
      );
    }
    const names = covering.map(({ name }) => name);
    const needed = names.length === 1 ? 'the role' : 'one of the roles';
    return refuse(`You have no role that lets you ${describe(action)}. It takes ${needed} ${listed(names)}.`);
  }

  /** Everyone whom a role allows it. */
  audience(action: Action): Audience {
    const covering = rolesCovering(this.#roles, action);
    return {
      users: [...new Set(covering.flatMap((role) => role.users))],
      groups: [...new Set(covering.flatMap((role) => role.groups))],
    };
  }

  /** Those named by id come first, so that they get through while user groups cannot be read. */
  async #firstHeld(userId: string, roles: readonly Role[]): Promise<{ role?: Role; unreadGroups: string[] }> {
    const unreadGroups: string[] = [];
    const named = roles.find((role) => role.users.includes(userId));
    if (named) return { role: named, unreadGroups };
    for (const group of new Set(roles.flatMap((role) => role.groups))) {
      const members = await this.#directory.members(group).catch(() => void unreadGroups.push(group));
      if (members?.includes(userId)) return { role: roles.find((role) => role.groups.includes(group)), unreadGroups };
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
    case 'silence':
      return `silence alerts ${place(action.cluster ?? 'every cluster', action.namespaces)}`;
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
