import * as attention from '../../src/incidents/attention.ts';
import { authorize } from '../../src/requests/authorize.ts';
import { DAY, HOUR } from '../../src/model/duration.ts';
import type { Actor } from '../../src/model/request.ts';
import { sentence } from '../../src/slack/messages/blocks.ts';
import type { SNOOZES } from '../../src/slack/messages/controls.ts';
import { refusalMessage } from '../../src/slack/messages/replies.ts';
import type { Deps } from '../deps.ts';
import { type Action, type Answer, OUTDATED } from './click.ts';

const SPANS = new Map<string, attention.SnoozeFor>(
  Object.entries({ hour: HOUR, day: DAY, change: 'until-it-changes', off: 'off' } satisfies Record<
    keyof typeof SNOOZES,
    attention.SnoozeFor
  >),
);

export const acknowledge: Action = (deps, { userId, value }) =>
  attend(deps, userId, '👀 You have this.', (actor) => attention.acknowledge(deps.store, value, actor));

export const acknowledgeAll: Action = (deps, { userId, value }) =>
  attend(deps, userId, '👀 These are all acknowledged.', (actor) =>
    attention.acknowledgeSummary(deps.store, value, actor),
  );

export const snooze: Action = async (deps, { userId, value }) => {
  const [id = '', choice = ''] = value.split(' ');
  const span = SPANS.get(choice);
  if (span === undefined) return OUTDATED;
  return attend(deps, userId, span === 'off' ? 'It is no longer snoozed.' : '💤 Snoozed.', (actor) =>
    attention.snooze(deps.store, id, actor, span),
  );
};

/** Any full member of the workspace may: it changes no cluster, and everyone sees who did it. */
async function attend(
  deps: Deps,
  userId: string,
  words: string,
  act: (actor: Actor) => Promise<attention.Attended>,
): Promise<Answer> {
  const allowed = await authorize(deps, userId, { act: 'view' });
  if (!allowed.ok) return { say: refusalMessage(allowed) };
  const result = await act(allowed.actor);
  if (result === 'closed') return { say: sentence('That is no longer open. "/stuck" shows what is.') };
  return result === 'done' ? { done: sentence(words) } : { say: sentence(words) };
}
