import { deadNode, deployment, example, type Objects, quiet } from '../../support/diagnoses.ts';
import {
  ago,
  type ApiObject,
  attachment,
  claim,
  type Common,
  condition,
  disk,
  DRIVER,
  event,
  node,
  object,
  pod,
  taint,
  volume,
} from '../../support/objects.ts';
import {
  crashing,
  creating,
  cronJob,
  custom,
  pending,
  policyService,
  refused,
  sized,
  wants,
  webhook,
  WEBHOOK_ERROR,
} from './wait-parts.ts';

const unschedulable = (name: string, objects: Objects, reason: string, says: string[]) =>
  example(name, objects, 'pod-unschedulable StatefulSet/shop/db warning', { reason, says });
const term = (app: string) => ({ labelSelector: { matchLabels: { app } }, topologyKey: 'kubernetes.io/hostname' });
const required = (app: string) => ({ requiredDuringSchedulingIgnoredDuringExecution: [term(app)] });
const onEach = (app: string, nodes = ['a', 'b', 'c', 'd'], spec: ApiObject = {}) =>
  nodes.map((on) => pod(`${app}-${on}`, { node: on, labels: { app }, spec }));
const port = { containers: [{ name: 'app', ports: [{ hostPort: 9100 }] }] };
const unattached = (name: string, on: string, attachError?: string, driver = DRIVER) => [
  claim(name),
  volume(`pv-${name}`, { spec: { csi: { driver, volumeHandle: `pv-${name}` } } }),
  attachment(`pv-${name}`, on, { age: '20m', attachError, spec: { attacher: driver }, status: { attached: false } }),
  creating(name, on, { claims: [name] }),
];
const sandbox = (name: string, on: string) => [
  creating(name, on),
  event(pod(name), 'FailedCreatePodSandBox', 'plugin type="cilium-cni" failed (add): no agent'),
];
const attacher = {
  containers: [
    { name: 'app', image: 'disk-driver:1' },
    { name: 'csi-attacher', image: 'csi-attacher:4' },
  ],
};
const sidecarLeft = {
  containerStatuses: [
    { name: 'app', state: { terminated: { exitCode: 0 } } },
    { name: 'proxy', state: { running: {} } },
  ],
};
const ofJob = { owner: 'Job/settle-1', age: '2h' };
const leader = (name: string, renewed: string) =>
  object('ControlPlaneLease', name, { spec: { renewTime: ago(renewed), holderIdentity: 'a_1' } });
const unanswered = pod('web', { age: '10m', status: { conditions: [] } });
const balancer = (spec: ApiObject = {}) =>
  object('Service', 'edge', { age: '1h', spec: { type: 'LoadBalancer', ...spec } });
const snapshot = (name: string, age: string) =>
  object('volumesnapshots.snapshot.storage.k8s.io', name, {
    age,
    status: { readyToUse: false, error: { message: 'DeadlineExceeded' } },
  });
const restoring = pod('db', {
  node: 'a',
  age: '2h',
  waiting: 'PodInitializing',
  spec: { initContainers: [{ name: 'restore-wait' }] },
  status: { initContainerStatuses: [{ name: 'restore-wait', state: { running: {} } }] },
});
const restore = (phase: string) =>
  object('podvolumerestores.velero.io', 'r', {
    age: '2h',
    spec: { pod: { namespace: 'shop', name: 'db' } },
    status: { phase, message: 'repository is locked' },
  });
const statefulSet = (spec: ApiObject = {}) =>
  object('StatefulSet', 'db', {
    spec: { replicas: 1, ...spec },
    status: { replicas: 1, currentRevision: 'db-good', updateRevision: 'db-good' },
  });
const badRevision = pod('db-0', {
  node: 'a',
  age: '1h',
  waiting: 'ImagePullBackOff',
  owner: 'StatefulSet/db',
  labels: { 'controller-revision-hash': 'db-bad' },
});
const held = (finalizer: string): Common => ({ deleted: '1h', finalizers: [finalizer] });
const terminating = object('Namespace', 'shop', { deleted: '1h' });

export const WAIT_EXAMPLES = [
  unschedulable(
    'too little CPU',
    [sized(), onEach('big', ['a'], wants({ cpu: '3' })), pending('db', wants({ cpu: '6' }))],
    'no-cpu',
    ['requests 6 cpu', 'b, has 4 free'],
  ),
  unschedulable(
    'a label that no node has',
    [sized(), pending('db', { nodeSelector: { disk: 'ssd' } })],
    'node-selector',
    ['disk=ssd'],
  ),
  unschedulable(
    'a full node that it selects',
    [
      sized(),
      onEach('big', ['a'], wants({ memory: '7Gi' })),
      pending('db', { ...wants({ memory: '2Gi' }), nodeSelector: { 'kubernetes.io/hostname': 'a' } }),
    ],
    'no-memory',
    ['has 1Gi free'],
  ),
  unschedulable(
    'a taint on the only node with a GPU',
    [
      sized((name) =>
        name === 'd' ? { taints: [taint('gpu')], status: { allocatable: { cpu: '4', 'example.com/gpu': '1' } } } : {},
      ),
      pending('db', wants({ 'example.com/gpu': '1' })),
    ],
    'taint',
    ['taint gpu of d'],
  ),
  unschedulable('a host port', [sized(), onEach('exporter', undefined, port), pending('db', port)], 'host-port', [
    '9100/TCP is taken by shop/exporter-a',
  ]),
  unschedulable(
    'anti-affinity',
    [sized(), onEach('db'), pending('db', { affinity: { podAntiAffinity: required('db') } })],
    'pod-anti-affinity',
    ['shop/db-a'],
  ),
  unschedulable(
    "another pod's anti-affinity",
    [
      sized(),
      onEach('shy', undefined, { affinity: { podAntiAffinity: required('db') } }),
      pending('db', {}, { labels: { app: 'db' } }),
    ],
    'pod-anti-affinity',
    ['shop/shy-a'],
  ),
  unschedulable(
    'affinity',
    [sized(), pending('db', { affinity: { podAffinity: required('cache') } })],
    'pod-affinity',
    ['app=cache'],
  ),
  unschedulable(
    'a spread that counts a tainted node',
    [
      sized((name) => (name === 'd' ? { taints: [taint('batch')] } : {})),
      onEach('db', ['a', 'b', 'c']),
      pending('db', { topologySpreadConstraints: [{ ...term('db'), maxSkew: 1 }] }, { labels: { app: 'db' } }),
    ],
    'topology-spread',
    ['d has 0'],
  ),
  unschedulable('a gate', [pending('db', { schedulingGates: [{ name: 'example.com/review' }] })], 'gated', [
    'example.com/review',
  ]),
  example(
    'every node cordoned',
    [sized(() => ({ cordoned: '1h' })), pending('db'), pending('web')],
    'pod-unschedulable Cluster/all warning uncordon-node:low uncordon-node:low uncordon-node:low',
    { reason: 'nodes-cordoned' },
  ),
  example(
    'room only on a node that is down',
    [
      sized((name) => (name === 'd' ? { silent: '30m', taints: [taint('node.kubernetes.io/unreachable')] } : {})),
      onEach('big', ['a', 'b', 'c'], wants({ cpu: '3' })),
      pending('db', wants({ cpu: '2' })),
    ],
    'node-down Node/d warning',
    { affects: ['Pod/shop/db'] },
  ),
  example(
    'a startup taint on every node',
    [
      sized(() => ({ taints: [taint('node.cilium.io/agent-not-ready')] })),
      object('DaemonSet', 'cilium'),
      pending('db'),
    ],
    'node-left-tainted DaemonSet/shop/cilium warning',
    { affects: ['Pod/shop/db'] },
  ),
  example(
    'a launch that keeps failing',
    [
      sized(),
      pending('db', wants({ cpu: '6' })),
      object('NodeClaim', 'arm-1', {
        age: '2m',
        owner: 'NodePool/arm',
        status: {
          conditions: [
            condition('Launched', 'False', '2m', { reason: 'LaunchFailed', message: 'UnauthorizedOperation' }),
          ],
        },
      }),
    ],
    'node-not-arriving NodePool/arm warning',
    { says: ['UnauthorizedOperation'], affects: ['Pod/shop/db'] },
  ),
  quiet('a launch that has just begun', [object('NodeClaim', 'arm-1', { age: '2m' })]),
  quiet('a placeholder pod', [sized(), pending('db', { ...wants({ cpu: '6' }), priority: -10 })], {
    expects: ['Pod/shop/db queued'],
  }),
  quiet("a pod behind Kueue's gate", [pending('db', { schedulingGates: [{ name: 'kueue.x-k8s.io/admission' }] })], {
    expects: ['Pod/shop/db queued'],
  }),
  quiet('a suspended Job', [object('Job', 'batch', { spec: { suspend: true }, status: { ready: 0 } })], {
    expects: ['Job/shop/batch queued'],
  }),

  example(
    'a quota',
    [
      refused('web', 'exceeded quota: compute, requested: limits.memory=1Gi, used: cpu=1'),
      refused('api', 'exceeded quota: compute, requested: limits.memory=1Gi'),
    ],
    'pods-refused ResourceQuota/shop/compute warning',
    { reason: 'quota-memory', affects: ['Deployment/shop/web', 'Deployment/shop/api'] },
  ),
  example(
    'a missing account',
    [refused('web', 'error looking up service account shop/web: serviceaccount "web" not found')],
    'pods-refused ServiceAccount/shop/web warning',
    { reason: 'service-account-missing' },
  ),
  example(
    'pod security',
    [refused('web', 'violates PodSecurity "restricted:latest"')],
    'pods-refused Deployment/shop/web warning',
    { reason: 'pod-security' },
  ),
  example(
    'a missing key',
    [
      pod('web', {
        node: 'a',
        age: '6m',
        waiting: 'CreateContainerConfigError',
        message: "couldn't find key url in ConfigMap shop/settings",
      }),
    ],
    'config-missing ConfigMap/shop/settings warning',
    { reason: 'key-missing' },
  ),
  example(
    'a registry that is down',
    ['web', 'api'].map((name) =>
      pod(name, {
        node: 'a',
        age: '20m',
        owner: `Job/${name}`,
        image: `quay.example/${name}:1`,
        waiting: 'ErrImagePull',
        message: 'dial tcp: i/o timeout',
      }),
    ),
    'image-pull-failing Registry/quay.example warning',
    { reason: 'registry-unreachable' },
  ),
  example(
    'a StatefulSet that was rolled back',
    [statefulSet(), badRevision],
    'rollout-stalled StatefulSet/shop/db warning',
    { says: ['delete the pod db-0'], affects: ['Pod/shop/db-0'] },
  ),

  example(
    'a webhook whose server crashes',
    [
      webhook(),
      policyService,
      crashing('policy-0', { owner: 'StatefulSet/policy', labels: { app: 'policy' } }),
      refused('web', WEBHOOK_ERROR),
    ],
    'webhook-failing StatefulSet/shop/policy critical',
    { affects: ['Deployment/shop/web'] },
  ),
  example(
    'a webhook that refuses its own pod',
    [webhook(), policyService, refused('policy', WEBHOOK_ERROR), refused('web', WEBHOOK_ERROR)],
    'webhook-failing Deployment/shop/policy critical',
    { says: ['circle'] },
  ),
  example(
    'a webhook left by an uninstall',
    [webhook(['DELETE']), pod('old', { node: 'a', stopped: true, deleted: '20m' })],
    'webhook-failing ValidatingWebhookConfiguration/policy critical',
    { says: ['uninstalled'] },
  ),
  example(
    'a webhook whose configuration is unread',
    [refused('web', WEBHOOK_ERROR)],
    'pods-refused Deployment/shop/web warning',
    { unread: ['ValidatingWebhookConfiguration'], says: ['pods.policy.example'] },
  ),
  quiet('a dead webhook that nothing waits on', [webhook()]),

  example(
    'a stale scheduler Lease',
    [leader('kube-scheduler', '15m'), unanswered],
    'control-plane-down Lease/kube-system/kube-scheduler critical',
    { reason: 'scheduler-silent', affects: ['Pod/shop/web'] },
  ),
  example(
    'pods that no scheduler answers',
    [unanswered],
    'control-plane-down Lease/kube-system/kube-scheduler critical',
    { unread: ['ControlPlaneLease'] },
  ),
  example(
    'a stale controller manager Lease',
    [leader('kube-controller-manager', '15m')],
    'control-plane-down Lease/kube-system/kube-controller-manager critical',
  ),
  example(
    'a scheduler on a dead node',
    [leader('kube-scheduler', '15m'), deadNode('a', '15m')],
    'node-down Node/a critical',
  ),
  quiet('an old Lease of a scheduler that runs without one', [
    leader('kube-scheduler', '9d'),
    pod('web', { node: 'a', age: '1h' }),
  ]),

  example(
    'a sidecar that keeps a Job',
    cronJob('2h', [
      pod('settle-1-x', {
        ...ofJob,
        node: 'a',
        unready: '2h',
        spec: { containers: [{ name: 'app' }, { name: 'proxy' }] },
        status: sidecarLeft,
      }),
    ]),
    'cronjob-blocked Job/shop/settle-1 warning',
    { says: ['proxy'], affects: ['CronJob/shop/settle'] },
  ),
  example(
    'a Job with a bad image',
    cronJob('2h', [pod('settle-1-x', { ...ofJob, node: 'a', waiting: 'ImagePullBackOff' })]),
    'cronjob-blocked Job/shop/settle-1 warning',
  ),
  quiet('a Job that has overrun one run', cronJob('15m', [pod('settle-1-x', { ...ofJob, node: 'a' })])),

  example(
    'a plugin that crashes on one node',
    [sandbox('web', 'a'), crashing('cilium-a', { owner: 'DaemonSet/cilium' })],
    'network-failing Node/a warning cordon-node:low',
    { says: ['cilium-a crashes'] },
  ),
  example(
    'one network error on two nodes',
    [sandbox('web', 'a'), sandbox('api', 'b'), pod('cilium-a', { node: 'a', owner: 'DaemonSet/cilium' })],
    'network-failing DaemonSet/shop/cilium warning',
  ),
  example(
    'a read-only root disk',
    [
      node('a', {
        status: { conditions: [condition('Ready', 'True'), condition('ReadonlyFilesystem', 'True', '20m')] },
      }),
    ],
    'node-unhealthy Node/a warning cordon-node:low drain-node:medium',
  ),
  example(
    'a degraded MachineConfigPool',
    [
      node('a', {
        annotations: {
          'machineconfiguration.openshift.io/state': 'Degraded',
          'machineconfiguration.openshift.io/reason': 'content mismatch',
        },
      }),
      object('machineconfigpools.machineconfiguration.openshift.io', 'worker', {
        status: { conditions: [condition('Degraded', 'True', '2h')] },
      }),
    ],
    'node-update-stuck Node/a warning',
    { says: ['content mismatch'] },
  ),
  example(
    'a failed upgrade Job',
    [
      object('Job', 'apply-a', {
        labels: { 'upgrade.cattle.io/node': 'a' },
        status: { failed: 3, conditions: [condition('Failed', 'True', '2h', { reason: 'BackoffLimitExceeded' })] },
      }),
    ],
    'node-update-stuck Node/a warning',
  ),
  quiet(
    'parked nodes',
    ['a', 'b', 'c'].map((name) =>
      node(name, { silent: '5h', taints: [taint('node.cloudprovider.kubernetes.io/shutdown')] }),
    ),
    { expects: ['Node/a parked-node'] },
  ),
  quiet(
    'a node that is joining',
    [node('a', { age: '7m', notReady: '7m' }), creating('agent', 'a', { owner: 'DaemonSet/agent', age: '7m' })],
    { expects: ['Node/a joining-node', 'Pod/shop/agent joining-node'] },
  ),
  example('a node that never joined', [node('a', { age: '20m', notReady: '20m' })], 'node-down Node/a warning'),
  quiet(
    'a reclaimed spot node',
    [node('a', { silent: '1h', taints: [taint('aws-node-termination-handler/spot-itn')] })],
    { expects: ['Node/a replaced-node'] },
  ),

  example(
    'a CSI controller that crashes',
    [
      unattached('x', 'b'),
      unattached('y', 'c'),
      crashing('controller-0', { owner: 'StatefulSet/controller', spec: attacher }),
    ],
    'driver-down StatefulSet/shop/controller critical',
    { affects: ['Pod/shop/x', 'Pod/shop/y'] },
  ),
  example(
    "another driver's controller that crashes",
    [
      unattached('x', 'b', 'no', 'ebs.csi.aws.com'),
      crashing('controller-0', { owner: 'StatefulSet/controller', spec: attacher }),
    ],
    'attach-failing Node/b critical',
  ),
  example(
    'one attach error on two nodes',
    [unattached('x', 'b', 'token for vol-1 expired'), unattached('y', 'c', 'token for vol-2 expired')],
    `attach-failing CSIDriver/${DRIVER} critical`,
  ),
  example(
    'a disk that is gone',
    unattached('x', 'b', "InvalidVolume.NotFound: The volume 'vol-1' does not exist"),
    'attach-failing PersistentVolume/pv-x critical',
    { says: ['Retries cannot help'] },
  ),
  example(
    'a faulted Longhorn volume',
    [
      unattached('x', 'b', 'not ready for workloads', 'driver.longhorn.io'),
      object('volumes.longhorn.io', 'pv-x', { status: { robustness: 'faulted' } }),
    ],
    'backend-unhealthy Volume/shop/pv-x critical',
  ),
  example(
    'a full Ceph cluster',
    [
      unattached('x', 'b', 'timeout', 'shop.rbd.csi.ceph.com'),
      object('cephclusters.ceph.rook.io', 'ceph', {
        status: { ceph: { details: { OSD_FULL: { message: '1 full osd(s)' } } } },
      }),
    ],
    'backend-unhealthy CephCluster/shop/ceph critical',
    { says: ['OSD_FULL'] },
  ),
  example(
    'a missing claim',
    [
      statefulSet({ volumeClaimTemplates: [{ metadata: { name: 'data' } }] }),
      pending('db-0', {}, { owner: 'StatefulSet/db', claims: ['data-db-0'] }),
    ],
    'claim-missing PersistentVolumeClaim/shop/data-db-0 warning',
    { says: ['Delete the Pending pod'] },
  ),
  example(
    'a volume that is too small',
    [
      claim('data', { phase: 'Pending', storageClass: '', age: '20m' }),
      volume('small', {
        spec: { claimRef: undefined, storageClassName: '', capacity: { storage: '1Gi' } },
        status: { phase: 'Available' },
      }),
    ],
    'claim-pending PersistentVolumeClaim/shop/data notice',
    { reason: 'volume-too-small' },
  ),
  example(
    'a full volume',
    [
      disk('data', { on: 'a' }),
      crashing('db', { claims: ['data'], output: 'open /data/lock: no space left on device' }),
    ],
    'volume-full PersistentVolumeClaim/shop/data critical',
  ),
  quiet('a full /tmp', [
    disk('data', { on: 'a' }),
    crashing('db', {
      claims: ['data'],
      output: 'open /tmp/x: no space left on device',
      spec: { containers: [{ name: 'app', volumeMounts: [{ name: 'data', mountPath: '/data' }] }] },
    }),
  ]),
  example(
    'a snapshot that is not ready',
    [snapshot('nightly', '2h')],
    'snapshot-stuck VolumeSnapshot/shop/nightly notice',
    { says: ['DeadlineExceeded'] },
  ),
  example(
    'a claim that waits on a snapshot',
    [
      snapshot('nightly', '20m'),
      claim('data', {
        phase: 'Pending',
        age: '20m',
        spec: { dataSource: { kind: 'VolumeSnapshot', name: 'nightly' } },
      }),
      pending('db', {}, { claims: ['data'] }),
    ],
    'snapshot-stuck VolumeSnapshot/shop/nightly warning',
  ),
  quiet('a file restore that is running', [restoring, restore('InProgress')], {
    expects: ['Pod/shop/db being-filled'],
  }),
  example('a file restore that has failed', [restoring, restore('Failed')], 'still-waiting Pod/shop/db warning', {
    says: ['repository is locked'],
  }),
  quiet(
    'a standby beside its leader',
    [
      deployment({ stalled: '9d' }),
      pod('web-1', { node: 'a', owner: 'ReplicaSet/web-new' }),
      pod('web-2', { node: 'a', owner: 'ReplicaSet/web-new', unready: '9d', labels: { 'vault-active': 'false' } }),
    ],
    { expects: ['Deployment/shop/web standby'] },
  ),
  quiet('an application that crashes', [crashing('web')]),

  example(
    'a Service with no address',
    [balancer(), event(balancer(), 'AllocationFailed', 'no available IPs')],
    'load-balancer-pending Service/shop/edge warning',
  ),
  quiet('a Service on externalIPs', [balancer({ externalIPs: ['192.0.2.1'] })], {
    expects: ['Service/shop/edge no-address-needed'],
  }),
  example(
    "Argo CD's Applications in a deleted namespace",
    [
      terminating,
      ...['one', 'two'].map((name) =>
        object('applications.argoproj.io', name, held('resources-finalizer.argocd.argoproj.io')),
      ),
    ],
    'object-deleting Application/shop/one warning',
    {
      says: ['deletes everything', 'not in the cluster', 'while its controller is not running'],
      affects: ['Namespace/shop', 'Application/shop/two'],
    },
  ),
  example(
    "anyone's own kind that is held",
    [terminating, custom('acme.example/v1', 'Database', 'legacy', held('acme.example/backup'))],
    'object-deleting Database/shop/legacy warning',
    { says: ['acme.example/backup'] },
  ),
  example(
    "anyone's own kind that is Stalled",
    [
      custom('acme.example/v1', 'Database', 'new', {
        status: { conditions: [condition('Stalled', 'True', '1h', { message: 'no such plan' })] },
      }),
    ],
    'still-waiting Database/shop/new warning',
    { says: ['no such plan'] },
  ),
  example(
    'objects that own each other',
    ['one', 'two'].map((name) =>
      custom('acme.example/v1', 'Database', name, {
        ...held('foregroundDeletion'),
        owner: `Database/${name === 'one' ? 'two' : 'one'}`,
      }),
    ),
    'object-deleting Database/shop/one warning',
    { says: ['circle'] },
  ),
  example(
    'a scheduler of its own that is not there',
    [pod('web', { age: '1h', spec: { schedulerName: 'volcano' }, status: { conditions: [] } })],
    'still-waiting Pod/shop/web warning',
    { says: ['volcano'] },
  ),
];
