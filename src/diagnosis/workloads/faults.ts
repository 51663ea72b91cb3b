import { type Container, type PodRecord, STABLE_RUN } from '../../cluster/records/pods.ts';
import type { View } from '../../cluster/view.ts';
import { MINUTE, SECOND } from '../../lib/duration.ts';
import { earliest, latest } from '../../lib/order.ts';
import { parseQuantity } from '../../lib/quantity.ts';
import { type Context, oncePerRecord } from '../engine/context.ts';
import { errorsOf } from '../engine/statements.ts';
import { cannotBeCreated, hasCrashed, isLive, isOnLiveNode, isStarting, outOfMemoryAtStart } from '../pods/pods.ts';
import { workingInitContainer } from '../pods/work.ts';
import { allowanceOf, hasFailed, type ProbeResult, probeResult, recentEvents } from './probes.ts';

/** How a pod fails by itself, on a node that works. */
export interface Fault {
  readonly reason: 'out-of-memory' | 'liveness-probe' | 'readiness-probe' | 'crashing';
  /** Absent where no container is at fault, as for a readiness gate. */
  readonly container?: Container;
  readonly result?: ProbeResult;
  readonly error?: string;
  readonly since?: number;
}

/** A pod that has just started may take this long to turn ready. */
const WARM_UP = 2 * MINUTE;
const FIRST_BACK_OFF = 10 * SECOND;
const MAX_BACK_OFF = 5 * MINUTE;
const SIGKILL = 137;
const SIGTERM = 143;

export const faultOf = oncePerRecord(({ view }, pod: PodRecord): Fault | undefined => {
  if (!isOnLiveNode(view, pod)) return undefined;
  const error = outOfMemoryAtStart(view, pod);
  if (error)
    return { reason: 'out-of-memory', container: tightest(pod), error, since: pod.readySince ?? pod.createdAt };
  if (pod.containers.some(cannotBeCreated) || isStarting(pod)) return undefined;
  const own = pod.containers.filter(({ ephemeral }) => !ephemeral);
  const crashed = own.find(hasCrashed) ?? own.find((each) => keepsRestarting(view, pod, each));
  return crashed ? crashOf(view, pod, crashed) : unreadinessOf(view, pod);
}, isLive);

function tightest({ containers }: PodRecord): Container | undefined {
  const limited = containers.filter(({ memoryLimit }) => memoryLimit);
  return limited.sort((a, b) => parseQuantity(a.memoryLimit) - parseQuantity(b.memoryLimit))[0];
}

/** How its latest run ended. */
export function exitOf(container: Container): { code?: number; reason?: string } {
  return container.state === 'terminated'
    ? { code: container.exitCode, reason: container.reason }
    : { code: container.lastExitCode, reason: container.lastReason };
}

/** It is in no back-off, and may be Ready, but only between two restarts. */
function keepsRestarting(view: View, pod: PodRecord, container: Container): boolean {
  const { restarts, startedAt, state, init, sidecar } = container;
  // `Unknown` is what a reboot leaves.
  if (!restarts || exitOf(container).reason === 'Unknown') return false;
  const mayEnd = (init && !sidecar) || pod.owner?.kind === 'Job' || !pod.owner;
  // One that has far outlived its last run has recovered, as when a database that it needs has come up.
  const patience = Math.min(STABLE_RUN, 2 * (restarts.lastRun ?? 0) + MINUTE);
  if (state === 'terminated' ? mayEnd : !view.isFuture((startedAt ?? 0) + patience)) return false;
  const { kills, mistake } = probeResult(view, pod, container, 'liveness');
  return Math.max(restarts.count, kills) >= 2 || (mistake !== undefined && kills > 0);
}

function crashOf(view: View, pod: PodRecord, container: Container): Fault {
  const crash = { container, since: crashingSince(view, pod, container) };
  if (exitOf(container).reason === 'OOMKilled') return { ...crash, reason: 'out-of-memory' };
  const result = (['liveness', 'startup'] as const)
    .map((kind) => probeResult(view, pod, container, kind))
    .find((each) => hasKilled(each, container));
  return result
    ? { ...crash, reason: 'liveness-probe', result, error: result.error }
    : { ...crash, reason: 'crashing', error: errorsOf(view, pod, /^(Failed|FailedPostStartHook)$/)[0] };
}

/** A probe also fails while its container crashes, so failures alone do not show that it ended the last run. */
function hasKilled(result: ProbeResult, container: Container): boolean {
  const { probe, kills } = result;
  const soonest = probe ? allowanceOf(probe) - 2 * probe.period : 0;
  if ((container.restarts?.lastRun ?? Infinity) < soonest) return false;
  return kills > 0 || (hasFailed(result) && [0, SIGKILL, SIGTERM].includes(exitOf(container).code ?? 0));
}

/** Ready changes with each restart, so it alone would start the clock again each time. */
function crashingSince(view: View, pod: PodRecord, { restarts, message, startedAt }: Container): number | undefined {
  const { createdAt = 0, ready, readySince } = pod;
  const longestFor = (runs: number): number => runs * (STABLE_RUN + MAX_BACK_OFF);
  const series = recentEvents(view, pod).filter(
    ({ reason, count, firstAt = 0, lastAt = 0 }) =>
      /^(BackOff|Killing)$/.test(reason) && lastAt - firstAt < longestFor(count),
  );
  const times = [ready ? startedAt : readySince, ...series.map(({ firstAt }) => firstAt)];
  if (restarts?.endedAt) {
    // The count is of the pod's whole life, and may hold restarts of long ago.
    const inARow = message?.includes('back-off 5m0s') || view.isFuture(createdAt + longestFor(restarts.count));
    const lasted = inARow ? backOffOf(restarts.count - 1) + (restarts.count - 1) * (restarts.lastRun ?? 0) : 0;
    times.push(Math.max(createdAt, restarts.endedAt - lasted));
  }
  return earliest(times);
}

/** How long the kubelet has waited in all, before this many restarts in a row. The first comes at once. */
function backOffOf(restarts: number): number {
  const waits = Math.max(0, restarts - 1);
  const doubled = Math.min(waits, 5);
  return FIRST_BACK_OFF * (2 ** doubled - 1) + (waits - doubled) * MAX_BACK_OFF;
}

function unreadinessOf(view: View, pod: PodRecord): Fault | undefined {
  const { ready, readySince = 0, phase, owner, containers } = pod;
  // Nothing sends traffic to a Job's pod, so it need not be ready.
  if (ready || owner?.kind === 'Job') return undefined;
  const container = containers.find((each) => !each.ready && each.state === 'running' && !each.ephemeral);
  const isLate = view.isPast(readySince + WARM_UP);
  if (phase === 'Pending') {
    const isRetrying = container?.lastExitCode && container !== workingInitContainer(view, pod);
    return isLate && isRetrying ? crashOf(view, pod, container) : undefined;
  }
  if (container) return failedReadiness(view, pod, container);
  return isLate ? { reason: 'readiness-probe', since: pod.readySince } : undefined;
}

function failedReadiness(view: View, pod: PodRecord, container: Container): Fault | undefined {
  const { readySince = 0 } = pod;
  const result = probeResult(view, pod, container, 'readiness');
  const { probes, startedAt = 0, lastReason } = container;
  const isDue = hasFailed(result)
    ? result.mistake !== undefined || view.isPast(readySince + MINUTE)
    : view.isPast(readySince + WARM_UP) &&
      view.isPast(startedAt + allowanceOf(probes.startup) + allowanceOf(probes.readiness));
  // Its readiness is first asked once its startup probe has passed.
  const firstAsked = probes.startup ? result.firstFailedAt : undefined;
  const since = latest([pod.readySince, lastReason ? undefined : container.startedAt, firstAsked]);
  if (!isDue) return undefined;
  const startup = probeResult(view, pod, container, 'startup');
  if (result.failures === 0 && startup.failures > 0)
    return { reason: 'readiness-probe', container, result: startup, error: startup.error, since };
  // With no word from its probe, the last exit is all that there is to go by.
  const isFresh = view.isFuture(startedAt + STABLE_RUN);
  if (container.lastExitCode && isFresh && result.failures === 0) return crashOf(view, pod, container);
  return { reason: 'readiness-probe', container, result, error: result.error, since };
}

/** It served, and then stopped answering. A restart cures that, but not a wrong probe or an answer that a dependency is down. */
export function isHung(context: Context, pod: PodRecord): boolean {
  const fault = faultOf(context, pod);
  const isSilent = /deadline exceeded|timeout|timed out/i.test(fault?.error ?? '');
  return fault?.reason === 'readiness-probe' && isSilent && wasReady(pod, fault);
}

/** Whether the container that is unready was ready earlier in this same run. */
export function wasReady({ readySince = 0 }: PodRecord, { container }: Fault): boolean {
  return readySince > (container?.startedAt ?? Infinity) + MINUTE;
}
