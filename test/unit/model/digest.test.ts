import { expect, test } from 'vitest';
import { planDigest } from '../../../src/model/digest.ts';

const node = { kind: 'Node', name: 'worker-2', uid: 'n2' };
const pod = { kind: 'Pod', namespace: 'shop', name: 'db-0', uid: 'p0' };
const withOperations = (...operations) => ({ verb: 'patch', target: node, text: 'Patch it', change: 'a', operations });
const removal = (position: number, finalizer = 'metal3.io/capbm') =>
  withOperations(
    { op: 'test', path: `/metadata/finalizers/${position}`, value: finalizer },
    { op: 'remove', path: `/metadata/finalizers/${position}` },
  );
const patch = removal(0);
const remove = { verb: 'delete', target: pod, text: 'Delete it' };
const disk = { claim: { kind: 'PersistentVolumeClaim', namespace: 'shop', name: 'data' }, volume: 'pv-1' };
const vouch = { statement: 'It is off', name: 'worker-2', providerId: 'hcloud://1', howToCheck: 'Look', lastSeen: 5 };
const plan = { fix: 'a', risk: 'medium', steps: [patch, remove], endangered: [disk], vouch };
const digest = planDigest('prod', plan);

test.each([
  ['prose', { title: 'Other', warnings: ['Careful'], steps: [{ ...patch, text: 'Other', note: 'x' }, remove] }],
  ['list positions', { steps: [removal(11), remove] }],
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
  ['the finalizer', { steps: [removal(0, 'other'), remove] }],
  ['a disk', { endangered: [] }],
  ['the machine vouched for', { vouch: { ...vouch, providerId: 'hcloud://2' } }],
  ['a later sign of life', { vouch: { ...vouch, lastSeen: 6 } }],
])('the digest covers %s', (_, change) => {
  expect(planDigest('prod', { ...plan, ...change })).not.toBe(digest);
});

test('the digest covers the cluster', () => {
  expect(planDigest('staging', plan)).not.toBe(digest);
});

const taint = { key: 'out-of-service', value: 'nodeshutdown', effect: 'NoExecute', timeAdded: '2026-03-02T12:00:00Z' };
const append = (value) => [{ op: 'add', path: '/spec/taints/-', value }];
const replace = (path, value) => [{ op: 'replace', path, value }];
const digestOf = (operations) => planDigest('prod', { ...plan, steps: [withOperations(...operations)] });

test.each([
  ['an effect', append(taint), append({ ...taint, effect: 'NoSchedule' })],
  ['a value', replace('/spec/policy', 'Retain'), replace('/spec/policy', 'Delete')],
  ['a path', replace('/spec/a', 1), replace('/spec/b', 1)],
  ['one more write', append(taint), [...append(taint), { op: 'remove', path: '/metadata/finalizers' }]],
  ['a position that nothing else identifies', replace('/spec/list/0/a', 1), replace('/spec/list/1/a', 1)],
])('the digest covers what a patch writes: %s', (_, one, other) => {
  expect(digestOf(one)).not.toBe(digestOf(other));
});

test.each([
  ['the time', append({ ...taint, timeAdded: '2026-03-02T12:09:00Z' })],
  ['whether the list exists yet', [{ op: 'add', path: '/spec/taints', value: [taint] }]],
  ['preconditions', [{ op: 'test', path: '/metadata/resourceVersion', value: '9' }, ...append(taint)]],
])('the digest of a patch ignores %s', (_, operations) => {
  expect(digestOf(operations)).toBe(digestOf(append(taint)));
});
