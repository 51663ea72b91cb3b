import { describe, expect, test } from 'vitest';
import { contextOf } from '../../../src/catalog/context.ts';
import { fixById } from '../../../src/catalog/fixes.ts';
import { ControlPlaneLease } from '../../../src/cluster/kinds.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { offer } from '../../../src/remediations/offer.ts';
import { withBackground } from '../../support/diagnoses.ts';
import {
  ago,
  attachment,
  budget,
  claim,
  condition,
  DRIVER,
  disk,
  event,
  node,
  object,
  pod,
  taint,
  viewOf,
  volume,
} from '../../support/objects.ts';

const plans = (objects, fix: string) =>
  diagnose(viewOf(withBackground(objects)), { cluster: 'prod' })
    .incidents.flatMap(({ fixes }) => fixes)
    .filter((plan) => plan.fix === fix);

function asked(objects, fix: string, { kind, metadata }, onRequest = false) {
  const context = contextOf(viewOf(withBackground(objects)), {}, { onRequest });
  const { fixes, withheld } = offer(context, [{ fix: fixById(fix)!, subject: { kind, ...metadata } }]);
  return fixes[0] ?? withheld[0]?.reason;
}

const starting = (name: string, on: string) =>
  pod(name, { node: on, age: '30m', waiting: 'ContainerCreating', claims: [name] });
const diskOf = (name: string, driver: string, volumeAttributes?) => [
  claim(name),
  volume(`pv-${name}`, { claim: name, spec: { csi: { driver, volumeHandle: name, volumeAttributes } } }),
];
const daemon = (name: string, on: string, options = {}) => [
  object('DaemonSet', name),
  pod(`${name}-${on}`, { node: on, owner: `DaemonSet/${name}`, tolerations: [{ operator: 'Exists' }], ...options }),
];

describe('replace-pod', () => {
  const restarted = (objects) => plans(objects, 'replace-pod').map(({ subject }) => subject.name);

  function locked(driver: string, attributes?, on = 'a') {
    const waiter = starting(`new-${on}`, on);
    const containers = [{ name: 'app', image: 'csi-node-driver-registrar:2', args: [`--driver-name=${driver}`] }];
    return [
      ...daemon('plugin', on, { spec: { containers } }),
      object('CSIDriver', driver, { spec: { attachRequired: false } }),
      waiter,
      diskOf(`new-${on}`, driver),
      event(
        waiter,
        'FailedMount',
        `MountVolume.MountDevice failed for volume "pv-new-${on}" : rpc error: code = Aborted desc = busy`,
      ),
      pod('old', { node: on, claims: ['old'] }),
      diskOf('old', driver, attributes),
    ];
  }

  test.each([
    ['ebs.csi.aws.com', undefined, 'medium'],
    ['rook-ceph.rbd.csi.ceph.com', undefined, 'medium'],
    ['rook-ceph.rbd.csi.ceph.com', { mounter: 'rbd-nbd' }, 'high'],
    ['rook-ceph.rbd.csi.ceph.com', { tryOtherMounters: 'true' }, 'high'],
    ['cephfs.csi.ceph.com', { mounter: 'kernel' }, 'medium'],
    ['cephfs.csi.ceph.com', undefined, 'high'],
    ['s3.csi.example', undefined, 'high'],
  ])('restarts the node plugin of %s (%o) for a stale lock, at %s risk', (driver, attributes, risk) => {
    const [plan] = plans(locked(driver, attributes), 'replace-pod');
    expect(plan).toMatchObject({ risk, subject: { name: 'plugin-a' } });
    expect(plan.loss?.includes('shop/old') ?? false).toBe(risk === 'high');
  });

  test("a restart of a node plugin's whole DaemonSet names the mounts that it breaks", () => {
    const restart = (driver: string) => asked(locked(driver), 'restart-workload', object('DaemonSet', 'plugin'), true);
    expect(restart('s3.csi.example')).toMatchObject({ risk: 'high', loss: expect.stringContaining('shop/old') });
    expect(restart('ebs.csi.aws.com')).toMatchObject({ risk: 'medium' });
  });

  test('restarts a plugin for its startup taint, unless its successor could not get past that', () => {
    const tainted = node('a', { taints: [taint('node.cilium.io/agent-not-ready', '1h', { effect: 'NoSchedule' })] });
    expect(restarted([tainted, daemon('cilium', 'a')])).toEqual(['cilium-a']);
    expect(restarted([tainted, daemon('cilium', 'a', { tolerations: [] })])).toEqual([]);
  });

  test('restarts the device plugin of a node that rejects pods for their devices', () => {
    const rejected = (message: string) =>
      ['12m', '8m', '4m', '1m'].map((age) =>
        pod(`gpu-${age}`, {
          node: 'a',
          age,
          owner: 'ReplicaSet/gpu',
          finished: 'Failed',
          status: { reason: 'UnexpectedAdmissionError', message },
        }),
      );
    const rest = [object('ReplicaSet', 'gpu'), daemon('nvidia-device-plugin', 'a')];
    expect(restarted([...rest, rejected('no healthy devices present')])).toEqual(['nvidia-device-plugin-a']);
    expect(restarted([...rest, rejected('not enough cpus')])).toEqual([]);
  });

  test('restarts a Ready device plugin whose node has lost its devices, and not one whose devices are taken', () => {
    const resources = { requests: { 'nvidia.com/gpu': '2' } };
    const waiter = pod('train', {
      age: '1h',
      message: '0/4 nodes are available: 4 Insufficient nvidia.com/gpu.',
      spec: { containers: [{ name: 'app', image: 'train', resources }] },
    });
    const withDevices = (count: string) => {
      const allocatable = { cpu: '8', memory: '32Gi', pods: '110', 'nvidia.com/gpu': count };
      return [
        ['a', 'b', 'c', 'd'].map((name) => node(name, { status: { allocatable } })),
        waiter,
        daemon('nvidia-device-plugin', 'a'),
      ];
    };
    expect(restarted(withDevices('0'))).toEqual(['nvidia-device-plugin-a']);
    expect(restarted(withDevices('1'))).toEqual([]);
  });

  test('restarts a controller whose Lease is stale, unless a new pod has not taken it either', () => {
    const containers = [{ name: 'app', image: 'csi-attacher:4', args: [`--driver-name=${DRIVER}`] }];
    const leaseOf = (name: string, renewed: string) =>
      object(ControlPlaneLease.id, name, {
        namespace: 'kube-system',
        spec: { renewTime: ago(renewed), leaseDurationSeconds: 15 },
      });
    const frozen = (age: string) => [
      object('ReplicaSet', 'csi'),
      pod('csi-1', { node: 'c', age, owner: 'ReplicaSet/csi', spec: { containers } }),
      leaseOf('external-attacher-leader-disk-csi-example', '40m'),
      starting('x', 'a'),
      disk('x'),
      attachment('pv-x', 'a', { age: '30m', attached: false }),
    ];
    expect(restarted(frozen('2d'))).toEqual(['csi-1']);
    expect(restarted(frozen('20m'))).toEqual([]);
  });

  test('replaces a gated pod, unless the gate holds it on purpose', () => {
    const gated = (name: string, age: string, gate = 'checks.example/wait') =>
      pod(name, { age, owner: 'ReplicaSet/web', spec: { schedulingGates: [{ name: gate }] } });
    const set = object('ReplicaSet', 'web');
    const queued = gated('web-1', '1h', 'kueue.x-k8s.io/admission');
    expect(restarted([set, gated('web-1', '1h')])).toEqual(['web-1']);
    expect(restarted([set, gated('web-1', '1h'), gated('web-2', '20m')])).toEqual([]);
    expect(asked([set, queued], 'replace-pod', queued)).toContain('Kueue');
  });

  test('replaces an unready pod that holds a drain, unless it may be recovering', () => {
    const pdb = budget('web', 'web');
    pdb.status.currentHealthy = 0;
    const held = (options = {}) => [
      node('a', { cordoned: '2h' }),
      object('ReplicaSet', 'web'),
      pdb,
      pod('web-1', { node: 'a', owner: 'ReplicaSet/web', labels: { app: 'web' }, unready: '3h', ...options }),
    ];
    expect(restarted(held())).toEqual(['web-1']);
    expect(restarted(held({ unready: '1m' }))).toEqual([]);
    expect(restarted(held({ unready: undefined }))).toEqual([]);
    expect(restarted([...held({ claims: ['data'] }), disk('data', { on: 'a' })])).toEqual([]);
  });
});

describe('retry', () => {
  const failed = (time: string, key = 'attachError', options = {}) =>
    attachment('pv-x', 'a', {
      age: '30m',
      status: { attached: key !== 'attachError', [key]: { message: 'rpc error: code = Internal', time: ago(time) } },
      ...options,
    });

  test('is offered for an attachment only on a sign that its driver works again', () => {
    const stuck = [starting('x', 'a'), disk('x'), failed('3m')];
    expect(plans(stuck, 'retry')).toEqual([]);
    expect(plans([...stuck, attachment('pv-y', 'a', { age: '1m' })], 'retry')).toHaveLength(1);
    expect(asked(stuck, 'retry', failed('3m'), true)).toMatchObject({ risk: 'low' });
  });

  test('never hurries a second attach, or the detach of a mounted disk', () => {
    expect(asked([disk('x', { on: 'b' }), failed('9m')], 'retry', failed('9m'))).toContain('both nodes');
    const detach = failed('9m', 'detachError', { deleted: '20m' });
    const mounted = node('a', { status: { volumesInUse: [`kubernetes.io/csi/${DRIVER}^disk-pv-x`] } });
    expect(asked([disk('x'), detach, mounted], 'retry', detach)).toContain('mounted');
    expect(asked([disk('x'), detach], 'retry', detach)).toMatchObject({ risk: 'low' });
  });

  const release = (message: string, spec = {}, ...more) =>
    object('helmreleases.helm.toolkit.fluxcd.io', 'app', {
      spec,
      status: {
        conditions: [
          condition('Stalled', 'True', '2h', { reason: 'RetriesExceeded' }),
          condition('Ready', 'False', '2h', { message }),
          ...more,
        ],
      },
    });
  const TIMEOUT = 'context deadline exceeded';
  const hook = { kind: 'Job', namespace: 'shop', name: 'migrate', hookType: 'PreSync', hookPhase: 'Running' };
  const application = (spec = {}, state = {}, requested = true) =>
    object(
      'applications.argoproj.io',
      'app',
      {
        spec: { destination: { server: 'https://kubernetes.default.svc' }, syncPolicy: { automated: {} }, ...spec },
        status: {
          operationState: { phase: 'Running', startedAt: ago('2h'), syncResult: { resources: [hook] }, ...state },
        },
      },
      requested ? { operation: { sync: {} } } : {},
    );
  const secret = object('externalsecrets.external-secrets.io', 'app', {
    spec: { secretStoreRef: { kind: 'SecretStore', name: 'vault' } },
    status: { conditions: [condition('Ready', 'False', '2h')] },
  });
  const store = (status: string, since = '30d') =>
    object('secretstores.external-secrets.io', 'vault', {
      status: { conditions: [condition('Ready', status, since)] },
    });
  const retried = event(secret, 'UpdateFailed', 'access denied', { last: '3m' });
  const nodeClass = (...more) =>
    object('ec2nodeclasses.karpenter.k8s.aws', 'app', {
      status: { conditions: [condition('Ready', 'False', '2h'), ...more] },
    });
  const kured = (lock) =>
    object('DaemonSet', 'kured', { annotations: { 'weave.works/kured-node-lock': JSON.stringify(lock) } });
  const abandoned = kured({ nodeID: 'gone', created: ago('9d'), TTL: 0 });

  test.each([
    ['a release that timed out', [release(TIMEOUT)]],
    ['a sync whose hook is gone', [application()]],
    ['a sync that met a dead webhook', [application({}, { phase: 'Failed', message: 'connection refused' }, false)]],
    ['a secret whose store is back', [secret, store('True', '1m'), retried]],
    ['a node class', [nodeClass()]],
    ['a lock whose holder is gone', [abandoned]],
  ])('is offered for %s', (_, objects) => {
    expect(plans(objects, 'retry')).toHaveLength(1);
  });

  test.each([
    ['a broken chart', [release('parse error in deployment.yaml')], 'same way'],
    [
      'a release that a failure uninstalls',
      [release(TIMEOUT, { upgrade: { remediation: { strategy: 'uninstall' } } })],
      'uninstall',
    ],
    ['a version that was rolled back', [release(TIMEOUT, {}, condition('Remediated', 'True'))], 'put it back'],
    [
      'a release that is still unready',
      [release(TIMEOUT), object('Deployment', 'app-web', { spec: { replicas: 1 } })],
      'in vain',
    ],
    [
      'a release whose migration outlasted the timeout',
      [
        release('pre-upgrade hooks failed: timed out waiting for the condition'),
        pod('migrate-x', { node: 'a', owner: 'Job/migrate' }),
      ],
      'still runs',
    ],
    ['a hook that runs', [application(), object('Job', 'migrate')], 'at work'],
    ['a hook in another cluster', [application({ destination: { name: 'edge' } })], 'another cluster'],
    ['an Application that is synced by hand', [application({ syncPolicy: {} })], 'by hand'],
    [
      'a sync that a person ended',
      [application({}, { phase: 'Failed', message: 'Operation terminated' }, false)],
      'someone ended',
    ],
    ['a secret whose store is down', [secret, store('False')], 'not ready'],
    ['a secret that keeps failing', [secret, store('True'), retried], 'keeps failing'],
    ['a node class with no subnet', [nodeClass(condition('SubnetsReady', 'False'))], 'SubnetsReady'],
    ['a lock during an outage', [abandoned, node('a', { silent: '5m' })], 'not Ready'],
  ])('is withheld for %s', (_, objects, reason) => {
    expect(asked(objects, 'retry', objects[0])).toContain(reason);
  });

  test.each([{ nodeID: 'manual' }, { nodeID: 'a', created: ago('9d'), TTL: 0 }])('leaves the lock %o alone', (lock) => {
    expect(asked([kured(lock)], 'retry', kured(lock), true)).toContain('nothing to try again');
  });
});
