import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { type Context, oncePerScan } from '../diagnosis/engine/context.ts';
import { distinct, groupBy } from '../lib/order.ts';
import { byName, formatRef } from '../model/ref.ts';
import { candidateNodes, DrainSimulation, isReplaced, type Scoring } from './drain-simulation.ts';
import { volumesOf } from './placement.ts';

/** How many different nodes the plain trials start from. */
const MAX_STARTS = 6;
/** How many of the pods with the fewest nodes get trials against them. */
const MAX_TARGETS = 12;
/** In pods. */
const FULL_TRIALS_UP_TO = 250;

interface Trial {
  readonly order: readonly PodRecord[];
  readonly scoring: Scoring;
}

export interface Forecast {
  /** The trial with the fewest problems, of those that have any. */
  readonly shown: DrainSimulation;
  /** The trials that were run, to tell what is certain from what depends on the scheduler's choices. */
  readonly all: readonly DrainSimulation[];
  /** One of the nodes on which a trial places a pod's replacement. */
  findNode(pod: PodRecord, matches: (node: NodeRecord) => boolean): NodeRecord | undefined;
}

/**
 * Nobody knows in which order the scheduler will take the pods, or which node it will score highest. So the drain is
 * simulated several times, in ways that are chosen to make it fail.
 */
export function forecastDrain(context: Context, drained: readonly NodeRecord[], pods: readonly PodRecord[]): Forecast {
  const key = [...drained, ...pods].map(formatRef).sort().join();
  const last = lastForecast(context);
  const forecast = last.get(key) ?? simulate(context, drained, pods);
  last.clear();
  last.set(key, forecast);
  return forecast;
}

/** A fix and its guard ask about the same drain. Keeping each would take 100 MB for a few thousand blocked evictions. */
const lastForecast = oncePerScan(() => new Map<string, Forecast>());

function simulate(context: Context, drained: readonly NodeRecord[], pods: readonly PodRecord[]): Forecast {
  const others = candidateNodes(context, drained, pods);
  const start = (): DrainSimulation => new DrainSimulation(context, drained);
  const largestFirst = byName(pods).sort((a, b) => compareSizes(b, a));
  // For a single pod, neither the order nor the scoring makes a difference.
  const orders = pods.length > 1 ? [largestFirst, largestFirst.toReversed()] : [largestFirst];
  const scorings = pods.length > 1 ? [firstFit, roundRobin] : [firstFit];
  const targets = hardestToPlace(context, start(), largestFirst, others);
  // A large drain gets fewer trials, so that its check stays quick enough to repeat before each write.
  const share = Math.min(1, FULL_TRIALS_UP_TO / pods.length);
  const trials = orders.flatMap((order): Trial[] => [
    ...rotations(others, Math.ceil(share * MAX_STARTS)).flatMap((nodes) =>
      scorings.map((scoring) => ({ order, scoring: scoring(nodes) })),
    ),
    ...targets.slice(0, Math.ceil(share * MAX_TARGETS)).map((target) => ({
      order: [...order.filter((pod) => pod !== target), target],
      scoring: crowdingOut(target, others),
    })),
  ]);
  const run = ({ order, scoring }: Trial): DrainSimulation => start().run(order, scoring);
  // A single pod finds a node in every trial or in none, so the rest are run only when that node will not do.
  const all = (pods.length > 1 ? trials : trials.slice(0, 1)).map(run);
  const failed = all.filter((each) => problemsIn(each) > 0).sort((a, b) => problemsIn(a) - problemsIn(b));
  return {
    shown: failed[0] ?? all[0] ?? start(),
    all,
    findNode: (pod, matches) =>
      nodesOf(pod, all).find(matches) ?? nodesOf(pod, trials.slice(all.length).map(run)).find(matches),
  };
}

function nodesOf(pod: PodRecord, simulations: readonly DrainSimulation[]): NodeRecord[] {
  return byName(distinct(simulations.map(({ placements }) => placements.get(pod))));
}

function problemsIn({ blocked, pending }: DrainSimulation): number {
  return blocked.length + pending.length;
}

function compareSizes({ placement: { requests: a } }: PodRecord, { placement: { requests: b } }: PodRecord): number {
  return (a.cpu ?? 0) - (b.cpu ?? 0) || (a.memory ?? 0) - (b.memory ?? 0);
}

function rotations(nodes: readonly NodeRecord[], most: number): NodeRecord[][] {
  const length = Math.max(1, Math.min(nodes.length, most));
  return Array.from({ length }, (_, turn) => {
    const first = Math.floor((turn * nodes.length) / length);
    return nodes.slice(first).concat(nodes.slice(0, first));
  });
}

/** One pod of each shape. One that fits on more nodes than there are pods cannot be crowded out. */
function hardestToPlace(
  context: Context,
  untouched: DrainSimulation,
  pods: readonly PodRecord[],
  nodes: readonly NodeRecord[],
): PodRecord[] {
  const shapeOf = (pod: PodRecord): string =>
    JSON.stringify([
      pod.placement,
      pod.tolerations,
      pod.resourceClaims.length,
      volumesOf(context, pod).map(({ terms }) => terms),
    ]);
  // A single pod has no others to crowd it out.
  return [...groupBy(pods.length > 1 ? pods.filter(isReplaced) : [], shapeOf).values()]
    .map(([pod]) => ({ pod, choices: countUpTo(pods.length, nodes, untouched.fits(pod)) }))
    .filter(({ choices }) => choices < pods.length)
    .sort((a, b) => a.choices - b.choices)
    .map(({ pod }) => pod);
}

function countUpTo(most: number, nodes: readonly NodeRecord[], fits: (node: NodeRecord) => boolean): number {
  let count = 0;
  for (const node of nodes) if (fits(node) && ++count === most) break;
  return count;
}

function firstFit(nodes: readonly NodeRecord[]): Scoring {
  return (fits) => nodes.find(fits);
}

function roundRobin(nodes: readonly NodeRecord[]): Scoring {
  const queue = [...nodes];
  return (fits) => {
    const position = queue.findIndex(fits);
    if (position < 0) return undefined;
    queue.push(...queue.splice(position, 1));
    return queue.at(-1);
  };
}

/** Sends each pod to a node that the target could still use. */
function crowdingOut(target: PodRecord, nodes: readonly NodeRecord[]): Scoring {
  const { affinity, spread } = target.placement;
  const open = new Set(nodes);
  return (fits, simulation) => {
    const targetFits = simulation.fits(target);
    for (const node of open) {
      if (!fits(node)) continue;
      if (targetFits(node)) return node;
      // Only these rules can open a node again as more pods are placed.
      if (affinity.length + spread.length === 0) open.delete(node);
    }
    return nodes.find(fits);
  };
}
