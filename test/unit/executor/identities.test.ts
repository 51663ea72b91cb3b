import { expect, test } from 'vitest';
import { identitiesOn } from '../../../src/config/identities.ts';
import { parseConfig } from '../../../src/config/load.ts';
import { node } from '../../support/objects.ts';
import { FIRST } from '../../support/people.ts';
import { rigWith } from './rig.ts';

const CONFIG = `slack: { channel: C0123ABCD }
identities:
  ${FIRST}:
    user: first
    groups: [sre]
    clusters:
      aks: { user: first@example.com, uid: "7", extra: { oid: abc, scopes: [a, b] } }
`;

/** Answers as an authorizer that needs `extra.oid` does. */
async function cordonOn(cluster: string) {
  const rig = await rigWith(node('w1'), node('w2'));
  const reviews: unknown[] = [];
  rig.api.intercept = ({ path, body }, forward) => {
    if (!path.endsWith('/subjectaccessreviews')) return forward();
    reviews.push(body.spec);
    const status = body.spec.extra?.oid ? { allowed: true } : { reason: 'oid info not sent', evaluationError: 'no id' };
    return { status: 201, headers: {}, body: { status } };
  };
  await rig.start({ identities: identitiesOn(parseConfig(CONFIG, 'config.yaml'), cluster) });
  return { reviews, request: await rig.run('cordon-node', 'w1') };
}

test("a cluster's own identity replaces the default, and its uid and extra reach the review", async () => {
  const { reviews, request } = await cordonOn('aks');
  expect(request.state).toBe('succeeded');
  expect(reviews).toEqual([
    {
      user: 'first@example.com',
      groups: ['system:authenticated'],
      uid: '7',
      extra: { oid: ['abc'], scopes: ['a', 'b'] },
      resourceAttributes: { verb: 'patch', group: '', resource: 'nodes' },
    },
  ]);
});

test('any other cluster gets the default, and a denial is quoted', async () => {
  const { reviews, request } = await cordonOn('constructor');
  expect(reviews[0]).toMatchObject({ user: 'first', groups: ['sre', 'system:authenticated'] });
  expect(request).toMatchObject({ state: 'refused', outcome: expect.stringContaining('"oid info not sent; no id"') });
});
