import { podsOnNode } from '../../cluster/indexes.ts';
import { Node, PersistentVolumeClaim, Pod } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { ifFound, known, type View } from '../../cluster/view.ts';
import { nameOf, nodeNamed } from '../../diagnosis/engine/vertex.ts';
import { activityOf } from '../../diagnosis/nodes/node-activity.ts';
import { isLive, staysWithNode } from '../../diagnosis/pods/pods.ts';
import { callsWaitingOn } from '../../diagnosis/volumes/driver-down.ts';
import { grpcCodeOf } from '../../diagnosis/volumes/driver-errors.ts';
import { needsOf } from '../../diagnosis/volumes/volume-needs.ts';
import { claimsOf, isSingleNode, livePodsOf } from '../../diagnosis/volumes/volumes.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct, groupBy } from '../../lib/order.ts';
import { count } from '../../lib/words.ts';
import { isCordon, type Plan, type Progress } from '../../model/plan.ts';
import { formatRef, type Ref, shortName } from '../../model/ref.ts';
import { CORDON, tolerates } from '../../scheduling/constraints.ts';
import { ordinalOf, type Successor, successorOf } from '../../scheduling/successor.ts';
import { CORDON_NODES, DELETE_PODS, type Fix, type InScope, itsNode, type Suited } from '../fix.ts';
import { attempt, existingNode, GuardFailed, named, needless, read, sorted, withhold } from '../guard.ts';
import { checkNeedNotGo } from '../guards/can-it-stop.ts';
import type { PlanContext } from '../hooks.ts';
import {
  cannotTerminate,
  isHeldByItsNode,
  isMountFaultOfNode,
  isSoundFor,
  lacksOnlyNetwork,
  sharesMountError,
} from '../node-faults.ts';
import { progressOf } from '../progress.ts';
import { awaitedSuccessor, successorsLike } from '../replacements.ts';
import { deletion, once } from '../steps.ts';
import { findNodeInPlace } from '../successors/in-place.ts';
import { mountBlockers } from '../successors/mounted.ts';
import { livePods } from '../workloads.ts';
import { cordon } from './cordon-node.ts';
import { controllerOf } from './replace-pod.ts';
import { uncordon } from './uncordon-node.ts';

const MAX_REASONS = 3;

export const movePod: Fix = {
  id: 'move-pod',
  takes: ['Pod', 'Node'],
  suits: {
    'attach-failing': itsNode,
    'mount-failing': nodeOfMounts,
    'driver-down': nodeOfDownPlugin,
    'still-waiting': itsNode,
    'network-failing': itsNode,
    'node-unhealthy': itsNode,
    'node-down': ({ cause }, { view }) => distinct([ifFound(view.get(Node, cause.name))]).filter(lacksOnlyNetwork),
  },
  reference: {
    risk: 'medium',
    does: 'Cordons the node, deletes the pods that cannot start there, and uncordons it once their successors are placed. A node that was cordoned already stays so.',
    onlyIf:
      'They have not started, and their error points to the node. A ReplicaSet or StatefulSet owns them. Another node suits them and shows no such fault. Their disks can leave.',
    workedWhen: 'Their successors stay ready.',
  },
  leadsAdvice: true,
  rules: [CORDON_NODES, DELETE_PODS],
  deadline: 10 * MINUTE,

  plan(context, subject, inScope) {
    const { view, written = [] } = context;
    const ownCordon = written.find(isCordon);
    const node = existingNode(view, ownCordon?.target ?? nodeOf(view, subject));
    const stuck = stuckPods(context, node, subject, inScope);
    if (stuck.length === 0 && !(ownCordon && node.cordoned)) {
      return context.onRequest ? needless(`No pod that could move is kept from starting by ${node.name}.`) : undefined;
    }
    if (activityOf(context, node) && (ownCordon || !node.cordoned)) {
      withhold(`${node.name} is being updated or removed, and an uncordon would get in the way of that.`);
    }
    const refusals = new Map(stuck.map((pod) => [pod, attempt(() => checkCanMove(context, pod, stuck))]));
    const pods = stuck.filter((pod) => !refusals.get(pod));
    const reasons = [...refusals.values()].flatMap((each) => (each instanceof GuardFailed ? each.message : []));
    if (pods.length === 0 && !ownCordon) withhold(reasons.slice(0, MAX_REASONS).join(' '));
    const lifts = ownCordon !== undefined || !node.cordoned;
    return {
      risk: 'medium',
      label: pods.length > 1 ? 'Move pods' : 'Move pod',
      title: `Move ${pods.length > 1 ? count(pods.length, 'pod') : named(pods)} off ${node.name}`,
      summary: `Deletes ${named(pods)} while ${node.name} is cordoned, so that a new pod starts on another node. It does not repair ${node.name}.`,
      why: `The fault shows on ${node.name}, and not on another node that suits ${pods.length > 1 ? 'these pods' : 'this pod'}.`,
      mitigation: true,
      steps: [
        ...(node.cordoned ? [] : [cordon(view, node)]),
        ...pods.map((pod) => deletion(pod, { text: `Delete ${shortName(pod)}` })),
        ...(lifts ? [once('each new pod has another node', uncordon(node))] : []),
      ],
      removes: pods,
      successors: pods.map((pod) => ({ ...awaitedSuccessor(view, pod, controllerOf(view, pod)), replaces: pod.uid })),
      warnings: [
        ...reasons.slice(0, MAX_REASONS).map((reason) => `Not moved: ${reason}`),
        ...noteTimedOutAttach(context, pods, node),
        ...(lifts ? [`Once ${node.name} is uncordoned, other new pods can meet the same fault there.`] : []),
      ],
    };
  },

  mayGoOn(view, written) {
    const from = written.steps.find(isCordon)?.target.name;
    return successorsThat(view, written, 'placed', ({ nodeName }) => nodeName !== undefined && nodeName !== from);
  },

  worked(view, plan) {
    // A faulty node may never finish with the old pods, and their successors serve all the same.
    const steps = progressOf(view, { ...plan, steps: plan.steps.filter(({ verb }) => verb !== 'delete') });
    const pods = successorsThat(view, plan, 'ready', ({ ready }) => ready);
    return {
      worked: steps.worked && pods.worked,
      done: steps.done + pods.done,
      total: steps.total + pods.total,
      seen: [...steps.seen, ...pods.seen],
      pending: [...steps.pending, ...pods.pending],
      settling: false,
    };
  },
};

/** Each volume is an incident of its own, though its error, or the same on a second volume, may point to the node. */
function nodeOfMounts(incident: Suited, context: PlanContext): Ref[] {
  if (incident.cause.kind === Node.name) return itsNode(incident);
  const pods = distinct(
    incident.subjects.map(({ name, namespace }) => ifFound(context.view.get(Pod, name, namespace))),
  );
  const pointsToNode = (pod: PodRecord): boolean =>
    isMountFaultOfNode(context, pod) ||
    (incident.cause.kind === PersistentVolumeClaim.name && sharesMountError(context, pod));
  return pods.some(pointsToNode) ? onlyNode(pods) : [];
}

function nodeOfDownPlugin({ subjects }: Suited, context: PlanContext): Ref[] {
  return onlyNode(subjects.flatMap((root) => callsWaitingOn(context, root)).map(({ driver }) => driver ?? {}));
}

function onlyNode(places: readonly { readonly nodeName?: string }[]): Ref[] {
  const [name, ...others] = new Set(places.map(({ nodeName }) => nodeName));
  return name && others.length === 0 ? [nodeNamed(name)] : [];
}

/** A person may name one pod in place of its node. */
function nodeOf(view: View, subject: Ref): Ref {
  if (subject.kind === Node.name) return subject;
  if (subject.kind !== Pod.name) withhold(`Only a pod can be moved, not ${nameOf(subject)}.`);
  const pod = read(view.get(Pod, subject.name, subject.namespace), nameOf(subject));
  if (pod === 'absent' || !pod.nodeName) needless(`${shortName(subject)} is on no node.`);
  return nodeNamed(pod.nodeName);
}

function stuckPods(context: PlanContext, node: NodeRecord, subject: Ref, inScope: InScope): PodRecord[] {
  const pods = read(context.view.find(podsOnNode, node.name), `The pods on ${node.name}`);
  const meant = pods.filter(
    (pod) => inScope(pod) && (subject.kind === Node.name || formatRef(pod) === formatRef(subject)),
  );
  return sorted(meant.filter((pod) => !staysWithNode(pod) && isHeldByItsNode(context, pod)));
}

function checkCanMove(context: PlanContext, pod: PodRecord, stuck: readonly PodRecord[]): void {
  const name = shortName(pod);
  controllerOf(context.view, pod);
  if (tolerates(pod, CORDON)) withhold(`${name} tolerates a cordon, so it could come back to ${pod.nodeName}.`);
  checkDisksCanLeave(context, pod, stuck);
  if (cannotTerminate(context, pod)) checkNeedNotGo(context, pod);
  const successor = successorOf(context, pod);
  checkIsMadeAgain(context, successor, stuck);
  const findNode = (_: unknown, matches: (node: NodeRecord) => boolean): NodeRecord | undefined =>
    findNodeInPlace(context, successor, (node) => node.name !== pod.nodeName && matches(node));
  if (!findNode(successor, () => true)) withhold(`No other Ready node suits ${name} and its volumes.`);
  if (!findNode(successor, (node) => isSoundFor(context, pod, node))) {
    withhold(`Every other node that suits ${name} shows a fault too, or lacks its storage driver.`);
  }
  // The shared guard leaves these out for a pod that has not started, whose successor may use the same node.
  const [blocker] = mountBlockers(context, { successors: [successor], stopsFirst: () => true, findNode }, successor);
  if (blocker) withhold(blocker.message);
}

function noteTimedOutAttach(context: PlanContext, pods: readonly PodRecord[], { name }: NodeRecord): string[] {
  const errors = pods.flatMap((pod) => needsOf(context, pod)).map(({ attachment }) => attachment?.attachError);
  const line = `An attach that timed out may have gone through. If the detach hangs too, the disk stays attached to ${name} as well, unmounted.`;
  return errors.map(grpcCodeOf).includes('DeadlineExceeded') ? [line] : [];
}

/** The shared guard lets an unready pod go, but here the node stays cordoned until its successor is placed. */
function checkIsMadeAgain({ view }: PlanContext, { pod, controller }: Successor, stuck: readonly PodRecord[]): void {
  if (!controller?.stateful?.ordered) return;
  const earlier = livePods(view, controller).find(
    (other) => !other.ready && ordinalOf(other) < ordinalOf(pod) && !stuck.some(({ uid }) => uid === other.uid),
  );
  if (earlier) withhold(`${nameOf(controller)} would not make ${pod.name} again until ${earlier.name} is ready.`);
}

function checkDisksCanLeave(context: PlanContext, pod: PodRecord, stuck: readonly PodRecord[]): void {
  const { view } = context;
  for (const claim of claimsOf(view, pod)) read(claim, `The volumes of pod ${shortName(pod)}`);
  for (const { claim, volume, attachment, holds } of needsOf(context, pod)) {
    if (holds.length > 0)
      withhold(`${nameOf(claim)} is still held by ${holds[0]?.nodeName}, wherever ${pod.name} goes.`);
    if (attachment?.detachError ?? attachment?.deletedAt) {
      withhold(`${nameOf(claim)} does not detach from ${pod.nodeName}, so a move could attach it to two nodes.`);
    }
    const staying = livePodsOf(view, claim).filter(
      (other) => other.nodeName && !stuck.some(({ uid }) => uid === other.uid),
    );
    if (isSingleNode(volume ?? claim) && staying.length > 0) {
      withhold(
        `${nameOf(claim)} attaches to one node at a time, and ${named(staying)} keeps it from following ${pod.name}.`,
      );
    }
  }
}

/** Counts the plan's deleted pods that have a successor in this state. */
function successorsThat(view: View, plan: Plan, state: string, test: (pod: PodRecord) => boolean): Progress {
  const deleted = new Set(plan.steps.map(({ target }) => target.uid));
  const awaited = (plan.successors ?? []).filter(({ replaces }) => deleted.has(replaces));
  const seen: string[] = [];
  const pending: string[] = [];
  for (const alike of groupBy(awaited, ({ controller, name }) => `${formatRef(controller)} ${name}`).values()) {
    const [successor] = alike;
    const found = sorted(known(successorsLike(view, successor)).filter((pod) => isLive(pod) && test(pod)));
    seen.push(...found.slice(0, alike.length).map((pod) => `${shortName(pod)} is ${state} on ${pod.nodeName}`));
    const missing = alike.length - found.length;
    if (missing > 0)
      pending.push(`${nameOf(successor.controller)} needs ${count(missing, 'new pod')} ${state} on another node`);
  }
  return { worked: pending.length === 0, done: seen.length, total: awaited.length, seen, pending, settling: false };
}
