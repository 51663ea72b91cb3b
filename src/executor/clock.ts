import { setTimeout } from 'node:timers/promises';

/** The executor's source of time, which tests replace. Times are in milliseconds. */
export interface Clock {
  /** Monotonic, so only the difference between two readings has a meaning. */
  now(): number;
  /** Resolves early when the signal is aborted. */
  sleep(duration: number, signal: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  sleep: (duration, signal) => setTimeout(duration, undefined, { signal }).catch(() => undefined),
};
