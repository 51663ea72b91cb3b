import { approve } from '../../src/requests/answer.ts';
import { INPUT } from '../../src/slack/messages/controls.ts';
import { asModal, refusalMessage } from '../../src/slack/messages/replies.ts';
import type { Form } from './submission.ts';

export const breakGlass: Form = async (deps, submission) => {
  const { userId, metadata: requestId } = submission;
  const result = await approve(deps, { actorId: userId, requestId, breakGlass: submission.typed(INPUT.reason) });
  if (result.ok) return { close: true };
  return result.code === 'no-reason'
    ? { errors: { [INPUT.reason]: result.reason } }
    : { show: asModal(refusalMessage(result)) };
};
