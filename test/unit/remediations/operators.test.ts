import { describe, expect, test } from 'vitest';
import { LONGEST_RETRY } from '../../../src/diagnosis/cluster/webhooks.ts';
import { deadlineOf } from '../../../src/executor/verify.ts';
import { diagnosisOf, times } from '../../support/diagnoses.ts';
import { ago, budget, condition, disk, event, node, object, pod } from '../../support/objects.ts';

const offered = (...objects) =>
  diagnosisOf(objects).incidents.flatMap(({ fixes }) => fixes.map(({ fix, subject }) => `${fix} ${subject.name}`));

const CALL = 'Internal error occurred: failed calling webhook "check.example": ';
const NO_ENDPOINTS = `${CALL}no endpoints available for service "policy"`;
const UNTRUSTED = `${CALL}tls: failed to verify certificate: x509: certificate signed by unknown authority`;
const labels = { app: 'policy' };
const SPARES_ITSELF = { matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['policy'] }] };

const revision = (number: number, age: string, ready: number) =>
  object('ReplicaSet', `policy-${number}`, {
    age,
    owner: 'Deployment/policy',
    annotations: { 'deployment.kubernetes.io/revision': String(number) },
    spec: { replicas: ready, template: { metadata: { labels }, spec: { containers: [{ image: `app:${number}` }] } } },
    status: { replicas: ready, readyReplicas: ready },
  });

function webhook(options = {}, objectSelector: object = SPARES_ITSELF) {
  const server = pod('policy-a', { node: 'a', owner: 'ReplicaSet/policy-2', labels, ...options });
  const ready = Number(server.status.containerStatuses[0].ready);
  const rules = [{ apiGroups: ['*'], resources: ['*'], operations: ['CREATE'] }];
  const clientConfig = { service: { namespace: 'shop', name: 'policy' } };
  const webhooks = [{ name: 'check.example', failurePolicy: 'Fail', clientConfig, rules, objectSelector }];
  return [
    server,
    object('ValidatingWebhookConfiguration', 'policy', {}, { webhooks }),
    object('Service', 'policy', { spec: { selector: labels } }),
    object('Deployment', 'policy', {
      spec: { replicas: 1, template: { metadata: { labels } } },
      status: {
        replicas: 1,
        updatedReplicas: 1,
        readyReplicas: ready,
        availableReplicas: ready,
        conditions: [condition('Progressing', 'True', '30m', { reason: 'NewReplicaSetAvailable' })],
      },
    }),
    revision(2, '40m', ready),
  ];
}

const refused = (message: string) =>
  object('ReplicaSet', 'web', {
    spec: { replicas: 1 },
    status: { replicas: 0, conditions: [condition('ReplicaFailure', 'True', '30m', { message })] },
  });

describe('a webhook', () => {
  const sandboxless = (error: string) => {
    const objects = webhook({ waiting: 'ContainerCreating', age: '40m' }, {});
    return [...objects, event(objects[0], 'FailedCreatePodSandBox', error, { first: '39m', count: 9 })];
  };

  test("that refuses the network plugin of its own server is bypassed, unless the network's fault is another", () => {
    expect(offered(sandboxless(`failed (add): ${NO_ENDPOINTS}`))).toEqual(['bypass-webhook check.example']);
    expect(offered(sandboxless('failed (add): Unauthorized'))).not.toContain('bypass-webhook check.example');
  });

  test('is bypassed whatever keeps its server down, but only while it refuses something', () => {
    const unpulled = webhook({ waiting: 'ImagePullBackOff', age: '40m' });
    expect(diagnosisOf([unpulled, refused(NO_ENDPOINTS)]).incidents).toMatchObject([
      { type: 'image-pull-failing', fixes: [{ fix: 'bypass-webhook', mitigation: true }] },
    ]);
    expect(offered(unpulled)).toEqual([]);
  });

  test('whose server crashes on a new release is rolled back, unless it would refuse that pod too', () => {
    const state = { waiting: { reason: 'CrashLoopBackOff' } };
    const containerStatuses = [{ name: 'app', state, restartCount: 9, lastState: { terminated: { exitCode: 1 } } }];
    const crashing = { age: '40m', unready: '39m', status: { containerStatuses } };
    const rest = [revision(1, '9d', 0), refused(NO_ENDPOINTS)];
    expect(offered(webhook(crashing), rest)).toEqual(['roll-back policy', 'bypass-webhook check.example']);
    expect(offered(webhook(crashing, {}), rest)).toEqual(['bypass-webhook check.example']);
  });
});

describe("a webhook's server", () => {
  const EXPIRED = `${CALL}x509: certificate has expired or is not yet valid: current time 2026-03-02T11:30:00Z is after 2026-03-02T11:00:00Z`;
  const mounting = webhook({ volumes: [{ name: 'tls', secret: { secretName: 'tls' } }] });
  const certificate = (ready: string) =>
    object('certificates.cert-manager.io', 'tls', {
      spec: { secretName: 'tls' },
      status: { conditions: [condition('Ready', ready, '1h')] },
    });

  test.each([UNTRUSTED, EXPIRED])('is restarted, and what it refused is awaited, after: %s', (error) => {
    const [plan] = diagnosisOf([mounting, certificate('True'), refused(error)]).incidents[0].fixes;
    expect(plan).toMatchObject({ title: 'Restart Deployment shop/policy', unblocks: [{ name: 'web' }] });
    expect(deadlineOf(plan)).toBeGreaterThan(LONGEST_RETRY);
  });

  test.each([
    ['it would refuse its own new pod', webhook({}, {}), UNTRUSTED],
    ['it has failed from its start', webhook({ age: '32m' }), UNTRUSTED],
    ['its certificate has not been renewed', [...mounting, certificate('False')], EXPIRED],
    ['a clock is wrong', webhook(), EXPIRED.replace('is after', 'is before')],
    ['its certificate is for another name', webhook(), `${CALL}x509: certificate is valid for a, not b`],
    ['a firewall may be in the way', webhook(), `${CALL}context deadline exceeded`],
  ])('is not restarted where %s', (_, server, error) => expect(offered(server, refused(error))).toEqual([]));

  test('is restarted when it hangs, and not when it answers that it is unwell', () => {
    const probed = (error: string) => {
      const containers = [{ name: 'app', image: 'app:2', readinessProbe: { httpGet: { port: 80 } } }];
      const objects = webhook({ unready: '35m', spec: { containers } });
      return [
        ...objects,
        event(objects[0], 'Unhealthy', `Readiness probe failed: ${error}`, { first: '35m', count: 99 }),
      ];
    };
    expect(offered(probed('context deadline exceeded'), refused(NO_ENDPOINTS))).toContain('restart-workload policy');
    expect(offered(probed('statuscode: 503'), refused(NO_ENDPOINTS))).not.toContain('restart-workload policy');
  });
});

describe('one unready pod beside a ready one', () => {
  const replicas = (odd = {}, sibling = {}, error = 'statuscode: 503') => {
    const containers = [{ name: 'app', image: 'dns:1', readinessProbe: { httpGet: { port: 80 } } }];
    const common = { owner: 'ReplicaSet/dns', labels: { app: 'dns' }, age: '3h', spec: { containers } };
    const unready = pod('dns-b', { ...common, node: 'b', unready: '3h', ...odd });
    return [
      object('ReplicaSet', 'dns', { spec: { replicas: 2 }, status: { replicas: 2, readyReplicas: 1 } }),
      pod('dns-a', { ...common, node: 'a', ...sibling }),
      unready,
      event(unready, 'Unhealthy', `Readiness probe failed: ${error}`, { first: '50m', count: 99 }),
    ];
  };
  const drain = [node('a', { cordoned: '1h' }), budget('dns', 'dns')];

  test('is replaced when it uses up the PDB that holds a drain, or when it hangs', () => {
    expect(offered(replicas(), drain)).toEqual(['replace-pod dns-b']);
    expect(offered(replicas({ unready: '50m' }, { age: '9d' }, 'i/o timeout'))).toEqual(['replace-pod dns-b']);
    expect(offered(replicas())).toEqual([]);
  });

  test.each([
    ['the ready one is older, and may only live on an old config', replicas({}, { age: '9d' })],
    ['the ready one is of another revision', replicas({}, { owner: 'ReplicaSet/old' })],
    ['it has data, which it may be recovering', [...replicas({ claims: ['data'] }), ...disk('data', { on: 'b' })]],
    ['it has only just turned unready', replicas({ unready: '3m' })],
    [
      'the ready one leads, so it may be a standby',
      [...replicas(), object('LeaderLease', 'dns', { spec: { holderIdentity: 'dns-a_1f0c' } })],
    ],
  ])('is not where %s', (_, objects) => expect(offered(objects, drain)).not.toContain('replace-pod dns-b'));
});

describe('a tool that gave up', () => {
  const release = (message: string) =>
    object('helmreleases.helm.toolkit.fluxcd.io', 'app', {
      status: {
        conditions: [
          condition('Stalled', 'True', '2h', { reason: 'RetriesExceeded' }),
          condition('Ready', 'False', '2h', { message }),
        ],
      },
    });
  const application = (message: string) =>
    object('applications.argoproj.io', 'app', {
      spec: { syncPolicy: { automated: {} } },
      status: { sync: { status: 'OutOfSync' }, operationState: { phase: 'Failed', message, startedAt: ago('2h') } },
    });

  test.each([
    'timeout waiting for: [Deployment/shop/app status: InProgress]',
    'failed early due to stalled resources: [Deployment/shop/app status: Failed]',
  ])('on a rollout is asked again only once that is over: %s', (error) => {
    const app = (replicas: number) =>
      object('Deployment', 'app', {
        spec: { replicas: 1 },
        status: { replicas, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 },
      });
    expect([offered(release(error), app(1)), offered(release(error), app(2))]).toEqual([['retry app'], []]);
  });

  describe.each([release, application])('on a webhook (%$)', (gaveUp) => {
    test.each([
      ['is back', NO_ENDPOINTS, webhook({ age: '1h' })],
      ['has only just come back', NO_ENDPOINTS, webhook({ age: '5m' })],
      ['has been restarted', UNTRUSTED, webhook({ age: '1h' })],
    ])('is asked again once the server %s', (_, error, server) => {
      expect(diagnosisOf([gaveUp(error), server]).incidents).toMatchObject([
        { type: 'still-waiting', advice: expect.stringContaining('does not try again'), fixes: [{ fix: 'retry' }] },
      ]);
    });

    test.each([
      ['is down', NO_ENDPOINTS, webhook({ age: '1h', unready: '1h' })],
      ['has not changed', UNTRUSTED, webhook()],
      ['was ready all along', NO_ENDPOINTS, webhook()],
    ])('is not while the server %s', (_, error, server) => {
      expect(offered(gaveUp(error), server)).not.toContain('retry app');
    });
  });
});

describe('a quota that counts finished pods', () => {
  const full = (resource = 'count/pods') => [
    object('ResourceQuota', 'team', { status: { hard: { 'count/pods': '3' }, used: { 'count/pods': '3' } } }),
    refused(`exceeded quota: team, requested: ${resource}=1, used: ${resource}=3, limited: ${resource}=3`),
  ];
  const finished = (owner?: string) => times(2, (n) => pod(`old-${n}`, { node: 'a', finished: 'Succeeded', owner }));
  const job = (...conditions) => object('Job', 'once', { status: { conditions } });
  const ended = [job(condition('Complete', 'True')), ...finished('Job/once')];

  test('gets room from those of an ended Job', () => {
    const [plan] = diagnosisOf([full(), ended, pod('live', { node: 'a' })]).incidents[0].fixes;
    expect(plan.steps.map(({ target }) => target.name)).toEqual(['old-0', 'old-1']);
    expect(plan.unblocks).toMatchObject([{ kind: 'ReplicaSet', name: 'web' }]);
  });

  test.each([
    ['the quota counts only live pods', full('pods'), ended],
    ['something else is used up too', full('count/pods=1,requests.cpu'), ended],
    ['their Job still counts them', full(), [job(), ...finished('Job/once')]],
    ['a workflow may still read them', full(), finished('Workflow/build')],
    ['someone made them by hand', full(), finished()],
  ])('gets no button where %s', (_, quota, pods) => expect(offered(quota, pods)).toEqual([]));
});

test.each([
  ['finalizer.acme.cert-manager.io', 'cert-manager-controller'],
  ['istio-finalizer.install.istio.io', 'istio-operator'],
  ['opentelemetrycollector.opentelemetry.io/finalizer', 'opentelemetry-operator'],
  ['operator.grafana.com/finalizer', 'grafana-operator'],
  ['chains.tekton.dev/pipelinerun', 'tekton-chains-controller'],
])('%s may be removed only once nothing runs %s', (finalizer, name) => {
  const held = object('challenges.acme.cert-manager.io', 'held', { deleted: '2h', finalizers: [finalizer] });
  const controller = object('Deployment', 'renamed', {
    spec: { replicas: 0, template: { spec: { containers: [{ name, image: 'mirror.example/app:1' }] } } },
  });
  expect([offered(held), offered(held, controller)]).toEqual([['remove-finalizer held'], []]);
});
