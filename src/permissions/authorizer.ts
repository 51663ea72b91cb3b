import type { Actor, Audience } from '../model/request.ts';
import { listed } from '../model/words.ts';
import { type Role, rolesCovering, type Wish } from './roles.ts';

export type { Role, Wish };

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

export type Verdict =
  | { readonly allowed: true; readonly actor: Actor }
  | { readonly allowed: false; readonly actor: Actor; readonly reason: string; readonly ask: Audience };

const NOT_A_MEMBER = {
  guest: 'Guests of this workspace cannot use stuckbot.',
  outsider: 'People from other workspaces cannot use stuckbot.',
  inactive: 'This Slack account is deactivated.',
} as const;

/** Decides who may do what. Whatever no role allows is refused. */
export class Gate {
  readonly #roles: readonly Role[];
  readonly #directory: Directory;

  constructor(roles: readonly Role[], directory: Directory) {
    this.#roles = roles;
    this.#directory = directory;
  }

  async check(userId: string, wish: Wish): Promise<Verdict> {
    const person = await this.#directory.person(userId).catch(() => undefined);
    const actor = { id: userId, name: person?.name ?? userId };
    const refuse = (reason: string): Verdict => ({ allowed: false, actor, reason, ask: this.audience(wish) });
    if (!person) return refuse('Slack did not say who you are, so nothing is allowed. Try again in a moment.');
    if (person.standing !== 'member') return refuse(NOT_A_MEMBER[person.standing]);
    if (wish.act === 'view') return { allowed: true, actor };

    const covering = rolesCovering(this.#roles, wish);
    if (covering.length === 0) return refuse(`No role in stuckbot's config lets anyone ${describe(wish)}.`);
    const { role, unreadGroups } = await this.#firstHeld(userId, covering);
    if (role) return { allowed: true, actor: { ...actor, role: role.name } };
    if (unreadGroups.length > 0) {
      return refuse(
        `Slack did not say who is in the user group ${listed(unreadGroups)}, so you cannot ${describe(wish)} for now.`,
      );
    }
    const names = covering.map(({ name }) => name);
    const needed = names.length === 1 ? 'the role' : 'one of the roles';
    return refuse(`You have no role that lets you ${describe(wish)}. It takes ${needed} ${listed(names)}.`);
  }

  /** Everyone whom a role allows it. */
  audience(wish: Wish): Audience {
    const covering = rolesCovering(this.#roles, wish);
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
function describe(wish: Wish): string {
  switch (wish.act) {
    case 'fix':
      return `run ${wish.plan.fix} ${place(wish.cluster, wish.plan.namespaces)}`;
    case 'break-glass':
      return `break glass for ${wish.plan.fix} ${place(wish.cluster, wish.plan.namespaces)}`;
    case 'silence':
      return `silence alerts ${place(wish.cluster ?? 'every cluster', wish.namespaces)}`;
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
