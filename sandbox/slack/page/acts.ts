import { z } from 'zod';
import type { Message } from '../messages.ts';
import { type Outcome, Person } from '../people/person.ts';
import type { State } from '../state.ts';
import type { View } from '../views.ts';

const byUser = z.object({ user: z.string() });
const onControl = byUser.extend({ target: z.string(), blockId: z.string(), actionId: z.string() });

/** What the page can ask for. */
export const actSchema = z.discriminatedUnion('act', [
  byUser.extend({ act: z.literal('command'), line: z.string(), channel: z.string() }),
  onControl.extend({ act: z.literal('click'), value: z.string().optional() }),
  onControl.extend({ act: z.literal('choose'), option: z.string() }),
  byUser.extend({ act: z.literal('submit'), inputs: z.record(z.string(), z.string().or(z.array(z.string()))) }),
  byUser.extend({ act: z.literal('close'), by: z.enum(['button', 'cross']) }),
  byUser.extend({ act: z.literal('home') }),
  byUser.extend({ act: z.literal('guide'), label: z.string() }),
]);

export async function perform(act: z.infer<typeof actSchema>, state: State): Promise<Outcome> {
  const person = new Person(state.workspace.user(act.user), state);
  switch (act.act) {
    case 'command':
      return person.command(act.line, act.channel);
    case 'click': {
      const { target, blockId } = locate(act, person, state);
      return person.click(target, act.actionId, { blockId, value: act.value });
    }
    case 'choose': {
      const { target, blockId } = locate(act, person, state);
      return person.choose(target, act.actionId, act.option, blockId);
    }
    case 'submit':
      return person.submit(act.inputs);
    case 'close':
      return person.closeModal(act.by);
    case 'home':
      return person.visitHome();
    case 'guide':
      await state.guide.actions.find(({ label }) => label === act.label)?.run();
      return {};
  }
}

/** An edit while a confirmation was open may have changed the block's id, in which case any block will do. */
function locate(
  act: z.infer<typeof onControl>,
  { modal, home }: Person,
  { messages }: State,
): { target: Message | View; blockId?: string } {
  const target = messages.get(act.target) ?? [modal, home].find((view) => view?.id === act.target);
  if (!target) throw new Error('That is no longer there.');
  return { target, blockId: target.blocks.find(({ block_id }) => block_id === act.blockId)?.block_id };
}
