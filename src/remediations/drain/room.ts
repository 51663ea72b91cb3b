import { Node, Pod } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { ifFound, type View } from '../../cluster/view.ts';
import type { Context } from '../../diagnosis/engine/context.ts';
import { claimsOf, volumeOf } from '../../diagnosis/volumes/volumes.ts';
import { workloadOf, workloadRecord } from '../../diagnosis/workloads/workloads.ts';
import { groupBy } from '../../lib/order.ts';
import type { DrainFinding } from '../../model/drain.ts';
import { shortName } from '../../model/ref.ts';
import { budgetsAsked, isReplaced } from '../../scheduling/drain-simulation.ts';
import { type Forecast, forecastDrain } from '../../scheduling/drain-trials.ts';
import { successorOf } from '../../scheduling/successor.ts';
import { read } from '../guard.ts';
import { startBlockers } from '../successors/blockers.ts';
import { finding } from './finding.ts';

/** Throws a `GuardFailed` when it cannot see enough to tell where the pods would go. */
export function readForecast(context: Context, nodes: readonly NodeRecord[], pods: readonly PodRecord[]): Forecast {
  const { view } = context;
  read(view.list(Node), 'The other nodes');
  read(view.list(Pod), 'The pods on the other nodes');
  // All lookups come before any is judged, so that direct reads can be made side by side.
  const volumes = pods.flatMap((pod) => claimsOf(view, pod).map((claim) => ({ pod, answer: volumeOf(view, claim) })));
  for (const { pod, answer } of volumes) read(answer, `The volumes of pod ${shortName(pod)}`);
  return forecastDrain(context, nodes, pods);
}

/** What would keep the pods that a drain evicts from starting again. */
export function drainStartBlockers(
  context: Context,
  nodes: readonly NodeRecord[],
  pods: readonly PodRecord[],
): DrainFinding[] {
  const forecast = readForecast(context, nodes, pods);
  // A PDB that needs a ready pod lets the last one go only after another has started.
  const isPaced = (pod: PodRecord): boolean => budgetsAsked(context, pod).some(({ needed }) => needed > 0);
  return [
    ...roomBlockers(context.view, forecast, pods),
    // Nodes are drained one at a time, so only the pods of one stop together.
    ...[...groupBy(pods, ({ nodeName }) => nodeName).values()].flatMap((together) =>
      startBlockers(context, {
        successors: together.filter(isReplaced).map((pod) => successorOf(context, pod)),
        stopsFirst: (pod) => together.includes(pod) && !isPaced(pod),
        findNode: ({ pod }, matches) => forecast.findNode(pod, matches),
      }),
    ),
  ];
}

/** The pods whose replacements would have nowhere to run. */
function roomBlockers(view: View, { shown, all }: Forecast, pods: readonly PodRecord[]): DrainFinding[] {
  const isCertain = all.every(({ pending }) => pending.length > 0);
  const unplaced = shown.pending.map((pod) => {
    const { reason, text } = shown.explain(pod);
    const isAlways = all.every(({ pending }) => pending.includes(pod));
    const lead = isAlways
      ? `No other Ready node suits ${shortName(pod)}`
      : isCertain
        ? `The other nodes cannot take every pod. If ${shortName(pod)} comes last, it stays Pending`
        : `${shortName(pod)} may stay Pending, if the scheduler places the other pods first`;
    return finding(pod, reason, `${lead}: ${text}.`);
  });
  return [...unplaced, ...pods.filter(isReplaced).flatMap((pod) => pinned(view, pod))];
}

function pinned(view: View, pod: PodRecord): DrainFinding[] {
  const workload = workloadOf(view, pod);
  if (!workload || ifFound(workloadRecord(view, workload))?.template.nodeName !== pod.nodeName) return [];
  const message = `${workload.kind} ${shortName(workload)} sets nodeName: ${pod.nodeName}, so ${pod.name} would come back to the same node.`;
  return [finding(pod, 'node-name', message)];
}
