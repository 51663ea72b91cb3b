import type { Plan, Step } from '../../src/model/plan.ts';
import { type Directory, Authorizer, type Person, type Role } from '../../src/permissions/authorizer.ts';
import { deletion, patch } from '../../src/remediations/steps.ts';

export const FIRST = 'U0ONCALL1';
export const SECOND = 'U0ONCALL2';
export const THIRD = 'U0ONCALL3';
export const NO_ROLE = 'U0NOROLE';

const NAMES = { [FIRST]: 'first on-call', [SECOND]: 'second on-call', [THIRD]: 'third on-call' };
const STANDINGS: Record<string, Person['standing']> = { U0GUEST: 'guest', U0OUTSIDE: 'outsider', U0GONE: 'inactive' };

export function role(overrides: Partial<Role> = {}): Role {
  return { name: 'oncall', users: [FIRST, SECOND, THIRD], groups: [], fixes: ['*'], breakGlass: false, ...overrides };
}

/** A authorizer over a fixed workspace, in which a user group that is not listed cannot be read. */
export function gateOf(roles: Role[] = [role()], groups: Record<string, string[]> = {}): Authorizer {
  const directory: Directory = {
    person: async (id) => ({ id, name: NAMES[id] ?? id.toLowerCase(), standing: STANDINGS[id] ?? 'member' }),
    members: async (id) => groups[id] ?? Promise.reject(new Error('no_such_subteam')),
  };
  return new Authorizer(roles, directory);
}

export function deletePod(name: string): Step {
  return deletion({ kind: 'Pod', namespace: 'shop', name, uid: `uid-${name}` }, { text: `Delete ${name}` });
}

/** A plan to ask for, with no cluster behind it. */
export function planFor(node = 'worker-2', overrides: Partial<Plan> = {}): Plan {
  const target = { kind: 'Node', name: node, uid: `uid-${node}` } as const;
  const operations = [{ op: 'add', path: '/spec/unschedulable', value: true }] as const;
  return {
    fix: 'drain-node',
    risk: 'high',
    subject: { kind: 'Node', name: node },
    label: 'Drain it',
    title: `Drain ${node}`,
    summary: 'Its pods move to other nodes.',
    steps: [
      patch(target, {
        text: `Cordon ${node}`,
        change: 'cordon',
        operations,
        goal: { text: 'cordoned', has: { cordoned: true } },
      }),
    ],
    displaces: [],
    endangered: [],
    warnings: [],
    namespaces: [],
    ...overrides,
  };
}
