import type { PodRecord } from '../cluster/records/pods.ts';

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
