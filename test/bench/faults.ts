import { databasesOn, range, type Sickness, serviceOn } from './fleet.ts';
import * as make from './objects.ts';

const BEGAN = make.timeOf(make.DIED - 20 * 60_000);

function warning({ kind, metadata }, reason: string, message: string, turn = 0) {
  const { name, namespace, uid } = metadata;
  const times = { firstTimestamp: BEGAN, lastTimestamp: make.timeOf(make.STARTED), count: 30 };
  const body = { involvedObject: { kind, name, namespace, uid }, type: 'Warning', reason, message, ...times };
  return make.object('v1', 'Event', { name: `${name}.${turn}`, namespace }, body);
}

/** One more pod of a workload that has others on this node. */
function extraPod(host: number, turn: number, what: string, status: object) {
  const plan = serviceOn(host, turn % 24);
  const pod = make.pod({ ...plan, name: `${plan.name}-${what}-${turn}` });
  return { ...pod, metadata: { ...pod.metadata, creationTimestamp: BEGAN }, status };
}

function pending(host: number, turn: number) {
  const message = '0/1000 nodes are available: 1000 Insufficient cpu.';
  const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', lastTransitionTime: BEGAN };
  const pod = extraPod(host, turn, 'pending', { phase: 'Pending', conditions: [{ ...condition, message }] });
  const containers = [{ name: 'server', image: 'images.example/server:v7', resources: { requests: { cpu: '64' } } }];
  return [{ ...pod, spec: { containers } }, warning(pod, 'FailedScheduling', message)];
}

function evicted(host: number, turn: number) {
  const message = 'The node was low on resource: memory.';
  const conditions = [{ type: 'Ready', status: 'False', lastTransitionTime: BEGAN }];
  return [extraPod(host, turn, 'evicted', { phase: 'Failed', reason: 'Evicted', message, conditions })];
}

/** Each asks for a storage class of its own that does not exist, so each is an incident. */
function claim(host: number, turn: number) {
  const name = `scratch-${host}-${turn}`;
  const metadata = { name, namespace: serviceOn(host, turn).namespace, creationTimestamp: BEGAN };
  const body = { spec: { storageClassName: name }, status: { phase: 'Pending' } };
  const made = make.object('v1', 'PersistentVolumeClaim', metadata, body);
  return [made, warning(made, 'ProvisioningFailed', `storageclass.storage.k8s.io "${name}" not found`)];
}

function namespace(host: number, turn: number) {
  const message = 'Some resources are remaining: widgets.acme.example has 3 resource instances';
  const conditions = [{ type: 'NamespaceContentRemaining', status: 'True', message, lastTransitionTime: BEGAN }];
  const metadata = { name: `preview-${host}-${turn}`, deletionTimestamp: BEGAN };
  return [make.object('v1', 'Namespace', metadata, { status: { phase: 'Terminating', conditions } })];
}

function probe(host: number, turn: number) {
  return [warning(make.pod(serviceOn(host, turn % 24)), 'Unhealthy', 'Liveness probe failed: timeout', turn)];
}

function budgets(host: number) {
  return databasesOn(host).map(({ owner, namespace: where }) => {
    const spec = { minAvailable: 1, selector: { matchLabels: { 'app.kubernetes.io/instance': owner } } };
    const status = { disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1 };
    return make.object('policy/v1', 'PodDisruptionBudget', { name: owner, namespace: where }, { spec, status });
  });
}

type Maker = (host: number, turn: number) => object[];

const onEachNode =
  (...parts: [number, Maker][]) =>
  (host: number) =>
    parts.flatMap(([count, maker]) => range(count).flatMap((turn) => maker(host, turn)));

export const SICKNESSES: Record<string, Sickness> = {
  /** A tenth of the pods are unwell, and there is more than one incident for each node. */
  mix: {
    finds: 'claim-pending',
    objects: onEachNode([1, pending], [2, evicted], [1, claim], [10, probe]),
  },
  zone: { finds: 'mass-outage', isDead: (host) => host % 3 === 0 },
  pending: { finds: 'pod-unschedulable', objects: onEachNode([10, pending]) },
  events: { finds: 'node-down', objects: onEachNode([100, probe]) },
  drains: {
    finds: 'drain-blocked',
    isDraining: (host) => host % 2 === 1,
    objects: budgets,
  },
  claims: { finds: 'claim-pending', objects: onEachNode([5, claim]) },
  namespaces: { finds: 'namespace-deleting', objects: onEachNode([2, namespace]) },
  evicted: { finds: 'evicted-pods', objects: onEachNode([50, evicted]) },
};
