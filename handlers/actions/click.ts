import type { ModalView } from '@slack/types';
import { z } from 'zod';
import type { Copy } from '../../src/slack/duplicates.ts';
import { type Message, sentence } from '../../src/slack/messages/blocks.ts';
import { ACTION, MENU_ENTRIES } from '../../src/slack/messages/controls.ts';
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
  /** The `private_metadata` of the modal that was clicked. */
  readonly metadata?: string;
  /** Set for a click on a reply in a thread. */
  readonly thread?: { readonly channel: string; readonly thread_ts: string };
  /** Set for a click on an open alert or a waiting request. */
  readonly copy?: Copy;
  readonly triggerId: string;
}

export type ClickResult =
  /** Shown only to the person who clicked. */
  | { readonly say: Message }
  /** With `replace`, it takes the place of the modal that was clicked. */
  | { readonly open: ModalView; readonly replace?: boolean }
  /** Replaces the list that was clicked, if only this person can see that list. */
  | { readonly page: Message }
  /** It worked. In the channel, the message's own edit says so. */
  | { readonly done: Message };

export type ClickHandler = (deps: Deps, click: Click) => Promise<ClickResult>;

export const OUTDATED = {
  say: sentence(
    md`That button is out of date: what it was for no longer exists in stuckbot. ${code('/stuck')} shows what is stuck now.`,
  ),
};

/** Among a channel's messages, only an alert has Acknowledge and only a request has Reject. The value is its id. */
const KIND_BY_BUTTON = new Map<string | undefined, Copy['kind']>([
  [ACTION.acknowledge, 'incident'],
  [ACTION.reject, 'request'],
]);

const element = z.object({ action_id: z.string().optional(), value: z.string().optional() });
const clickedMessage = z.object({
  ts: z.string(),
  thread_ts: z.string().optional(),
  blocks: z.array(z.object({ elements: z.array(element).default([]) })).catch([]),
});

const payload = z.object({
  user: z.object({ id: z.string() }),
  trigger_id: z.string().default(''),
  container: z.object({ is_ephemeral: z.boolean().optional() }).optional(),
  channel: z.object({ id: z.string() }).nullish(),
  message: clickedMessage.optional().catch(undefined),
  view: z.object({ id: z.string(), type: z.string().optional(), private_metadata: z.string().optional() }).optional(),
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
  const { user, trigger_id, container, channel, message, view, actions } = payload.parse(body);
  const [action] = actions;
  const [control = '', variant = ''] = (action?.action_id ?? '').split(':');
  const inView = view?.type === 'home' ? 'home' : 'modal';
  const surface = view ? inView : container?.is_ephemeral ? 'private' : 'channel';
  const { id, value } = asButton(control, action?.value ?? action?.selected_option?.value ?? '');
  const place = channel && message && placeOf(channel.id, message);
  return {
    id,
    click: {
      userId: user.id,
      variant,
      value,
      surface,
      viewId: view?.id,
      metadata: view?.private_metadata,
      triggerId: trigger_id,
      ...place,
    },
  };
}

/** An entry of an incident's menu that is no snooze acts as the button of the same name. */
function asButton(id: string, value: string): { id: string; value: string } {
  const [incidentId = '', entry = ''] = value.split(' ');
  return id === ACTION.snooze && Object.hasOwn(MENU_ENTRIES, entry) ? { id: entry, value: incidentId } : { id, value };
}

function placeOf(channel: string, message: z.output<typeof clickedMessage>): Pick<Click, 'thread' | 'copy'> {
  const { ts, thread_ts, blocks } = message;
  const button = blocks.flatMap(({ elements }) => elements).find(({ action_id }) => KIND_BY_BUTTON.has(action_id));
  const kind = KIND_BY_BUTTON.get(button?.action_id);
  return {
    // A message that has replies names itself as its thread, but is read in the channel.
    thread: thread_ts && thread_ts !== ts ? { channel, thread_ts } : undefined,
    copy: kind && { kind, subject: button?.value ?? '', channel, ts },
  };
}

/** A value that holds JSON, or nothing if it is not what `schema` expects. */
export function parseValue<T>(schema: z.ZodType<T>, value: string): T | undefined {
  try {
    return schema.parse(JSON.parse(value));
  } catch {
    return undefined;
  }
}
