import { deployment, example, quiet } from '../../../support/diagnoses.ts';
import {
  budget,
  claim,
  condition,
  event,
  node,
  object,
  pod,
  type PodOptions,
  taint,
  volume,
} from '../../../support/objects.ts';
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
} from './wait-parts.ts';

const GATE = 'target-health.elbv2.k8s.aws/web';
const gang = (name: string, owner: string) =>
  pending(
    name,
    { schedulerName: 'volcano' },
    { owner, message: '2/2 tasks in gang unschedulable: pod group is not ready' },
  );
const training = pod('first', { node: 'a', owner: 'RayCluster/first', spec: { schedulerName: 'volcano' } });
const replicasFailing = (reason: string, error: string, nodes = ['a', 'b'], options: PodOptions = {}) =>
  nodes.flatMap((on) => [
    creating(`web-${on}`, on, { owner: 'StatefulSet/web', ...options }),
    event(pod(`web-${on}`), reason, error),
  ]);
const inline = { volumes: [{ name: 'keys', csi: { driver: 'secrets-store.csi.k8s.io' } }] };
const mountError = (text: string) => `MountVolume.SetUp failed for volume "keys" : ${text}`;
const hostPort = { containers: [{ name: 'app', ports: [{ hostPort: 80 }] }] };
const run = (age: string) => pod('settle-1-x', { node: 'a', owner: 'Job/settle-1', age });
const earlierRun = object('Job', 'settle-0', {
  owner: 'CronJob/settle',
  age: '9h',
  status: { succeeded: 1, conditions: [condition('Complete', 'True', '7h')] },
});
const callFails = (error: string) => [
  webhook(),
  policyService,
  pod('policy', { node: 'a', labels: { app: 'policy' } }),
  refused('web', `failed calling webhook "pods.policy.example": Post "https://policy.shop.svc?timeout=10s": ${error}`),
];
const asRoot = {
  node: 'a',
  age: '1h',
  waiting: 'CreateContainerConfigError',
  message: 'container has runAsNonRoot and image will run as root',
};
const machine = (name: string, spec: object) =>
  custom('kubevirt.io/v1', 'VirtualMachine', name, {
    spec,
    status: { conditions: [condition('Ready', 'False', '2d', { reason: 'VMINotExists' })] },
  });
const needsGpu = pending('db', wants({ 'nvidia.com/gpu': '1' }));
const needsPool = pending('db', { nodeSelector: { pool: 'gpu' } });
const localDiskOn = (name: string) => {
  const term = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [name] }] };
  return [
    claim('data'),
    volume('pv-data', { claim: 'data', spec: { nodeAffinity: { required: { nodeSelectorTerms: [term] } } } }),
    pending('db', {}, { claims: ['data'], message: '3 node(s) had volume node affinity conflict' }),
  ];
};
const UNSCHEDULABLE = 'pod-unschedulable StatefulSet/shop/db warning';

export const REPORT_EXAMPLES = [
  example(
    'a local disk is on a cordoned node',
    [node('a', { cordoned: '1h' }), localDiskOn('a')],
    'volume-unschedulable PersistentVolume/pv-data critical',
    { says: ['Uncordon a'] },
  ),
  example(
    'a local disk is on a node that is gone',
    [localDiskOn('z')],
    'volume-unschedulable PersistentVolume/pv-data critical',
    { says: ['If it is gone for good'] },
  ),
  example(
    'a device plugin crashes',
    [sized(), needsGpu, crashing('nvidia-device-plugin-x', { owner: 'DaemonSet/nvidia-device-plugin' })],
    UNSCHEDULABLE,
    { says: ['shop/nvidia-device-plugin-x crashes', 'Fix the device plugin on a'] },
  ),
  example(
    "another vendor's device plugin crashes",
    [sized(), needsGpu, crashing('sriov-device-plugin-x', { owner: 'DaemonSet/sriov-device-plugin', unready: '5m' })],
    UNSCHEDULABLE,
    { says: ['Add a node that has nvidia.com/gpu'] },
  ),
  example(
    'the cloud refuses a new node',
    [
      sized(),
      needsPool,
      event(needsPool, 'FailedScaleUp', 'GCE quota exceeded', { last: '15m' }),
      event(needsPool, 'NotTriggerScaleUp', '1 in backoff after failed scale-up'),
    ],
    UNSCHEDULABLE,
    { says: ['GCE quota exceeded', "Check the cloud's quota"] },
  ),
  example(
    'a node pool is at its limit',
    [sized(), needsPool, event(needsPool, 'NotTriggerScaleUp', '1 max node group size reached')],
    UNSCHEDULABLE,
    { says: ['raise the limit'] },
  ),
  quiet('a gang waits behind running work in Volcano', [training, gang('second', 'RayCluster/second')], {
    expects: ['Pod/shop/second queued'],
  }),
  example(
    'a gang waits though nothing is ahead of it',
    [gang('second', 'RayCluster/second')],
    'pod-unschedulable RayCluster/shop/second warning',
  ),
  example(
    'a server does not queue',
    [training, gang('db', 'StatefulSet/db')],
    'pod-unschedulable StatefulSet/shop/db warning',
  ),
  example(
    'a readiness gate holds a rollout',
    [
      deployment({ stalled: '20m' }),
      pod('web-new-1', {
        node: 'a',
        owner: 'ReplicaSet/web-new',
        spec: { readinessGates: [{ conditionType: GATE }] },
        status: {
          conditions: [
            condition('ContainersReady', 'True'),
            condition('Ready', 'False'),
            condition(GATE, 'False', '20m', { message: 'Health checks failed' }),
          ],
        },
      }),
    ],
    'rollout-stalled Deployment/shop/web warning roll-back:medium',
    { says: [`readiness gate ${GATE}`, 'Health checks failed', 'Check the controller that sets that gate'] },
  ),
  example('an image runs as root', [pod('web', asRoot)], 'still-waiting Pod/shop/web warning', {
    says: ['Set runAsUser'],
  }),
  example(
    'a SecretProviderClass is missing',
    replicasFailing(
      'FailedMount',
      mountError('SecretProviderClass.secrets-store.csi.x-k8s.io "keys" not found'),
      ['a', 'b'],
      inline,
    ),
    'mount-failing SecretProviderClass/shop/keys warning',
    { reason: 'secret-missing' },
  ),
  example(
    "an inline volume that fails in every replica is not the driver's fault",
    replicasFailing('FailedMount', mountError('provider not found: provider "aws"'), ['a', 'b', 'c'], inline),
    'mount-failing StatefulSet/shop/web critical',
    { says: ["provider's DaemonSet"] },
  ),
  example(
    'a host path is missing',
    replicasFailing('FailedMount', mountError('hostPath type check failed: /data is not a directory'), ['a']),
    'mount-failing Pod/shop/web-a critical',
    { says: ['would hide its data'] },
  ),
  example(
    "a missing runtime handler is not the network plugin's fault",
    [
      pod('flannel-a', { node: 'a', owner: 'DaemonSet/flannel' }),
      ...replicasFailing('FailedCreatePodSandBox', 'no runtime for "runsc" is configured'),
    ],
    'network-failing Cluster/all warning',
    { says: ['Pod sandboxes cannot be set up', 'RuntimeClass'] },
  ),
  example(
    "a Service waits for ServiceLB's pod",
    [
      sized(),
      object('Service', 'edge', { age: '1h', spec: { type: 'LoadBalancer' } }),
      ...['a', 'b', 'c', 'd'].map((on) => pod(`ingress-${on}`, { node: on, spec: hostPort })),
      pending('svclb', hostPort, { labels: { 'svccontroller.k3s.cattle.io/svcname': 'edge' } }),
    ],
    'pod-unschedulable StatefulSet/shop/svclb warning',
    { affects: ['Service/shop/edge'] },
  ),
  example(
    'deletion protection holds a Service',
    [
      object('Service', 'edge', {
        deleted: '1h',
        finalizers: ['service.k8s.aws/resources'],
        annotations: { 'service.beta.kubernetes.io/aws-load-balancer-attributes': 'deletion_protection.enabled=true' },
      }),
      object('Deployment', 'aws-load-balancer-controller', { spec: { replicas: 1 }, status: { readyReplicas: 1 } }),
    ],
    'object-deleting Service/shop/edge warning',
    { says: ['Turning that off deletes the load balancer', 'no longer wanted'] },
  ),
  ...[
    ['strimzi.io/topic-operator', 'with its messages'],
    ['finalizers.rds.services.k8s.aws/DBInstance', 'in AWS, with its data'],
    ['cnrm.cloud.google.com/finalizer', 'in Google Cloud, with its data'],
    ['percona.com/delete-pxc-pvc', "the database's PVCs"],
    ['finalizer.acme.cert-manager.io', 'DNS record', ' remove-finalizer:high'],
    ['finalizer.keda.sh', 'stops scaling', ' remove-finalizer:high'],
  ].map(([finalizer, effect, fix = '']) =>
    example(
      `what ${finalizer} would do`,
      [custom('data.example/v1', 'Store', 'orders', { deleted: '1h', finalizers: [finalizer] })],
      `object-deleting Store/shop/orders warning${fix}`,
      { says: [effect] },
    ),
  ),
  example(
    "CloudNativePG's PDB cannot be edited",
    [
      node('a', { cordoned: '1h', taints: [taint('node.kubernetes.io/unschedulable', '1h')] }),
      pod('db-1', { node: 'a', owner: 'Cluster/db', labels: { app: 'db' } }),
      budget('db-primary', 'db', { labels: { 'cnpg.io/cluster': 'db' } }),
    ],
    'drain-blocked PodDisruptionBudget/shop/db-primary warning',
    { says: ['enablePDB: false'] },
  ),
  ...[
    ['x509: certificate has expired or is not yet valid', 'Renew'],
    ['x509: certificate signed by unknown authority', 'does not match'],
    ['context deadline exceeded', 'firewall'],
  ].map(([error, advice]) =>
    example(
      `a running webhook: ${error}`,
      callFails(error),
      'webhook-failing ValidatingWebhookConfiguration/policy critical',
      { says: [advice] },
    ),
  ),
  example(
    'a quota has not been counted',
    refused('web', 'status unknown for quota: team'),
    'pods-refused ResourceQuota/shop/team warning',
    { says: ['not used up'] },
  ),
  example(
    'a PriorityClass needs a quota',
    refused('web', 'insufficient quota to match these scopes'),
    'pods-refused Deployment/shop/web warning',
    { says: ['priorityClassName'] },
  ),
  quiet('a run takes as long as those before it', cronJob('3h', [run('3h'), earlierRun]), {
    expects: ['CronJob/shop/settle queued'],
  }),
  example(
    'a run takes far longer than those before it',
    cronJob('5h', [run('5h'), earlierRun]),
    'still-waiting CronJob/shop/settle warning',
  ),
  quiet(
    'a run does its work in an init container',
    cronJob('25m', [
      pod('settle-1-x', {
        node: 'a',
        owner: 'Job/settle-1',
        age: '25m',
        waiting: 'PodInitializing',
        spec: { initContainers: [{ name: 'dump' }] },
        status: { initContainerStatuses: [{ name: 'dump', state: { running: {} } }] },
      }),
    ]),
  ),
  quiet('virtual machines are stopped', [
    machine('old', { running: false }),
    machine('new', { runStrategy: 'Halted' }),
  ]),
  example(
    'a virtual machine should run',
    [machine('desk', { runStrategy: 'Always' })],
    'still-waiting VirtualMachine/shop/desk warning',
  ),
];
