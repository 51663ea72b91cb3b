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
    'Unknown desc = WaitForAttach failed within timeout',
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

  test('gets a restart of a plugin that is Ready, which has worked once the disk is attached', () => {
    const plan = incidentsIn(cluster({}))[0].fixes.find(({ fix }) => fix === 'replace-pod');
    expect(plan).toMatchObject({ subject: { name: 'csi-a' }, unblocks: [{ name: 'pv-data-on-a' }] });
  });

  test('gets no restart where the driver has registered on no node, or has by now on this one', () => {
    expect(offers([...cluster({}), registered('b')])).not.toContain('replace-pod');
    expect(offers([...cluster({}), registered('a', DRIVER)])).not.toContain('replace-pod');
  });

  test('mounts that fail so on several nodes get a restart of one plugin, if the driver registers anywhere', () => {
    const error = `driver name ${DRIVER} not found in the list of registered CSI drivers`;
    const volumes = [{ name: 'keys', csi: { driver: DRIVER } }];
    const objects = ['a', 'c', 'd'].flatMap((on) => [
      ...failsToMount(error, starting({ node: on, volumes }, `web-${on}`), 'keys'),
      plugin(on),
      registered(on),
    ]);
    expect(offers([...objects, cluster({})[0], registered('b', DRIVER)])).toEqual(['replace-pod']);
    expect(offers([...objects, cluster({})[0], registered('b')])).toEqual([]);
  });

  test('stays where the plugin crashes on the other nodes too', () => {
    expect(offers(cluster(CRASHES, CRASHES))).not.toContain('move-pod');
  });

  test('does not blame the node plugin for an error of the controller', () => {
    const types = incidentsIn(cluster(CRASHES, {}, 'rpc error: code = Internal')).map(({ type }) => type);
    expect(types).toContain('attach-failing');
  });
});

describe("a pod that fails its mesh's check of the network", () => {
  const meshed = (name, plugin, options) => {
    const made = starting({ waiting: 'PodInitializing', spec: { initContainers: [{ name, image: 'proxy:1' }] } });
    made.status.initContainerStatuses = [
      {
        name,
        restartCount: 9,
        state: { waiting: { reason: 'CrashLoopBackOff' } },
        lastState: { terminated: { exitCode: 126, reason: 'Error' } },
      },
    ];
    return [web, made, pod('cni-a', { node: 'a', age: '29m', owner: `DaemonSet/${plugin}`, ...options })];
  };

  test.each([
    ['istio-validation', 'istio-cni-node'],
    ['linkerd-network-validator', 'linkerd-cni'],
  ])('is replaced where %s ran before %s', (name, plugin) => {
    expect(offers(meshed(name, plugin, {}))).toEqual(['replace-pod']);
    expect(incidentsIn(meshed(name, plugin, {}))[0].advice).not.toContain('not executable');
  });

  test.each([
    ['the plugin is not ready', 'istio-validation', 'istio-cni-node', { unready: '1m' }],
    ['the plugin was ready long before', 'istio-validation', 'istio-cni-node', { age: '2d' }],
    ['the mesh has no plugin there', 'istio-validation', 'calico-node', {}],
    ['another init container fails', 'migrate', 'istio-cni-node', {}],
  ])('is left where %s', (_, name, plugin, options) => {
    expect(offers(meshed(name, plugin, options))).toEqual([]);
  });
});

describe('a Ready node whose kubelet reports nothing of its new pods', () => {
  const ignored = (name, options = {}) => {
    const made = starting({ age: '40m', owner: `ReplicaSet/${name}`, ...options }, `${name}-1`);
    made.status = { phase: 'Pending', conditions: made.status.conditions.slice(0, 1) };
    return [object('ReplicaSet', name), made];
  };
  const both = [ignored('web'), ignored('api')].flat();

  test('is one incident, with a move and a reboot', () => {
    expect(incidentsIn(both)).toMatchObject([{ cause: { kind: 'Node', name: 'a' } }]);
    expect(offers(both).sort()).toEqual(['move-pod', 'reboot-node']);
  });

  test('keeps a pod whose successor must wait for that kubelet to remove it', () => {
    const members = ['db', 'log'].flatMap((name) => [
      ...ignored(name, { owner: `StatefulSet/${name}` }),
      object('StatefulSet', name, { spec: { replicas: 1 } }),
    ]);
    expect(offers(members)).toEqual(['reboot-node']);
  });

  test.each([
    ['only one pod waits', ignored('web')],
    ['it has started a later pod', [...both, pod('later', { node: 'a', age: '5m' })]],
  ])('does not hang where %s', (_, objects) => expect(offers(objects)).toEqual([]));
});
