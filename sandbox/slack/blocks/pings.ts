import { paragraphsOf, topLevelParagraphs } from './mrkdwn.ts';
import type { Control, Inline, Surface, Text } from './schema.ts';

export interface PingsAndLinks {
  /** User and group ids, a bare name that Slack would look up, and `here`, `channel` or `everyone`. */
  pings: string[];
  /** Addresses, and channels as `#C0123ABCD`. */
  links: string[];
}

/** Whom a message or view would mention, and what it would link to; each once. */
export function pingsAndLinks(surface: Surface): PingsAndLinks {
  const pings = new Set<string>();
  const links = new Set<string>();
  const visit = (value: unknown): void => {
    if (typeof value !== 'object' || value === null) return;
    const node = value as Inline | Text | Control;
    if (node.type === 'mrkdwn') visit(paragraphsOf(node));
    else if (node.type === 'user') pings.add(node.user_id);
    else if (node.type === 'usergroup') pings.add(node.usergroup_id);
    else if (node.type === 'broadcast') pings.add(node.range);
    else if (node.type === 'channel') links.add(`#${node.channel_id}`);
    else if ('url' in node && node.url !== undefined) links.add(node.url);
    Object.values(node).forEach(visit);
  };
  visit([topLevelParagraphs(surface), surface.blocks]);
  return { pings: [...pings], links: [...links] };
}
