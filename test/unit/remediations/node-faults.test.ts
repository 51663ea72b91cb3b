import { describe, expect, test } from 'vitest';
import { diagnosisOf } from '../../support/diagnoses.ts';
import { attachment, disk, DRIVER, event, object, pod, volume } from '../../support/objects.ts';

const POWER = {
  rules: [{ nodes: ['*'], agent: 'fence_x', options: { ip: '{node}' }, secrets: {} }],
  ownHosts: [],
  poweredOff: new Map(),
};
const incidentsIn = (objects) => diagnosisOf(objects, { power: POWER }).incidents;
const offers = (objects) => incidentsIn(objects).flatMap(({ fixes }) => fixes.map(({ fix }) => fix));

const web = object('ReplicaSet', 'web');
const starting = (options = {}, name = 'web-1') =>
  pod(name, { node: 'a', age: '30m', waiting: 'ContainerCreating', owner: 'ReplicaSet/web', ...options });
const failsToMount = (error, waiting = starting({ claims: ['data'] }), name = 'pv-data') => [
  web,
  waiting,
  event(waiting, 'FailedMount', `MountVolume.SetUp failed for volume "${name}" : ${error}`, { first: '29m', count: 9 }),
];
const registered = (name, ...drivers) =>
  object('CSINode', name, { spec: { drivers: drivers.map((each) => ({ name: each })) } });

describe('one volume that does not mount', () => {
  const onDisk = (error) => [...failsToMount(`rpc error: code = ${error}`), disk('data', { on: 'a' })];

  test.each([
    'Internal desc = failed to find disk on lun 0',
    'Internal desc = /dev/sdc already mounted or mount point busy',
    'Internal desc = modprobe: FATAL: Module rbd not found',
  ])('moves where its error is of the node: %s', (error) => {
    expect(offers(onDisk(error))).toEqual(['move-pod']);
  });

  test.each([
    'Internal desc = exit status 1',
    'Internal desc = fsck found errors on device /dev/sdc',
    'Internal desc = applyFSGroup: no space left on device',
    'Aborted desc = an operation with the given Volume ID already exists',
    'NotFound desc = failed to get the disk',
  ])('stays where the error could follow it: %s', (error) => {
    expect(offers(onDisk(error))).toEqual([]);
  });

  const share = (other, error = 'mount.nfs: Connection timed out') => [
    ...failsToMount(error),
    disk('data', { nfs: 'files.example' }),
    pod('web-2', { node: 'b', claims: ['data'], owner: 'ReplicaSet/web', ...other }),
  ];

  test('moves once another node has mounted the same share', () => {
    expect(offers(share({ age: '10m' }))).toEqual(['move-pod']);
  });

  test.each([
    ['from before the fault', { age: '2d' }],
    ['that has not started either', { age: '10m', waiting: 'ContainerCreating' }],
    ['on the same node', { age: '10m', node: 'a' }],
  ])('a pod %s does not show that the share mounts elsewhere', (_, other) => {
    expect(offers(share(other))).toEqual([]);
  });

  test('moves only to a node that has the driver of its inline volume', () => {
    const waiting = starting({ volumes: [{ name: 'keys', csi: { driver: DRIVER } }] });
    const objects = [
      ...failsToMount(`driver name ${DRIVER} not found in the list of registered CSI drivers`, waiting, 'keys'),
      ...['a', 'b', 'c', 'd'].map((name) => registered(name)),
    ];
    expect(offers(objects)).toEqual([]);
    expect(offers([...objects, registered('d', DRIVER)])).toEqual(['move-pod']);
  });
});

describe('containers that cannot be created on one node', () => {
  const blocked = (message) =>
    ['web', 'api'].flatMap((name) => [
      object('ReplicaSet', name),
      starting({ waiting: 'CreateContainerError', message, owner: `ReplicaSet/${name}` }, `${name}-1`),
    ]);

  test('move where the runtime is at fault', () => {
    expect(offers(blocked('failed to reserve container name "app_0": name "app_0" is reserved'))).toEqual(['move-pod']);
  });

  test('stay where the image is', () => {
    expect(offers(blocked('no command specified'))).toEqual([]);
  });

  test('stay while another container of the pod runs', () => {
    const objects = blocked('mkdir /run/containerd/x: no space left on device');
    for (const { spec, status } of objects.filter(({ kind }) => kind === 'Pod')) {
      spec.containers.push({ name: 'db', image: 'db:1' });
      status.containerStatuses.push({ name: 'db', ready: true, state: { running: {} } });
    }
    expect(offers(objects)).toEqual([]);
  });
});

describe('a deleted pod whose containers have stopped', () => {
  const stopped = (options) => pod('job', { node: 'a', stopped: true, deleted: '45m', ...options });
  const NFS = { volumes: [{ name: 'home', nfs: { server: 'files.example', path: '/' } }] };
  const csiShare = (attachRequired) => [
    stopped({ claims: ['data'] }),
    disk('data'),
    volume('pv-data', { claim: 'data', spec: { accessModes: ['ReadWriteMany'] } }),
    object('CSIDriver', DRIVER, { spec: { attachRequired } }),
  ];

  test.each([
    ['an NFS volume', [stopped(NFS)]],
    ['a PVC on NFS', [stopped({ claims: ['data'] }), disk('data', { nfs: 'files.example' })]],
    ['the share of a CSI driver', csiShare(false)],
  ])('gets a reboot for %s, which no node reports as mounted', (_, objects) => {
    expect(offers(objects)).toEqual(['reboot-node']);
    expect(incidentsIn(objects)[0].explanation).toContain('may hang');
  });

  test.each([
    ['it has no share', [stopped({ volumes: [{ name: 'logs', hostPath: { path: '/var/log' } }] })]],
    ['its node reports the volume as unmounted', csiShare(true)],
    ['a finalizer holds it', [stopped({ ...NFS, finalizers: ['a.example/b'] })]],
    ['its network is what stays', [stopped(NFS), event(stopped(NFS), 'FailedKillPod', 'failed to destroy network')]],
    [
      'pods hang on several nodes',
      ['a', 'b', 'c'].map((on) => stopped({ ...NFS, node: on, metadata: { name: on, uid: on } })),
    ],
  ])('gets no reboot where %s', (_, objects) => {
    expect(offers(objects)).not.toContain('reboot-node');
  });
});

describe('a disk that cannot attach, as its driver is not registered on the node', () => {
  const containers = [{ name: 'node-driver-registrar', image: 'registrar:2', args: [`--driver-name=${DRIVER}`] }];
  const plugin = (on, options = {}) =>
    pod(`csi-${on}`, { node: on, owner: 'DaemonSet/csi', spec: { containers }, ...options });
  const CRASHES = { waiting: 'CrashLoopBackOff', age: '40m' };
  const cluster = (here, elsewhere = {}, attachError = `CSINode a does not contain driver ${DRIVER}`) => [
    object('DaemonSet', 'csi', { spec: { template: { spec: { containers } } } }),
    plugin('a', here),
    plugin('b', elsewhere),
    registered('b', DRIVER),
    ...['a', 'c', 'd'].map((name) => registered(name)),
    web,
    starting({ claims: ['data'] }),
    disk('data'),
    attachment('pv-data', 'a', { age: '30m', attachError }),
  ];

  test('is one incident with the node plugin that crashes there, and may move', () => {
    expect(incidentsIn(cluster(CRASHES))).toMatchObject([{ type: 'driver-down', cause: { name: 'csi' } }]);
    expect(offers(cluster(CRASHES))).toContain('move-pod');
  });

  test('stays where the plugin crashes on the other nodes too', () => {
    expect(offers(cluster(CRASHES, CRASHES))).not.toContain('move-pod');
  });

  test('does not blame the node plugin for an error of the controller', () => {
    const types = incidentsIn(cluster(CRASHES, {}, 'rpc error: code = Internal')).map(({ type }) => type);
    expect(types).toContain('attach-failing');
  });
});
