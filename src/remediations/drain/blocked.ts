import { Node, Pod } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { isFound } from '../../cluster/view.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { type BlockedEviction, doNotDisruptOn, drainOf } from '../../diagnosis/nodes/drains.ts';
import { isReady } from '../../diagnosis/nodes/nodes.ts';
import { isLive, staysWithNode } from '../../diagnosis/pods/pods.ts';
import { budgetsOf } from '../../diagnosis/workloads/workloads.ts';
import { distinct } from '../../lib/order.ts';
import { byName, compareRefs, plainRef, type Ref, shortName } from '../../model/ref.ts';
import { nodeSuitsPod } from '../../scheduling/constraints.ts';
import type { Draft, Suited } from '../fix.ts';
import { existing, existingNode, needless, read, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { outagesOf } from '../outages.ts';
import { awaitedSuccessor } from '../replacements.ts';
import { podBlockers } from './blockers.ts';

/** More would not fit a phone's screen. The rest follow once these have gone. */
const MAX_OFFERED = 3;

/** The evictions that a `drain-blocked` incident is about. */
export function blockedEvictions({ cause, subjects }: Suited, context: PlanContext): BlockedEviction[] {
  const nodes = byName(subjects)
    .map(({ name }) => context.view.get(Node, name))
    .filter(isFound);
  return nodes
    .flatMap((node) => drainOf(context, node)?.blocked ?? [])
    .filter(({ budget }) => (budget ? compareRefs(budget, cause) === 0 : cause.kind === Pod.name))
    .slice(0, MAX_OFFERED);
}

/** Whether its node is cordoned or tainted against it, so that a successor would not land there again. */
export function isDrainedOff({ view }: PlanContext, pod: PodRecord): boolean {
  const node = view.get(Node, pod.nodeName ?? '');
  return isFound(node) && !nodeSuitsPod(node, pod);
}

/** The pod that a fix is to take off its node. Withholds the fix unless that would let a drain go on. */
export function podToDrain(context: PlanContext, subject: Ref): PodRecord {
  const { view } = context;
  const name = shortName(subject);
  if (subject.kind !== Pod.name) withhold(`This fix is for a pod, not for ${nameOf(subject)}.`);
  const pod = existing(view.get(Pod, subject.name, subject.namespace), `Pod ${name}`);
  if (!isLive(pod)) needless(`${name} has finished, or is already being deleted.`);
  if (!pod.nodeName || staysWithNode(pod)) withhold(`No drain waits for ${name}.`);
  const node = existingNode(view, { kind: Node.name, name: pod.nodeName });
  if (!isReady(node)) withhold(`${node.name} is not Ready, so it could not stop ${name}.`);
  if (!isDrainedOff(context, pod))
    withhold(`${node.name} still takes pods such as ${name}, so a new one could land there again. Cordon it first.`);
  read(budgetsOf(view, pod), `The PDBs of ${name}`);
  return pod;
}

export function markWarning(context: PlanContext, pod: PodRecord): string | undefined {
  const mark = doNotDisruptOn(context, pod)?.annotation;
  return mark && `Its owner asked with ${mark} that it is not interrupted. Work in progress is lost.`;
}

/** The parts of a plan that any way of taking a pod off its node has. */
export function leaving(
  context: PlanContext,
  pod: PodRecord,
): Pick<Draft, 'drains' | 'successor' | 'needsPerson' | 'warnings' | 'namespaces'> {
  const { view } = context;
  const { owner, namespace = '' } = pod;
  const { downtime, quorum } = outagesOf(view, [pod]);
  if (quorum) withhold(`Another replica of ${shortName(pod)} is missing or not ready. ${quorum}`);
  const costs = distinct([downtime, markWarning(context, pod)]);
  // A Job's next pod may finish before it is seen to be ready.
  const controller = owner?.controller && owner.kind !== 'Job' && plainRef(owner);
  return {
    drains: true,
    successor: controller ? awaitedSuccessor(view, pod, controller) : undefined,
    needsPerson: costs.join(' ') || undefined,
    warnings: distinct([
      ...costs,
      ...podBlockers(context, pod)
        .filter(({ reason }) => reason === 'volume-shared')
        .map(({ message }) => message),
    ]),
    namespaces: [namespace],
  };
}
