import type { PartlyRead, Skipped } from '../../cluster/dump/collection.ts';
import type { Diagnosis } from '../../model/diagnosis.ts';
import { compareSeverity, type Topic } from '../../model/incident.ts';
import { RANCHER_CHECKS } from '../../rancher/index.ts';
import { SCANNERS } from '../../catalog/scanners.ts';

/** What a scan found, and what it could not see. */
export interface Report
  extends Pick<Diagnosis, 'cluster' | 'at' | 'incidents' | 'waiting' | 'ignored' | 'unread' | 'unchecked'> {
  readonly topic?: Topic;
  readonly partlyRead: readonly PartlyRead[];
  readonly skipped: readonly Skipped[];
}

/** One dump may hold both Kubernetes' objects and Rancher's. */
export function combine(a: Diagnosis, b: Diagnosis): Diagnosis {
  return {
    ...a,
    incidents: [...a.incidents, ...b.incidents].sort((x, y) => compareSeverity(x.severity, y.severity)),
    waiting: [...a.waiting, ...b.waiting],
    ignored: [...a.ignored, ...b.ignored],
    unread: [...a.unread, ...b.unread],
    unchecked: [...a.unchecked, ...b.unchecked],
  };
}

export function narrow(report: Report, topic: Topic): Report {
  const types = new Set(
    [...SCANNERS, ...RANCHER_CHECKS].filter((check) => check.topic === topic).map(({ type }) => type),
  );
  return {
    ...report,
    topic,
    incidents: report.incidents.filter(({ topics }) => topics.includes(topic)),
    waiting: report.waiting.filter(({ type }) => types.has(type)),
    unchecked: report.unchecked.filter(({ type }) => types.has(type)),
  };
}
