import { SCANNERS } from '../../catalog/scanners.ts';
import type { PartlyRead, Skipped } from '../../cluster/dump/collection.ts';
import type { Diagnosis } from '../../model/diagnosis.ts';
import { Failure } from '../../model/failure.ts';
import { compareSeverity, type Topic } from '../../model/incident.ts';
import { RANCHER_CHECKS } from '../../rancher/index.ts';

/** What a scan found, and what it could not see. */
export interface Report
  extends Pick<
    Diagnosis,
    'cluster' | 'at' | 'incidents' | 'waiting' | 'expected' | 'failing' | 'ignored' | 'unread' | 'unchecked'
  > {
  readonly topic?: Topic;
  /** The incident types that were looked for. */
  readonly checked: readonly string[];
  readonly partlyRead: readonly PartlyRead[];
  readonly skipped: readonly Skipped[];
  /** Reasons to doubt a dump, such as a time that is a guess. */
  readonly remarks: readonly string[];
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

/** With no incidents, a report that checked nothing would read as healthy. */
export function failIfNothingChecked({ incidents, waiting, checked, unchecked }: Report): void {
  if (checked.length + incidents.length + waiting.length > 0) return;
  const kinds = [...new Set(unchecked.flatMap(({ needs }) => needs))].sort();
  const lacking = kinds.length > 0 ? `these kinds were not read: ${kinds.join(', ')}` : 'no check is on this topic';
  throw new Failure(`Nothing could be checked, because ${lacking}.`);
}

/** The types among `checks` that a diagnosis could look for. */
export function checkedTypes(checks: readonly { type: string }[], { unchecked }: Diagnosis): string[] {
  return checks.map(({ type }) => type).filter((type) => !unchecked.some((check) => check.type === type));
}

export function narrow(report: Report, topic: Topic): Report {
  const types = new Set(
    [...SCANNERS, ...RANCHER_CHECKS].filter((check) => check.topic === topic).map(({ type }) => type),
  );
  return {
    ...report,
    topic,
    incidents: report.incidents.filter(({ topics }) => topics.includes(topic)),
    failing: topic === 'pods' ? report.failing : [],
    waiting: report.waiting.filter(({ type }) => types.has(type)),
    checked: report.checked.filter((type) => types.has(type)),
    unchecked: report.unchecked.filter(({ type }) => types.has(type)),
  };
}
