import { paragraphsOf, topLevelParagraphs } from '../blocks/mrkdwn.ts';
import { readInline } from '../blocks/plain-text.ts';
import type { Inline, Text } from '../blocks/schema.ts';
import type { Message } from '../messages.ts';
import type { State } from '../state.ts';
import { nameOf, USERS } from '../workspace.ts';

const PEOPLE = [USERS.firstOnCall, USERS.secondOnCall, USERS.noRole];
const NAMED = new Set(['user', 'usergroup', 'channel', 'broadcast', 'emoji']);

/** All that one person sees, as JSON. Markup is already read, so the page has only to draw it. */
export function pictureFor(user: string, { workspace, messages, views, guide }: State): string {
  const picture = {
    user,
    people: PEOPLE.map((id) => ({ id, name: nameOf(id) })),
    channels: [...workspace.channels.values()].filter(({ hasBot }) => hasBot),
    messages: messages
      .all()
      .filter(({ onlyFor }) => !onlyFor || onlyFor === user)
      .map(withBlocks),
    modals: views.stack(user),
    home: views.home(user),
    guide: {
      steps: guide.steps.map(({ text, done }) => ({ text: { type: 'mrkdwn', text, verbatim: true }, done })),
      status: guide.status,
      actions: guide.actions.map(({ label }) => label),
    },
  };
  return JSON.stringify(picture, readMarkup);
}

function withBlocks(message: Message): Message {
  if (message.blocks.length > 0) return message;
  return { ...message, blocks: [{ type: 'rich_text', elements: topLevelParagraphs(message) }] };
}

function readMarkup(_key: string, node: Text | Inline | null | undefined): unknown {
  if (node?.type === 'mrkdwn' || node?.type === 'plain_text') return paragraphsOf(node);
  return node && NAMED.has(node.type) ? { ...node, text: readInline(node) } : node;
}
