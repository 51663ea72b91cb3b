import { readIncident } from '../../incidents/incidents.ts';
import { readTimeline } from '../../incidents/timeline.ts';
import { readEntries } from '../../audit/read.ts';
import type { AuditEntry } from '../../model/audit.ts';
import { Failure } from '../../model/failure.ts';
import type { IncidentSnapshot, IncidentEvent } from '../../model/timeline.ts';
import type { TrackedIncident } from '../../model/tracked.ts';
import type { Db } from '../../store/store.ts';

/** A plan may have thousands of steps. They are in the audit log, and its outcome sums them up. */
const TOLD_ELSEWHERE = /^(incident|step|node)\./;

export interface Line {
  readonly at: number;
  readonly text: string;
  readonly exhibit?: IncidentSnapshot;
}

export interface History {
  readonly tracked: TrackedIncident;
  readonly lines: readonly Line[];
}

export async function readHistory(db: Db, id: string): Promise<History> {
  const tracked = await readIncident(db, id);
  if (!tracked)
    throw new Failure(
      `There is no incident ${JSON.stringify(id)}. "stuckbot incident list" shows those that are kept.`,
    );
  const lines: Line[] = (await readTimeline(db, id)).map(({ at, data }) => ({
    at,
    text: describeEvent(data),
    exhibit: 'exhibit' in data ? data.exhibit : undefined,
  }));
  for await (const entry of readEntries(db, { incidentId: id })) {
    if (!TOLD_ELSEWHERE.test(entry.action)) lines.push({ at: Date.parse(entry.at), text: tellEntry(entry) });
  }
  return { tracked, lines: lines.sort((a, b) => a.at - b.at) };
}

export function utc(at: number): string {
  return new Date(at).toISOString().slice(0, 19).replace('T', ' ');
}

function describeEvent(event: IncidentEvent): string {
  switch (event.kind) {
    case 'opened':
    case 'reopened':
    case 'changed':
      return `${{ opened: 'Opened', reopened: 'Reopened', changed: 'Changed' }[event.kind]} (${event.exhibit.severity}): ${event.exhibit.title}`;
    case 'raised':
      return `Announced again in the channel, as ${event.severity}`;
    case 'eased':
      return `Severity fell to ${event.severity}`;
    case 'fix-offered':
      return `Newly offered: ${event.titles.join('; ')}`;
    case 'not-automatic':
      return `Not run automatically: ${event.title}. ${event.reason}`;
    case 'acknowledged':
      return `Acknowledged by ${event.by.name}`;
    case 'ack-lapsed':
      return `The acknowledgement by ${event.by.name} lapsed`;
    case 'snoozed':
      return `Snoozed by ${event.by.name} until ${event.until ? utc(event.until) : 'it changes'}`;
    case 'unsnoozed':
      return `Snooze ended by ${event.by.name}`;
    case 'reminded':
      return 'Reminder sent, as nobody had acknowledged it';
    case 'resolved': {
      const { fix, clearSince } = event;
      return `Resolved ${fix ? `after ${fix.id} by ${fix.by.name}${fix.unconfirmed ? ', which may have been written' : ''}` : 'outside stuckbot'}; clear since ${utc(clearSince)}`;
    }
    case 'superseded':
      return `Superseded by incident ${event.by}: ${event.title}`;
    case 'ignored':
      return 'Closed, as config or an annotation now ignores it';
    case 'abandoned':
      return 'Closed, as nothing scans its cluster any more';
  }
}

function tellEntry({ seq, action, actor, outcome, why, details }: AuditEntry): string {
  const who = actor && `by ${actor.name}${actor.role ? ` (${actor.role})` : ''}`;
  const detail = (key: string): string | undefined => (typeof details?.[key] === 'string' ? details[key] : undefined);
  const checked = detail('vouched') && `checked: ${detail('vouched')}`;
  const said = [detail('title'), checked, outcome, action === 'request.break-glass' && why].filter(Boolean).join('; ');
  return `${[action, who].filter(Boolean).join(' ')}${said && `: ${said}`} [audit ${seq}]`;
}
