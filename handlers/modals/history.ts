import { INPUT } from '../../src/slack/messages/controls.ts';
import { asModal } from '../../src/slack/messages/replies.ts';
import { handTo, type Outcome, writeNote } from '../history.ts';
import type { Form, SubmissionResult } from './submission.ts';

export const note: Form = async (deps, submission) =>
  resultOf(await writeNote(deps, submission.userId, submission.metadata, submission.typed(INPUT.note)));

export const handOff: Form = async (deps, submission) =>
  resultOf(await handTo(deps, submission.userId, submission.metadata, submission.typed(INPUT.person)));

function resultOf(outcome: Outcome): SubmissionResult {
  return 'say' in outcome ? { show: asModal(outcome.say) } : { close: true };
}
