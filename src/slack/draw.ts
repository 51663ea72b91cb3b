import { readIncident, readPage, tallySummary } from '../incidents/incidents.ts';
import { copiesOf } from '../incidents/rows.ts';
import { readMoment } from '../incidents/timeline.ts';
import { readRequest } from '../requests/read.ts';
import type { Announcement, IncidentEvent } from '../model/timeline.ts';
import type { MessageRow } from '../store/alert-tables.ts';
import type { Db } from '../store/store.ts';
import { context, type Message } from './messages/blocks.ts';
import { incidentMessage } from './messages/incident.ts';
import type { DisplayOptions } from './messages/incident-parts.ts';
import { PAGE_SIZE, summaryMessage } from './messages/lists.ts';
import { clip, md } from './messages/markup.ts';
import { announcementMessage, incidentEventMessage } from './messages/timeline.ts';
import { breakGlassMessage, outcomeMessage, requestMessage } from './messages/request.ts';

const ABOUT_A_REQUEST = { request: requestMessage, outcome: outcomeMessage, 'break-glass': breakGlassMessage };
const NOBODY = { users: [], groups: [] };

/** A message as it should be now. Nothing, if its subject has been pruned. */
export async function draw(db: Db, row: MessageRow, display: DisplayOptions): Promise<Message | undefined> {
  const { kind, subject, cluster } = row;
  // Slack has shown this message before, so the people that it mentions were notified then.
  const isRepost = !row.ts && row.shown !== null;
  switch (kind) {
    case 'incident': {
      const tracked = await readIncident(db, subject);
      const mention = row.copied_to ? await mentionInCopy(db, row) : tracked?.mention;
      return tracked && incidentMessage({ ...tracked, mention: isRepost ? undefined : mention }, display);
    }
    case 'summary': {
      const first = await readPage(db, { summary: subject }, 0, PAGE_SIZE);
      const tallies = (await tallySummary(db, subject)).map((tally) =>
        isRepost ? { ...tally, mention: undefined } : tally,
      );
      return summaryMessage({ id: subject, cluster, tallies, first });
    }
    case 'moment': {
      const moment = await readMoment(db, subject);
      return (
        moment &&
        (row.incident_id
          ? incidentEventMessage(moment.data as IncidentEvent)
          : announcementMessage(moment.data as Announcement))
      );
    }
    default: {
      const request = await readRequest(db, subject);
      return request && ABOUT_A_REQUEST[kind](isRepost ? { ...request, mayApprove: NOBODY } : request);
    }
  }
}

async function mentionInCopy(db: Db, { subject, copied_to }: MessageRow): Promise<string | undefined> {
  const row = await db.selectFrom('incidents').select('copies').where('id', '=', subject).executeTakeFirst();
  return row && copiesOf(row).find(({ channel }) => channel === copied_to)?.mention;
}

/** A reply that cannot go in its thread has to say which incident it is about. */
export async function outsideThread(db: Db, reply: Message, incidentId: string): Promise<Message> {
  const facts = (await readIncident(db, incidentId))?.facts;
  if (!facts) return reply;
  return {
    ...reply,
    blocks: [...reply.blocks, context(md`About: ${clip(facts.title, 200)}`, clip(facts.cluster, 80))],
  };
}
