import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Snapshot } from '../../../src/cluster/snapshot.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { Diagnoser } from '../../../src/diagnosis/diagnoser.ts';
import { MINUTE, SECOND } from '../../../src/lib/duration.ts';
import type { Diagnosis, Memory } from '../../../src/model/diagnosis.ts';
import { deadNode, withBackground } from '../../support/diagnoses.ts';
import { type ApiObject, lease, NOW, node, object, pod, viewOf } from '../../support/objects.ts';
import { CLAIM_EXAMPLES } from './types/claim-examples.ts';
import { DRIVER_EXAMPLES } from './types/driver-examples.ts';
import { NODE_EXAMPLES } from './types/node-examples.ts';
import { POD_EXAMPLES } from './types/pod-examples.ts';
import { SCHEDULING_EXAMPLES } from './types/scheduling-examples.ts';
import { VOLUME_EXAMPLES } from './types/volume-examples.ts';
import { WAIT_EXAMPLES } from './types/wait-examples.ts';

const EXAMPLES = [
  ...NODE_EXAMPLES,
  ...VOLUME_EXAMPLES,
  ...CLAIM_EXAMPLES,
  ...POD_EXAMPLES,
  ...SCHEDULING_EXAMPLES,
  ...DRIVER_EXAMPLES,
  ...WAIT_EXAMPLES,
];

/** A patch holds the time at which it was planned. The executor plans again before it writes. */
function withoutPatchTimes(diagnosis: Diagnosis) {
  const incidents = diagnosis.incidents.map((incident) => ({
    ...incident,
    fixes: JSON.stringify(incident.fixes).replaceAll(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, 'now'),
  }));
  return { ...diagnosis, incidents };
}

/** Tables that change as a watch would change them. Each scan is checked against one from nothing. */
class WatchedCluster {
  view: Snapshot;
  readonly #diagnoser = new Diagnoser();
  #memory: Memory = { firstSeen: {}, outages: {} };
  last?: Diagnosis;

  constructor(objects: ApiObject[]) {
    this.view = viewOf(objects);
  }

  tableOf({ kind, metadata }: ApiObject) {
    const found = this.view.kinds.find(
      ({ name, only }) => name === kind && (only ?? metadata.namespace) === metadata.namespace,
    );
    const reading = found && this.view.reading(found);
    return reading?.state === 'read' ? reading.table : undefined;
  }

  put(each: ApiObject) {
    this.tableOf(each)?.put(each);
  }

  renew(each: ApiObject) {
    this.put({ ...each, spec: { ...each.spec, renewTime: new Date(this.view.now).toISOString() } });
  }

  wait(time: number, renewed: ApiObject[] = []) {
    this.view = this.view.at(this.view.now + time);
    for (const each of renewed) this.renew(each);
  }

  /** Gives whether the last diagnosis was kept. */
  async scan() {
    const settings = { cluster: 'test', memory: this.#memory };
    const diagnosis = await this.#diagnoser.diagnose(this.view, settings);
    expect(withoutPatchTimes(diagnosis)).toEqual(withoutPatchTimes(diagnose(this.view, settings)));
    const wasKept = diagnosis.incidents === this.last?.incidents;
    this.last = diagnosis;
    this.#memory = JSON.parse(JSON.stringify(diagnosis.memory));
    return wasKept;
  }
}

test('a kept diagnosis equals a fresh one, whatever changes and however time passes', async () => {
  const example = fc.constantFrom(...EXAMPLES).map(({ objects }) => objects);
  const step = fc.record({
    action: fc.constantFrom('wait', 'wait', 'wait', 'silence', 'put', 'put', 'remove', 'spoil'),
    pick: fc.nat(),
    seconds: fc.constantFrom(1, 15, 15, 45, 60, 280),
  });
  const scenes = fc.tuple(fc.array(example, { minLength: 1, maxLength: 3 }), example);
  let kept = 0;
  await fc.assert(
    fc.asyncProperty(scenes, fc.array(step, { minLength: 12, maxLength: 12 }), async ([first, later], steps) => {
      const objects = withBackground(first.flat());
      const pool = [...objects, ...withBackground(later)];
      const leases = objects.filter(({ kind, spec }) => kind === 'Lease' && Date.parse(spec.renewTime) > NOW - MINUTE);
      const cluster = new WatchedCluster(objects);
      await cluster.scan();
      for (const { action, pick, seconds } of steps) {
        await cluster.scan();
        const picked = pool[pick % pool.length];
        if (action === 'put') cluster.put(picked);
        if (action === 'remove') cluster.tableOf(picked)?.remove(picked.metadata.name, picked.metadata.namespace);
        if (action === 'spoil') cluster.tableOf(picked)?.markOdd(picked);
        if (action === 'silence') leases.splice(pick % leases.length, 1);
        cluster.wait(seconds * SECOND, leases);
        if (await cluster.scan()) kept++;
      }
    }),
    { seed: 1, numRuns: 20 },
  );
  expect(kept).toBeGreaterThan(40);
});

const SCHEDULER = object(
  'Lease',
  'kube-scheduler',
  { namespace: 'kube-system' },
  { spec: { leaseDurationSeconds: 15 } },
);
const LEASES = [lease('worker-1'), SCHEDULER];

async function quietCluster() {
  const cluster = new WatchedCluster([
    node('worker-1'),
    ...deadNode('worker-2', '2h'),
    pod('db-0', { node: 'worker-2' }),
  ]);
  cluster.wait(0, LEASES);
  await cluster.scan();
  await cluster.scan();
  return cluster;
}

test('renewals, heartbeats and a healthy rollout are no changes, until the backstop', async () => {
  const cluster = await quietCluster();
  const heartbeat = node('worker-1');
  const kept: boolean[] = [];
  for (let minute = 1; minute <= 5; minute++) {
    cluster.put({ ...heartbeat, metadata: { ...heartbeat.metadata, resourceVersion: `${minute}00` } });
    cluster.put(pod(`web-${minute}`, { namespace: 'other', node: 'worker-1', phase: 'Pending' }));
    cluster.put(pod(`web-${minute}`, { namespace: 'other', node: 'worker-1' }));
    cluster.wait(MINUTE, LEASES);
    kept.push(await cluster.scan());
  }
  expect(kept).toEqual([true, true, true, true, false]);
});

test.each([
  ['a small cluster never skips a scan', 10, [false, false, false]],
  ['a large one lags for a moment', 9000, [true, true, false]],
])('while pods that run well come and go, %s', async (_, size, expected) => {
  const running = Array.from({ length: size }, (_, at) => pod(`web-${at}`, { node: 'worker-1' }));
  // The room for a pending pod depends on all the others.
  const cluster = new WatchedCluster([node('worker-1'), ...running, pod('db-0', { age: '1h' })]);
  await cluster.scan();
  await cluster.scan();
  const kept: boolean[] = [];
  for (const { metadata } of running.slice(0, 3)) {
    cluster.tableOf(running[0])?.remove(metadata.name, metadata.namespace);
    cluster.put(pod(`${metadata.name}-new`, { node: 'worker-1' }));
    cluster.wait(1100);
    kept.push(await cluster.scan());
  }
  expect(kept).toEqual(expected);
  cluster.put(pod('web-5', { node: 'worker-1', deleted: '1h' }));
  expect(await cluster.scan()).toBe(false);
});

test('a Lease that stops being renewed is noticed', async () => {
  const cluster = await quietCluster();
  cluster.wait(15 * SECOND, [lease('worker-1')]);
  expect(await cluster.scan()).toBe(true);
  cluster.wait(3 * MINUTE, [lease('worker-1')]);
  await cluster.scan();
  expect(cluster.last?.incidents.map(({ type }) => type)).toContain('control-plane-down');
});

test('a dead node that renews its Lease again is no longer offered a fence', async () => {
  const cluster = new WatchedCluster([...deadNode('worker-2', '2h'), pod('db-0', { node: 'worker-2', deleted: '1h' })]);
  const fixes = () => cluster.last?.incidents.flatMap((incident) => incident.fixes.map(({ fix }) => fix));
  await cluster.scan();
  await cluster.scan();
  expect(fixes()).toContain('fence-node');
  cluster.wait(SECOND, [lease('worker-2')]);
  await cluster.scan();
  expect(fixes()).not.toContain('fence-node');
});

test('a new diagnosis shares the incidents that have not changed with the last one', async () => {
  const cluster = new WatchedCluster([node('worker-1'), pod('db-0', { node: 'worker-1', deleted: '1h' })]);
  await cluster.scan();
  const [before] = cluster.last?.incidents ?? [];
  cluster.put(pod('db-1', { namespace: 'other', node: 'worker-1', deleted: '1h', finalizers: ['example.com/hold'] }));
  expect(await cluster.scan()).toBe(false);
  expect(cluster.last?.incidents).toHaveLength(2);
  expect(cluster.last?.incidents.find(({ id }) => id === before.id)).toBe(before);
});
