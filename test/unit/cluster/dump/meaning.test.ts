import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CATALOG, kindWithId } from '../../../../src/catalog/catalog.ts';
import { readDump } from '../../../../src/cluster/dump/read-dump.ts';
import { Lease, Node } from '../../../../src/cluster/kinds.ts';
import { fileOf, json, list, typedList } from '../../../support/dumps.ts';
import { ago, event, lease, node, object, pod, timeAgo } from '../../../support/objects.ts';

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

describe('the time of a dump', () => {
  it.each([
    ['creation', pod('new', { age: '2m' })],
    ['transition', node('b', { silent: '2m' })],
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
