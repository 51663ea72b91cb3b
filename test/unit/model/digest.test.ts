import { expect, test } from 'vitest';
import { planDigest } from '../../../src/model/digest.ts';

const node = { kind: 'Node', name: 'worker-2', uid: 'n2' };
const pod = { kind: 'Pod', namespace: 'shop', name: 'db-0', uid: 'p0' };
const patch = {
  verb: 'patch',
  target: node,
  text: 'Remove it',
  change: { type: 'remove-finalizer', finalizer: 'metal3.io/capbm' },
  operations: [{ op: 'remove', path: '/metadata/finalizers/0' }],
};
const remove = { verb: 'delete', target: pod, text: 'Delete it' };
const disk = { claim: { kind: 'PersistentVolumeClaim', namespace: 'shop', name: 'data' }, volume: 'pv-1' };
const vouch = { statement: 'It is off', name: 'worker-2', providerId: 'hcloud://1', howToCheck: 'Look', lastSeen: 5 };
const plan = { fix: 'a', risk: 'medium', steps: [patch, remove], endangered: [disk], vouch };
const digest = planDigest('prod', plan);

test.each([
  ['prose', { title: 'Other', warnings: ['Careful'], steps: [{ ...patch, text: 'Other', note: 'x' }, remove] }],
  ['list positions', { steps: [{ ...patch, operations: [{ op: 'remove', path: '/metadata/finalizers/1' }] }, remove] }],
  ['the order of steps', { steps: [remove, patch] }],
  ['advice on checking', { vouch: { ...vouch, howToCheck: 'Ask' } }],
])('the digest ignores %s', (_, change) => {
  expect(planDigest('prod', { ...plan, ...change })).toBe(digest);
});

test.each([
  ['the fix', { fix: 'b' }],
  ['the risk', { risk: 'high' }],
  ['a step more or less', { steps: [patch] }],
  ['a uid', { steps: [patch, { ...remove, target: { ...pod, uid: 'p1' } }] }],
  ['a verb', { steps: [patch, { ...remove, verb: 'evict' }] }],
  ['the grace period', { steps: [patch, { ...remove, gracePeriodSeconds: 0 }] }],
  ['the finalizer', { steps: [{ ...patch, change: { type: 'remove-finalizer', finalizer: 'other' } }, remove] }],
  ['a disk', { endangered: [] }],
  ['the machine vouched for', { vouch: { ...vouch, providerId: 'hcloud://2' } }],
  ['a later sign of life', { vouch: { ...vouch, lastSeen: 6 } }],
])('the digest covers %s', (_, change) => {
  expect(planDigest('prod', { ...plan, ...change })).not.toBe(digest);
});

test('the digest covers the cluster', () => {
  expect(planDigest('staging', plan)).not.toBe(digest);
});
