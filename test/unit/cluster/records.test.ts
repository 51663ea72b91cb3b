import { setFlagsFromString } from 'node:v8';
import { runInThisContext } from 'node:vm';
import { expect, test } from 'vitest';
import { CATALOG } from '../../../src/catalog/catalog.ts';
import { podsOnNode } from '../../../src/cluster/indexes.ts';
import { slim } from '../../../src/cluster/kind.ts';
import { Event, Node, PersistentVolume, Pod } from '../../../src/cluster/kinds.ts';
import { Fields } from '../../../src/cluster/records/fields.ts';
import { readMeta } from '../../../src/cluster/records/meta.ts';
import { Table } from '../../../src/cluster/table.ts';
import { isInUseOn } from '../../../src/diagnosis/volumes/volumes.ts';
import { ago, node, pod, timeAgo, volume } from '../../support/objects.ts';

test.each(CATALOG.kinds)('a $id needs little more than a name', (kind) => {
  const bare = {
    metadata: { name: 'x', labels: null, creationTimestamp: null },
    spec: { nodeName: 'a' },
    status: null,
  };
  expect(slim(kind, bare)).toMatchObject({ name: 'x', finalizers: [], labels: {} });
});

test('a record has every field of its metadata', () => {
  const raw = pod('web', { deleted: '1m', owner: 'ReplicaSet/web' });
  const meta = readMeta(new Fields(raw), Pod);
  expect(Object.keys(slim(Pod, raw))).toEqual(expect.arrayContaining(Object.keys(meta)));
  expect(slim(Pod, raw)).toMatchObject(meta);
});

test('no record has so many added fields that V8 makes a hash table of it, at five times the size', () => {
  setFlagsFromString('--allow-natives-syntax');
  const hasFastProperties = runInThisContext('(record) => %HasFastProperties(record)');
  const records = [
    ...CATALOG.kinds.map((kind) => slim(kind, { metadata: { name: 'x' }, spec: { nodeName: 'a' } })),
    slim(Pod, pod('web')),
    slim(Pod, pod('web', { phase: 'Failed', status: { reason: 'Evicted' } })),
  ];
  expect(records.filter((record) => !hasFastProperties(record)).map(({ kind }) => kind)).toEqual([]);
});

test.each([
  [{ spec: { volumes: 'none' } }, 'spec.volumes is not a list'],
  [{ metadata: { deletionTimestamp: 'soon' } }, 'metadata.deletionTimestamp is not a time'],
  [{ status: { conditions: [{ type: {} }] } }, 'status.conditions.type is not text'],
])('an odd pod is refused by its field, and is then unread, not absent', (fault, message) => {
  const table = new Table(Pod);
  table.put(pod('web'));
  expect(() => table.put(pod('web', fault))).toThrow(message);
  expect(table.get('web', 'shop')).toBe('unread');
});

test('what a YAML parser makes of unquoted times and statuses reads the same', () => {
  const conditions = [{ type: 'Ready', status: true, lastTransitionTime: new Date(timeAgo('30d')) }];
  expect(slim(Node, node('a', { status: { conditions } }))).toEqual(slim(Node, node('a')));
});

test('no environment value is kept', () => {
  const containers = [{ name: 'app', image: 'app', env: [{ name: 'PASSWORD', value: 'hunter2' }], args: ['hunter2'] }];
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(containers) };
  const containerStatuses = [{ name: 'app', state: { terminated: { message: 'hunter2' } } }];
  const record = slim(Pod, pod('web', { annotations, spec: { containers }, status: { containerStatuses } }));
  expect(JSON.stringify(record)).not.toContain('hunter2');
});

test('replicas share what they have in common', () => {
  const [one, other] = ['one', 'other'].map((name) =>
    slim(
      Pod,
      pod(name, { node: 'a', labels: { app: 'web' }, owner: 'ReplicaSet/web', tolerations: [{ operator: 'Exists' }] }),
    ),
  );
  for (const field of ['labels', 'owner', 'tolerations', 'containers']) expect(one[field]).toBe(other[field]);
});

test('an ephemeral volume is a claim named after its pod', () => {
  const { claims } = slim(Pod, pod('web', { volumes: [{ name: 'scratch', ephemeral: {} }] }));
  expect(claims).toEqual([{ name: 'web-scratch', volume: 'scratch', ephemeral: true, readOnly: false }]);
});

const about = { kind: 'Node', name: 'a', namespace: 'default' };
const [first, last] = [ago('9m'), ago('1m')];
const series = { count: 3, lastObservedTime: last };

test.each([
  [
    'an old-style writer',
    { involvedObject: about, message: 'hi', count: 3, firstTimestamp: first, lastTimestamp: last, eventTime: null },
  ],
  ['a new-style writer', { involvedObject: about, message: 'hi', series, eventTime: first, lastTimestamp: null }],
  [
    'an old-style writer, through events.k8s.io',
    {
      regarding: about,
      note: 'hi',
      deprecatedCount: 3,
      deprecatedFirstTimestamp: first,
      deprecatedLastTimestamp: last,
    },
  ],
  ['a new-style writer, through events.k8s.io', { regarding: about, note: 'hi', series, eventTime: first }],
])('an event of %s', (_style, event) => {
  expect(slim(Event, { metadata: { name: 'x' }, ...event })).toMatchObject({
    about: { kind: 'Node', name: 'a', namespace: undefined },
    message: 'hi',
    count: 3,
    firstAt: timeAgo('9m'),
    lastAt: timeAgo('1m'),
  });
});

test.each([
  ['kubernetes.io/aws-ebs/aws://north/vol-1', true],
  ['kubernetes.io/csi/ebs.csi.aws.com^vol-1', true],
  ['kubernetes.io/csi/ebs.csi.aws.com^vol-11', false],
])('an in-tree disk and the name %s', (name, same) => {
  const disk = slim(
    PersistentVolume,
    volume('pv', { spec: { csi: null, awsElasticBlockStore: { volumeID: 'aws://north/vol-1' } } }),
  );
  expect(isInUseOn(slim(Node, node('a', { status: { volumesInUse: [name] } })), disk)).toBe(same);
});

test('an index follows its table', () => {
  const table = new Table(Pod);
  const on = (name) => table.find(podsOnNode, name).map((each) => each.name);
  table.put(pod('web', { node: 'a' }));
  expect(on('a')).toEqual(['web']);
  table.put(pod('web', { node: 'b' }));
  expect([on('a'), on('b')]).toEqual([[], ['web']]);
  table.remove('web', 'shop');
  expect([on('b'), table.all(), table.get('web', 'shop')]).toEqual([[], [], 'absent']);
});

test('an update that changes nothing kept leaves the record in place, with the new version', () => {
  const table = new Table(Node);
  const version = (resourceVersion: string, more = {}) => node('a', { ...more, metadata: { resourceVersion } });
  const first = table.put(version('1'));
  expect(table.put(version('2'))).toBe(first);
  expect(table.get('a')).toMatchObject({ resourceVersion: '2' });
  expect(table.put(version('3', { cordoned: '1h' }))).toMatchObject({ cordoned: true, resourceVersion: '3' });
  expect(first).toMatchObject({ cordoned: false, resourceVersion: '2' });
});

test.each([1, 2, 40])('an index follows %i records with one key as they come and go', (size) => {
  const table = new Table(Pod);
  const names = () => table.find(podsOnNode, 'a').map(({ name }) => name);
  const all = Array.from({ length: size }, (_, at) => `web-${at}`);
  expect(names()).toEqual([]);
  for (const name of all) table.put(pod(name, { node: 'a' }));
  for (const [at, name] of all.entries()) {
    expect(names()).toEqual(all.slice(at));
    table.put(pod(name, { node: 'b' }));
  }
  expect([names().length, table.find(podsOnNode, 'b').length]).toEqual([0, size]);
});
