import { readIncident, readPage, tallySummary } from '../incidents/incidents.ts';
import { readMoment } from '../incidents/timeline.ts';
import { readRequest, requestsOfIncident } from '../requests/read.ts';
import type { Announcement, IncidentEvent } from '../model/timeline.ts';
import { isLive } from '../model/request.ts';
import type { MessageRow } from '../store/alert-tables.ts';
import type { Db } from '../store/store.ts';
import type { Message } from './messages/blocks.ts';
import { incidentMessage } from './messages/incident.ts';
import type { Look } from './messages/incident-parts.ts';
import { PAGE_SIZE, summaryMessage } from './messages/lists.ts';
import { bulletinMessage, happeningMessage } from './messages/timeline.ts';
import { breakGlassMessage, outcomeMessage, requestMessage } from './messages/request.ts';

const ABOUT_A_REQUEST = { request: requestMessage, outcome: outcomeMessage, 'break-glass': breakGlassMessage };

/** A message as it should be now. Nothing, if its subject has been pruned. */
export async function draw(db: Db, row: MessageRow, look: Look): Promise<Message | undefined> {
  const { kind, subject, cluster } = row;
  switch (kind) {
    case 'incident': {
      const tracked = await readIncident(db, subject);
      return tracked && incidentMessage(tracked, look, (await requestsOfIncident(db, subject)).filter(isLive));
    }
    case 'summary': {
      const first = await readPage(db, { summary: subject }, 0, PAGE_SIZE);
      return summaryMessage({ id: subject, cluster, tallies: await tallySummary(db, subject), first });
    }
    case 'moment': {
      const moment = await readMoment(db, subject);
      return (
        moment &&
        (row.incident_id
          ? happeningMessage(moment.data as IncidentEvent)
          : bulletinMessage(moment.data as Announcement))
      );
    }
    default: {
      const request = await readRequest(db, subject);
      return request && ABOUT_A_REQUEST[kind](request);
    }
  }
}
