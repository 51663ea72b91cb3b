import { podsInNamespace, podsOnNode, podsWithAntiAffinity } from '../cluster/indexes.ts';
import { Namespace, Node, Pod } from '../cluster/kinds.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodTerm, Resources, Spread } from '../cluster/records/pod-placement.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { ifFound, known } from '../cluster/view.ts';
import { byName, distinct, groupBy } from '../model/order.ts';
import { type Context, oncePerRecord } from './context.ts';
import { isFinished, isTerminating } from './pods.ts';
import { CORDON, holds, matchesLabels, matchesTerms, selectorText, tolerates } from './scheduling.ts';

/** One demand of a pod that a node does not meet. */
export interface Obstacle {
  readonly reason:
    | 'node-selector'
    | 'node-affinity'
    | 'nodes-cordoned'
    | 'taint'
    | 'no-cpu'
    | 'no-memory'
    | 'no-resource'
    | 'host-port'
    | 'pod-affinity'
    | 'pod-anti-affinity'
    | 'topology-spread';
  /** The label, taint key, resource, port or topology key in question. */
  readonly what: string;
  /** For a resource: how much of it is free there. */
  readonly free?: number;
  /** The pod that is in the way. */
  readonly pod?: PodRecord;
}

interface Load {
  readonly used: Resources;
  readonly ports: ReadonlyMap<string, PodRecord>;
}

const loadOf = oncePerRecord(({ view }, node: NodeRecord): Load => {
  const pods = known(view.find(podsOnNode, node.name)).filter((pod) => !isFinished(pod));
  const used: Record<string, number> = { pods: pods.length };
  for (const { placement } of pods) {
    for (const [name, amount] of Object.entries(placement.requests)) used[name] = (used[name] ?? 0) + amount;
  }
  const listening = byName(pods.filter(({ placement }) => placement.hostPorts.length > 0));
  return {
    used,
    ports: new Map(listening.flatMap((pod) => pod.placement.hostPorts.map((port) => [port, pod] as const))),
  };
});

/** Which label that the pod asks for a node lacks. */
export function selectorObstacle({ placement }: PodRecord, node: NodeRecord): Obstacle | undefined {
  const unmet = placement.nodeSelector.find((requirement) => !holds(requirement, node.labels[requirement.key]));
  if (unmet) return { reason: 'node-selector', what: selectorText([unmet]) };
  if (matchesTerms(placement.terms, node)) return undefined;
  return { reason: 'node-affinity', what: placement.terms.map(selectorText).join(' or ') };
}

export function taintObstacles(pod: PodRecord, node: NodeRecord): Obstacle[] {
  const cordoned = node.cordoned && !tolerates(pod, CORDON);
  const taints = node.taints.filter(
    (taint) => taint.effect !== 'PreferNoSchedule' && taint.key !== CORDON.key && !tolerates(pod, taint),
  );
  return [
    ...(cordoned ? [{ reason: 'nodes-cordoned', what: '' } as const] : []),
    ...distinct(taints.map(({ key }) => key)).map((what) => ({ reason: 'taint', what }) as const),
  ];
}

/** Sums of fractions of a core are not exact. */
const ROUNDING = 1e-6;

function roomObstacles(context: Context, { placement }: PodRecord, node: NodeRecord): Obstacle[] {
  const { used, ports } = loadOf(context, node);
  const obstacles: Obstacle[] = [];
  // A node that reports no resources at all says nothing of its room.
  const requests =
    node.allocatable.cpu === undefined ? {} : { ...placement.requests, ...(node.allocatable.pods && { pods: 1 }) };
  for (const [what, amount] of Object.entries<number>(requests)) {
    const free = Math.max(0, (node.allocatable[what] ?? 0) - (used[what] ?? 0));
    const reason = what === 'cpu' || what === 'memory' ? (`no-${what}` as const) : 'no-resource';
    if (amount > free + ROUNDING) obstacles.push({ reason, what, free });
  }
  const port = placement.hostPorts.find((each) => ports.has(each));
  return port ? [...obstacles, { reason: 'host-port', what: port, pod: ports.get(port) }] : obstacles;
}

/** Gives, for any node, all that keeps the scheduler from placing the pod there. Volumes are not weighed. */
export function obstaclesFor(context: Context, pod: PodRecord): (node: NodeRecord) => Obstacle[] {
  const neighbours = interPodChecks(context, pod);
  return (node) =>
    distinct([
      selectorObstacle(pod, node),
      ...taintObstacles(pod, node),
      ...roomObstacles(context, pod, node),
      ...neighbours.map((check) => check(node)),
    ]);
}

type Check = (node: NodeRecord) => Obstacle | undefined;

function picks({ view }: Context, term: PodTerm, owner: PodRecord, other: PodRecord): boolean {
  const { selector, namespaces, namespaceSelector, sameLabels } = term;
  const { namespace = '', labels } = other;
  const inScope = namespaceSelector
    ? namespaces.includes(namespace) ||
      matchesLabels(namespaceSelector, ifFound(view.get(Namespace, namespace))?.labels ?? {})
    : namespaces.length > 0
      ? namespaces.includes(namespace)
      : namespace === owner.namespace;
  const isAlike = (label: string): boolean => (owner.labels[label] ?? labels[label]) === labels[label];
  return inScope && selector !== undefined && matchesLabels(selector, labels) && sameLabels.every(isAlike);
}

/** The placed pods among these, by the value that their nodes have for a topology key. */
function byDomain({ view }: Context, pods: readonly PodRecord[], topologyKey: string): Map<string, PodRecord[]> {
  const domainOf = ({ nodeName = '' }: PodRecord): string =>
    ifFound(view.get(Node, nodeName))?.labels[topologyKey] ?? '';
  const domains = groupBy(byName(pods.filter((pod) => pod.nodeName && !isFinished(pod))), domainOf);
  domains.delete('');
  return domains;
}

function pickedBy(context: Context, term: PodTerm, pod: PodRecord): PodRecord[] {
  const { view } = context;
  const namespaces = term.namespaces.length > 0 ? term.namespaces : [pod.namespace ?? ''];
  const pods = term.namespaceSelector
    ? known(view.list(Pod))
    : namespaces.flatMap((name) => known(view.find(podsInNamespace, name)));
  return pods.filter((other) => other !== pod && picks(context, term, pod, other));
}

function repelledBy(context: Context, pods: readonly PodRecord[], what: string): Check {
  const domains = byDomain(context, pods, what);
  return (node) => {
    const pod = domains.get(node.labels[what] ?? '')?.[0];
    return pod && { reason: 'pod-anti-affinity', what, pod };
  };
}

function interPodChecks(context: Context, pod: PodRecord): Check[] {
  const { affinity, antiAffinity, spread } = pod.placement;
  const attracted = affinity.map((term): Check => {
    const domains = byDomain(context, pickedBy(context, term, pod), term.topologyKey);
    // The first pod of a group that wants to stay together may go anywhere.
    const isFirst = domains.size === 0 && picks(context, term, pod, pod);
    const what = `${selectorText(term.selector ?? [])} in the same ${term.topologyKey}`;
    return (node) =>
      isFirst || domains.has(node.labels[term.topologyKey] ?? '') ? undefined : { reason: 'pod-affinity', what };
  });
  const repelling = known(context.view.find(podsWithAntiAffinity, '*')).flatMap((other) =>
    other.placement.antiAffinity
      .filter((term) => other !== pod && picks(context, term, other, pod))
      .map(({ topologyKey }) => ({ other, topologyKey })),
  );
  return [
    ...attracted,
    ...antiAffinity.map((term) => repelledBy(context, pickedBy(context, term, pod), term.topologyKey)),
    ...[...groupBy(repelling, ({ topologyKey }) => topologyKey)].map(([key, group]) =>
      repelledBy(
        context,
        group.map(({ other }) => other),
        key,
      ),
    ),
    ...spread.map((constraint) => spreadCheck(context, constraint, pod)),
  ];
}

/** How many of the pods that a spread constraint picks are in each domain that it counts. */
export function spreadCounts(context: Context, spread: Spread, pod: PodRecord): Map<string, number> {
  const counted = known(context.view.list(Node)).filter(
    (node) =>
      !(spread.honorsAffinity && selectorObstacle(pod, node)) &&
      !(spread.honorsTaints && taintObstacles(pod, node).length > 0),
  );
  const names = new Set(counted.map(({ name }) => name));
  const pods = pickedBy(context, spread, pod).filter(
    (other) => !isTerminating(other) && names.has(other.nodeName ?? ''),
  );
  const domains = byDomain(context, pods, spread.topologyKey);
  return new Map(
    distinct(counted.map(({ labels }) => labels[spread.topologyKey])).map((domain) => [
      domain,
      domains.get(domain)?.length ?? 0,
    ]),
  );
}

function spreadCheck(context: Context, spread: Spread, pod: PodRecord): Check {
  const counts = spreadCounts(context, spread, pod);
  const fewest = counts.size < spread.minDomains ? 0 : [...counts.values()].reduce((a, b) => Math.min(a, b));
  const itself = Number(picks(context, spread, pod, pod));
  return (node) => {
    const domain = node.labels[spread.topologyKey];
    const fits = domain !== undefined && (counts.get(domain) ?? 0) + itself - fewest <= spread.maxSkew;
    return fits ? undefined : { reason: 'topology-spread', what: spread.topologyKey };
  };
}
