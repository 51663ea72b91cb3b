import { describe, expect, test } from 'vitest';
import { diagnosisOf } from '../../support/diagnoses.ts';
import { disk, DRIVER, event, object, pod } from '../../support/objects.ts';

const rollbacks = (objects) =>
  diagnosisOf(objects).incidents.flatMap(({ fixes }) => fixes.filter(({ fix }) => fix === 'roll-back'));

const NODES = ['a', 'b', 'c'];

/** Every pod of it is Ready. Those on `old` still run revision 1. */
function release(name, { age = '45m', image = 'plugin:2', old = [] as string[] } = {}) {
  const spec = (each) => ({
    containers: [
      { name: 'app', image: name === 'csi' ? `driver-registrar-${each}` : each, args: [`--driver-name=${DRIVER}`] },
    ],
  });
  const owner = `DaemonSet/${name}`;
  const revision = (number, each, options = {}) =>
    object(
      'ControllerRevision',
      `${name}-r${number}`,
      { owner, ...options },
      { revision: number, data: { spec: { template: { spec: spec(each) } } } },
    );
  return [
    object('DaemonSet', name, {
      spec: { template: { spec: spec(image) } },
      status: { desiredNumberScheduled: 3, numberReady: 3, updatedNumberScheduled: 3 - old.length },
    }),
    revision(1, 'plugin:1'),
    revision(2, image, { age }),
    ...NODES.map((on) => {
      const labels = { 'controller-revision-hash': old.includes(on) ? 'r1' : 'r2' };
      return pod(`${name}-${on}`, { node: on, owner, age, labels, spec: spec(image) });
    }),
  ];
}

function unmounted(on, { error = 'code = InvalidArgument desc = missing device path', age = '30m' } = {}) {
  const waiting = pod(`db-${on}`, { node: on, age, waiting: 'ContainerCreating', claims: [on] });
  const message = `MountVolume.SetUp failed for volume "pv-${on}" : rpc error: ${error}`;
  return [waiting, ...disk(on, { on }), event(waiting, 'FailedMount', message, { first: age, count: 9 })];
}

function offline(on, { age = '30m' } = {}) {
  const waiting = pod(`web-${on}`, { node: on, age, waiting: 'ContainerCreating' });
  const message = 'failed to setup network for sandbox: plugin type="calico" failed (add): not allowed';
  return [waiting, event(waiting, 'FailedCreatePodSandBox', message, { first: age, count: 9 })];
}

describe.each([
  ['csi', unmounted],
  ['calico-node', offline],
])('a release of %s whose pods are Ready', (name, failing) => {
  const all = (options = {}) => NODES.flatMap((on) => failing(on, options));

  test('is rolled back, by a person, where pods on several nodes have failed ever since', () => {
    expect(rollbacks([...release(name), ...all()])).toMatchObject([
      {
        subject: { name },
        needsPerson: expect.stringContaining('timing'),
        unblocks: NODES.map(() => ({ kind: 'Pod' })),
      },
    ]);
  });

  test.each([
    ['the failures came first', [...release(name), ...all({ age: '2h' })]],
    ['they came long after', [...release(name, { age: '2d' }), ...all()]],
    ['one node fails', [...release(name), ...failing('a')]],
    ['the old revision fails too', [...release(name, { old: ['c'] }), ...all()]],
    ['it changed no image', [...release(name, { image: 'plugin:1' }), ...all()]],
    [
      'a pod has started through it',
      [
        ...release(name),
        ...all(),
        pod('fine', { node: 'a', age: '20m', claims: ['fine'] }),
        ...disk('fine', { on: 'a' }),
      ],
    ],
  ])('is left where %s', (_, objects) => expect(rollbacks(objects)).toEqual([]));
});

test('a node plugin is not rolled back for a refused login, since what it unmounts would not mount again', () => {
  const refused = NODES.flatMap((on) => unmounted(on, { error: 'code = Internal desc = mount error(13)' }));
  expect(rollbacks([...release('csi'), ...refused])).toEqual([]);
});

test('the rollback of a node plugin that may serve mounts itself is high risk, and names their pods', () => {
  const mounted = [pod('fine', { node: 'a', claims: ['fine'] }), ...disk('fine', { on: 'a' })];
  const [plan] = rollbacks([...release('csi'), ...NODES.flatMap((on) => unmounted(on)), ...mounted]);
  expect(plan.risk).toBe('high');
  expect(JSON.stringify(plan)).toContain('shop/fine');
});
