import { attachment, disk, event, node, object, pod } from './objects.ts';

export const HANG = 'rpc error: code = DeadlineExceeded desc = context deadline exceeded';

export const waitingPod = (name = 'db-0', options = {}) =>
  pod(name, {
    node: 'w1',
    claims: ['data'],
    owner: 'StatefulSet/db',
    waiting: 'ContainerCreating',
    age: '20m',
    ...options,
  });

export const failingAttach = (attachError = HANG, more = {}) =>
  attachment('pv-data', 'w1', { attachError, age: '20m', ...more });

export const withoutAddress = (waiting, error = 'failed to setup network for sandbox: no IP addresses available') => [
  waiting,
  event(waiting, 'FailedCreatePodSandBox', `Failed to create pod sandbox: ${error}`, { first: '19m', count: 9 }),
];

export const sandboxChanged = (waiting, options = {}) =>
  event(waiting, 'SandboxChanged', 'Pod sandbox changed, it will be killed and re-created.', {
    type: 'Normal',
    first: '19m',
    count: 90,
    ...options,
  });

/** The disk of db-0 does not attach to w1. */
export const MOVE = {
  fix: 'move-pod',
  subject: { kind: 'Node', name: 'w1' },
  parts: {
    node: node('w1'),
    other: node('w2'),
    set: object('StatefulSet', 'db', { spec: { replicas: 1 } }),
    pod: waitingPod(),
    disk: disk('data'),
    attachment: failingAttach(),
  },
};

export const hook = (name: string, more = {}) => ({
  name,
  clientConfig: { service: { name: 'policy', namespace: 'shop' } },
  rules: [{ apiGroups: [''], resources: ['pods'], operations: ['CREATE'] }],
  ...more,
});

export const hooks = (webhooks, annotations?) =>
  object('ValidatingWebhookConfiguration', 'policy', { annotations }, { webhooks });

export const policyServer = (options = {}) => pod('policy-1', { node: 'w1', labels: { app: 'policy' }, ...options });

/** Two webhooks whose server is not ready. */
export const BYPASS = {
  fix: 'bypass-webhook',
  subject: { kind: 'Webhook', name: 'pods.example' },
  parts: {
    node: node('w1'),
    hooks: hooks([hook('other.example'), hook('pods.example')]),
    service: object('Service', 'policy', { spec: { selector: { app: 'policy' } } }),
    server: policyServer({ unready: '20m' }),
  },
};
