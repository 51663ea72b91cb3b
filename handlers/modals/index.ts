import type { App, ViewResponseAction } from '@slack/bolt';
import type { ModalView } from '@slack/types';
import { sentence } from '../../src/slack/messages/blocks.ts';
import { MODAL } from '../../src/slack/messages/controls.ts';
import { asModal, WORKING } from '../../src/slack/messages/replies.ts';
import { OUTDATED } from '../actions/click.ts';
import { inTime } from '../deadline.ts';
import { apology, type Deps } from '../deps.ts';
import { breakGlass } from './break-glass.ts';
import { plan } from './plan.ts';
import type { Form, SubmissionResult } from './submission.ts';

const FORMS = new Map<string, Form>([
  [MODAL.plan, plan],
  [MODAL.breakGlass, breakGlass],
]);

export function registerModals(app: App, deps: Deps): void {
  app.view(/.*/, async ({ ack, body, view, client }) => {
    const typed = (input: string): string => view.state.values[input]?.[input]?.value?.trim() ?? '';
    const submission = { userId: body.user.id, metadata: view.private_metadata, typed };
    const work = FORMS.get(view.callback_id)?.(deps, submission) ?? Promise.resolve({ show: asModal(OUTDATED.say) });
    const pending = work.catch((error: unknown): SubmissionResult => ({ show: asModal(apology(deps, error)) }));
    const verdict = await inTime(pending);
    if (verdict !== 'late') return ack(responseTo(verdict));
    await ack({ response_action: 'update', view: asModal(WORKING) });
    await client.views.update({ view_id: view.id, view: afterwards(await pending) });
  });
}

function responseTo(verdict: SubmissionResult): ViewResponseAction {
  if ('errors' in verdict) return { response_action: 'errors', errors: verdict.errors };
  return 'show' in verdict ? { response_action: 'update', view: verdict.show } : { response_action: 'clear' };
}

/** Once a submission is acknowledged, a modal can only be redrawn. */
function afterwards(verdict: SubmissionResult): ModalView {
  if ('show' in verdict) return verdict.show;
  return asModal(
    sentence(
      'errors' in verdict
        ? `Nothing was done. ${Object.values(verdict.errors).join(' ')}`
        : "Done. Follow it in the incident's thread.",
    ),
  );
}
