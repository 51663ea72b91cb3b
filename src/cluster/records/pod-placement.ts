import type {
  V1Container,
  V1PodAffinityTerm,
  V1PodSpec,
  V1PodStatus,
  V1TopologySpreadConstraint,
} from '@kubernetes/client-node';
import { gather } from '../../lib/order.ts';
import { parseQuantity } from '../../lib/quantity.ts';
import type { Fields, Key } from './fields.ts';
import { readEqualities, readNodeTerms, readOptionalSelector, type Selector } from './selectors.ts';
import { share } from './share.ts';

/** By resource name, in cores, bytes or pieces. */
export type Resources = Readonly<Record<string, number>>;

export interface Toleration {
  readonly key?: string;
  readonly operator: string;
  readonly value?: string;
  readonly effect?: string;
  readonly seconds?: number;
}

/** Picks other pods, and the node label by which they count as near. */
export interface PodTerm {
  /** Without one it picks no pod. */
  readonly selector?: Selector;
  readonly topologyKey: string;
  readonly namespaces: readonly string[];
  readonly namespaceSelector?: Selector;
  /** Labels in which the other pod must equal this one. */
  readonly sameLabels: readonly string[];
}

export interface Spread extends PodTerm {
  readonly maxSkew: number;
  readonly minDomains: number;
  readonly honorsTaints: boolean;
  readonly honorsAffinity: boolean;
}

/** What a pod demands of a node. Preferences are left out, since they rule out none. */
export interface Placement {
  readonly nodeSelector: Selector;
  /** Required node affinity. */
  readonly terms: readonly Selector[];
  readonly affinity: readonly PodTerm[];
  readonly antiAffinity: readonly PodTerm[];
  readonly spread: readonly Spread[];
  readonly requests: Resources;
  readonly hostNetwork: boolean;
  /** Such as `9100/TCP`. */
  readonly hostPorts: readonly string[];
  readonly scheduler: string;
  readonly priority: number;
}

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

export function readTolerations(spec: Fields<V1PodSpec>): readonly Toleration[] {
  return share(
    spec.each('tolerations', (toleration) => ({
      key: toleration.text('key'),
      operator: toleration.text('operator') ?? 'Equal',
      value: toleration.text('value'),
      effect: toleration.text('effect'),
      seconds: toleration.number('tolerationSeconds'),
    })),
  );
}

export function readResources<Model>(parent: Fields<Model>, key: Key<Model>): Resources {
  const map = parent.at(key);
  const resources: Record<string, number> = {};
  for (const name of map.keys()) resources[name] = parseQuantity(map.text(name)) || 0;
  return resources;
}

export function readPlacement(spec: Fields<V1PodSpec>): Placement {
  const affinity = spec.at('affinity');
  const hostNetwork = spec.flag('hostNetwork') ?? false;
  return share({
    nodeSelector: readEqualities(spec, 'nodeSelector'),
    terms: readNodeTerms(affinity.at('nodeAffinity').at(REQUIRED)),
    affinity: affinity.at('podAffinity').each(REQUIRED, readPodTerm),
    antiAffinity: affinity.at('podAntiAffinity').each(REQUIRED, readPodTerm),
    spread: spec
      .list('topologySpreadConstraints')
      .filter((each) => each.text('whenUnsatisfiable') !== 'ScheduleAnyway')
      .map(readSpread),
    requests: readRequests(spec, requestsOf),
    hostNetwork,
    hostPorts: gather([...spec.list('initContainers').filter(isSidecar), ...spec.list('containers')], (container) =>
      readHostPorts(container, hostNetwork),
    ),
    scheduler: spec.text('schedulerName') ?? 'default-scheduler',
    priority: spec.number('priority') ?? 0,
  });
}

function readPodTerm(term: Fields<V1PodAffinityTerm>): PodTerm {
  return {
    selector: readOptionalSelector(term, 'labelSelector'),
    topologyKey: term.text('topologyKey') ?? '',
    namespaces: term.texts('namespaces'),
    namespaceSelector: readOptionalSelector(term, 'namespaceSelector'),
    sameLabels: term.texts('matchLabelKeys'),
  };
}

function readSpread(spread: Fields<V1TopologySpreadConstraint>): Spread {
  return {
    ...readPodTerm(spread as Fields),
    maxSkew: spread.number('maxSkew') ?? 1,
    minDomains: spread.number('minDomains') ?? 1,
    honorsTaints: spread.text('nodeTaintsPolicy') === 'Honor',
    honorsAffinity: spread.text('nodeAffinityPolicy') !== 'Ignore',
  };
}

function readHostPorts(container: Fields<V1Container>, hostNetwork: boolean): readonly string[] {
  return gather(container.list('ports'), (port) => {
    const number = port.number('hostPort') || (hostNetwork && port.number('containerPort'));
    return number ? [`${number}/${port.text('protocol') ?? 'TCP'}`] : [];
  });
}

function isSidecar(container: Fields<V1Container>): boolean {
  return container.text('restartPolicy') === 'Always';
}

function requestsOf(part: Fields): Resources {
  return readResources(part.at('resources'), 'requests');
}

/** Of each resource, the largest amount. */
export function largestOf(...all: readonly Resources[]): Resources {
  const largest: Record<string, number> = {};
  for (const resources of all) {
    for (const name in resources) largest[name] = Math.max(largest[name] ?? 0, resources[name] ?? 0);
  }
  return largest;
}

/** What a pod takes up of its node while it is resized: the largest of the wanted, allocated and actual requests. */
export function readResizing(spec: Fields<V1PodSpec>, status: Fields<V1PodStatus>): Resources | undefined {
  const statuses = [...status.list('initContainerStatuses'), ...status.list('containerStatuses')];
  const reportOf = (part: Fields): Fields | undefined =>
    part === spec ? status : statuses.find((each) => each.text('name') === part.text('name'));
  if (!statuses.some((each) => each.has('resources') || each.has('allocatedResources'))) return undefined;
  const wanted = readRequests(spec, requestsOf);
  const isInfeasible = status
    .list('conditions')
    .some((each) => each.text('type') === 'PodResizePending' && each.text('reason') === 'Infeasible');
  const held = readRequests(spec, (part) => {
    const report = reportOf(part);
    if (!report?.has('resources') && !report?.has('allocatedResources')) return requestsOf(part);
    const granted = largestOf(readResources(report, 'allocatedResources'), requestsOf(report));
    return isInfeasible ? granted : largestOf(requestsOf(part), granted);
  });
  return Object.keys({ ...wanted, ...held }).some((name) => held[name] !== wanted[name]) ? held : undefined;
}

/** The names of its ResourceClaims. One that its template has not yet made has an empty name. */
export function readResourceClaims(spec: Fields<V1PodSpec>, status: Fields<V1PodStatus>): readonly string[] {
  return spec.each('resourceClaims', (claim) => {
    const made = status.list('resourceClaimStatuses').find((each) => each.text('name') === claim.text('name'));
    return claim.text('resourceClaimName') ?? made?.text('resourceClaimName') ?? '';
  });
}

/** As the scheduler counts: init containers run one by one, beside the sidecars that came before them. */
function readRequests(spec: Fields<V1PodSpec>, amountOf: (part: Fields) => Resources): Resources {
  const total: Record<string, number> = {};
  const peak: Record<string, number> = {};
  const add = (resources: Resources): void => {
    for (const name in resources) total[name] = (total[name] ?? 0) + (resources[name] ?? 0);
  };
  for (const container of spec.list('initContainers')) {
    const requests = amountOf(container);
    for (const name in requests) peak[name] = Math.max(peak[name] ?? 0, (total[name] ?? 0) + (requests[name] ?? 0));
    if (isSidecar(container)) add(requests);
  }
  for (const container of spec.list('containers')) add(amountOf(container));
  for (const name in peak) total[name] = Math.max(total[name] ?? 0, peak[name] ?? 0);
  if (spec.has('resources')) Object.assign(total, amountOf(spec));
  if (spec.has('overhead')) add(readResources(spec, 'overhead'));
  return total;
}
