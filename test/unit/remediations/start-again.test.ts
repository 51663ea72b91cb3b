import { describe, expect, test } from 'vitest';
import {
  ago,
  attachment,
  claim,
  condition,
  DRIVER,
  disk,
  event,
  lease,
  object,
  pod,
  volume,
} from '../../support/objects.ts';
import { asking, check, db, HOST, NODES, REQUIRED, reasons, set, sized, verdict } from './successors.ts';

const stored = () => [set(), db({ claims: ['data'] })];
const webhook = (app: string, more = {}) => [
  object(
    'ValidatingWebhookConfiguration',
    'policy',
    {},
    {
      webhooks: [
        {
          name: 'policy.example',
          clientConfig: { service: { name: 'policy', namespace: 'shop' } },
          rules: [{ apiGroups: [''], resources: ['pods'], operations: ['CREATE'] }],
          ...more,
        },
      ],
    },
  ),
  object('Service', 'policy', { spec: { selector: { app } } }),
];
const silent = (name: string) => [lease('w1'), object('ControlPlaneLease', name, { spec: { renewTime: ago('20m') } })];
const quota = (used: number) =>
  object('ResourceQuota', 'pods', { status: { hard: { pods: '2' }, used: { pods: `${used}` } } });
const refused = (message: string) => ({
  status: { conditions: [condition('ReplicaFailure', 'True', '1h', { message })] },
});
const pulling = (message: string, options = {}) =>
  pod('other', { node: 'w2', waiting: 'ErrImagePull', message, ...options });
const plugin = (kind: string, sidecar: string) =>
  object(kind, 'plugin', {
    spec: {
      template: {
        spec: {
          containers: [
            { name: sidecar, image: `registry.k8s.io/sig-storage/${sidecar}:v1` },
            { name: 'driver', image: 'registry.example/disk:1' },
          ],
        },
      },
    },
  });
const pluginPod = (on: string, options = {}) =>
  pod(`plugin-${on}`, { node: on, owner: 'DaemonSet/plugin', ...options });
const hostPath = (path: string, type?: string) => ({ volumes: [{ name: 'host', hostPath: { path, type } }] });
const secret = { volumes: [{ name: 'login', secret: { secretName: 'login' } }] };
const NO_SECRET = 'MountVolume.SetUp failed for volume "login" : secret "login" not found';
const starting = pod('other', { node: 'w2', waiting: 'ContainerCreating', ...secret });

describe.each<[string, string, string, any[]]>([
  ['a dead webhook', 'webhook-down', 'has no server', [set(), db(), ...webhook('policy')]],
  ['a webhook that its last server must pass', 'webhook-down', 'its last server', [set(), db(), ...webhook('db')]],
  [
    'a dead controller manager',
    'controller-manager-down',
    'kube-controller-manager',
    [set(), db(), ...silent('kube-controller-manager')],
  ],
  ['a dead scheduler', 'scheduler-down', 'kube-scheduler', [set(), db(), ...silent('kube-scheduler')]],
  [
    'a dead scheduler of its own',
    'scheduler-down',
    'stork',
    [
      set(),
      db({ spec: { schedulerName: 'stork' } }),
      pod('other', { spec: { schedulerName: 'stork' }, status: { conditions: [] } }),
    ],
  ],
  ['a quota that was lowered', 'quota-exceeded', 'has no pods left', [set(), db(), quota(3)]],
  [
    'an account that another workload misses',
    'service-account-missing',
    'does not exist',
    [
      set(),
      db({ spec: { serviceAccountName: 'app' } }),
      object('ReplicaSet', 'web', refused('serviceaccount "app" not found')),
    ],
  ],
  [
    'an account whose token is not renewed',
    'service-account-missing',
    'does not exist',
    [set(), db(), event(db(), 'FailedMount', 'failed to fetch token: serviceaccounts "default" not found')],
  ],
  [
    'a policy that refuses its pods',
    'pods-refused',
    'PodSecurity',
    [
      set({ spec: { replicas: 2 }, status: { replicas: 1 } }),
      db(),
      event(set(), 'FailedCreate', 'violates PodSecurity'),
    ],
  ],
  [
    'an image that is gone',
    'image-pull',
    'cannot pull it',
    [set(), db(), pulling('manifest unknown', { namespace: 'lab' })],
  ],
  ['a pull secret that has expired', 'image-pull', 'cannot pull it', [set(), db(), pulling('401 Unauthorized')]],
  [
    'a registry that is down',
    'image-pull',
    'that registry',
    [
      set(),
      db(),
      ...['w1', 'w2'].map((on) =>
        pod(`on-${on}`, {
          node: on,
          owner: 'DaemonSet/agent',
          image: 'registry.example/b:1',
          waiting: 'ErrImagePull',
          message: 'dial tcp: i/o timeout',
        }),
      ),
    ],
  ],
  ['a Lost PVC', 'claim-lost', 'Copy the data out', [...stored(), claim('data', { phase: 'Lost' })]],
  ['a PVC that is gone', 'claim-missing', 'does not exist', stored()],
  [
    'a deleted PV',
    'volume-deleting',
    'is deleted',
    [...stored(), claim('data'), volume('pv-data', { claim: 'data', deleted: '1h' })],
  ],
  [
    'a missing disk',
    'disk-missing',
    'cannot find the disk',
    [...stored(), disk('data'), attachment('pv-data', 'w2', { attachError: 'InvalidVolume.NotFound' })],
  ],
  ['a dead CSI controller', 'driver-down', DRIVER, [...stored(), disk('data'), plugin('Deployment', 'csi-attacher')]],
  [
    'dead node plugins',
    'driver-down',
    'on w1',
    [
      ...stored(),
      disk('data'),
      plugin('DaemonSet', 'csi-node-driver-registrar'),
      pluginPod('w1', { unready: '1h' }),
      pluginPod('w2', { unready: '1h' }),
    ],
  ],
  [
    'a Secret that its kubelet misses',
    'config-missing',
    'Secret',
    [set(), db(secret), event(db(), 'FailedMount', NO_SECRET)],
  ],
  [
    'a Secret that another pod misses',
    'config-missing',
    'Secret',
    [set(), db(secret), starting, event(starting, 'FailedMount', NO_SECRET)],
  ],
  [
    'a hostPath PV',
    'host-path',
    '/srv/db',
    [
      ...stored(),
      claim('data'),
      volume('pv-data', { claim: 'data', spec: { csi: undefined, hostPath: { path: '/srv/db' } } }),
    ],
  ],
  ['a hostPath of its own', 'host-path', '/var/lib/db', [set(), db(hostPath('/var/lib/db'))]],
])('%s', (_, reason, words, objects) => {
  const all = [...NODES, ...objects];
  test('blocks the drain check', () => expect(reasons(check(all).blockers)).toEqual([reason]));
  test('withholds a drain', () => expect(verdict('drain-node', 'Node/w1', all)).toContain(words));
  test('withholds a restart', () => expect(verdict('restart-workload', 'StatefulSet/db', all)).toContain(words));
});

test.each<[string, any[]]>([
  [
    'a dead webhook for other pods',
    [set(), db(), ...webhook('policy', { objectSelector: { matchLabels: { app: 'web' } } })],
  ],
  ['a quota that is only full', [set(), db(), quota(2)]],
  ["another namespace's pull secret", [set(), db(), pulling('401 Unauthorized', { namespace: 'lab' })]],
  ['a node with no room for the image', [set(), db(), pulling('no space left on device')]],
  ['another image that is gone', [set(), db(), pulling('manifest unknown', { image: 'registry.example/app:2' })]],
  ['a Secret that it does not use', [set(), db(), starting, event(starting, 'FailedMount', NO_SECRET)]],
  ['a Secret that has come back', [set(), db(secret), event(db(), 'FailedMount', NO_SECRET, { last: '40m' })]],
  ["the node's logs", [set(), db(hostPath('/var/log/pods'))]],
  ['a socket', [set(), db(hostPath('/srv/agent', 'Socket'))]],
  [
    'a healthy driver',
    [...stored(), disk('data'), plugin('DaemonSet', 'csi-node-driver-registrar'), pluginPod('w1'), pluginPod('w2')],
  ],
])('%s stops neither a drain nor a restart', (_, objects) => {
  const all = [...NODES, ...objects];
  expect(check(all).blockers).toEqual([]);
  expect(verdict('drain-node', 'Node/w1', all)).toBe('offered');
  expect(verdict('restart-workload', 'StatefulSet/db', all)).toBe('offered');
});

test('a pod that is tied to its node keeps its hostPath and its image through a restart', () => {
  const tied = (more = {}) =>
    db({ ...hostPath('/srv/db'), spec: { nodeSelector: { [HOST]: 'w1' }, ...asking(1, more) } });
  const restart = (own) =>
    verdict('restart-workload', 'StatefulSet/db', [...NODES, set(), own, pulling('manifest unknown')]);
  expect(restart(tied())).toBe('offered');
  expect(restart(tied({ imagePullPolicy: 'Always' }))).toContain('cannot pull it');
});

test('a drain is withheld when a replica elsewhere lacks a variable', () => {
  const twin = pod('db-1', {
    node: 'w2',
    owner: 'StatefulSet/db',
    waiting: 'CreateContainerConfigError',
    message: "couldn't find key url in ConfigMap shop/settings",
  });
  expect(verdict('drain-node', 'Node/w1', [...NODES, set(), db(), twin])).toContain(
    'settings is missing or lacks a key',
  );
});

test("a StatefulSet's outdated pod comes back with the new image, unless a partition keeps it", () => {
  const updating = (partition: number) => [
    ...NODES,
    set({
      spec: {
        updateStrategy: { rollingUpdate: { partition } },
        template: { spec: { containers: [{ name: 'app', image: 'registry.example/app:2' }] } },
      },
      status: { updateRevision: 'db-2' },
    }),
    db({ labels: { 'controller-revision-hash': 'db-1' } }),
    pulling('manifest unknown', { image: 'registry.example/app:2' }),
  ];
  expect(reasons(check(updating(0)).blockers)).toEqual(['image-pull']);
  expect(check(updating(1)).blockers).toEqual([]);
});

test('replace-pod does not give up the last mount of a Lost PVC', () => {
  const crashing = [
    ...NODES,
    set({ status: { currentRevision: 'db-1', updateRevision: 'db-2' } }),
    db({ claims: ['data'], unready: '1h', labels: { 'controller-revision-hash': 'db-1' } }),
  ];
  expect(verdict('replace-pod', 'Pod/db-0', [...crashing, disk('data')])).toBe('offered');
  expect(verdict('replace-pod', 'Pod/db-0', [...crashing, claim('data', { phase: 'Lost' })])).toContain(
    'has lost its PV',
  );
});

describe('a Deployment', () => {
  const revision = (number: number, spec: object, options = {}) =>
    object('ReplicaSet', `web-${number}`, {
      owner: 'Deployment/web',
      annotations: { 'deployment.kubernetes.io/revision': `${number}` },
      spec: { template: { metadata: { labels: { app: 'web', 'pod-template-hash': `${number}` } }, spec } },
      ...options,
    });
  const web = (on: string, spec = {}) =>
    pod(`web-${on}`, { node: on, owner: 'ReplicaSet/web-2', labels: { app: 'web', 'pod-template-hash': '2' }, spec });
  const deployment = object('Deployment', 'web');
  const rollBack = (older: object, more: any[] = []) =>
    verdict('roll-back', 'Deployment/web', [
      ...NODES,
      deployment,
      revision(1, older),
      revision(2, asking(1), { status: { readyReplicas: 1 } }),
      web('w1', asking(1)),
      ...more,
    ]);

  test('is rolled back only to a template that could start', () => {
    const old = 'registry.example/app:0';
    expect(rollBack(asking(1))).toBe('offered');
    expect(rollBack(asking(1), [pulling('manifest unknown')])).toContain('cannot pull it');
    expect(rollBack(asking(1, { image: old }), [pulling('manifest unknown')])).toBe('offered');
    expect(rollBack(asking(8))).toContain('requests 8 cpu');
    expect(rollBack({ volumes: [{ name: 'old', persistentVolumeClaim: { claimName: 'old' } }] })).toContain(
      'does not exist',
    );
  });

  test('is restarted beside its old pods only if matchLabelKeys tells the revisions apart', () => {
    const restart = (term: object) => {
      const spec = { affinity: { podAntiAffinity: { [REQUIRED]: [{ topologyKey: HOST, ...term }] } } };
      return verdict('restart-workload', 'Deployment/web', [
        ...NODES,
        deployment,
        revision(2, {}),
        web('w1', spec),
        web('w2', spec),
      ]);
    };
    const labelSelector = { matchLabels: { app: 'web' } };
    const matchExpressions = [{ key: 'pod-template-hash', operator: 'In', values: ['2'] }];
    expect(restart({ labelSelector })).toContain('anti-affinity');
    expect(
      restart({ labelSelector: { ...labelSelector, matchExpressions }, matchLabelKeys: ['pod-template-hash'] }),
    ).toBe('offered');
  });
});

test('the drain check says which evidence it could not read', () => {
  const { blockers, costs } = check([...NODES, set(), db(), ...webhook('policy')], ['ValidatingWebhookConfiguration']);
  expect(blockers).toEqual([]);
  expect(costs.at(-1)).toMatchObject({ reason: 'not-checked', message: expect.stringContaining('ValidatingWebhook') });
});

test('a full quota blocks a drain when another workload waits to take the room', () => {
  const starved = object(
    'ReplicaSet',
    'web',
    refused('pods "web-" is forbidden: exceeded quota: pods, requested: pods=1'),
  );
  expect(reasons(check([...NODES, set(), db(), quota(2), starved]).blockers)).toEqual(['quota-exceeded']);
  expect(check([...NODES, set(), db(), quota(1), starved]).blockers).toEqual([]);
});

test('a restart that surges needs room beside a pod that is not ready, too', () => {
  const crashing = pod('web-a', { node: 'w1', owner: 'ReplicaSet/web-1', unready: '1h', spec: asking(3) });
  const objects = [
    NODES[0],
    object('Deployment', 'web'),
    object('ReplicaSet', 'web-1', { owner: 'Deployment/web' }),
    crashing,
  ];
  expect(verdict('restart-workload', 'Deployment/web', objects)).toContain('beside it');
});

test('a drain of one pod looks past the first node that suits it, if the storage plugin is down there', () => {
  const plugins = [pluginPod('w1'), pluginPod('w2', { unready: '1h' })];
  const all = [...NODES, ...stored(), disk('data'), plugin('DaemonSet', 'csi-node-driver-registrar'), ...plugins];
  expect(reasons(check(all).blockers)).toEqual(['driver-down']);
  expect(check([...all, sized('w3'), pluginPod('w3')]).blockers).toEqual([]);
});
