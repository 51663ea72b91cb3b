import type { ModalView } from '@slack/types';
import { z } from 'zod';
import { type Message, sentence } from '../../src/slack/messages/blocks.ts';
import { code, md } from '../../src/slack/messages/markup.ts';
import type { Deps } from '../deps.ts';

export type Surface = 'channel' | 'private' | 'modal' | 'home';

export interface Click {
  readonly userId: string;
  /** What follows the colon in an id such as `fix:fence-node`. */
  readonly variant: string;
  readonly value: string;
  readonly surface: Surface;
  readonly viewId?: string;
  /** Set for a click on a reply in a thread. */
  readonly threadTs?: string;
  readonly triggerId: string;
}

export type Answer =
  /** Told to the person alone. */
  | { readonly say: Message }
  | { readonly open: ModalView }
  /** Takes the place of the list that was clicked, where that list is the reader's own. */
  | { readonly page: Message }
  /** It worked. In the channel, the message's own edit says so. */
  | { readonly done: Message };

export type Action = (deps: Deps, click: Click) => Promise<Answer>;

export const OUTDATED = {
  say: sentence(
    md`That button is out of date: stuckbot no longer knows what it was about. ${code('/stuck')} shows what is stuck now.`,
  ),
};

const payload = z.object({
  user: z.object({ id: z.string() }),
  trigger_id: z.string().default(''),
  container: z.object({ is_ephemeral: z.boolean().optional() }).optional(),
  message: z.object({ ts: z.string().optional(), thread_ts: z.string().optional() }).optional(),
  view: z.object({ id: z.string(), type: z.string().optional() }).optional(),
  actions: z.array(
    z.object({
      action_id: z.string(),
      value: z.string().optional(),
      selected_option: z.object({ value: z.string() }).nullish(),
    }),
  ),
});

/** The click, and the part of its action id that picks a handler. */
export function parseClick(body: unknown): { id: string; click: Click } {
  const { user, trigger_id, container, message, view, actions } = payload.parse(body);
  const [action] = actions;
  const [id = '', variant = ''] = (action?.action_id ?? '').split(':');
  const inView = view?.type === 'home' ? 'home' : 'modal';
  const surface = view ? inView : container?.is_ephemeral ? 'private' : 'channel';
  const value = action?.value ?? action?.selected_option?.value ?? '';
  // A message that has replies names itself as its thread, but is read in the channel.
  const threadTs = message?.thread_ts === message?.ts ? undefined : message?.thread_ts;
  return { id, click: { userId: user.id, variant, value, surface, viewId: view?.id, threadTs, triggerId: trigger_id } };
}

/** A value that holds JSON, or nothing if it is not what `schema` expects. */
export function parseValue<T>(schema: z.ZodType<T>, value: string): T | undefined {
  try {
    return schema.parse(JSON.parse(value));
  } catch {
    return undefined;
  }
}
