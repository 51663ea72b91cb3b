import { podsInNamespace, podsWithAntiAffinity } from '../cluster/indexes.ts';
import { Namespace, Pod } from '../cluster/kinds.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodTerm, Spread } from '../cluster/records/pod-placement.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { ifFound, known } from '../cluster/view.ts';
import { type Context, oncePerRecord, oncePerScan } from '../diagnosis/engine/context.ts';
import { isFinished, isTerminating } from '../diagnosis/pods/pods.ts';
import { selectedBy, selecting } from '../diagnosis/workloads/label-search.ts';
import { distinct, groupBy } from '../lib/order.ts';
import { byName } from '../model/ref.ts';
import { namespacesOf, SchedulingState } from './cluster-state.ts';
import { CORDON, holds, matchesLabels, matchesTerms, selectorText, tolerates } from './constraints.ts';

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

/** Which label that the pod asks for a node lacks. */
export function selectorObstacle({ placement }: PodRecord, node: NodeRecord): Obstacle | undefined {
  const unmet = placement.nodeSelector.find((requirement) => !holds(requirement, node.labels[requirement.key]));
  if (unmet) return { reason: 'node-selector', what: selectorText([unmet]) };
  if (matchesTerms(placement.terms, node)) return undefined;
  return { reason: 'node-affinity', what: placement.terms.map(selectorText).join(' or ') };
}

export function taintObstacles(pod: PodRecord, node: NodeRecord): Obstacle[] {
  if (!node.cordoned && node.taints.length === 0) return [];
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
const SHORT_OF: Readonly<Record<string, Obstacle['reason']>> = { cpu: 'no-cpu', memory: 'no-memory' };

function roomObstacles(state: SchedulingState, { placement }: PodRecord, node: NodeRecord): Obstacle[] {
  const { used, ports } = state.loadOf(node);
  const { allocatable } = node;
  const obstacles: Obstacle[] = [];
  const need = (what: string, amount = 0): void => {
    const free = Math.max(0, (allocatable[what] ?? 0) - (used[what] ?? 0));
    if (amount > free + ROUNDING) obstacles.push({ reason: SHORT_OF[what] ?? 'no-resource', what, free });
  };
  // A node that reports no resources at all says nothing of its room.
  if (allocatable.cpu !== undefined) {
    for (const what in placement.requests) need(what, placement.requests[what]);
    if (allocatable.pods) need('pods', 1);
  }
  const port = placement.hostPorts.find((each) => ports.has(each));
  return port ? [...obstacles, { reason: 'host-port', what: port, pod: ports.get(port) }] : obstacles;
}

/** What keeps a pod off a node, leaving aside its rules about other pods and theirs about it. */
export function ownObstacles(state: SchedulingState, pod: PodRecord, node: NodeRecord): Obstacle[] {
  const selector = selectorObstacle(pod, node);
  return [...(selector ? [selector] : []), ...taintObstacles(pod, node), ...roomObstacles(state, pod, node)];
}

/** Gives, for any node, all that keeps the scheduler from placing the pod there. Volumes are not weighed. */
export function obstaclesFor(
  context: Context,
  pod: PodRecord,
  state = new SchedulingState(context),
): (node: NodeRecord) => Obstacle[] {
  const neighbours = interPodChecks(state, pod);
  return (node) => [...ownObstacles(state, pod, node), ...neighbours.flatMap((check) => check(node) ?? [])];
}

/** Whether a rule of its own, or of another pod, ties its place to other pods. If not, only its demands decide. */
export function dependsOnOtherPods(context: Context, pod: PodRecord): boolean {
  const { affinity, antiAffinity, spread } = pod.placement;
  const hasRules = affinity.length + antiAffinity.length + spread.length > 0;
  return hasRules || repellers(new SchedulingState(context), pod).length > 0;
}

/** Whether it must run near the pods of its own kind, such as its own earlier copy. */
export function hasSelfAffinity(context: Context, pod: PodRecord): boolean {
  const { affinity } = pod.placement;
  return affinity.length > 0 && affinity.every((term) => picks(new SchedulingState(context), term, pod, pod));
}

type Check = (node: NodeRecord) => Obstacle | undefined;

function picks({ view }: SchedulingState, term: PodTerm, owner: PodRecord, other: PodRecord): boolean {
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
function byDomain(state: SchedulingState, pods: readonly PodRecord[], topologyKey: string): Map<string, PodRecord[]> {
  const domainOf = ({ nodeName = '' }: PodRecord): string => state.node(nodeName)?.labels[topologyKey] ?? '';
  const domains = groupBy(byName(pods.filter((pod) => pod.nodeName && !isFinished(pod))), domainOf);
  domains.delete('');
  return domains;
}

/** A simulation asks about the same pod many times, so the view is searched once. */
const pickedInView = oncePerRecord<PodRecord, Map<PodTerm, PodRecord[]>>(() => new Map());

function pickedBy(state: SchedulingState, term: PodTerm, pod: PodRecord): PodRecord[] {
  const { view, context } = state;
  const isPicked = (other: PodRecord): boolean => other !== pod && picks(state, term, pod, other);
  const namespaces = namespacesOf(term, pod);
  const search = (): readonly PodRecord[] => {
    const listings = namespaces?.map((name) => view.find(podsInNamespace, name)) ?? [view.list(Pod)];
    return listings.flatMap((listing) => (term.selector ? selectedBy(view, known(listing), term.selector) : []));
  };
  const byTerm = pickedInView(context, pod);
  const pods = byTerm.get(term) ?? search().filter(isPicked);
  byTerm.set(term, pods);
  return [...state.remaining(pods), ...state.placedIn(namespaces).filter(isPicked)];
}

function repelledBy(state: SchedulingState, pods: readonly PodRecord[], what: string): Check {
  const domains = byDomain(state, pods, what);
  return (node) => {
    const pod = domains.get(node.labels[what] ?? '')?.[0];
    return pod && { reason: 'pod-anti-affinity', what, pod };
  };
}

/** The scheduler counts only pods that match every affinity term. */
function affinityChecks(state: SchedulingState, pod: PodRecord): Check[] {
  const { affinity } = pod.placement;
  const matchesAll = (other: PodRecord): boolean => affinity.every((term) => picks(state, term, pod, other));
  const partners = affinity[0] ? pickedBy(state, affinity[0], pod).filter(matchesAll) : [];
  const terms = affinity.map((term) => ({ term, domains: byDomain(state, partners, term.topologyKey) }));
  // The first pod of a group that wants to stay together may go to any domain.
  const isFirst = terms.every(({ domains }) => domains.size === 0) && matchesAll(pod);
  return terms.map(({ term, domains }) => {
    const what = `${selectorText(term.selector ?? [])} in the same ${term.topologyKey}`;
    return (node) => {
      const domain = node.labels[term.topologyKey];
      return domain !== undefined && (isFirst || domains.has(domain)) ? undefined : { reason: 'pod-affinity', what };
    };
  });
}

/** Each anti-affinity term in the cluster, once for each pod that has it. */
const antiAffinityTerms = oncePerScan(({ view }) =>
  known(view.find(podsWithAntiAffinity, '*')).flatMap((pod) =>
    pod.placement.antiAffinity.map(({ selector }) => ({ pod, selector })),
  ),
);

interface Repeller {
  readonly other: PodRecord;
  readonly topologyKey: string;
}

function repellersAmong(state: SchedulingState, others: readonly PodRecord[], pod: PodRecord): Repeller[] {
  return others.flatMap((other) =>
    other.placement.antiAffinity
      .filter((term) => other !== pod && picks(state, term, other, pod))
      .map(({ topologyKey }) => ({ other, topologyKey })),
  );
}

const repellersInView = oncePerRecord((context, pod: PodRecord) => {
  const terms = selecting(context.view, antiAffinityTerms(context), pod.labels);
  const repelling = repellersAmong(new SchedulingState(context), distinct(terms.map((term) => term.pod)), pod);
  return distinct(repelling.map(({ other }) => other));
});

/** The other pods whose anti-affinity picks this one. */
function repellers(state: SchedulingState, pod: PodRecord): Repeller[] {
  const others = [...state.remaining(repellersInView(state.context, pod)), ...state.repelling(pod.namespace)];
  return repellersAmong(state, others, pod);
}

function interPodChecks(state: SchedulingState, pod: PodRecord): Check[] {
  const { antiAffinity, spread } = pod.placement;
  return [
    ...affinityChecks(state, pod),
    ...antiAffinity.map((term) => repelledBy(state, pickedBy(state, term, pod), term.topologyKey)),
    ...[...groupBy(repellers(state, pod), ({ topologyKey }) => topologyKey)].map(([key, group]) =>
      repelledBy(
        state,
        group.map(({ other }) => other),
        key,
      ),
    ),
    ...spread.map((constraint) => spreadCheck(state, constraint, pod)),
  ];
}

/** How many of the pods that a spread constraint picks are in each domain that it counts. */
export function spreadCounts(state: SchedulingState, spread: Spread, pod: PodRecord): Map<string, number> {
  const counted = state
    .nodes()
    .filter(
      (node) =>
        pod.placement.spread.every(({ topologyKey }) => topologyKey in node.labels) &&
        !(spread.honorsAffinity && selectorObstacle(pod, node)) &&
        !(spread.honorsTaints && taintObstacles(pod, node).length > 0),
    );
  const names = new Set(counted.map(({ name }) => name));
  const pods = pickedBy(state, spread, pod).filter((other) => !isTerminating(other) && names.has(other.nodeName ?? ''));
  const domains = byDomain(state, pods, spread.topologyKey);
  return new Map(
    distinct(counted.map(({ labels }) => labels[spread.topologyKey])).map((domain) => [
      domain,
      domains.get(domain)?.length ?? 0,
    ]),
  );
}

function spreadCheck(state: SchedulingState, spread: Spread, pod: PodRecord): Check {
  const counts = spreadCounts(state, spread, pod);
  const fewest = counts.size < spread.minDomains ? 0 : [...counts.values()].reduce((a, b) => Math.min(a, b));
  const itself = Number(picks(state, spread, pod, pod));
  return (node) => {
    const domain = node.labels[spread.topologyKey];
    const fits = domain !== undefined && (counts.get(domain) ?? 0) + itself - fewest <= spread.maxSkew;
    return fits ? undefined : { reason: 'topology-spread', what: spread.topologyKey };
  };
}
