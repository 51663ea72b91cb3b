import { podsInState } from '../../cluster/indexes.ts';
import { CSINode, Event, Job, Node, ReplicaSet } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { WorkloadRecord } from '../../cluster/records/workloads.ts';
import { ifFound, isFound, known, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { latest } from '../../lib/order.ts';
import type { Ref } from '../../model/ref.ts';
import { arrivalsFor } from '../../scheduling/arrivals.ts';
import { brokenDevicePluginFor } from '../../scheduling/device-plugins.ts';
import { isUnusable, unschedulableOf } from '../../scheduling/unschedulable.ts';
import { misfitOf } from '../../scheduling/volume-placement.ts';
import { isSilent, SCHEDULER, usesDefaultScheduler } from '../cluster/control-plane.ts';
import { askIntegrations } from '../engine/context.ts';
import { errorsOf, eventsAbout } from '../engine/statements.ts';
import {
  type Edge,
  edgeToPod,
  type Expectation,
  failing,
  type KindRule,
  nameOf,
  nodeNamed,
  type Scan,
  type State,
  type Status,
  waiting,
  WAITING_KINDS,
} from '../engine/vertex.ts';
import { excuseOf, isFlapping } from '../nodes/down-nodes.ts';
import { networkPluginsFor, sandboxErrorOf, waitsForNodeNetwork } from '../nodes/network-plugins.ts';
import { isBeingDeleted } from '../nodes/node-activity.ts';
import { isFenced, isNodeReady, isReady, pressuresOn } from '../nodes/nodes.ts';
import { isChangingOwnership } from '../volumes/mount-faults.ts';
import { storageEdgesOf } from '../volumes/storage-calls.ts';
import { needsOf, type VolumeHolder, type VolumeNeed } from '../volumes/volume-needs.ts';
import { claimsOf, volumeLabel, volumeOf } from '../volumes/volumes.ts';
import { faultText } from '../workloads/fault-wording.ts';
import { faultOf } from '../workloads/faults.ts';
import { cannotEnd, cronJobBlockedBy } from '../workloads/jobs.ts';
import { livePodsOfWorkload, statefulSetStuckOn, workloadOf } from '../workloads/workloads.ts';
import {
  cannotBeCreated,
  hasCrashed,
  isEvicted,
  isFinished,
  isLive,
  isOnLiveNode,
  isOverdue,
  isStarting,
  isTerminating,
  podTrouble,
  pressureEvicted,
  schedulerVerdict,
  unsettledPods,
  waitingSince,
  whyEnded,
} from './pods.ts';

/** Volumes, images and init containers can take this long with nothing wrong. */
const USUAL_START = 10 * MINUTE;
const PROGRESS = /^(SuccessfulAttachVolume|Pulled)$/;
const STANDBY_LABEL = /(active|leader)=false$|(role|state|status)=(standby|passive)$/;
const STANDBY_ANSWER = /statuscode: 429|standby|not (the )?(leader|active)/i;

/** Running, and unready by design, beside a replica that is ready. */
function isStandby(view: View, pod: PodRecord): boolean {
  const { ready, phase, containers, labels } = pod;
  if (ready || phase !== 'Running' || !containers.every(({ init, state }) => init || state === 'running')) return false;
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  if (pairs.some((pair) => pair.endsWith('sealed=true'))) return false;
  const says =
    pairs.some((pair) => STANDBY_LABEL.test(pair)) || STANDBY_ANSWER.test(errorsOf(view, pod, /Unhealthy/)[0] ?? '');
  const workload = says && workloadOf(view, pod);
  return workload ? livePodsOfWorkload(view, workload).some((other) => other.ready) : false;
}

function waitForNode(view: View, pod: PodRecord): State {
  const ignored = !schedulerVerdict(view, pod) && !pod.answered && pod.gates.length === 0;
  const scheduler = usesDefaultScheduler(pod) ? 'the scheduler' : `its scheduler, ${pod.placement.scheduler}`;
  return waiting(ignored ? `has had no answer from ${scheduler}` : 'cannot be scheduled', waitingSince(pod));
}

/** The unsettled pods, and those that are Ready only between two restarts. */
export function troubledPods(scan: Scan): PodRecord[] {
  const restarted = known(scan.view.find(podsInState, 'restarted'));
  return [...unsettledPods(scan), ...restarted.filter((pod) => faultOf(scan, pod))];
}

function state(scan: Scan, pod: PodRecord): State | false {
  const { view } = scan;
  if (isTerminating(pod))
    return waiting(
      `cannot terminate${pod.owner?.kind === 'StatefulSet' ? ', so it gets no replacement' : ''}`,
      pod.deletedAt,
    );
  if (pod.phase === 'Failed')
    return failing(isEvicted(pod) ? 'was evicted' : `has ended (${whyEnded(pod)})`, pod.readySince);
  const fault = faultOf(scan, pod);
  if (fault) return failing(faultText(pod, fault), fault.since);
  if (isFinished(pod) || pod.ready) return false;
  if (!pod.nodeName) return waitForNode(view, pod);
  const since = waitingSince(pod);
  const text = isStarting(pod) ? 'cannot start' : podTrouble(pod);
  if (pod.containers.some(cannotBeCreated)) return waiting(text, since);
  const hasRun = pod.phase !== 'Pending' || pod.containers.some((each) => hasCrashed(each) || each.lastExitCode);
  if (hasRun && !isStarting(pod)) return false;
  const progressedAt = eventsAbout(view, pod).find(({ reason }) => PROGRESS.test(reason))?.lastAt;
  return waiting(text, latest([since, progressedAt]), USUAL_START);
}

function status({ view }: Scan, pod: PodRecord): Status {
  if (isFinished(pod)) return { text: 'has completed' };
  if (!isOnLiveNode(view, pod)) return { health: 'waiting', text: 'is on a node that is NotReady or gone' };
  return pod.ready ? { text: `is Running and Ready on ${pod.nodeName}` } : { health: 'waiting', text: podTrouble(pod) };
}

function expected(scan: Scan, pod: PodRecord): Expectation | undefined {
  const { view } = scan;
  if (isFinished(pod) && !isTerminating(pod)) return undefined;
  // On a node that is down, a pod waits for the node whatever else it was doing.
  if (pod.nodeName && !isOnLiveNode(view, pod)) return undefined;
  if (isTerminating(pod)) {
    return isOverdue(view, pod)
      ? undefined
      : { rule: 'grace-period', text: 'is shutting down, and its grace period has not ended' };
  }
  if (!pod.nodeName && pod.placement.priority < 0) {
    return { rule: 'queued', text: 'has a negative priority, so it runs only when there is room to spare' };
  }
  if (isChangingOwnership(scan, pod))
    return { rule: 'changing-ownership', text: 'waits while the kubelet gives its files to its fsGroup' };
  const told = askIntegrations(scan, (each) => each.expectsPod?.(view, pod));
  return told ?? (isStandby(view, pod) ? { rule: 'standby', text: 'is a standby, and unready by design' } : undefined);
}

function waitsOnNode(scan: Scan, pod: PodRecord, node: NodeRecord | undefined): boolean {
  if (node && !isTerminating(pod) && pressureEvicted(node, pod)) return true;
  if (!node || !isReady(node)) return isTerminating(pod) || !isFinished(pod);
  if (!isOverdue(scan.view, pod)) return false;
  // A removal that hangs, and the pods that hang in its drain, are one problem.
  if (!isFinished(pod) && isBeingDeleted(scan, node)) return true;
  // Only the kubelet can be what keeps a pod that has no finalizer.
  const struggling = pressuresOn(node).length > 0 || isFenced(node) || isFlapping(scan, node);
  return struggling && pod.finalizers.length === 0;
}

function edgeToNode(view: View, pod: PodRecord, name: string): Edge {
  const node = ifFound(view.get(Node, name));
  const holdsNothing = isEvicted(pod) || (node && waitsForNodeNetwork(node, pod));
  const claim = holdsNothing ? undefined : claimsOf(view, pod).find(isFound);
  const reason = claim
    ? `its ${volumeLabel(claim, ifFound(volumeOf(view, claim)))} is held by ${name}`
    : `it ${isEvicted(pod) ? 'was' : 'is'} on ${name}`;
  return { on: nodeNamed(name), reason, since: pod.deletedAt ?? pod.readySince };
}

function edgesOfNeed(scan: Scan, { pod, claim, volume, attachment, attached, holds }: VolumeNeed): Edge[] {
  const { view } = scan;
  const edge = (on: Ref, more = ''): Edge => ({
    on,
    reason: `waits for ${volumeLabel(claim, volume)}${more}`,
    since: waitingSince(pod),
  });
  if (isUnusable(scan, claim)) return [edge(claim)];
  const isDead = (nodeName: string): boolean => isFound(view.get(Node, nodeName)) && !isNodeReady(view, nodeName);
  const toHolder = ({ attachment: old, nodeName, users }: VolumeHolder): Edge[] => {
    if (old) return [edge(old)];
    if (isDead(nodeName)) return [edge(nodeNamed(nodeName), `, which is on ${nodeName}`)];
    return users.filter(isTerminating).map((user) => edge(user, `, which ${user.name} still uses`));
  };
  // Attachments do not keep a pod from being scheduled, but the node that is down may be the only one that suits it.
  const inTheWay =
    pod.nodeName || claim.accessModes.includes('ReadWriteOncePod')
      ? holds
      : holds.filter(({ nodeName }) => isDead(nodeName));
  return [...inTheWay.flatMap(toHolder), ...(attachment && !attached ? [edge(attachment)] : [])];
}

function edgesWhileUnscheduled(scan: Scan, pod: PodRecord): Edge[] {
  const since = waitingSince(pod);
  if (pod.gates.length === 0 && usesDefaultScheduler(pod) && isSilent(scan, SCHEDULER)) {
    return [{ on: SCHEDULER, reason: 'waits for the scheduler', since }];
  }
  const down = misfitOf(scan, pod)?.down.filter((node) => !excuseOf(scan, node)) ?? [];
  const unwell = unschedulableOf(scan, pod)?.unwell ?? [];
  const plugin = brokenDevicePluginFor(scan, pod);
  return [
    ...(plugin ? [{ on: plugin, reason: `waits for a device, but ${edgeToPod(plugin).reason}`, since }] : []),
    ...down.map((node) => ({ on: node, reason: `its volume can be used only on ${node.name}`, since })),
    // Each of thousands of pods could name each of thousands of nodes, and a few lead to the same root.
    ...unwell
      .slice(0, 5)
      .map((node) => ({ on: node, reason: `${node.name} has room for it, but takes no pods`, since })),
    ...arrivalsFor(scan, pod)
      .slice(0, 5)
      .map(({ machine }) => ({ on: machine, reason: 'waits for a new node', since })),
  ];
}

function edgesOnNode(scan: Scan, pod: PodRecord, nodeName: string): Edge[] {
  const error = sandboxErrorOf(scan.view, pod);
  if (!error) return [];
  const plugins = networkPluginsFor(scan, nodeName, error).filter((plugin) => plugin !== pod && !plugin.ready);
  return plugins.map((plugin) => ({
    ...edgeToPod(plugin),
    reason: `waits for its network, but ${edgeToPod(plugin).reason}`,
  }));
}

/** What a pod waits on, apart from its own controller. */
export function outerEdgesOf(scan: Scan, pod: PodRecord): Edge[] {
  const { view } = scan;
  const { nodeName } = pod;
  const node = nodeName ? view.get(Node, nodeName) : 'unread';
  if (nodeName && node !== 'unread' && waitsOnNode(scan, pod, ifFound(node))) return [edgeToNode(view, pod, nodeName)];
  const volumes = [...needsOf(scan, pod).flatMap((need) => edgesOfNeed(scan, need)), ...storageEdgesOf(scan, pod)];
  return [
    ...volumes,
    ...(nodeName ? edgesOnNode(scan, pod, nodeName) : isLive(pod) ? edgesWhileUnscheduled(scan, pod) : []),
  ];
}

/** The Job that a CronJob is stuck behind because of this pod, unless the fault is the cluster's. */
export function jobStuckOn(scan: Scan, pod: PodRecord): WorkloadRecord | undefined {
  const { view } = scan;
  const job = pod.owner?.kind === Job.name ? ifFound(view.get(Job, pod.owner.name, pod.namespace)) : undefined;
  if (!job || !cronJobBlockedBy(scan, job) || !cannotEnd(view, pod) || expected(scan, pod)) return undefined;
  return outerEdgesOf(scan, pod).length > 0 || sandboxErrorOf(view, pod) ? undefined : job;
}

export const podRule: KindRule<PodRecord> = {
  reads: () => [...WAITING_KINDS, Event, CSINode, ReplicaSet],
  state,
  status,
  expected,
  edges(scan, pod) {
    const set = statefulSetStuckOn(scan.view, pod);
    if (set) return [{ on: set, reason: `${nameOf(set)} does not replace it`, since: waitingSince(pod) }];
    const job = jobStuckOn(scan, pod);
    return job
      ? [{ on: job, reason: `it belongs to ${nameOf(job)}`, since: waitingSince(pod) }]
      : outerEdgesOf(scan, pod);
  },
};
