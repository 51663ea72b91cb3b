import type { EventRecord } from '../cluster/records/events.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import { MINUTE } from '../model/duration.ts';
import { groupBy } from '../model/order.ts';
import { type Context, oncePerRecord } from './context.ts';
import { eventsAbout } from './events.ts';
import { removalOf } from './node-activity.ts';

export const FLAP_WINDOW = 30 * MINUTE;

const FEWEST = 3;

const MAX_COUNTED = 100;

/** An event keeps only its first and last time, so the repeats are taken to be evenly spread between them. */
function occurrences({ count, firstAt, lastAt }: EventRecord): number[] {
  if (lastAt === undefined) return [];
  const gap = count > 1 ? (lastAt - (firstAt ?? lastAt)) / (count - 1) : 0;
  return Array.from({ length: Math.min(count, MAX_COUNTED) }, (_, index) => Math.round(lastAt - index * gap));
}

export const recentOutages = oncePerRecord(({ view, outages = {} }, node: NodeRecord): readonly number[] => {
  const isRecent = (time: number): boolean => time >= view.now - FLAP_WINDOW;
  const events = eventsAbout(view, node).filter(({ reason }) => reason === 'NodeNotReady');
  const reported: number[] = [];
  for (const ofOneWriter of groupBy(events, ({ source }) => source ?? '').values()) {
    // The kubelet and the node controller can both report one outage.
    const isNew = (time: number): boolean => reported.every((other) => Math.abs(other - time) > MINUTE);
    reported.push(...ofOneWriter.flatMap(occurrences).filter(isRecent).filter(isNew));
  }
  const seen = Object.hasOwn(outages, node.name) ? (outages[node.name] ?? []).filter(isRecent) : [];
  return seen.length > reported.length ? seen : reported;
});

export function isFlapping(context: Context, node: NodeRecord): boolean {
  return recentOutages(context, node).length >= FEWEST && !removalOf(context, node);
}
