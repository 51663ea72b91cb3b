import { expect, test } from 'vitest';
import { checkPeople } from '../../../src/executor/people.ts';
import { planDigest } from '../../../src/model/digest.ts';
import { Authorizer } from '../../../src/permissions/authorizer.ts';
import { policyActor } from '../../../src/permissions/policies.ts';
import { SETTINGS } from '../../support/executor.ts';
import { planFor } from '../../support/people.ts';

const POLICY = { types: ['drain-blocked'], fixes: ['drain-node'], delay: 0 };
const down = () => Promise.reject(new Error('Slack is down'));

function check(plan, policies = [POLICY]) {
  const authorizer = new Authorizer([], { person: down, members: down }, policies);
  const request = { cluster: 'prod', plan, digest: planDigest('prod', plan), requester: policyActor(0), approvers: [] };
  return checkPeople({ authorizer, settings: SETTINGS, stopping: new AbortController().signal }, request);
}

test('a policy runs a high-risk fix alone, while Slack is down', async () => {
  await expect(check(planFor())).resolves.toBeUndefined();
});

test.each([
  [
    'erases a disk',
    { endangered: [{ claim: { kind: 'PersistentVolumeClaim', name: 'data' }, volume: 'pv' }] },
    /erase/,
  ],
  ['needs a confirmation', { vouch: { statement: 'it is off', name: 'worker-2' } }, /Only a person/],
  ['loses data', { loss: 'It would delete the emptyDir data of shop/web.' }, /emptyDir data.*Only a person/],
  ['it does not name', { fix: 'cordon-node' }, /checked again, and refused/],
])('the executor refuses a policy a fix that %s', async (_, change, reason) => {
  await expect(check(planFor('worker-2', change))).rejects.toThrow(reason);
});

test.each([[[]], [[{ ...POLICY, clusters: ['staging'] }]]])('it checks the policy again: %j', async (policies) => {
  await expect(check(planFor(), policies)).rejects.toThrow(/checked again, and refused/);
});
