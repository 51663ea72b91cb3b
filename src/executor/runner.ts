import type { Step } from '../model/plan.ts';
import type { WriteResult } from './send.ts';
import type { Setup } from './setup.ts';

/** What an access review asks about. */
export interface ResourceAttributes {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** Everything that the executor knows about one verb. */
export interface Runner<S extends Step> {
  /** The Kubernetes permission that a person would need to take the step, on an object of any name. */
  permission(step: S): ResourceAttributes;
  /** Sends the step once, and never rejects. */
  send(setup: Setup, step: S, options: { readonly requestId: string; readonly dryRun: boolean }): Promise<WriteResult>;
  /** Whether the write is in effect, though what it set off may not have finished. `gone` leaves no way to tell. */
  hasLanded(setup: Setup, step: S): Promise<'yes' | 'no' | 'gone' | 'unread'>;
}
