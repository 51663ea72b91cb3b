import { type ApiClient, type ApiRequest, type ApiResponse, retryAfter } from '../cluster/live/client.ts';
import { pathOf } from '../cluster/live/paths.ts';
import { statusMessage } from '../cluster/live/refusal.ts';
import { SECOND } from '../model/duration.ts';
import { messageOf } from '../model/failure.ts';
import { evictionOf } from '../model/kubectl.ts';
import type { Step } from '../model/plan.ts';

const WRITE_TIMEOUT = 10 * SECOND;

export type WriteResult =
  | { readonly type: 'accepted' }
  | { readonly type: 'throttled'; readonly message: string; readonly wait: number }
  | {
      /**
       * `blocked`: a disruption budget message no. `outdated`: nothing was written, and a fresh look may mend it.
       * `denied`: nothing was written. `unknown`: it may have been written.
       */
      readonly type: 'blocked' | 'outdated' | 'denied' | 'unknown';
      readonly message: string;
    };

/** The API server's audit log keeps the user agent, and takes what precedes the slash as the field manager. */
export function userAgentFor(requestId: string): string {
  return `stuckbot/request-${requestId}`;
}

/** Sends a step once. */
export async function sendStep(
  client: ApiClient,
  step: Step,
  requestId: string,
  dryRun: boolean,
): Promise<WriteResult> {
  // The client's own timeout leaves out the wait for a credential, and a write must not leave long after its checks.
  const limits = { timeout: WRITE_TIMEOUT, signal: AbortSignal.timeout(WRITE_TIMEOUT + SECOND) };
  const request = { ...requestOf(step, dryRun), userAgent: userAgentFor(requestId), ...limits };
  return client.send(request).then(interpret, (error: unknown) => ({ type: 'unknown', message: messageOf(error) }));
}

function requestOf(step: Step, isDryRun: boolean): ApiRequest {
  const { target } = step;
  const path = pathOf(target.kind, target);
  const query = isDryRun ? '?dryRun=All' : '';
  const dryRun = isDryRun ? ['All'] : undefined;
  switch (step.verb) {
    case 'patch':
      return { method: 'PATCH', path: path + query, contentType: 'application/json-patch+json', body: step.operations };
    case 'evict':
      return { method: 'POST', path: `${path}/eviction${query}`, body: evictionOf(target, dryRun) };
    case 'delete': {
      // A DELETE with a body ignores its query: `?dryRun=All` would really delete.
      const { gracePeriodSeconds } = step;
      return { method: 'DELETE', path, body: { dryRun, gracePeriodSeconds, preconditions: { uid: target.uid } } };
    }
  }
}

interface Status {
  readonly details?: { readonly causes?: readonly { readonly reason?: string; readonly message?: string }[] };
}

function interpret(response: ApiResponse): WriteResult {
  const { status, body } = response;
  if (status >= 200 && status < 300) return { type: 'accepted' };
  const message = statusMessage(body) ?? `status ${status}`;
  const budget = (body as Status | null)?.details?.causes?.find(({ reason }) => reason === 'DisruptionBudget');
  if (budget || message.includes('more than one PodDisruptionBudget')) {
    return { type: 'blocked', message: budget?.message ?? message };
  }
  if (status === 429) return { type: 'throttled', message, wait: retryAfter(response) ?? SECOND };
  // An expired credential, a missing object, a failed precondition, and a failed `test` operation.
  if ([401, 404, 409, 422].includes(status)) return { type: 'outdated', message };
  return { type: status >= 500 || status === 408 ? 'unknown' : 'denied', message };
}
