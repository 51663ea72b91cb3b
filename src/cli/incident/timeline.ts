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
    text: tell(data),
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

function tell(happening: IncidentEvent): string {
  switch (happening.kind) {
    case 'opened':
    case 'reopened':
    case 'changed':
      return `${{ opened: 'Opened', reopened: 'Reopened', changed: 'Changed' }[happening.kind]} (${happening.exhibit.severity}): ${happening.exhibit.title}`;
    case 'raised':
      return `Announced again in the channel, as ${happening.severity}`;
    case 'eased':
      return `Severity fell to ${happening.severity}`;
    case 'fix-offered':
      return `Newly offered: ${happening.titles.join('; ')}`;
    case 'acknowledged':
      return `Acknowledged by ${happening.by.name}`;
    case 'ack-lapsed':
      return `The acknowledgement by ${happening.by.name} lapsed`;
    case 'snoozed':
      return `Snoozed by ${happening.by.name} until ${happening.until ? utc(happening.until) : 'it changes'}`;
    case 'unsnoozed':
      return `Snooze ended by ${happening.by.name}`;
    case 'reminded':
      return 'Reminder sent, as nobody had acknowledged it';
    case 'resolved': {
      const { fix, clearSince } = happening;
      return `Resolved ${fix ? `after ${fix.id} by ${fix.by.name}` : 'outside stuckbot'}; clear since ${utc(clearSince)}`;
    }
    case 'superseded':
      return `Superseded by incident ${happening.by}: ${happening.title}`;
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
