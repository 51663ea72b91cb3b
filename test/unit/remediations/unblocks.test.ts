import { describe, expect, test } from 'vitest';
import { contextOf } from '../../../src/catalog/context.ts';
import { fixById } from '../../../src/catalog/fixes.ts';
import { progressIn } from '../../../src/executor/verify.ts';
import { offer } from '../../../src/remediations/offer.ts';
import { diagnosisOf, withBackground } from '../../support/diagnoses.ts';
import { ago, condition, DRIVER, disk, event, node, object, pod, taint, viewOf } from '../../support/objects.ts';

const daemon = (name: string, suffix: string) => [
  object('DaemonSet', name),
  pod(`${name}-${suffix}`, {
    node: 'a',
    owner: `DaemonSet/${name}`,
    tolerations: [{ operator: 'Exists' }],
    ...(name === 'plugin' && NODE_PLUGIN),
  }),
];
const NODE_PLUGIN = {
  spec: { containers: [{ name: 'app', image: 'csi-node-driver-registrar:2', args: [`--driver-name=${DRIVER}`] }] },
};
const web = (name: string, options = {}) => pod(name, { node: 'a', owner: 'ReplicaSet/web', ...options });
const starting = (name: string, reason: string, error: string, options = {}) => {
  const waiter = web(name, { waiting: 'ContainerCreating', age: '30m', ...options });
  return [waiter, event(waiter, reason, error, { first: '29m', count: 9 })];
};
const mounting = (claim: string, error: string) => [
  disk(claim, { on: 'a' }),
  starting(claim, 'FailedMount', `MountVolume.MountDevice failed for volume "pv-${claim}" : ${error}`, {
    claims: [claim],
  }),
];
const locked = mounting('web-1', 'rpc error: code = Aborted desc = busy');
const sandboxless = (name: string) => starting(name, 'FailedCreatePodSandBox', 'failed (add): Unauthorized');
const noConfig = condition('Ready', 'False', '30m', { message: 'NetworkReady=false reason:NetworkPluginNotReady' });
const rejection = { reason: 'UnexpectedAdmissionError', message: 'no healthy devices present' };
const rejected = ['12m', '8m', '4m', '1m'].map((age) =>
  web(`web-${age}`, { age, finished: 'Failed', status: rejection }),
);
const gpus = (count: string) =>
  ['a', 'b', 'c', 'd'].map((name) =>
    node(name, { status: { allocatable: { cpu: '8', memory: '32Gi', pods: '110', 'nvidia.com/gpu': count } } }),
  );
const unscheduled = (name: string, age: string) =>
  pod(name, {
    age,
    message: '0/4 nodes are available: 4 Insufficient nvidia.com/gpu.',
    spec: { containers: [{ name: 'app', image: 'train', resources: { requests: { 'nvidia.com/gpu': '1' } } }] },
  });

const worldOf = (...objects) => viewOf(withBackground([object('ReplicaSet', 'web'), ...objects].flat(3)));

function restartOf(name: string, stuck) {
  const { incidents } = diagnosisOf([object('ReplicaSet', 'web'), daemon(name, 'old'), stuck].flat(3));
  return incidents.flatMap(({ fixes }) => fixes).find(({ subject }) => subject.name === `${name}-old`)!;
}

describe("a plugin's restart has worked only once what waited has gone on", () => {
  test.each([
    ['a mount', 'plugin', locked, [web('web-1')]],
    ['a sandbox', 'cni', sandboxless('web-1'), [web('web-1')]],
    ['a node with no network', 'cni', [node('a', { notReady: '30m', status: { conditions: [noConfig] } })], []],
    [
      'a startup taint',
      'cilium',
      [node('a', { taints: [taint('node.cilium.io/agent-not-ready', '1h', { effect: 'NoSchedule' })] })],
      [node('a')],
    ],
    ['rejected pods', 'gpu-device-plugin', rejected, [rejected, web('web-new', { age: '40s' })]],
    [
      'the first of the pods that wait for a device',
      'gpu-device-plugin',
      [gpus('0'), unscheduled('train', '2h'), unscheduled('later', '1h')],
      [gpus('1'), pod('train', { node: 'a' }), unscheduled('later', '1h')],
    ],
  ])('%s', (_, name, stuck, cured) => {
    const plan = restartOf(name, stuck);
    const next = daemon(name, 'new');
    expect(progressIn(worldOf(next, stuck), plan).worked).toBe(false);
    expect(progressIn(worldOf(next, cured), plan).worked).toBe(true);
  });

  test('and not when another pod waits in its place', () => {
    const plan = restartOf('cni', sandboxless('web-1'));
    expect(progressIn(worldOf(daemon('cni', 'new'), sandboxless('web-2')), plan).worked).toBe(false);
    expect(progressIn(worldOf(daemon('cni', 'new'), web('web-2')), plan).worked).toBe(true);
  });

  test('but it does not wait for a damaged disk', () => {
    const damaged = mounting('web-2', 'fsck found errors');
    const plan = restartOf('plugin', [locked, damaged]);
    expect(progressIn(worldOf(daemon('plugin', 'new'), web('web-1'), damaged), plan).worked).toBe(true);
  });

  test('also of its whole DaemonSet', () => {
    const context = contextOf(worldOf(daemon('cni', 'old'), sandboxless('web-1')), {}, { onRequest: true });
    const subject = { kind: 'DaemonSet', namespace: 'shop', name: 'cni' };
    const [plan] = offer(context, [{ fix: fixById('restart-workload')!, subject }]).fixes;
    const template = { metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': ago('1m') } } };
    const status = { desiredNumberScheduled: 1, updatedNumberScheduled: 1, numberReady: 1, numberAvailable: 1 };
    const next = [object('DaemonSet', 'cni', { spec: { template }, status }), daemon('cni', 'new')[1]];
    expect(progressIn(worldOf(next, sandboxless('web-1')), plan!).worked).toBe(false);
    expect(progressIn(worldOf(next, web('web-1')), plan!).worked).toBe(true);
  });
});
