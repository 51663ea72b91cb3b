import { describe, expect, test } from 'vitest';
import { CATALOG } from '../../../src/catalog/catalog.ts';
import { fixById } from '../../../src/catalog/fixes.ts';
import { whyOnlyPeople } from '../../../src/permissions/policies.ts';
import { reconsider } from '../../../src/remediations/reconsider.ts';
import { diagnosisOf, offerOn, withBackground } from '../../support/diagnoses.ts';
import {
  ago,
  attachment,
  budget,
  claim,
  condition,
  disk,
  event,
  node,
  object,
  pod,
  viewOf,
} from '../../support/objects.ts';

/** The first object is the subject. Gives the plan's texts, or the reason why it is withheld. */
function outcome(fix: string, objects: any[], unread?: string[]) {
  const subject = { kind: objects[0].kind, ...objects[0].metadata };
  const { fixes, withheld } = offerOn(viewOf(withBackground(objects), { unread }), [{ fix, subject }]);
  const [plan] = fixes;
  if (!plan) return `withheld: ${withheld[0]?.reason}`;
  return [plan.title, plan.risk, ...plan.warnings, whyOnlyPeople(plan) ?? 'A policy may.'].join(' ');
}

const template = (number: number) => ({ spec: { containers: [{ name: 'app', image: `web:${number}` }] } });
const replicaSet = (number: number, options = {}) =>
  object('ReplicaSet', `web-${number}`, {
    owner: 'Deployment/web',
    annotations: { 'deployment.kubernetes.io/revision': String(number) },
    spec: { template: template(number) },
    ...options,
  });

describe('stop-old-revision', () => {
  const waiting = (options = {}) =>
    pod('new', { owner: 'ReplicaSet/web-2', node: 'b', claims: ['data'], waiting: 'ContainerCreating', ...options });
  const stuck = ({ spec = {}, next = {}, old = {}, more = [] as any[] } = {}) => [
    object('Deployment', 'web', { spec }),
    replicaSet(1),
    replicaSet(2),
    pod('old', { owner: 'ReplicaSet/web-1', node: 'a', claims: ['data'], ...old }),
    waiting(next),
    ...disk('data', { on: 'a' }),
    event(
      waiting(),
      'FailedAttachVolume',
      'Multi-Attach error for volume "pv-data" Volume is already used by pod(s) old',
    ),
    ...more,
  ];
  const noSecret = event(
    waiting(),
    'FailedMount',
    'MountVolume.SetUp failed for volume "tls" : secret "tls" not found',
  );

  test.each([
    [/^Stop revision 1 .*medium.*causes downtime/, stuck()],
    [/^withheld.*2 replicas/, stuck({ spec: { replicas: 2 } })],
    [/^withheld.*secret "tls" not found/, stuck({ more: [noSecret] })],
    [/^withheld.*missing or not bound/, stuck({ next: { claims: ['data', 'logs'] } })],
    [
      /^withheld.*not bound/,
      stuck({ next: { claims: ['data', 'logs'] }, more: [claim('logs', { phase: 'Pending' })] }),
    ],
    [/^withheld.*for shop.backup/, stuck({ more: [pod('backup', { node: 'a', claims: ['data'] })] })],
    [/^withheld.*also held by c/, stuck({ more: [attachment('pv-data', 'c')] })],
    [/PDB shop.web.*Only a person/, stuck({ old: { labels: { app: 'web' } }, more: [budget('web', 'web')] })],
    [/high.*emptyDir.*Only a person/, stuck({ old: { volumes: [{ name: 'cache', emptyDir: {} }] } })],
  ])('%s', (expected, objects) => expect(outcome('stop-old-revision', objects)).toMatch(expected));

  test('needs the Events of the new pod', () => {
    expect(outcome('stop-old-revision', stuck(), ['Event'])).toMatch(/^withheld.*Events of shop.new/);
  });
});

describe('a blocked drain', () => {
  const labels = { app: 'db' };
  const db = (ordinal: number, options = {}) =>
    pod(`db-${ordinal}`, { owner: 'StatefulSet/db', node: 'abc'[ordinal], labels, ...options });
  const pdb = (currentHealthy: number, desiredHealthy: number, expectedPods: number, name = 'db') =>
    budget(name, 'db', { status: { currentHealthy, desiredHealthy, expectedPods } });
  const draining = [node('a', { cordoned: '1h' }), object('StatefulSet', 'db')];
  const role = (value: string) => ({ labels: { ...labels, role: value } });
  const ofOperator = (count: number) =>
    budget('db', 'db', {
      owner: 'Elasticsearch/db',
      status: { currentHealthy: count, desiredHealthy: count, expectedPods: count },
    });
  const three = object('StatefulSet', 'db', { spec: { replicas: 3 } });
  const devices = { volumes: [{ name: 'dev', hostPath: { path: '/dev' } }] };

  test.each([
    [/^Delete shop.db-0 past its PDB high This causes downtime/, [db(0), pdb(1, 1, 1)]],
    [/^Delete (?!.*downtime)/, [db(0), db(1), pdb(2, 2, 2)]],
    [/^Delete/, [db(0), db(1), pdb(2, 1, 2), pdb(2, 1, 2, 'all')]],
    [/^withheld.*once enough pods are ready/, [db(0), db(1, { unready: '1h' }), pdb(1, 1, 2)]],
    [/^withheld.*quorum/, [db(0), db(1), db(2, { unready: '1h' }), pdb(2, 3, 3)]],
    [/^withheld.*quorum/, [db(0), db(1), pdb(2, 2, 3), pdb(2, 2, 3, 'all')]],
    [/^withheld.*Switch over/, [db(0), db(1, { labels: {} }), pdb(1, 1, 1)]],
    [/^withheld.*last copy/, [db(0), pdb(1, 1, 1, 'instance-manager-0a1b')]],
    [/^withheld.*last copy/, [db(0), pdb(1, 1, 1, 'rook-ceph-osd')]],
    [/^withheld.*last copy/, [db(0, devices), pdb(1, 1, 1)]],
    [/^withheld.*role=master.*Switch over/, [db(0, role('master')), db(1, role('replica')), pdb(2, 2, 2)]],
    [/^Delete/, [db(0, role('master')), db(1, role('master')), pdb(2, 2, 2)]],
    [/^withheld.*Elasticsearch db sets/, [db(0), db(1), db(2), ofOperator(3)]],
    [/^Delete.*downtime/, [db(0), ofOperator(1)]],
    [/^withheld.*No PDB blocks/, [db(0)]],
    [/^withheld.*Cordon it first/, [db(1), pdb(1, 1, 1)]],
  ])('override-budget: %s', (expected, objects) => {
    expect(outcome('override-budget', [...objects, ...draining])).toMatch(expected);
  });

  test.each([
    [/^Evict shop.db-0 medium This causes downtime/, [db(0)]],
    [/not interrupted.*Only a person/, [db(0, { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } }), db(1)]],
    [/A policy may/, [db(0), db(1), db(2), three]],
    [/^withheld.*quorum/, [db(0), db(1), db(2, { unready: '1m' }), three]],
    [/^withheld.*quorum/, [db(0), db(1), three]],
    [/^withheld.*would refuse/, [db(0), pdb(1, 1, 1)]],
    [/^withheld.*interrupt the Job/, [db(0, { owner: 'Job/backup' })]],
    [/high.*no controller would create again/, [db(0, { owner: undefined })]],
  ])('evict-pod: %s', (expected, objects) => {
    expect(outcome('evict-pod', [objects[0], ...draining, ...objects])).toMatch(expected);
  });

  test('an eviction that was approved with no downtime is refused once it would cause some', () => {
    const marked = db(0, { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } });
    const viewWith = (other: object) => viewOf(withBackground([marked, other, ...draining]));
    const subject = { kind: 'Pod', namespace: 'shop', name: 'db-0' };
    const [approved] = offerOn(viewWith(db(1)), [{ fix: 'evict-pod', subject }]).fixes;
    const again = (other: object) => reconsider({ ...CATALOG, view: viewWith(other) }, fixById('evict-pod'), approved!);
    expect(again(db(1))).toHaveProperty('plan');
    expect(again(db(1, { unready: '5s' }))).toHaveProperty('reason', expect.stringContaining('downtime'));
  });

  test('a database whose exporter crashes is not replaced past its PDB', () => {
    const containerStatuses = [
      { name: 'app', ready: true, state: { running: { startedAt: ago('1d') } } },
      { name: 'exporter', state: { waiting: { reason: 'CrashLoopBackOff' } } },
    ];
    const spec = { containers: containerStatuses.map(({ name }) => ({ name, image: name })) };
    const member = db(0, { claims: ['data'], unready: '1h', spec, status: { containerStatuses } });
    const objects = [member, db(1), db(2, { unready: '1h' }), pdb(1, 2, 3), ...disk('data'), ...draining];
    expect(outcome('replace-pod', objects)).toMatch(/^withheld.*unready but running/);
  });

  test('no policy restarts a pod that is marked not to be disrupted', () => {
    const marked = db(0, { owner: 'ReplicaSet/web-1', annotations: { 'karpenter.sh/do-not-disrupt': 'true' } });
    const objects = [object('Deployment', 'web'), replicaSet(1), marked, pdb(1, 1, 1), draining[0]];
    expect(outcome('restart-workload', objects)).toMatch(/^Restart.*not interrupted.*Only a person/);
  });

  test.each(['override-budget', 'evict-pod'])('%s leaves a pod whose disk is on that node alone', (fix) => {
    const here = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: ['a'] }] };
    const local = disk('data', { spec: { nodeAffinity: { required: { nodeSelectorTerms: [here] } } } });
    const budgets = fix === 'evict-pod' ? [] : [pdb(1, 1, 1)];
    const objects = [db(0, { claims: ['data'] }), ...local, ...budgets, ...draining];
    expect(outcome(fix, objects)).toMatch(/^withheld: No other Ready node/);
  });

  test('leads with a restart, which needs no downtime, and only if the new pod starts first', () => {
    const fixesWith = (spec: object) =>
      diagnosisOf([
        draining[0]!,
        object('Deployment', 'web', { spec, status: { readyReplicas: 1 } }),
        replicaSet(1),
        db(0, { owner: 'ReplicaSet/web-1' }),
        pdb(1, 1, 1),
      ]).incidents.flatMap(({ fixes }) => fixes.map(({ fix }) => fix));
    expect(fixesWith({})).toEqual(['restart-workload', 'override-budget']);
    expect(fixesWith({ strategy: { type: 'Recreate' } })).toEqual(['override-budget']);
  });
});

describe('roll-back', () => {
  const crashing = (since: string) => ({
    unready: since,
    status: {
      containerStatuses: [
        { name: 'app', state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: { terminated: { exitCode: 1 } } },
      ],
    },
  });
  const finished = { conditions: [condition('Progressing', 'True', '1h', { reason: 'NewReplicaSetAvailable' })] };
  const released = (age: string) => [
    object('Deployment', 'web', { status: finished }),
    replicaSet(1),
    replicaSet(2, { age }),
    pod('new', { owner: 'ReplicaSet/web-2', node: 'a', ...crashing('5m') }),
  ];
  const revision = (number: number) =>
    object(
      'ControllerRevision',
      `db-${number}`,
      { owner: 'StatefulSet/db' },
      { revision: number, data: { spec: { template: template(number) } } },
    );
  const member = (ordinal: number, number: number, options = {}) =>
    pod(`db-${ordinal}`, {
      owner: 'StatefulSet/db',
      node: 'a',
      image: `web:${number}`,
      labels: { 'controller-revision-hash': `db-${number}` },
      ...options,
    });
  const stateful = (updated: object, spec = {}) => [
    object('StatefulSet', 'db', {
      spec: { replicas: 2, ...spec },
      status: { currentRevision: 'db-1', updateRevision: 'db-2' },
    }),
    revision(1),
    revision(2),
    member(0, 1),
    member(1, 2, updated),
    ...disk('data'),
  ];
  /** No other node takes its successor, so it leaves no hostPath behind. */
  const writingTo = (source: object) => [
    ...stateful({ ...crashing('5m'), volumes: [{ name: 'files', ...source }] }),
    ...['b', 'c', 'd'].map((name) => node(name, { cordoned: '1h' })),
  ];
  const migrating = {
    waiting: 'PodInitializing',
    spec: { initContainers: [{ name: 'migrate', image: 'web:2' }] },
    status: { initContainerStatuses: [{ name: 'migrate', state: { running: { startedAt: ago('20m') } } }] },
  };

  test.each([
    [/^Roll back.*Only its timing.*Only a person/, released('20m')],
    [/^withheld.*was ready before/, released('2d')],
    [/^Roll back shop.db to revision 1.*A policy may/, stateful(crashing('5m'))],
    [/^Roll back.*has run with PVC data.*Only a person/, stateful({ ...crashing('5m'), claims: ['data'] })],
    [/^Roll back.*has run with the hostPath .srv.db.*Only a person/, writingTo({ hostPath: { path: '/srv/db' } })],
    [/^Roll back.*has run with its volume files.*Only a person/, writingTo({ nfs: { server: 'nas', path: '/db' } })],
    [/^Roll back.*A policy may/, writingTo({ hostPath: { path: '/var/log' } })],
    [/^Roll back.*A policy may/, writingTo({ nfs: { server: 'nas', path: '/db', readOnly: true } })],
    [/^Roll back.*A policy may/, stateful({ waiting: 'ErrImagePull', message: 'not found', claims: ['data'] })],
    [/^withheld/, stateful(migrating)],
    [/^withheld.*OnDelete/, stateful(crashing('5m'), { updateStrategy: { type: 'OnDelete' } })],
  ])('%s', (expected, objects) => expect(outcome('roll-back', objects)).toMatch(expected));
});
