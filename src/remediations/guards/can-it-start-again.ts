import { Node } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { WorkloadRecord } from '../../cluster/records/workloads.ts';
import { ifFound, isFound, lookUpRef, type View } from '../../cluster/view.ts';
import type { Context } from '../../diagnosis/engine/context.ts';
import { isLive, isOnLiveNode } from '../../diagnosis/pods/pods.ts';
import { claimsOf, volumeOf } from '../../diagnosis/volumes/volumes.ts';
import { workloadOf, workloadRecord } from '../../diagnosis/workloads/workloads.ts';
import { distinct } from '../../lib/order.ts';
import type { DrainFinding } from '../../model/drain.ts';
import { formatRef, shortName } from '../../model/ref.ts';
import { isReplaced } from '../../scheduling/drain-simulation.ts';
import { restarted, type Successor, successorFrom, successorOf } from '../../scheduling/successor.ts';
import { summarize } from '../drain/finding.ts';
import { drainStartBlockers } from '../drain/room.ts';
import { read, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { runsWithoutNetwork } from '../node-faults.ts';
import { causesDowntime } from '../rollout.ts';
import { hasStarted, startBlockers } from '../successors/blockers.ts';
import { checkRoomBeside, checkRoomInPlace, findNodeInPlace, surges } from '../successors/in-place.ts';
import { deletesClaim, type Guard, type Proposal, withoutClaims } from './proposal.ts';

/** A plan that removes a pod needs its successor to be possible: created, scheduled, pulled and mounted. */
export const canItStartAgain: Guard = (context, proposal) => {
  const { view } = context;
  const pods = podsToComeBack(view, proposal);
  const evictions = proposal.steps.filter(({ verb }) => verb === 'evict').map(({ target }) => target);
  const evicted = new Set((proposal.drains ? proposal.removes : evictions).map(({ uid }) => uid));
  const drained = pods.filter(({ uid }) => evicted.has(uid));
  // What runs on a node that is down has stopped already.
  const isUp = (pod: PodRecord): boolean =>
    !pod.nodeName || isOnLiveNode(view, pod) || (proposal.subject.kind !== Node.name && runsWithoutNetwork(view, pod));
  const others = pods.filter((pod) => !evicted.has(pod.uid) && isUp(pod));
  if (drained.length > 0)
    checkDrained(
      context,
      proposal,
      proposal.removes.filter(({ uid }) => evicted.has(uid)),
    );
  if (others.length > 0) checkReplaced(context, proposal, others);
  return {};
};

/** Not those that go with their workload, or with an owner that is being deleted. */
function podsToComeBack(view: View, { removes, steps, subject }: Proposal): PodRecord[] {
  const pods = removes.filter((pod) => isLive(pod) && isReplaced(pod));
  if (pods.length === 0) return [];
  if (subject.kind !== Node.name && ifFound(lookUpRef(view, subject))?.deletedAt !== undefined) return [];
  const deleted = new Set(steps.filter(({ verb }) => verb === 'delete').map(({ target }) => formatRef(target)));
  return pods.filter((pod) => !deleted.has(formatRef(workloadOf(view, pod) ?? subject)));
}

function refuse(blockers: readonly DrainFinding[]): void {
  if (blockers.length > 0) withhold(summarize(blockers).join(' '));
}

function checkDrained(context: Context, { steps }: Proposal, pods: readonly PodRecord[]): void {
  // A node that is going takes no pods, though it may have none of its own.
  const going = steps.filter(({ verb }) => verb === 'drain').map(({ target }) => target.name);
  const names = distinct([...going, ...pods.map(({ nodeName }) => nodeName)]);
  const nodes = names.map((name) => context.view.get(Node, name)).filter(isFound);
  refuse(drainStartBlockers(context, nodes, pods));
}

function checkReplaced(context: PlanContext, proposal: Proposal, pods: readonly PodRecord[]): void {
  const { view, written = [] } = context;
  const rollout = rolloutOf(view, proposal);
  const discarded = [...written, ...proposal.steps].filter(deletesClaim).map(({ target }) => target.name);
  const successors = pods.map((pod): Successor => {
    if (rollout?.target) return successorFrom(rollout.target, pod);
    return rollout ? restarted(successorOf(context, pod)) : withoutClaims(successorOf(context, pod), discarded);
  });
  const started = successors.filter(({ pod }) => hasStarted(pod));
  // All lookups come before any is judged, so that direct reads can be made side by side.
  const volumes = started.flatMap(({ next }) =>
    claimsOf(view, next).map((claim) => ({ next, answer: volumeOf(view, claim) })),
  );
  for (const { next, answer } of volumes) read(answer, `The volumes of pod ${shortName(next)}`);
  const going = new Set(pods.map(({ uid }) => uid));
  refuse(
    startBlockers(context, {
      successors,
      stopsFirst: ({ uid }) => going.has(uid) && (!rollout || causesDowntime(rollout.workload)),
      findNode: (successor, matches) => findNodeInPlace(context, successor, matches),
    }),
  );
  // While the older revision has ready pods, the rollout that is under way has the room that it needs.
  if (rollout?.target?.ready) return;
  // A rollback of pods that do not serve has nothing to lose.
  const needed = rollout?.target ? started.filter(({ pod }) => pod.ready) : started;
  if (needed[0] && rollout && surges(rollout.workload)) checkRoomBeside(context, needed[0]);
  else for (const successor of needed) checkRoomInPlace(context, successor);
}

interface Rollout {
  readonly workload: WorkloadRecord;
  /** The revision that it moves to. */
  readonly target?: WorkloadRecord;
}

/** The rollout that a plan starts by patching a workload. */
function rolloutOf(view: View, { steps, revision }: Proposal): Rollout | undefined {
  for (const step of steps) {
    const workload = step.verb === 'patch' && ifFound(workloadRecord(view, step.target));
    if (workload) return { workload, target: revision };
  }
  return undefined;
}
