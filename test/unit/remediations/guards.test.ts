import { expect, test } from 'vitest';
import {
  attachment,
  claim,
  disk,
  DRIVER,
  event,
  lease,
  node,
  object,
  pod,
  taint,
  volume,
} from '../../support/objects.ts';
import {
  type Changes,
  db,
  jobPod,
  metalNode,
  offerIn,
  planIn,
  type SceneName,
  SCENES,
  spotNode,
  stoppedPod,
  TOLERANT,
  web,
} from './scenes.ts';

const deletedDisk = disk('data', { deleted: '5m' });
const silent = (name: string, since = '20m') => node(name, { silent: since });
const controlPlane = node('cp', { taints: [taint('node-role.kubernetes.io/control-plane')] });

test.each<[SceneName, string, Changes, string]>([
  ['fence', 'the node is Ready', { node: node('w1') }, 'is Ready'],
  ['fence', 'Ready is False', { node: node('w1', { notReady: '20m' }) }, 'itself reported'],
  ['fence', 'its Lease is fresh', { lease: lease('w1', '40s') }, 'still renews its Lease'],
  ['fence', 'its Lease lies ahead', { lease: lease('w1', '-5m') }, 'still renews its Lease'],
  ['fence', 'it has no Lease', { lease: [] }, 'no Lease'],
  ['fence', 'it is fenced', { node: node('w1', { silent: '20m', fenced: '1m' }) }, 'already fenced'],
  ['fence', 'no pod has a claim or is terminating', { pod: web('web-1') }, 'free nothing'],
  ['fence', 'the pod tolerates the taint', { pod: db({ tolerations: TOLERANT, deleted: '5m' }) }, 'free nothing'],
  ['fence', 'the pod has finished', { pod: db({ finished: 'Succeeded' }) }, 'free nothing'],
  [
    'fence',
    'no other node can serve the claim',
    { node: node('w1', { silent: '20m', zone: 'a' }), disk: disk('data', { zone: 'a' }) },
    'No other Ready node',
  ],
  [
    'fence',
    'half the cluster went down together',
    { others: [silent('w2', '45m'), node('w3'), node('w4')] },
    '2 of 4 nodes',
  ],
  ['fence', 'the pod holds a deleted claim', { disk: deletedDisk }, 'destroy the data of shop/data'],
  [
    'fence',
    'a tolerant pod that is terminating holds one',
    { pod: db({ tolerations: TOLERANT, deleted: '1m' }), web: web('web-1', { deleted: '5m' }), disk: deletedDisk },
    'destroy the data',
  ],
  [
    'fence',
    'a pod that is tolerant for an hour holds one',
    {
      pod: db({ tolerations: [{ operator: 'Exists', tolerationSeconds: 3600 }] }),
      web: web('web-1', { deleted: '5m' }),
      disk: deletedDisk,
    },
    'destroy the data',
  ],
  [
    'fence',
    'the only other holder is terminating',
    { disk: deletedDisk, other: pod('other', { node: 'w2', claims: ['data'], deleted: '1s' }) },
    'destroy the data',
  ],
  [
    'fence',
    'the only other user is unscheduled',
    { disk: deletedDisk, other: pod('other', { claims: ['data'] }) },
    'destroy the data',
  ],
  ['unfence', 'the node is down', { node: node('w1', { fenced: '2h', silent: '2h' }) }, 'not Ready'],
  ['unfence', 'it is not fenced', { node: node('w1') }, 'not fenced'],
  ['unfence', 'an attachment is left', { disk: disk('data', { on: 'w1' }) }, 'pv-data'],
  ['unfence', 'its pod does not tolerate the taint', { disk: disk('data', { on: 'w1' }), pod: db() }, 'pv-data'],
  ['cordon', 'it is cordoned', { node: node('w1', { cordoned: '1m' }) }, 'already cordoned'],
  [
    'cordon',
    'the others are down, cordoned or tainted',
    { others: [silent('w2'), node('w3', { cordoned: '1h' }), controlPlane] },
    'last schedulable',
  ],
  ['uncordon', 'it is not cordoned', { node: node('w1') }, 'not cordoned'],
  ['drain', 'it is the last schedulable node', { others: [] }, 'last schedulable'],
  [
    'drain',
    'a selector pins a pod',
    { web: web('web-1', { spec: { nodeSelector: { 'kubernetes.io/hostname': 'w1' } } }) },
    'suits shop/web-1',
  ],
  [
    'drain',
    'a volume pins a pod',
    { disk: disk('data', { zone: 'a' }), more: node('w5', { zone: 'a', silent: '1h' }) },
    'suits shop/db-0',
  ],
  ['drain', 'a pod holds a deleted claim', { disk: deletedDisk }, 'destroy the data'],
  ['detach', 'the node exists', { node: silent('w1') }, 'exists'],
  ['detach', 'a pod is bound to it', { pod: web('web-1') }, 'Still bound to w1: shop/web-1'],
  ['detach', 'they are deleted', { a: attachment('pv-a', 'w1', { deleted: '1m' }), b: [] }, 'already deleted'],
  ['metal', 'the node is not deleted', { node: metalNode({ deleted: undefined }) }, 'not being deleted'],
  ['metal', 'it is Ready', { node: metalNode({ silent: undefined }) }, 'is Ready'],
  ['metal', 'it has an attachment', { a: attachment('pv-a', 'w1') }, '1 attachment'],
  [
    'metal',
    'its Machine exists',
    { m: object('OpenShiftMachine', 'm1', { namespace: 'machines' }) },
    'Machine machines/m1 still exists',
  ],
  [
    'metal',
    'its host exists',
    { h: object('BareMetalHost', 'blade-1', { namespace: 'machines' }) },
    'BareMetalHost machines/blade-1 still exists',
  ],
  ['metal', 'it names no Machine', { node: metalNode({ annotations: {} }) }, 'names no Machine'],
  ['metal', 'it names no host', { node: metalNode({ spec: {} }) }, 'names no BareMetalHost'],
  [
    'metal',
    'the finalizer is unknown',
    { node: metalNode({ finalizers: ['example.com/other'] }) },
    'example.com/other',
  ],
  ['metal', 'a pod there holds a deleted claim', { pod: db(), disk: deletedDisk }, 'destroy the data'],
  ['spot', 'it is Ready', { node: spotNode({ silent: undefined }) }, 'is Ready'],
  ['spot', 'it has an attachment', { a: attachment('pv-a', 'w1') }, '1 attachment'],
  ['spot', 'its NodeClaim exists', { c: object('NodeClaim', 'c1', { deleted: '9d' }) }, 'NodeClaim c1 still exists'],
  ['spot', 'it names no NodeClaim', { node: spotNode({ owner: undefined }) }, 'names no NodeClaim'],
  ['attacher', 'it is not deleted', { a: attachment('pv-a', 'w1') }, 'No detach has been tried'],
  ['attacher', 'it was deleted lately', { a: attachment('pv-a', 'w1', { deleted: '9m' }) }, 'less than 10 minutes'],
  ['attacher', 'its node exists', { node: silent('w1') }, 'not being deleted'],
  [
    'attacher',
    'the finalizer is unknown',
    { a: attachment('pv-a', 'w1', { deleted: '1h', finalizers: ['example.com/other'] }) },
    'example.com/other',
  ],
  ['job', 'the pod runs', { pod: jobPod({ finished: undefined }) }, 'has not finished'],
  ['job', 'the pod is not deleted', { pod: jobPod({ deleted: undefined }) }, 'not being deleted'],
  ['job', 'its Job exists', { job: object('Job', 'nightly') }, 'Job nightly still exists'],
  ['job', 'it names no Job', { pod: jobPod({ owner: undefined }) }, 'names no Job'],
  ['job', 'it holds a deleted claim', { pod: jobPod({ claims: ['data'] }), disk: deletedDisk }, 'destroy the data'],
  ['retain', 'the volume is Released', { disk: disk('data', { phase: 'Released' }) }, 'is Released'],
  [
    'holders',
    'a running pod holds the claim too',
    { web: web('web-1', { claims: ['data'] }) },
    'shop/web-1, which has not finished',
  ],
  ['holders', 'the claim is not deleted', { disk: disk('data') }, 'not being deleted'],
  ['force', 'its node is down', { node: silent('w1') }, 'no Ready node'],
  ['force', 'its node is gone', { node: [] }, 'no Ready node'],
  ['force', 'a container runs', { pod: stoppedPod({ stopped: false }) }, 'still running'],
  ['force', 'its volume is in use', { node: node('w1', { inUse: ['pv-data'] }) }, 'pv-data in use'],
  ['force', 'it has a finalizer', { pod: stoppedPod({ finalizers: ['example.com/other'] }) }, 'example.com/other'],
  ['force', 'it is not deleted', { pod: stoppedPod({ deleted: undefined }) }, 'not being deleted'],
  ['force', 'its node says Ready with an old Lease', { lease: lease('w1', '1h') }, 'no fresh Lease'],
  ['force', 'it has no container status', { pod: stoppedPod({ status: { containerStatuses: [] } }) }, 'not reported'],
  [
    'force',
    'a container was lost',
    {
      pod: stoppedPod({
        status: {
          containerStatuses: [
            { name: 'app', state: { terminated: { reason: 'ContainerStatusUnknown', exitCode: 137 } } },
          ],
        },
      }),
    },
    'not reported',
  ],
  [
    'force',
    'its claim is on NFS',
    { disk: [claim('data'), volume('pv-data', { spec: { csi: undefined, nfs: { server: 'nas' } } })] },
    'two writers',
  ],
  [
    'force',
    'its driver does not attach',
    { driver: object('CSIDriver', DRIVER, { spec: { attachRequired: false } }) },
    'two writers',
  ],
  [
    'force',
    'it has an inline share',
    { pod: stoppedPod({ volumes: [{ name: 'share', nfs: { server: 'nas' } }] }) },
    'two writers',
  ],
  [
    'force',
    'an inline disk is in use',
    {
      pod: stoppedPod({ volumes: [{ name: 'lun', iscsi: { iqn: 'iqn.2001-04.com.example:disk1' } }] }),
      node: node('w1', {
        status: { volumesInUse: ['kubernetes.io/iscsi/10.0.0.1:3260:iqn.2001-04.com.example:disk1:0'] },
      }),
    },
    'lun in use',
  ],
  [
    'force',
    'its sandbox cannot be torn down',
    { event: event(stoppedPod(), 'FailedKillPod', 'failed to "KillPodSandbox": unauthorized') },
    'sandbox',
  ],
  ['metal', 'its Lease is fresh', { lease: lease('w1') }, 'renew its Lease'],
  [
    'unfence',
    'medik8s is repairing it',
    { node: node('w1', { fenced: '5m', taints: [taint('medik8s.io/fence-agents-remediation')] }) },
    'medik8s',
  ],
  ['force', 'it holds a deleted claim', { disk: deletedDisk }, 'destroy the data'],
])('%s is withheld when %s', (scene, _, changes, reason) => {
  const { fixes, withheld, unprotected } = offerIn(SCENES[scene], changes);
  expect(fixes).toEqual([]);
  expect(withheld).toMatchObject([{ fix: SCENES[scene].fix, reason: expect.stringContaining(reason) }]);
  expect(unprotected).toEqual(reason.includes('destroy') ? [SCENES.retain.subject] : []);
});

test.each<[SceneName, Changes['unread']]>([
  ['fence', ['Node', 'Lease', 'Pod', 'PersistentVolumeClaim', 'PersistentVolume']],
  ['unfence', ['Node', 'VolumeAttachment']],
  ['cordon', ['Node']],
  ['uncordon', ['Node']],
  ['drain', ['Node', 'Pod', 'PersistentVolumeClaim', 'PersistentVolume']],
  ['detach', ['Node', 'Pod', 'VolumeAttachment']],
  ['metal', ['Node', 'Pod', 'VolumeAttachment', 'OpenShiftMachine', 'BareMetalHost']],
  ['spot', ['Node', 'Pod', 'VolumeAttachment', 'NodeClaim']],
  ['attacher', ['Node', 'VolumeAttachment']],
  ['job', ['Pod', 'Job']],
  ['retain', ['PersistentVolumeClaim', 'PersistentVolume']],
  ['holders', ['Pod', 'PersistentVolumeClaim', 'PersistentVolume']],
  ['evicted', ['Pod']],
  ['force', ['Node', 'Pod', 'PersistentVolumeClaim', 'PersistentVolume']],
])('%s is withheld while any of %j is unread', (scene, kinds) => {
  for (const kind of kinds!) {
    expect(offerIn(SCENES[scene], { unread: [kind] })).toMatchObject({
      fixes: [],
      withheld: [{ reason: expect.stringContaining('could not be read') }],
    });
  }
});

const pool = [taint('example.com/pool')];

test.each<[SceneName, string, Changes, string]>([
  ['fence', 'as it is', {}, 'high'],
  ['fence', 'for a terminating pod with no claim', { pod: web('web-1', { deleted: '5m' }) }, 'high'],
  ['fence', 'in a cluster of two', { others: node('w2') }, 'high'],
  ['fence', 'when the other node went down long before', { others: [silent('w2', '3h'), node('w3')] }, 'high'],
  ['fence', 'when the deleted claim is retained', { disk: disk('data', { deleted: '5m', policy: 'Retain' }) }, 'high'],
  [
    'fence',
    'when a pod elsewhere holds the deleted claim too',
    { disk: deletedDisk, other: pod('other', { node: 'w2', claims: ['data'] }) },
    'high',
  ],
  ['unfence', 'as it is', {}, 'low'],
  [
    'unfence',
    "with a tolerant pod's attachment",
    { disk: disk('data', { on: 'w1' }), pod: db({ tolerations: TOLERANT }) },
    'low',
  ],
  ['cordon', 'as it is', {}, 'low'],
  [
    'cordon',
    'when all nodes share a taint',
    { node: node('w1', { taints: pool }), others: node('w2', { taints: pool }) },
    'low',
  ],
  ['uncordon', 'as it is', {}, 'low'],
  ['drain', 'as it is', {}, 'medium'],
  ['drain', 'with a bare pod', { web: web('web-1', { owner: undefined }) }, 'high'],
  ['drain', 'with emptyDir data', { web: web('web-1', { volumes: [{ name: 'tmp', emptyDir: {} }] }) }, 'high'],
  [
    'drain',
    'with emptyDir data that stays',
    { web: web('agent', { owner: 'DaemonSet/agent', volumes: [{ name: 'tmp', emptyDir: {} }] }) },
    'medium',
  ],
  ['detach', 'as it is', {}, 'high'],
  ['metal', 'as it is', {}, 'medium'],
  ['spot', 'as it is', {}, 'medium'],
  ['attacher', 'as it is', {}, 'high'],
  ['job', 'as it is', {}, 'medium'],
  ['retain', 'as it is', {}, 'low'],
  ['retain', 'for a Failed volume', { disk: disk('data', { phase: 'Failed' }) }, 'low'],
  ['holders', 'as it is', {}, 'medium'],
  ['holders', 'when it destroys the disk', { disk: deletedDisk }, 'high'],
  ['evicted', 'as it is', {}, 'medium'],
  [
    'evicted',
    'when one holds a deleted claim',
    { a: web('web-1', { evicted: '2d', claims: ['data'] }), disk: deletedDisk },
    'high',
  ],
  ['force', 'as it is', {}, 'high'],
  [
    'force',
    'with a share that it only reads',
    { pod: stoppedPod({ volumes: [{ name: 'share', nfs: { server: 'nas', readOnly: true } }] }) },
    'high',
  ],
  ['metal', 'as high risk while a pod still runs there', { pod: web('web-1') }, 'high'],
  [
    'metal',
    'as medium risk with only a DaemonSet there',
    { pod: web('agent', { owner: 'DaemonSet/agent' }) },
    'medium',
  ],
  [
    'drain',
    'as high risk when it erases an ephemeral disk',
    { web: web('web-1', { volumes: [{ name: 'tmp', ephemeral: {} }] }), tmp: disk('web-1-tmp') },
    'high',
  ],
])('%s is offered %s', (scene, _, changes, risk) => {
  const plan = planIn(SCENES[scene], changes);
  expect(plan.risk).toBe(risk);
  expect(plan.label.length).toBeLessThanOrEqual(20);
  expect(plan.vouch !== undefined).toBe(['fence', 'detach', 'metal', 'spot', 'attacher'].includes(scene));
});

const targets = (plan: { steps: readonly { target: { name: string } }[] }) =>
  plan.steps.map(({ target }) => target.name);

test('a drain cordons first, and leaves what belongs to the node or has finished', () => {
  const left = [
    web('agent', { owner: 'DaemonSet/agent' }),
    pod('static', { node: 'w1', annotations: { 'kubernetes.io/config.mirror': 'hash' } }),
    web('done', { finished: 'Succeeded' }),
  ];
  expect(targets(planIn(SCENES.drain, { left }))).toEqual(['w1', 'db-0', 'web-1']);
});

test('only evicted pods are cleared, each with why it ended', () => {
  const plan = planIn(SCENES.evicted, { failed: web('web-3', { finished: 'Failed' }) });
  expect(targets(plan)).toEqual(['web-1', 'web-2']);
  expect(plan).toMatchObject({
    namespaces: ['shop'],
    steps: [{ note: expect.stringContaining('low on resource') }, {}],
  });
});

test('for a driver, only the volumes that are on their way out are retained', () => {
  const parts = {
    healthy: volume('healthy'),
    deleted: volume('deleted', { deleted: '1h' }),
    failed: volume('failed', { phase: 'Failed' }),
    released: volume('released', { phase: 'Released' }),
  };
  const plan = planIn({ fix: 'retain-volume', subject: { kind: 'CSIDriver', name: DRIVER }, parts });
  expect(targets(plan)).toEqual(['deleted', 'failed']);
});

test('a fix that is beside the point gives neither a plan nor a reason', () => {
  const nothing = { fixes: [], withheld: [], unprotected: [] };
  expect(offerIn(SCENES.retain, { disk: disk('data', { policy: 'Retain' }) })).toEqual(nothing);
  expect(offerIn(SCENES.retain, { disk: claim('data', { phase: 'Pending' }) })).toEqual(nothing);
  expect(offerIn(SCENES.job, { pod: jobPod({ finalizers: [] }) })).toEqual(nothing);
});
