import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { readFresh } from '../cluster/live/read-fresh.ts';
import type { View } from '../cluster/view.ts';
import { SECOND } from '../model/duration.ts';
import type { Setup } from './setup.ts';

/** How long a stopping process still waits for a read. */
const READ_GRACE = 3 * SECOND;

/** Why a run goes no further: a check said no, a write went wrong, or it was told to stop. */
type Cause = 'check' | 'write' | 'told';

/** Ends a run early. Its message is shown to people as it is. */
export class RunStopped extends Error {
  override readonly cause: Cause;

  constructor(reason: string, cause: Cause = 'check') {
    super(reason);
    this.cause = cause;
  }
}

export function shutDown(): never {
  throw new RunStopped('stuckbot was shut down before it had finished.', 'told');
}

export function haltIfStopping({ stopping }: Setup): void {
  if (stopping.aborted) shutDown();
}

/** Ends early when the process is stopping. */
export async function rest({ stopping }: Setup, milliseconds: number): Promise<void> {
  if (milliseconds > 0) await sleep(milliseconds, undefined, { signal: stopping }).catch(() => undefined);
}

/** Judges direct reads. Gives nothing only when the process is stopping and the API server is slow. */
export function look<T>(setup: Setup, judge: (view: View) => T): Promise<T | undefined> {
  return unlessStopped(setup, readFresh(setup.client, judge));
}

/** Keeps a question that gets no answer from holding up a shutdown. */
export async function unlessStopped<T>(
  { stopping }: Pick<Setup, 'stopping'>,
  answer: Promise<T>,
): Promise<T | undefined> {
  const finished = new AbortController();
  const { signal } = finished;
  const giveUp = async (): Promise<undefined> => {
    if (!stopping.aborted) await once(stopping, 'abort', { signal });
    return sleep(READ_GRACE, undefined, { signal });
  };
  try {
    return await Promise.race([answer, giveUp()]);
  } finally {
    finished.abort();
  }
}
