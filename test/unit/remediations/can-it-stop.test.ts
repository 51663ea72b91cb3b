import { describe, expect, test } from 'vitest';
import { ago, event, node, object, pod } from '../../support/objects.ts';
import { db, offerIn, planIn, SCENES, web } from './scenes.ts';

const NO_TEARDOWN =
  'error killing pod: failed to "KillPodSandbox": failed to destroy network for sandbox: connection refused';
const failedTeardown = failedTeardownOn('w1');

function failedTeardownOn(on: string) {
  const old = web('old', { node: on, deleted: '20m', stopped: true });
  return [old, event(old, 'FailedKillPod', NO_TEARDOWN)];
}

function unreported(name: string) {
  return { ...web(name, { age: '20m' }), status: { phase: 'Pending', startTime: ago('20m') } };
}

describe.each([
  ['cannot tear down a sandbox', failedTeardown],
  ['has a kubelet that takes up no pod', [unreported('a'), unreported('b')]],
])('on a node that %s, a drain', (_, fault) => {
  test.each([
    ["a StatefulSet's pod", { pod: db({ claims: [] }) }, 'its StatefulSet would not replace it'],
    ['a pod with a single-node disk', { pod: web('files', { claims: ['data'] }) }, 'keep PVC shop/data'],
  ])('is withheld for %s, which would stop and not come back', (_, changes, reason) => {
    expect(offerIn(SCENES.drain, { fault, ...changes })).toMatchObject({
      fixes: [],
      withheld: [{ reason: expect.stringContaining(reason) }],
    });
  });

  test('moves the other pods, and says that the old ones stay', () => {
    expect(planIn(SCENES.drain, { fault, pod: [], disk: [] }).warnings.join()).toMatch(/web-1 will stay Terminating/);
  });
});

test.each([
  ['the pod has no network of its own', { pod: db({ spec: { hostNetwork: true } }), web: [] }],
  ['a pod has got its network there since', { later: web('later', { age: '5m' }) }],
  ['the fault is on another node', { failedTeardown: failedTeardownOn('w2') }],
])('a failed teardown is no obstacle where %s', (_, changes) => {
  expect(planIn(SCENES.drain, { failedTeardown, ...changes }).warnings.join()).not.toContain('will stay Terminating');
});

test('no other fix stops such a pod either', () => {
  const scene = {
    fix: 'restart-workload',
    subject: { kind: 'StatefulSet', namespace: 'shop', name: 'db' },
    parts: {
      nodes: [node('w1'), node('w2')],
      set: object('StatefulSet', 'db', { spec: { replicas: 2 }, status: { readyReplicas: 2 } }),
      pods: [db({ claims: [] }), pod('db-1', { node: 'w2', owner: 'StatefulSet/db' })],
    },
  };
  expect(offerIn(scene).withheld).toEqual([]);
  expect(offerIn(scene, { failedTeardown }).withheld).toMatchObject([
    { reason: expect.stringContaining('would not replace it') },
  ]);
});
