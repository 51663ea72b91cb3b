import type { ModalView } from '@slack/types';
import type { Deps } from '../deps.ts';

export interface Submission {
  readonly userId: string;
  readonly metadata: string;
  /** What was typed into an input, trimmed, or the id of the person who was picked. */
  typed(input: string): string;
}

export type SubmissionResult =
  | { readonly close: true }
  | { readonly show: ModalView }
  /** By input. What the person typed stays where it is. */
  | { readonly errors: Record<string, string> };

export type Form = (deps: Deps, submission: Submission) => Promise<SubmissionResult>;
