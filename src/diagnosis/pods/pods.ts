import { eventsOfObject, podsInState } from '../../cluster/indexes.ts';
import { Node, Pod } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { Container, PodRecord } from '../../cluster/records/pods.ts';
import { ifFound, isFound, known, type View } from '../../cluster/view.ts';
import { HOUR, MINUTE } from '../../lib/duration.ts';
import { earliest } from '../../lib/order.ts';
import { parseQuantity } from '../../lib/quantity.ts';
import { formatRef, type Ref } from '../../model/ref.ts';
import { oncePerScan } from '../engine/context.ts';
import { errorsOf, eventsAbout } from '../engine/statements.ts';
import { isReady, pressuresOn } from '../nodes/nodes.ts';

export function isFinished({ phase }: PodRecord): boolean {
  return phase === 'Succeeded' || phase === 'Failed';
}

export function isTerminating({ deletedAt }: PodRecord): boolean {
  return deletedAt !== undefined;
}

export function hasRunningContainer({ containers }: PodRecord): boolean {
  return containers.some(({ state }) => state === 'running');
}

/** A DaemonSet's pod or a static pod: it belongs to its node, so a drain leaves it. */
export function staysWithNode({ mirror, owner }: PodRecord): boolean {
  return mirror || owner?.kind === 'DaemonSet' || owner?.kind === 'Node';
}

/** Kubelets have used each of these for pods that they ended because the node shut down. */
const SHUTDOWN_REASONS = new Set(['Shutdown', 'NodeShutdown', 'Terminated']);

/** Ended by its kubelet, under pressure or for a shutdown, and not by its own doing. */
export function isEvicted(pod: PodRecord): boolean {
  const marked = pod.reason === undefined && pod.disruption?.reason === 'TerminationByKubelet';
  return isFinished(pod) && (marked || pod.reason === 'Evicted' || SHUTDOWN_REASONS.has(pod.reason ?? ''));
}

/** Such as "Evicted: The node was low on resource: memory." or "Failed: app exited with 137 (OOMKilled)". */
export function whyEnded(pod: PodRecord): string {
  const exits = pod.containers
    .filter(({ state }) => state === 'terminated')
    .map(({ name, exitCode, reason }) => `${name} exited with ${exitCode ?? 'no code'}${reason ? ` (${reason})` : ''}`);
  const detail = (pod.message ?? pod.disruption?.message ?? exits.join(', ')).trim();
  return [pod.reason ?? pod.phase, detail].filter(Boolean).join(': ');
}

/** The few pods that are neither running well nor finished well. Only these can wait on anything. */
export const unsettledPods = oncePerScan(({ view }) => known(view.find(podsInState, 'unsettled')));

/** Meant to be running: neither finished nor being deleted. */
export function isLive(pod: PodRecord): boolean {
  return !isFinished(pod) && !isTerminating(pod);
}

/** The kubelet has not got as far as starting it. `Unknown` is what a reboot leaves. */
export function isUncreated({ state, reason = '' }: Container): boolean {
  if (state === 'terminated') return reason === 'Unknown';
  return state !== 'running' && ['', 'ContainerCreating', 'PodInitializing'].includes(reason);
}

/** No container has been tried yet, so its volumes may be what it waits for. */
export function isStarting(pod: PodRecord): boolean {
  if (!isLive(pod) || pod.ready) return false;
  if (pod.phase === 'Pending') return pod.containers.every(isUncreated);
  const main = pod.containers.filter(({ init }) => !init);
  const tried = (container: Container): boolean => container.state === 'unknown' || !isUncreated(container);
  return !main.some(tried) && pod.containers.every(({ state }) => state !== 'running');
}

/** It is starting, and no container is left from before a reboot. */
export function hasNeverRun(pod: PodRecord): boolean {
  return isStarting(pod) && pod.containers.every(({ state }) => state !== 'terminated');
}

export function waitingSince(pod: PodRecord): number | undefined {
  return (pod.phase === 'Pending' ? pod.scheduledAt : pod.readySince) ?? pod.createdAt;
}

export function schedulerVerdict(view: View, pod: PodRecord): string | undefined {
  return pod.nodeName ? undefined : (pod.unschedulable ?? errorsOf(view, pod, /FailedScheduling/)[0]);
}

/** It has a node, which is not known to be down or gone, so what the kubelet last said of it still holds. */
export function isOnLiveNode(view: View, pod: PodRecord): pod is PodRecord & { nodeName: string } {
  if (!pod.nodeName) return false;
  const node = view.get(Node, pod.nodeName);
  return isFound(node) ? isReady(node) : node === 'unread';
}

/** It has waited so long that its events have expired, and nothing fails often enough to write new ones. */
export function waitsInSilence(view: View, pod: PodRecord): boolean {
  const isLong = view.isPast((waitingSince(pod) ?? Infinity) + HOUR);
  const reported = pod.containers.some(({ state }) => state === 'waiting');
  const eventsRead = view.find(eventsOfObject, formatRef(pod)) !== 'unread';
  return isLong && reported && eventsRead && eventsAbout(view, pod).length === 0;
}

export function isOverdue(view: View, { deletedAt, graceSeconds }: PodRecord): boolean {
  // With no grace there is nothing to wait out, even if the two clocks differ a little.
  return deletedAt !== undefined && (!view.isFuture(deletedAt) || graceSeconds === 0);
}

/** Why the kubelet cannot remove the pod's network. */
export function sandboxTeardownError(view: View, pod: PodRecord): string | undefined {
  return errorsOf(view, pod, /FailedKillPod/).find((error) =>
    /KillPodSandbox|destroy network|teardown pod/.test(error),
  );
}

export function hasCrashed({ state, reason, exitCode }: Container): boolean {
  // Some dumps leave out an exit code of 0.
  const failed = exitCode === undefined ? reason !== 'Completed' : exitCode !== 0;
  return reason === 'CrashLoopBackOff' || (state === 'terminated' && failed && reason !== 'Unknown');
}

/** The kubelet has tried to create it and could not, as for want of its image. */
export function cannotBeCreated(container: Container): boolean {
  return container.state === 'waiting' && !isUncreated(container) && !hasCrashed(container);
}

export function runningInitContainer({ phase, containers }: PodRecord): Container | undefined {
  return phase === 'Pending'
    ? containers.findLast(({ init, sidecar, state }) => init && !sidecar && state === 'running')
    : undefined;
}

/** Why a pod that should be ready is not. Follows the pod's name, as in "crashes: container app was OOMKilled". */
export function podTrouble(pod: PodRecord): string {
  if (!pod.nodeName) return 'cannot be scheduled';
  const { containers } = pod;
  const crashed =
    containers.find(hasCrashed) ??
    containers.find((each) => !each.ready && each.lastExitCode && !cannotBeCreated(each));
  if (crashed) {
    const ended = crashed.state === 'terminated';
    const [code, reason] = ended ? [crashed.exitCode, crashed.reason] : [crashed.lastExitCode, crashed.lastReason];
    const exit = code === undefined ? '' : `, exit code ${code}`;
    return `crashes: container ${crashed.name} is in CrashLoopBackOff${reason && reason !== 'Error' ? ` after ${reason}` : ''}${exit}`;
  }
  const blocked = containers.find(cannotBeCreated);
  if (blocked) return `cannot start: container ${blocked.name} is in ${blocked.reason}`;
  if (pod.unmetGate) return `runs, but its readiness gate ${pod.unmetGate.name} is not met`;
  const init = runningInitContainer(pod);
  if (init) return `has not started: init container ${init.name} is still running`;
  return isStarting(pod) || pod.phase === 'Pending' ? 'has not started' : 'runs but is not ready';
}

/** Why the kubelet cannot give the pod a sandbox and a network. */
export function sandboxSetupError(view: View, pod: PodRecord): string | undefined {
  if (!isStarting(pod) || pod.sandboxReady || outOfMemoryAtStart(view, pod)) return undefined;
  return errorsOf(view, pod, /FailedCreatePodSandBox|NetworkNotReady/)[0] ?? leftoverSandbox(view, pod);
}

/**
 * The kubelet's event about an old sandbox that it fails to tear down. It only logs that error, and tries no new
 * sandbox until the old one has gone. Where teardown works, each such event is followed by an attempt to start.
 */
export function leftoverSandbox(view: View, pod: PodRecord): string | undefined {
  const events = eventsAbout(view, pod);
  const changed = events.find(({ reason }) => reason === 'SandboxChanged');
  if (!changed) return undefined;
  const attempts = events.filter(({ reason }) => /^(FailedCreatePodSandBox|Pulling|Pulled)$/.test(reason));
  const tried = attempts.reduce((sum, { count }) => sum + count, 0);
  const isLatest = (changed.lastAt ?? 0) > (attempts[0]?.lastAt ?? 0);
  return isLatest && changed.count > 2 * Math.max(tried, 1) ? changed.message : undefined;
}

const LIMIT_TOO_LOW =
  /OOM-killed|memory limit too low|minimum memory limit|memory limit \d+ too low|unable to set memory limit/i;
/** The runtime needs about this much to start anything. With less, it fails with whatever error it meets first. */
const TINY_LIMIT = parseQuantity('12Mi');

/** The runtime's error, where it cannot start the sandbox or a container within the pod's own memory limit. */
export function outOfMemoryAtStart(view: View, pod: PodRecord): string | undefined {
  const unstarted = pod.containers.filter(
    (each) =>
      each.state !== 'running' &&
      (isUncreated(each) || cannotBeCreated(each) || [each.reason, each.lastReason].includes('StartError')),
  );
  if (pod.ready || unstarted.length === 0) return undefined;
  const isTiny = unstarted.some(({ memoryLimit }) => parseQuantity(memoryLimit) < TINY_LIMIT);
  return errorsOf(view, pod, /^(FailedCreatePodSandBox|Failed|(Run|Create)ContainerError)$/).find(
    (error) => LIMIT_TOO_LOW.test(error) || (isTiny && /OCI runtime|shim task|sandbox container/.test(error)),
  );
}

export function podOf(view: View, { kind, name, namespace }: Ref): PodRecord | undefined {
  return kind === 'Pod' ? ifFound(view.get(Pod, name, namespace)) : undefined;
}

/** The first eviction can come a moment before the kubelet reports the condition. */
const REPORTING_LAG = 2 * MINUTE;

/** Whether the pressure that the node is under now evicted the pod, and not an earlier spell. */
export function pressureEvicted(node: NodeRecord, pod: PodRecord): boolean {
  const pressures = pressuresOn(node);
  if (pressures.length === 0 || !isEvicted(pod) || pod.reason !== 'Evicted') return false;
  // These are evicted for passing their own limits, whatever the state of the node.
  if (/exceed(s|ed) (the|its)( total| local ephemeral storage)? limit/.test(pod.message ?? '')) return false;
  const turnedAway = pod.message?.includes('had condition') ? pod.scheduledAt : undefined;
  const evictedAt = pod.disruption?.since ?? pod.readySince ?? turnedAway;
  const began = earliest(pressures.map(({ since }) => since));
  return evictedAt === undefined || began === undefined || evictedAt >= began - REPORTING_LAG;
}
