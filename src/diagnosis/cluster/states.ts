import { podsInNamespace } from '../../cluster/indexes.ts';
import type { Kind } from '../../cluster/kind.ts';
import {
  Event,
  Lease,
  Namespace,
  Node,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  Service,
} from '../../cluster/kinds.ts';
import { conditionOf, type Meta } from '../../cluster/records/meta.ts';
import type { ApiServiceRecord } from '../../cluster/records/namespaces.ts';
import type { LeaseRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { RouteRecord } from '../../cluster/records/routes.ts';
import type { ServiceRecord } from '../../cluster/records/services.ts';
import type { WebhooksRecord } from '../../cluster/records/webhooks.ts';
import { ifFound, isFound, known, lookUpRef } from '../../cluster/view.ts';
import { distinct, groupBy } from '../../lib/order.ts';
import { count, listed } from '../../lib/words.ts';
import { isShort } from '../../model/impact.ts';
import { byName, formatRef, type Ref } from '../../model/ref.ts';
import { matchesLabels } from '../../scheduling/constraints.ts';
import { oncePerScan } from '../engine/context.ts';
import { errorsOf } from '../engine/statements.ts';
import {
  edgesToServer,
  edgeToPod,
  failing,
  type KindRule,
  nameOf,
  type Scan,
  type Status,
  waiting,
} from '../engine/vertex.ts';
import { isReady } from '../nodes/nodes.ts';
import { isLive, unsettledPods } from '../pods/pods.ts';
import { impactOf } from '../workloads/impact.ts';
import { portMismatch, selectorMismatch } from '../workloads/services.ts';
import { WORKLOAD_KINDS, workloadOf, workloadRecord } from '../workloads/workloads.ts';
import { silentComponents } from './control-plane.ts';
import { routeKinds, serviceOf } from './hosts.ts';
import { serverOf } from './webhooks.ts';

export function isPending({ type, hasAddress, deletedAt }: ServiceRecord): boolean {
  return type === 'LoadBalancer' && !hasAddress && deletedAt === undefined;
}

const servedClasses = oncePerScan(
  ({ view }) =>
    new Set(
      known(view.list(Service))
        .filter(({ hasAddress }) => hasAddress)
        .map((each) => each.loadBalancerClass),
    ),
);

function serviceStatus(scan: Scan, service: ServiceRecord): Status {
  const { view } = scan;
  const { selector, namespace = '' } = service;
  if (selector.length === 0)
    return { health: 'unread', text: 'has no selector, and stuckbot does not read its endpoints' };
  if (view.find(podsInNamespace, namespace) === 'unread')
    return { health: 'unread', text: 'has pods that were not read' };
  const { pods, workload } = serverOf(view, service);
  if (pods.length === 0) {
    return workload
      ? { health: 'waiting', text: 'has no pods behind it', parts: [workload] }
      : { health: 'failing', text: selectorMismatch(view, service) };
  }
  const mismatch = portMismatch(service, pods);
  if (mismatch) return { health: 'failing', text: mismatch };
  // A pod that is gone or was never made shows only in its workload.
  const workloads = WORKLOAD_KINDS.flatMap((kind) => known(view.list(kind))).filter(
    (each) => each.namespace === namespace && matchesLabels(selector, each.template.labels),
  );
  const short = impactOf(scan, [...workloads, ...distinct(pods.map((pod) => workloadOf(view, pod)))], 0).filter(
    isShort,
  );
  const ready = pods.filter((pod) => pod.ready).length;
  return {
    health: ready > 0 ? undefined : 'waiting',
    text: `has ${ready} of ${count(pods.length, 'pod')} ready behind it`,
    parts: [...pods, ...short.map(({ object }) => object)],
  };
}

export const serviceRule: KindRule<ServiceRecord> = {
  reads: () => [Event],
  state: (_, service) => isPending(service) && waiting('has no address', service.createdAt),
  status: serviceStatus,

  edges(scan, service) {
    if (!isPending(service)) return [];
    const pods = scan.integrations.flatMap((each) =>
      each.balances
        ? unsettledPods(scan).filter((pod) => isLive(pod) && !pod.ready && each.balances?.(pod, service))
        : [],
    );
    return byName(pods).map(edgeToPod);
  },

  expected(scan, service) {
    if (!isPending(service)) return undefined;
    const rule = 'no-address-needed';
    if (service.hasExternalIps) return { rule, text: 'serves on its externalIPs' };
    const { loadBalancerClass, finalizers } = service;
    const unserved =
      loadBalancerClass &&
      !servedClasses(scan).has(loadBalancerClass) &&
      finalizers.length === 0 &&
      errorsOf(scan.view, service).length === 0;
    return unserved
      ? { rule, text: `has the loadBalancerClass ${loadBalancerClass}, which nothing here serves` }
      : undefined;
  },
};

/** A route or a webhook only passes requests on, so it is as well as the Services that get them. */
function statusBehind(services: readonly (Ref | undefined)[]): Status {
  const parts = [...groupBy(distinct(services), formatRef).values()].map(([service]) => service);
  return parts.length > 0
    ? { text: `leads to ${listed(parts.map(nameOf))}`, parts }
    : { health: 'unread', text: 'names no Service, so stuckbot cannot see what serves it' };
}

export const routeRule: KindRule<RouteRecord> = {
  status: (_, route) => statusBehind(route.backends.map((backend) => serviceOf(route, backend))),
};

export const webhooksRule: KindRule<WebhooksRecord> = {
  reads: () => [Service, Namespace, Pod, ...WORKLOAD_KINDS],
  status: (_, { webhooks }) => statusBehind(webhooks.map(({ service }) => service)),
  edges({ view }, { webhooks }) {
    const services = groupBy(
      distinct(webhooks.filter(({ failsClosed }) => failsClosed).map(({ service }) => service)),
      formatRef,
    );
    const servers = [...services.values()].map(([service]) => serverOf(view, service)).filter(({ down }) => down);
    return servers.flatMap(({ pods, workload }) => edgesToServer(pods, workload));
  },
};

export const controlPlaneRule: KindRule<LeaseRecord> = {
  reads: () => [Pod],
  state(scan, { name }) {
    const silent = silentComponents(scan).find(({ component }) => component.name === name);
    return silent && failing('is not renewed', silent.since);
  },
  /** A leader names itself after its node. */
  edges({ view }, lease) {
    const [nodeName = ''] = lease.holder?.split('_') ?? [];
    const node = ifFound(view.get(Node, nodeName));
    return node && !isReady(node)
      ? [{ on: node, reason: `${lease.name} ran on ${node.name}`, since: lease.renewedAt }]
      : [];
  },
};

export const apiServiceRule: KindRule<ApiServiceRecord> = {
  state(_, api) {
    const { status, since } = conditionOf(api, 'Available') ?? {};
    return status !== 'True' && failing('is not Available', since);
  },
  status: () => ({ text: 'is Available' }),
};

/** Whether it counts for its namespace by itself. What a workload owns counts through that workload. */
function standsAlone(scan: Scan, object: Meta): boolean {
  const { view } = scan;
  const { kind, owner, deletedAt } = object;
  if (deletedAt !== undefined) return true;
  if (kind === Pod.name) {
    const workload = workloadOf(view, object as PodRecord);
    return isLive(object as PodRecord) && !(workload && isFound(workloadRecord(view, workload)));
  }
  // Unused Services, routes and PDBs are common, and the pods of the others count already.
  if (kind === Service.name) return isPending(object as ServiceRecord);
  if ([PodDisruptionBudget, ...routeKinds(scan)].some(({ name }) => name === kind)) return false;
  return !(owner && ['Deployment', 'CronJob'].includes(owner.kind) && isFound(lookUpRef(view, owner)));
}

export const namespaceRule: KindRule = {
  status(scan, { name }) {
    const { view } = scan;
    const contents = view.kinds
      .filter((kind) => kind.namespaced && kind.name !== Lease.name && kind.id !== Event.id)
      .flatMap((kind) => known(view.list(kind)).filter(({ namespace }) => namespace === name));
    const unread = [Pod, PersistentVolumeClaim].filter((kind: Kind) => view.get(kind, '', name) === 'unread');
    const parts = contents.filter((object) => standsAlone(scan, object));
    return unread.length > 0
      ? { health: 'unread', text: `was not wholly read: no ${listed(unread.map((kind) => kind.plural))}`, parts }
      : { text: `has ${count(contents.filter(({ kind }) => kind === Pod.name).length, 'pod')}`, parts };
  },
};
