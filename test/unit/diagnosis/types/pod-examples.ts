import { deadNode, deployment, example, quiet, times } from '../../../support/diagnoses.ts';
import { sandboxChanged } from '../../../support/held.ts';
import {
  type ApiObject,
  attachment,
  condition,
  disk,
  event,
  node,
  object,
  pod,
  type PodOptions,
} from '../../../support/objects.ts';

const IMAGE = 'registry.example/app:1';
const leaving = (deleted: string, options: PodOptions = {}) =>
  pod('old', { node: 'a', deleted, stopped: true, ...options });
const fresh = (options: PodOptions) => pod('new', { node: 'a', owner: 'ReplicaSet/web-new', age: '20m', ...options });
const pile = (count: number, options: PodOptions = {}) =>
  times(count, (index) =>
    pod(`evicted-${index}`, { node: 'a', evicted: '2d', owner: 'ReplicaSet/web-old', ...options }),
  );
const pulling = (last: string) => event(pod('new'), 'Pulling', `Pulling image "${IMAGE}"`, { type: 'Normal', last });
const terminating = (conditions: ApiObject[], deleted = '11m') =>
  object('Namespace', 'shop', { deleted, status: { conditions } });
const complains = (type: string, message: string) => condition(type, 'True', '11m', { message });
const brokenApi = object('APIService', 'v1beta1.metrics.k8s.io', {
  status: { conditions: [condition('Available', 'False', '1h', { reason: 'MissingEndpoints' })] },
});
const tracked = {
  finished: 'Succeeded',
  finalizers: ['batch.kubernetes.io/job-tracking'],
  owner: 'Job/nightly',
} satisfies PodOptions;

const DELETING = 'pod-deleting Pod/shop/old warning';
const PILE = 'evicted-pods Deployment/shop/web notice delete-finished-pods';
const STALLED = 'rollout-stalled Deployment/shop/web warning roll-back:medium';
const NAMESPACE = 'namespace-deleting Namespace/shop warning';

export const POD_EXAMPLES = [
  quiet('a pod within a long grace period', [leaving('-1h', { stopped: false })]),
  quiet('a pod 9 minutes past its grace', [leaving('9m')]),
  example('a stopped pod that does not go', [leaving('11m')], `${DELETING} force-delete-pod:high`),
  example('a container that will not die', [leaving('11m', { stopped: false })], DELETING, { says: ['still running'] }),
  example(
    'a volume that will not unmount',
    [node('a', { inUse: ['pv-data'] }), disk('data', { on: 'a' }), leaving('11m', { claims: ['data'] })],
    DELETING,
    { says: ['unmounted shop/data'] },
  ),
  example('a pod whose Job is gone', [leaving('11m', tracked)], `${DELETING} remove-finalizer:medium`, {
    says: ['job-tracking'],
  }),
  example(
    'such a pod, whose node is gone too',
    [leaving('11m', { ...tracked, node: 'gone' })],
    `${DELETING} remove-finalizer:medium`,
  ),
  example(
    'a webhook that keeps a finalizer on',
    [
      leaving('11m', tracked),
      object('Job', 'nightly'),
      event(pod('old'), 'FailedDelete', 'admission webhook "inject.example" denied the request'),
    ],
    DELETING,
    { says: ['webhook inject.example'] },
  ),
  quiet('a terminating pod on a node in a reboot', [deadNode('a', '20m', { cordoned: '25m' }), leaving('15m')]),
  example(
    'a stuck pod on a node that is merely cordoned',
    [node('a', { cordoned: '2d' }), leaving('11m')],
    ['node-left-cordoned Node/a notice uncordon-node:low', `${DELETING} force-delete-pod:high`],
  ),
  example(
    'a stuck pod that holds a deleted claim and its namespace',
    [terminating([]), disk('data', { deleted: '11m' }), leaving('11m', { claims: ['data'] })],
    `${DELETING} retain-volume:low`,
    { affects: ['Namespace/shop', 'PersistentVolumeClaim/shop/data'] },
  ),

  quiet('four evicted pods', [deployment(), pile(4)]),
  quiet('pods that failed by themselves', [deployment(), pile(6, { evicted: undefined, finished: 'Failed' })]),
  example('five evicted pods over two revisions', [deployment(), pile(4), fresh({ evicted: '1m' })], `${PILE}:medium`, {
    says: ['2 of 2', 'ephemeral-storage'],
    affects: ['Pod/shop/new'],
  }),
  example(
    'pods that a shutdown ended',
    [deployment(), pile(5, { status: { reason: 'Terminated' } })],
    `${PILE}:medium`,
  ),
  example(
    'a pile whose ReplicaSets are unread',
    [pile(5, { labels: { 'pod-template-hash': 'old' } })],
    `${PILE}:medium`,
    { unread: ['ReplicaSet'] },
  ),
  example(
    'a pile that holds a deleted claim',
    [deployment(), pile(5, { claims: ['data'] }), disk('data', { deleted: '1h' })],
    [
      'claim-deleting PersistentVolumeClaim/shop/data notice retain-volume:low delete-finished-pods:high',
      `${PILE}:high`,
    ],
  ),

  example(
    'a stalled rollout beside a pile',
    [deployment({ stalled: '1m' }), pile(5), fresh({ unready: '20m' })],
    [`${PILE}:medium`, STALLED],
    { says: ['log of container app in new'] },
  ),
  example('a rollout that crashes', [deployment({ stalled: '1m' }), fresh({ waiting: 'CrashLoopBackOff' })], STALLED, {
    says: ['CrashLoopBackOff'],
  }),
  example(
    'a rollout with no room',
    [deployment({ stalled: '1m' }), fresh({ node: undefined, message: '4 Insufficient cpu' })],
    'pod-unschedulable Deployment/shop/web warning',
    { says: ['Insufficient cpu'] },
  ),
  example(
    'a rollout whose pods are refused',
    [deployment({ stalled: '1m', conditions: [complains('ReplicaFailure', 'exceeded quota: compute')] })],
    'pods-refused ResourceQuota/shop/compute warning',
    { says: ['exceeded quota'] },
  ),
  example(
    'a rollout that crashes, beside an old pod that is stuck',
    [
      deployment({ stalled: '1m' }),
      fresh({ waiting: 'CrashLoopBackOff' }),
      leaving('11m', { owner: 'ReplicaSet/web-old' }),
    ],
    [`${DELETING} force-delete-pod:high`, STALLED],
  ),
  example(
    'a rollout that waits for its old pod',
    [deployment({ stalled: '1m' }), leaving('11m', { owner: 'ReplicaSet/web-old' })],
    `${DELETING} force-delete-pod:high`,
  ),
  quiet('a paused rollout', [deployment({ stalled: '1m', spec: { paused: true } })]),
  quiet('a stalled rollout whose pod has just begun to attach', [
    deployment({ stalled: '1h' }),
    disk('data'),
    attachment('pv-data', 'a', { attached: false, age: '10s' }),
    fresh({ waiting: 'ContainerCreating', claims: ['data'] }),
  ]),

  quiet('a pull of 9 minutes', [fresh({ waiting: 'ContainerCreating' }), pulling('9m')]),
  example(
    'a pull of 11 minutes',
    [
      fresh({ waiting: 'ContainerCreating' }),
      pulling('11m'),
      pod('starved', { node: 'a', unready: '5m' }),
      pod('ill', { node: 'a', unready: '2d' }),
    ],
    ['slow-start Node/a warning', 'workload-failing Pod/shop/ill notice'],
    { says: [IMAGE, '1 neighbour', 'starved'] },
  ),
  quiet('a pull that has ended', [
    fresh({ waiting: 'ContainerCreating' }),
    pulling('19m'),
    event(pod('new'), 'Pulled', `Successfully pulled image "${IMAGE}"`),
  ]),
  example(
    'a pull that outlasts its event',
    [fresh({ waiting: 'ContainerCreating', age: '70m' })],
    'slow-start Node/a warning',
    { says: ['inferred'] },
  ),
  example(
    'a sandbox that fails',
    [fresh({ waiting: 'ContainerCreating', age: '70m' }), event(pod('new'), 'FailedCreatePodSandBox', 'no addresses')],
    'network-failing Node/a warning cordon-node:low',
  ),
  example(
    'a sandbox that is not torn down, long after its one error',
    [fresh({ waiting: 'ContainerCreating', age: '70m' }), sandboxChanged(pod('new'))],
    'network-failing Node/a warning cordon-node:low',
    { says: ['cannot tear down', 'StopPodSandbox'] },
  ),
  example(
    'a slow pull on a node that was cordoned since',
    [node('a', { cordoned: '5m' }), fresh({ waiting: 'ContainerCreating' }), pulling('11m')],
    'slow-start Node/a warning',
  ),
  example(
    'a slow pull on a full disk',
    [
      node('a', { conditions: [condition('DiskPressure', 'True', '11m')] }),
      fresh({ waiting: 'ContainerCreating' }),
      pulling('11m'),
    ],
    'node-pressure Node/a warning cordon-node:low',
    { affects: ['Pod/shop/new'] },
  ),

  quiet('a pull that has failed for 9 minutes', [fresh({ waiting: 'ErrImagePull', age: '9m' })]),
  example(
    'a pull that is refused',
    [fresh({ waiting: 'ImagePullBackOff', message: '401 Unauthorized' }), pulling('11m')],
    `image-pull-failing Image/${IMAGE} warning`,
    { says: ['imagePullSecrets'] },
  ),
  example(
    'a bad image that stalls a rollout',
    [deployment({ stalled: '1m' }), fresh({ waiting: 'ImagePullBackOff', age: '3m' })],
    `image-pull-failing Image/${IMAGE} warning`,
  ),

  quiet('a namespace deleted 9 minutes ago', [terminating([], '9m')]),
  example(
    'a namespace held by its contents, beside a broken API',
    [
      brokenApi,
      terminating([complains('NamespaceFinalizersRemaining', 'example.com/cleanup in 2 resource instances')]),
    ],
    NAMESPACE,
    { says: ['example.com/cleanup'] },
  ),
  example(
    'a namespace held by a broken API',
    [brokenApi, terminating([complains('NamespaceDeletionDiscoveryFailure', 'metrics.k8s.io/v1beta1: stale')])],
    'namespace-deleting APIService/v1beta1.metrics.k8s.io warning',
    { says: ['MissingEndpoints'], affects: ['Namespace/shop'] },
  ),
  example(
    'a namespace that names another API',
    [brokenApi, terminating([complains('NamespaceDeletionDiscoveryFailure', 'custom.metrics.k8s.io/v1beta1: stale')])],
    NAMESPACE,
  ),
  example(
    'a namespace held by a webhook',
    [
      terminating([
        complains('NamespaceDeletionContentFailure', 'failed calling webhook "guard.example": no endpoints'),
      ]),
    ],
    NAMESPACE,
    { says: ['webhook guard.example'] },
  ),
];
