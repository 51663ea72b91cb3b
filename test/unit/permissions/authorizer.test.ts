import { describe, expect, test } from 'vitest';
import { Authorizer } from '../../../src/permissions/authorizer.ts';
import { coversEntry } from '../../../src/permissions/roles.ts';
import { FIRST, gateOf, NO_ROLE, planFor, role, SECOND } from '../../support/people.ts';

const fix = (namespaces: string[] = [], cluster = 'prod') =>
  ({ act: 'fix', cluster, plan: planFor('worker-2', { namespaces }) }) as const;
const allows = async (roles, action, user = FIRST) => (await gateOf(roles).authorize({ id: user }, action)).allowed;

describe('a role', () => {
  test.each([
    [{}, fix(), true],
    [{ fixes: [] }, fix(), false],
    [{ fixes: ['drain-*'] }, fix(), true],
    [{ fixes: ['drain'] }, fix(), false],
    [{ fixes: ['drain.node'] }, fix(), false],
    [{ clusters: ['prod'] }, fix([], 'prod-eu'), false],
    [{ clusters: ['prod*'] }, fix([], 'prod-eu'), true],
    [{ clusters: ['prod*'] }, fix([], 'preprod'), false],
    [{ clusters: [] }, fix(), false],
    [{ namespaces: ['shop-*'] }, fix(['shop-a', 'shop-b']), true],
    [{ namespaces: ['shop-*'] }, fix(['shop-a', 'billing']), false],
    [{ namespaces: ['shop'] }, fix(), false],
    [{ namespaces: ['*'] }, fix(), false],
    [{}, { ...fix(), act: 'break-glass' }, false],
    [{ breakGlass: true }, { ...fix(), act: 'break-glass' }, true],
    [{ breakGlass: true, clusters: ['staging'] }, { ...fix(), act: 'break-glass' }, false],
    [{ clusters: ['prod'] }, { act: 'silence', cluster: 'prod', namespaces: [] }, true],
    [{ clusters: ['prod'] }, { act: 'silence', namespaces: [] }, false],
    [{ clusters: ['*'] }, { act: 'silence', namespaces: [] }, true],
    [{ namespaces: ['shop'] }, { act: 'silence', namespaces: ['shop'] }, true],
    [{ namespaces: ['shop'] }, { act: 'silence', namespaces: ['shop*'] }, false],
    [{ namespaces: ['shop'] }, { act: 'silence', cluster: 'prod', namespaces: [] }, false],
    [{ fixes: [], namespaces: ['shop'] }, { act: 'pause' }, true],
    [{ fixes: [], namespaces: ['shop'] }, { act: 'read-audit' }, true],
  ])('%j: case %#', async (narrowing, action, allowed) => {
    expect(await allows([role(narrowing)], action)).toBe(allowed);
  });

  test('does not add up with another', async () => {
    const roles = [role({ namespaces: ['shop'] }), role({ name: 'billing', namespaces: ['billing'] })];
    expect(await allows(roles, fix(['billing']))).toBe(true);
    expect(await allows(roles, fix(['shop', 'billing']))).toBe(false);
    expect(await allows([role(), role({ fixes: [], breakGlass: true })], { ...fix(), act: 'break-glass' })).toBe(false);
  });

  test.each([{ fixes: ['cordon-node'] }, { clusters: ['prod'] }, { namespaces: ['*'] }])(
    'narrowed to %j cannot resume what a wider role may do',
    async (narrowing) => {
      const narrow = role({ name: 'team', users: [FIRST], ...narrowing });
      const roles = [narrow, role({ users: [SECOND] })];
      expect(await allows(roles, { act: 'resume' })).toBe(false);
      expect(await allows(roles, { act: 'resume' }, SECOND)).toBe(true);
      expect(await allows([narrow], { act: 'resume' })).toBe(true);
    },
  );
});

test('with no roles a member may look, and nothing else', async () => {
  expect(await allows([], { act: 'view' })).toBe(true);
  for (const act of ['pause', 'resume', 'read-audit']) expect(await allows([], { act })).toBe(false);
  expect(await gateOf([]).authorize({ id: FIRST }, fix())).toMatchObject({
    allowed: false,
    reason: expect.stringMatching(/No role/),
  });
});

test('a refusal says why, and names only those who could do it', async () => {
  const authorizer = gateOf(
    [role({ users: [FIRST], groups: ['S0SRE'] }), role({ name: 'shop', namespaces: ['shop'] })],
    {
      S0SRE: [],
    },
  );
  expect(await authorizer.authorize({ id: NO_ROLE }, fix())).toEqual({
    allowed: false,
    actor: { id: NO_ROLE, name: 'u0norole' },
    reason: 'You have no role that lets you run drain-node cluster-wide on prod. It takes the role oncall.',
    ask: { users: [FIRST], groups: ['S0SRE'] },
  });
});

test.each(['U0GUEST', 'U0OUTSIDE', 'U0GONE'])('%s is refused even when a role names them', async (user) => {
  expect(await allows([role({ users: [user] })], fix(), user)).toBe(false);
  expect(await allows([role({ users: [user] })], { act: 'view' }, user)).toBe(false);
});

test('a user group grants its role, and one that cannot be read grants nothing', async () => {
  const roles = [role({ users: [SECOND], groups: ['S0BROKEN'] }), role({ name: 'sre', users: [], groups: ['S0SRE'] })];
  const authorizer = gateOf(roles, { S0SRE: [FIRST] });
  expect(await authorizer.authorize({ id: FIRST }, fix())).toEqual({
    allowed: true,
    actor: { id: FIRST, name: 'first on-call', role: 'sre' },
  });
  expect(await authorizer.authorize({ id: SECOND }, fix())).toMatchObject({ allowed: true });
  expect(await authorizer.authorize({ id: NO_ROLE }, fix())).toMatchObject({
    allowed: false,
    reason: expect.stringContaining('S0BROKEN'),
  });
});

test('a user group that cannot be read is not taken for having no role', async () => {
  const authorizer = gateOf([role({ users: [SECOND], groups: ['S0BROKEN'] })]);
  await expect(authorizer.rolesOf({ id: FIRST }, 'cached')).rejects.toThrow('S0BROKEN could not be read');
  expect(await authorizer.rolesOf({ id: SECOND }, 'cached')).toHaveLength(1);
});

test('nobody is allowed while Slack cannot say who they are', async () => {
  const down = () => Promise.reject(new Error('timeout'));
  const verdict = await new Authorizer([role()], { person: down, members: down }).authorize({ id: FIRST }, fix());
  expect(verdict).toMatchObject({ allowed: false, actor: { id: FIRST } });
});

test.each(['terminal:root', 'policy:staging'])('%s is not looked up, and has only a role that names it', async (id) => {
  const down = () => Promise.reject(new Error('not to be asked'));
  const decide = (roles) => new Authorizer(roles, { person: down, members: down }).authorize({ id }, fix());
  expect(await decide([role({ users: [id] })])).toEqual({ allowed: true, actor: { id, name: id, role: 'oncall' } });
  expect(await decide([role({ groups: ['S0SRE'] })])).toMatchObject({ reason: expect.stringContaining('no role') });
});

test.each([
  [[FIRST], [], false],
  [[FIRST, 'U0GONE', 'U0GUEST'], [], false],
  [[FIRST], ['S0ALONE'], false],
  [[FIRST, SECOND], [], true],
  [[FIRST], ['S0UNREADABLE'], true],
])('with the users %j and the groups %j, someone else may approve: %s', async (users, groups, expected) => {
  const authorizer = gateOf([role({ users, groups })], { S0ALONE: [FIRST] });
  expect(await authorizer.enoughOthersMay({ id: FIRST }, fix(), 1)).toBe(expected);
});

test.each([
  [{}, { objects: [] }, true],
  [{ clusters: ['prod*'] }, { cluster: 'prod-eu', objects: ['Node/a'] }, true],
  [{ clusters: ['prod*'] }, { cluster: 'staging', objects: ['Node/a'] }, false],
  [{ clusters: ['prod*'] }, { objects: ['Cluster/prod'] }, false],
  [{ namespaces: ['shop'] }, { cluster: 'prod', objects: ['Pod/shop/a', 'Namespace/shop'] }, true],
  [{ namespaces: ['shop'] }, { cluster: 'prod', objects: ['Pod/shop/a', 'Pod/billing/b'] }, false],
  [{ namespaces: ['shop'] }, { cluster: 'prod', objects: ['Pod/shop/a', 'Node/shop'] }, false],
  [{ namespaces: ['shop'] }, { cluster: 'prod', objects: [] }, false],
])('a role with %j reads the audit entry %j: %s', (narrowing, entry, expected) => {
  expect(coversEntry(role(narrowing), entry)).toBe(expected);
});
