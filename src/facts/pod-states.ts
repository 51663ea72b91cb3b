import { eventsOfObject, podsInState } from '../cluster/indexes.ts';
import { Node } from '../cluster/kinds.ts';
import type { Container, PodRecord } from '../cluster/records/pods.ts';
import { isFound, known, type View } from '../cluster/view.ts';
import { HOUR } from '../model/duration.ts';
import { formatRef } from '../model/ref.ts';
import { oncePerScan } from './context.ts';
import { eventsAbout, lastWarning } from './events.ts';
import { isReady } from './nodes.ts';
import { isFinished, isTerminating } from './pods.ts';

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

export function waitingSince(pod: PodRecord): number | undefined {
  return (pod.phase === 'Pending' ? pod.scheduledAt : pod.readySince) ?? pod.createdAt;
}

export function schedulerVerdict(view: View, pod: PodRecord): string | undefined {
  return pod.nodeName ? undefined : (pod.unschedulable ?? lastWarning(view, pod, /FailedScheduling/));
}

/** It has a node, which is not known to be down or gone, so what the kubelet last said of it still holds. */
export function isOnLiveNode(view: View, pod: PodRecord): pod is PodRecord & { nodeName: string } {
  if (!pod.nodeName) return false;
  const node = view.get(Node, pod.nodeName);
  return isFound(node) ? isReady(node) : node === 'unread';
}

/** It has waited so long that its events have expired, and nothing fails often enough to write new ones. */
export function waitsInSilence(view: View, pod: PodRecord): boolean {
  const waited = view.now - (waitingSince(pod) ?? view.now);
  const reported = pod.containers.some(({ state }) => state === 'waiting');
  const eventsRead = view.find(eventsOfObject, formatRef(pod)) !== 'unread';
  return waited > HOUR && reported && eventsRead && eventsAbout(view, pod).length === 0;
}

export function isOverdue(view: View, { deletedAt, graceSeconds }: PodRecord): boolean {
  // With no grace there is nothing to wait out, even if the two clocks differ a little.
  return deletedAt !== undefined && (deletedAt <= view.now || graceSeconds === 0);
}

/** Why the kubelet cannot remove the pod's network. */
export function sandboxTeardownError(view: View, pod: PodRecord): string | undefined {
  const error = lastWarning(view, pod, /FailedKillPod/);
  return error && /KillPodSandbox|destroy network|teardown pod/.test(error) ? error : undefined;
}
