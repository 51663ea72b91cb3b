import type { V1Pod } from '@kubernetes/client-node';

/** What a kubelet can say of a pod. */
export type PodState =
  | { readonly is: 'waiting'; readonly reason: string; readonly message?: string }
  | { readonly is: 'crashing'; readonly output: string }
  | { readonly is: 'running'; readonly ready: boolean }
  | {
      readonly is: 'ended';
      readonly phase: 'Succeeded' | 'Failed';
      readonly reason?: string;
      readonly message?: string;
    };

const CRASH_LOOP = 'CrashLoopBackOff';

export function hasEnded(pod: V1Pod): boolean {
  return pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed';
}

export function isReady(pod: V1Pod | undefined): boolean {
  return pod?.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
}

export function shows(pod: V1Pod, state: PodState): boolean {
  if (state.is === 'ended') return hasEnded(pod);
  const container = pod.status?.containerStatuses?.[0]?.state;
  if (state.is === 'crashing') return container?.waiting?.reason === CRASH_LOOP;
  if (state.is === 'waiting') return container?.waiting?.reason === state.reason;
  return Boolean(container?.running) && isReady(pod) === state.ready;
}

/** A merge patch for the pod's status. It holds only for the version of the pod that it was made from. */
export function statusPatch(pod: V1Pod, state: PodState): object {
  const now = new Date().toISOString();
  const ready = state.is === 'running' && state.ready;
  const before = pod.status?.conditions ?? [];
  const conditions = Object.entries({ Initialized: true, ContainersReady: ready, Ready: ready }).map(
    ([type, holds]) => {
      const status = holds ? 'True' : 'False';
      const unchanged = before.find((condition) => condition.type === type && condition.status === status);
      return unchanged ?? { type, status, lastTransitionTime: now, reason: holds ? undefined : 'ContainersNotReady' };
    },
  );
  const startedAt = pod.status?.containerStatuses?.[0]?.state?.running?.startedAt ?? now;
  const container = containerState(state, startedAt, now);
  return {
    metadata: { resourceVersion: pod.metadata?.resourceVersion },
    status: {
      phase: state.is === 'waiting' ? 'Pending' : 'Running',
      ...(state.is === 'ended' && { phase: state.phase, reason: state.reason, message: state.message }),
      startTime: pod.status?.startTime ?? now,
      conditions: [...conditions, ...before.filter(({ type }) => !conditions.some((ours) => ours.type === type))],
      containerStatuses: pod.spec?.containers.map(({ name, image }) => ({
        name,
        image,
        imageID: '',
        restartCount: 0,
        ready,
        started: state.is === 'running',
        state: container,
        ...(state.is === 'crashing' && { lastState: { terminated: { exitCode: 1, message: state.output } } }),
      })),
    },
  };
}

function containerState(state: PodState, startedAt: Date | string, now: string): object {
  if (state.is === 'waiting') return { waiting: { reason: state.reason, message: state.message } };
  if (state.is === 'crashing') return { waiting: { reason: CRASH_LOOP } };
  if (state.is === 'running') return { running: { startedAt } };
  const outcome =
    state.phase === 'Succeeded' ? { exitCode: 0, reason: 'Completed' } : { exitCode: 137, reason: 'Error' };
  return { terminated: { ...outcome, startedAt, finishedAt: now } };
}
