import { compareTimes, gather, NONE } from '../../lib/order.ts';
import type { ScanSettings } from '../../model/diagnosis.ts';
import { ALERT_FIRING } from '../../model/incident.ts';
import { compareRefs } from '../../model/ref.ts';
import { stillWaiting } from '../cluster/still-waiting.ts';
import { workloadFailing } from '../workloads/workload-failing.ts';
import { type Clocks, dueTime, threshold } from './clocks.ts';
import { oncePerRecord } from './context.ts';
import { expectationOf } from './graph.ts';
import { isCauseIgnored } from './ignore.ts';
import type { Root, Scanner, Symptom } from './scanner.ts';
import type { Scan, Vertex } from './vertex.ts';

/** One scan, with its settings and its clocks. */
export interface Judging {
  readonly scan: Scan;
  readonly settings: ScanSettings;
  readonly clocks: Clocks;
  /** In order of precedence. */
  readonly scanners: readonly Scanner[];
}

/** A symptom with its clock read. */
export interface Finding extends Root {
  readonly scanner: Scanner;
  /** Its place in the order of precedence. */
  readonly rank: number;
  /** Absent only in a single scan of a state that has no clock. */
  readonly dueAt?: number;
  /** It is routine so far, or of an ignored type: it displaces no other type, and adds nothing to what absorbs it. */
  readonly minor: boolean;
}

export function compareFindings(a: Finding, b: Finding): number {
  return (
    a.rank - b.rank ||
    compareTimes(a.since, b.since) ||
    compareRefs(a.subject, b.subject) ||
    compareRefs(a.cause, b.cause)
  );
}

/** Whether a type has taken it, and it is not merely still waiting. */
export function hasType({ scanner }: Finding): boolean {
  return scanner !== stillWaiting;
}

/**
 * How much a finding explains. Any type explains more than a failing workload, since it says what that failure holds
 * up. A failing workload explains more than a wait with no type.
 */
export function weightOf(finding: Finding): number {
  if (!hasType(finding)) return WEIGHT.wait;
  return finding.scanner === workloadFailing ? WEIGHT.failure : WEIGHT.type;
}

export const WEIGHT = { wait: 0, failure: 1, type: 2 };

/** All that the types make of one vertex, in order of precedence. A wait that none of them takes is still waiting. */
export function classifier(judging: Judging): (vertex: Vertex) => readonly Finding[] {
  const { scanners, settings } = judging;
  const typed = scanners.filter(
    (each) => each !== stillWaiting && each.type !== ALERT_FIRING && settings.types?.has(each.type) !== false,
  );
  const byKind = oncePerRecord((_, id: string | undefined) =>
    typed.filter(({ kinds }) => !kinds || kinds.some((kind) => kind.id === id)),
  );
  return (vertex) => {
    const findings = gather(byKind(judging.scan, vertex.kind?.id), (each) => findingsOf(judging, each, vertex));
    if (findings.length === 0) return findingsOf(judging, stillWaiting, vertex);
    return findings.length > 1 ? findings.toSorted(compareFindings) : findings;
  };
}

function findingsOf(judging: Judging, scanner: Scanner, vertex: Vertex): readonly Finding[] {
  const subject = vertex.ref;
  const found = scanner.classify(judging.scan, subject) || NONE;
  const symptoms: readonly Symptom[] = Array.isArray(found) ? found : [found];
  if (symptoms.length === 0) return NONE;
  const expected = expectationOf(judging.scan, subject);
  if (expected && !(scanner.breaksCircles && expected.ownOnly)) return NONE;
  return symptoms.map((symptom) => findingOf(judging, scanner, vertex, symptom));
}

export function findingOf(
  judging: Judging,
  scanner: Scanner,
  { ref: subject, state }: Pick<Vertex, 'ref' | 'state'>,
  symptom: Symptom,
): Finding {
  const { scan, settings, clocks, scanners } = judging;
  const { view } = scan;
  const { type, severity, after } = scanner;
  const rank = symptom.outranks ? scanners.indexOf(symptom.outranks) - 0.5 : scanners.indexOf(scanner);
  const root = Object.assign(
    { subject, cause: subject, severity, after, since: state?.since, scanner, rank, dueAt: 0, minor: false },
    symptom,
  );
  const since = clocks.since(type, root);
  const dueAt = dueTime(since, threshold(settings, type, root), view.timestamp());
  const routine = root.routine === true && (dueAt === undefined || view.isFuture(dueAt));
  const minor = routine || isCauseIgnored(view, { type, cause: root.cause }, settings.ignore);
  return Object.assign(root, { since, dueAt, minor });
}
