import { reject } from '../../src/requests/answer.ts';
import { INPUT } from '../../src/slack/messages/controls.ts';
import { asModal, refusalMessage } from '../../src/slack/messages/replies.ts';
import type { Form } from './submission.ts';

export const rejection: Form = async (deps, submission) => {
  const { userId, metadata: requestId } = submission;
  const result = await reject(deps, { actorId: userId, requestId, why: submission.typed(INPUT.reason) });
  return result.ok ? { close: true } : { show: asModal(refusalMessage(result)) };
};
