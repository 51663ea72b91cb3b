import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CATALOG, kindWithId } from '../../../../src/catalog/catalog.ts';
import { readDump } from '../../../../src/cluster/dump/read-dump.ts';
import { Lease, Node, PersistentVolume, PersistentVolumeClaim, Pod } from '../../../../src/cluster/kinds.ts';
import { fileOf, json, list, typedList } from '../../../support/dumps.ts';
import {
  ago,
  attachment,
  claim,
  disk,
  event,
  lease,
  node,
  object,
  pod,
  timeAgo,
  volume,
} from '../../../support/objects.ts';

const remarksOn = async (items) => (await readDump(fileOf(json(list(items))), CATALOG.kinds)).remarks.join('\n');

async function viewOf(...documents: unknown[]) {
  const { view } = await readDump(fileOf(documents.map(json).join('')), CATALOG.kinds);
  if (!view) throw new Error('nothing was read');
  return view;
}

describe('which kinds count as read', () => {
  it('takes an object in a List, or a typed list even if empty', async () => {
    const view = await viewOf(list([node('a')]), typedList('Machine', null, 'machine.openshift.io/v1beta1'));
    expect(view.get(Node, 'b')).toBe('absent');
    expect(view.list(kindWithId('OpenShiftMachine'))).toEqual([]);
    expect(view.list(kindWithId('ClusterApiMachine'))).toBe('unread');
    expect(view.unread()).toContainEqual({ kind: 'Pod', reason: 'not in the dump' });
  });

  it('reads a single object, which proves no other absent', async () => {
    const view = await viewOf(node('a'));
    expect(view.get(Node, 'a')).toMatchObject({ name: 'a' });
    expect(view.get(Node, 'b')).toBe('unread');
  });

  it('proves nothing absent by one page of a list', async () => {
    const first = { ...typedList('Node', [node('a')]), metadata: { continue: 'token' } };
    expect((await viewOf(first)).get(Node, 'b')).toBe('unread');
    expect((await viewOf(first, typedList('Node', [node('c')]))).get(Node, 'b')).toBe('absent');
  });

  it('does not mistake a kind of the same name in another group', async () => {
    const longhorn = { ...node('a'), apiVersion: 'longhorn.io/v1beta2' };
    const view = await viewOf(list([pod('web'), longhorn]), typedList('Node', [], 'config.openshift.io/v1'));
    expect(view.list(Node)).toBe('unread');
  });

  it("does not take other Leases for the nodes' own", async () => {
    const view = await viewOf(list([node('a'), object('Lease', 'a', { namespace: 'kube-system' })]));
    expect(view.list(Lease)).toBe('unread');
  });
});

describe('a dump that shows its own gaps', () => {
  const shop = [node('a'), lease('a'), pod('web', { node: 'a' }), ...disk('data')];

  it('is read only in the namespaces that it has, when saved without -A', async () => {
    const items = [...shop, volume('pv-ledger', { claim: 'ledger', namespace: 'billing' })];
    const view = await viewOf(list(items));
    expect([view.get(PersistentVolumeClaim, 'ledger', 'billing'), view.get(Pod, 'db', 'billing')]).toEqual([
      'unread',
      'unread',
    ]);
    expect(view.get(Pod, 'db', 'shop')).toBe('absent');
    expect(await remarksOn(items)).toMatch(/pv-ledger is Bound to billing\/ledger.*-A/);
  });

  it.each([
    ['a Ready pod on another node', pod('db', { node: 'b' }), Node],
    ['a fresh Lease of another node', lease('b'), Node],
    ['a PV that is Bound to another PVC', volume('pv-b', { claim: 'b' }), PersistentVolumeClaim],
    ['a PVC that is Bound to another PV', claim('b'), PersistentVolume],
    [
      'a StatefulSet with ready pods in another namespace',
      object('StatefulSet', 'db', { namespace: 'billing', status: { readyReplicas: 1 } }),
      Pod,
    ],
  ])('proves nothing absent, given %s', async (_, evidence, kind) => {
    const namespace = kind.namespaced ? (evidence.metadata.namespace ?? 'shop') : undefined;
    expect((await viewOf(list(shop))).get(kind, 'other', namespace)).toBe('absent');
    expect((await viewOf(list([...shop, evidence]))).get(kind, 'other', namespace)).toBe('unread');
  });

  it('sees no gap in what a deleted node or PVC leaves behind', async () => {
    const leftovers = [
      attachment('pv-data', 'b'),
      lease('b', '1h'),
      pod('db', { node: 'b', deleted: '1h' }),
      volume('pv-old', { claim: 'old', namespace: 'gone', phase: 'Released' }),
      claim('lost', { phase: 'Lost' }),
    ];
    expect(await remarksOn([...shop, ...leftovers])).toBe('');
  });
});

describe('the time of a dump', () => {
  const future = new Date(timeAgo('0s') + 8 * 3_600_000).toISOString();
  const live = ['a', 'b'].flatMap((name) => [node(name), lease(name)]);
  const leaseOfC = object('Lease', 'c', {}, { spec: { renewTime: future } });
  const startedAt = (time) => ({ containerStatuses: [{ name: 'app', state: { running: { startedAt: time } } }] });

  it.each([
    ['one creation time', [pod('web', { metadata: { creationTimestamp: future } })]],
    ['one event', [object('Event', 'e', {}, { lastTimestamp: future })]],
    ['one node and its pods', [node('c'), leaseOfC, pod('web', { node: 'c', status: startedAt(future) })]],
  ])('is not moved by %s, hours ahead of the heartbeats', async (_, ahead) => {
    expect((await viewOf(list([...live, ...ahead]))).now).toBe(timeAgo('5s'));
    expect(await remarksOn([...live, ...ahead])).toMatch(/2026-03-02T20:00:00Z.* was ignored/);
  });

  it('is not held back by one Ready node whose Lease is old', async () => {
    expect((await viewOf(list([...live, node('c'), lease('c', '1h')]))).now).toBe(timeAgo('5s'));
  });

  it('is never a lone time that has not come yet', async () => {
    const pods = [pod('a', { age: '2m' }), pod('b', { status: startedAt('2999-01-01T00:00:00Z') })];
    expect((await viewOf(list(pods))).now).toBe(timeAgo('2m'));
  });

  it('is called a guess only where there is no heartbeat', async () => {
    expect(await remarksOn([pod('web')])).toMatch(/is a guess.*--now/);
    expect(await remarksOn(live)).toBe('');
  });

  it.each([
    ['creation', pod('new', { age: '2m' })],
    ['transition', node('b', { silent: '2m' })],
    ['container', pod('restarted', { status: startedAt(ago('2m')) })],
    ['managedFields', pod('edited', { metadata: { managedFields: [{ time: ago('2m') }] } })],
    ['lease', lease('a', '2m')],
    ['heartbeat', node('b', { conditions: [{ type: 'DiskPressure', status: 'False', lastHeartbeatTime: ago('2m') }] })],
    ['event', event(node('a'), 'Rebooted', '', { first: '1h', last: '2m' })],
    ['event series', object('Event', 'e', {}, { series: { lastObservedTime: ago('2m') } })],
  ])('is its latest %s time, whatever is to be deleted later', async (_, latest) => {
    const leaving = pod('leaving', { metadata: { deletionTimestamp: '2026-03-03T00:00:00Z' } });
    expect((await viewOf(list([node('a'), latest, leaving]))).now).toBe(timeAgo('2m'));
  });
});

describe('the same object twice', () => {
  const copy = (label: string, resourceVersion: string, age = '1d') =>
    node('a', { age, labels: { label }, metadata: { resourceVersion } });

  it.each([
    ['the later version', [copy('old', '9'), copy('kept', '10'), { ...copy('odd', '11'), spec: 1 }]],
    ['the later incarnation', [copy('old', '99', '9d'), copy('kept', '5')]],
    ['one of two that claim the same version', [copy('another', '5'), copy('kept', '5')]],
  ])('gives %s in any order', async (_, copies) => {
    for (const order of fc.sample(fc.shuffledSubarray(copies, { minLength: copies.length }), {
      seed: 1,
      numRuns: 12,
    })) {
      expect((await viewOf(list(order))).list(Node)).toMatchObject([{ labels: { label: 'kept' } }]);
    }
  });
});
