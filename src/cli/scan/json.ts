import { type Incident, type Link, reasonOf } from '../../model/incident.ts';
import { formatRef } from '../../model/ref.ts';
import { batches } from '../../store/batches.ts';
import { printable } from '../terminal.ts';
import type { ScanReport } from './report.ts';
import type { ChainLink, ScanIncident, ScanResult } from './result.ts';
import { isoTime } from './time.ts';

const INCIDENTS_PER_PIECE = 50;

export function reportJson(report: ScanReport): ScanResult {
  return {
    cluster: report.cluster,
    at: isoTime(report.at),
    namespace: report.namespace,
    elsewhere: report.elsewhere,
    unread: report.unread.map(({ kind }) => kind),
    unreadReasons: Object.fromEntries(report.unread.map(({ kind, reason }) => [kind, reason])),
    partlyRead: report.partlyRead,
    unchecked: report.unchecked,
    skipped: report.skipped,
    remarks: report.remarks,
    incidents: report.incidents.map(incidentJson),
    waiting: report.waiting.map(({ id, type, title, cause, since, dueAt }) => ({
      id,
      type,
      title,
      cause: formatRef(cause),
      since: isoTime(since),
      dueAt: isoTime(dueAt),
    })),
    expected: report.expected?.map(({ object, rule, text }) => ({ object: formatRef(object), rule, text })) ?? [],
    failing: report.failing?.map(({ object, ...rest }) => ({ object: formatRef(object), ...rest })) ?? [],
    ignored: report.ignored,
  };
}

export function indentedJson(json: object): string {
  // JSON.stringify leaves the control characters above U+007E as they are.
  return JSON.stringify(json, undefined, 2).replace(/[^\n -~]+/g, printable);
}

/** The same text in pieces. That of a very large report would not fit in memory at once. */
export function* reportJsonText(report: ScanReport): Generator<string> {
  const [before, after] = indentedJson(reportJson({ ...report, incidents: [] })).split(/(?<=^ {2}"incidents": \[)/m);
  yield `${before}`;
  let separator = '';
  for (const batch of batches(report.incidents, INCIDENTS_PER_PIECE)) {
    // In an array within another, each is indented as far as in the report.
    yield separator + indentedJson([batch.map(incidentJson)]).slice('[\n  ['.length, -'\n  ]\n]'.length);
    separator = ',';
  }
  yield `${report.incidents.length > 0 ? '\n  ' : ''}${after}\n`;
}

export function chainJson(chain: readonly Link[]): ChainLink[] {
  return chain.map(({ text, since }) => ({ text, since: since === undefined ? since : isoTime(since) }));
}

export function incidentJson(incident: Incident): ScanIncident {
  return {
    id: incident.id,
    type: incident.type,
    reason: reasonOf(incident),
    topics: incident.topics,
    severity: incident.severity,
    since: isoTime(incident.since),
    title: incident.title,
    cause: formatRef(incident.cause),
    affected: incident.affected.map(formatRef),
    chain: chainJson(incident.chain),
    impact: (incident.impact ?? []).map(({ object, ready, wanted, hosts, sharesHost }) => ({
      object: formatRef(object),
      ready,
      wanted,
      hosts,
      sharesHost,
    })),
    changes: (incident.changes ?? []).map(({ object, at, what }) => ({
      object: formatRef(object),
      at: isoTime(at),
      what,
    })),
    alerts: incident.alerts?.map(({ name, object }) => ({ name, object: formatRef(object) })),
    explanation: incident.explanation,
    evidence: incident.evidence,
    advice: incident.advice,
    harm: incident.harm ?? null,
    commands: incident.commands,
    fixes: incident.fixes.map(({ fix, risk, subject, vouch }) => ({
      id: fix,
      risk,
      object: formatRef(subject),
      ...(vouch && { confirms: vouch.statement }),
    })),
    withheld: distinct(incident.withheld.map(({ fix, reason }) => ({ id: fix, reason }))),
  };
}

function distinct<T>(values: readonly T[]): T[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}
