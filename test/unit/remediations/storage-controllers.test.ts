import { describe, expect, test } from 'vitest';
import { ControlPlaneLease } from '../../../src/cluster/kinds.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { progressIn } from '../../../src/executor/verify.ts';
import { repeats } from '../../../src/incidents/tried.ts';
import { withBackground } from '../../support/diagnoses.ts';
import {
  ago,
  attachment,
  claim,
  disk,
  DRIVER,
  event,
  node,
  object,
  pod,
  viewOf,
  volume,
} from '../../support/objects.ts';

const TIMEOUT = 'rpc error: code = DeadlineExceeded desc = context deadline exceeded';
const containers = ['csi-attacher', 'csi-provisioner'].map((name) => ({
  name,
  image: `${name}:4`,
  args: [`--driver-name=${DRIVER}`],
}));

const incidentsIn = (objects) => diagnose(viewOf(withBackground(objects)), { cluster: 'prod' }).incidents;
const plansIn = (objects) => incidentsIn(objects).flatMap(({ fixes }) => fixes);
const offers = (objects) => plansIn(objects).map(({ fix, subject }) => `${fix} ${subject.name}`);

function controller(hosts: Record<string, string>) {
  const replicas = Object.keys(hosts).length;
  return [
    object('Deployment', 'csi', {
      spec: { replicas, template: { spec: { containers } } },
      status: { replicas, readyReplicas: replicas, updatedReplicas: replicas },
    }),
    object('ReplicaSet', 'csi-rs', { owner: 'Deployment/csi' }),
    ...Object.entries(hosts).flatMap(([name, host]) => [
      node(host),
      pod(name, { node: host, owner: 'ReplicaSet/csi-rs', spec: { containers } }),
    ]),
  ];
}

const lease = (name: string, holderIdentity: string) =>
  object(ControlPlaneLease.id, name, {
    namespace: 'kube-system',
    spec: { holderIdentity, renewTime: ago('2s'), leaseDurationSeconds: 15 },
  });

const hangs = (on: string, state: object = { attachError: TIMEOUT }, options = {}) => [
  object('ReplicaSet', on),
  pod(on, { node: on, age: '30m', waiting: 'ContainerCreating', claims: [on], owner: `ReplicaSet/${on}`, ...options }),
  ...disk(on),
  attachment(`pv-${on}`, on, { age: '30m', ...state }),
];

function unmade(error: string, spec = {}, first = '3m') {
  const annotations = { 'volume.kubernetes.io/storage-provisioner': DRIVER };
  const pending = claim('new', { phase: 'Pending', age: '30m', annotations, spec });
  return [
    object('StorageClass', 'standard', {}, { provisioner: DRIVER }),
    pending,
    event(pending, 'ProvisioningFailed', error, { first, last: '3m', source: DRIVER }),
  ];
}

const ONE = controller({ 'csi-1': 'c' });
const TWO = controller({ 'csi-1': 'ip-10-0-0-1.ec2.internal', 'csi-2': 'ip-10-0-0-12.ec2.internal' });

describe('of two replicas, the one that leads is restarted', () => {
  test.each([
    ['its pod', 'csi-2'],
    ['its host, with hostNetwork', 'ip-10-0-0-12-ec2-internal'],
    ["its host's short name", 'ip-10-0-0-12'],
  ])('when the Lease names %s', (_, holder) => {
    const leader = lease('external-attacher-leader-disk-csi-example', holder);
    expect(offers([TWO, leader, hangs('a'), hangs('b')])).toEqual(['replace-pod csi-2']);
  });

  test('and both are, when the Lease names neither or is unread', () => {
    const leader = lease('disk-csi-example', '1798906320108-8081-disk-csi-example');
    expect(offers([TWO, leader, unmade(TIMEOUT)])).toEqual(['restart-workload csi']);
    expect(offers([TWO, hangs('a'), hangs('b')])).toEqual(['restart-workload csi']);
  });

  test('and the advice guesses at neither', () => {
    const objects = [TWO, hangs('a'), hangs('b'), unmade(TIMEOUT)];
    expect(incidentsIn(objects)).toMatchObject([{ type: 'driver-down', advice: expect.not.stringContaining('csi-1') }]);
    expect(offers(objects)).toEqual(['restart-workload csi']);
  });
});

describe('a restart', () => {
  test('of every node plugin is not offered for one call, where each has a provisioner of its own', () => {
    const spec = { containers: [...containers, { ...containers[0], name: 'r', image: 'csi-node-driver-registrar:2' }] };
    const plugins = ['a', 'b'].map((on) => pod(`csi-${on}`, { node: on, owner: 'DaemonSet/csi', spec }));
    expect(offers([object('DaemonSet', 'csi'), plugins, unmade(TIMEOUT)])).toEqual([]);
  });

  test.each([TIMEOUT, 'rpc error: code = Aborted desc = an operation with the given Volume ID already exists'])(
    'does not interrupt a copy that takes longer than its call: %s',
    (error) => {
      const source = disk('source');
      const clone = unmade(error, { dataSource: { kind: 'PersistentVolumeClaim', name: 'source' } });
      for (const replicas of [ONE, TWO]) {
        expect(offers([replicas, source, clone, hangs('a'), hangs('b')]).join()).not.toContain('csi');
      }
    },
  );

  test('of the leader is not the next fix after one of all replicas', () => {
    const [all] = plansIn([TWO, hangs('a'), hangs('b')]);
    const [leader] = plansIn([
      TWO,
      lease('external-attacher-leader-disk-csi-example', 'csi-2'),
      hangs('a'),
      hangs('b'),
    ]);
    expect([all!.fix, leader!.fix]).toEqual(['restart-workload', 'replace-pod']);
    expect(repeats(leader!, { plan: all } as any)).toBe(true);
    expect(repeats(all!, { plan: leader } as any)).toBe(false);
  });
});

test('timeouts are one fault of the driver, however gRPC words them', () => {
  const RESET = 'rpc error: code = DeadlineExceeded desc = stream terminated by RST_STREAM with error code: CANCEL';
  const detaching = (on: string, detachError: string) => attachment(`pv-${on}`, on, { deleted: '30m', detachError });
  const ofDriver = [{ cause: { name: DRIVER } }];
  expect(incidentsIn([hangs('a'), hangs('b', { attachError: RESET })])).toMatchObject(ofDriver);
  expect(incidentsIn([detaching('a', TIMEOUT), detaching('b', RESET)])).toMatchObject(ofDriver);
});

describe('timeouts on one node', () => {
  test('may come from a wedged driver, so a restart is offered after the move', () => {
    expect(offers([ONE, hangs('a')])).toEqual(['move-pod a', 'replace-pod csi-1']);
  });

  test('lead with a restart if the pod cannot move', () => {
    const pinned = hangs('a', undefined, { spec: { nodeSelector: { 'kubernetes.io/hostname': 'a' } } });
    expect(offers([ONE, pinned])).toEqual(['replace-pod csi-1']);
  });

  test("are the node's once the driver has attached another disk", () => {
    expect(offers([ONE, hangs('a'), attachment('pv-y', 'b', { age: '1790s' })])).toEqual(['move-pod a']);
  });

  test('may have attached the disk all the same, and a move says so', () => {
    expect(plansIn([hangs('a')])[0]?.warnings.join()).toContain('stays attached to a');
  });
});

describe('a restart has worked only once what waited has gone on', () => {
  const next = controller({ 'csi-9': 'c' });
  const detaching = (on: string) => [...disk(on), attachment(`pv-${on}`, on, { deleted: '30m', detachError: TIMEOUT })];

  test.each([
    ['attaches', [hangs('a'), hangs('b')], [hangs('a', {}), hangs('b', {})]],
    ['detaches', [detaching('a'), detaching('b')], []],
    ['a create', [unmade(TIMEOUT)], [claim('new')]],
  ])('%s', (_, stuck, cured) => {
    const [plan] = plansIn([ONE, ...stuck]);
    expect(progressIn(viewOf(withBackground([next, ...stuck])), plan).worked).toBe(false);
    expect(progressIn(viewOf(withBackground([next, ...cured])), plan).worked).toBe(true);
  });

  test('also of all replicas', () => {
    const [plan] = plansIn([TWO, unmade(TIMEOUT)]);
    const restarted = structuredClone(TWO);
    restarted[0].spec.template.metadata = { annotations: { 'kubectl.kubernetes.io/restartedAt': ago('1m') } };
    expect(progressIn(viewOf(withBackground([restarted, unmade(TIMEOUT)])), plan).worked).toBe(false);
    expect(progressIn(viewOf(withBackground([restarted, claim('new')])), plan).worked).toBe(true);
  });

  test('but it does not wait for a disk that is gone', () => {
    const gone = hangs('d', { attachError: 'rpc error: code = NotFound desc = no such volume' });
    const [plan] = plansIn([ONE, unmade(TIMEOUT), gone]);
    expect(progressIn(viewOf(withBackground([next, claim('new'), gone])), plan).worked).toBe(true);
  });
});

describe('a Released PV with the policy Delete', () => {
  const released = volume('pv-old', { claim: 'old', phase: 'Released', phaseFor: '5m' });

  test('is named by a restart, which lets the driver delete its disk', () => {
    expect(plansIn([ONE, unmade(TIMEOUT), released])[0]?.warnings.join()).toMatch(/delete.*pv-old/);
  });

  test('is to be retained before it is bound again', () => {
    const again = claim('old', {
      phase: 'Pending',
      age: '1h',
      metadata: { uid: 'new' },
      spec: { volumeName: 'pv-old' },
    });
    expect(incidentsIn([again, released])[0]?.advice).toMatch(/^Set the reclaim policy of pv-old to Retain/);
  });
});

describe('a create in back-off', () => {
  const REFUSED = 'rpc error: code = Internal desc = busy';
  const made = (age: string, storageClassName = 'standard') =>
    volume('pv-other', { age, annotations: { 'pv.kubernetes.io/provisioned-by': DRIVER }, spec: { storageClassName } });

  test('is retried once its class has made another volume', () => {
    expect(offers([unmade(REFUSED), made('1m')])).toEqual(['retry new']);
    expect(offers([unmade(REFUSED), made('5m')])).toEqual([]);
    expect(offers([unmade(REFUSED), made('1m', 'other')])).toEqual([]);
  });

  test('is not, where it has failed all along while others were made', () => {
    const earlier = volume('pv-earlier', { age: '10m', spec: { storageClassName: 'standard' } });
    expect(offers([unmade(REFUSED, {}, '29m'), earlier, made('1m')])).toEqual([]);
  });

  test('is not, where that would give it an empty disk beside the one with its old data', () => {
    const old = volume('pv-old', {
      claim: 'new',
      phase: 'Released',
      spec: { persistentVolumeReclaimPolicy: 'Retain' },
    });
    old.spec.claimRef.uid = 'earlier';
    expect(offers([unmade(REFUSED), made('1m'), old])).not.toContain('retry new');
  });

  test('is not, where csi-provisioner would put the retry off', () => {
    expect(offers([unmade('rpc error: code = InvalidArgument desc = bad size'), made('1m')])).toEqual([]);
  });
});

describe('a login that has lapsed', () => {
  const failed = (words: string) => `rpc error: code = Internal desc = ${words}`;
  const LAPSED = failed('ServerFaultCode: NotAuthenticated');

  test.each([LAPSED, failed('Unable to re-authenticate: expected 200, but got 401'), failed('api error ExpiredToken')])(
    'gets a restart of the controller, for a create and for an attach: %s',
    (error) => {
      expect(offers([...ONE, ...unmade(error)])).toEqual(['replace-pod csi-1']);
      const [incident] = incidentsIn([...ONE, ...hangs('a', { attachError: error })]);
      expect(incident.cause).toMatchObject({ name: DRIVER });
      expect(incident.fixes).toMatchObject([{ fix: 'replace-pod', unblocks: [{ name: 'pv-a-on-a' }] }]);
    },
  );

  test.each(['UnauthorizedOperation: not authorized', 'AADSTS7000222: The provided client secret keys are expired'])(
    'is not a refusal, which a new pod would meet too: %s',
    (words) => expect(offers([...ONE, ...unmade(failed(words))])).toEqual([]),
  );

  test('gets none once a new controller has failed as well', () => {
    const restarted = pod('csi-1', { node: 'c', age: '10m', owner: 'ReplicaSet/csi-rs', spec: { containers } });
    expect(offers([...ONE, restarted, ...unmade(LAPSED)])).toEqual([]);
  });
});
