import { eventsOfObject } from '../cluster/indexes.ts';
import type { EventRecord } from '../cluster/records/events.ts';
import type { Meta } from '../cluster/records/meta.ts';
import { known, type View } from '../cluster/view.ts';
import { compareRefs } from '../model/order.ts';
import { formatRef } from '../model/ref.ts';

/** Newest first, leaving out those about an earlier object of the same name. */
export function eventsAbout(view: View, record: Meta): EventRecord[] {
  return known(view.find(eventsOfObject, formatRef(record)))
    .filter((event) => isAbout(event, record))
    .sort((a, b) => (b.lastAt ?? 0) - (a.lastAt ?? 0) || compareRefs(a, b));
}

function isAbout({ about, lastAt }: EventRecord, { name, uid, createdAt }: Meta): boolean {
  // A kubelet gives its node's name in place of a uid.
  if (uid && about.uid && about.uid !== name) return about.uid === uid;
  return lastAt === undefined || createdAt === undefined || lastAt >= createdAt;
}

/** The message of the newest warning, or of the newest whose reason matches. */
export function lastWarning(view: View, record: Meta, reason = /./): string | undefined {
  return eventsAbout(view, record).find((event) => event.warning && reason.test(event.reason))?.message;
}
