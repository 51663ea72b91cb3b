import { SCANNERS } from '../catalog/scanners.ts';
import { unsettledPods } from '../facts/pod-states.ts';
import { compareRefs, compareTimes, distinct, groupBy } from '../model/order.ts';
import type { Pausable } from '../model/pausable.ts';
import { formatRef, type Ref } from '../model/ref.ts';
import type { Scan } from '../scanners/hooks.ts';
import type { Scanner, Several, Symptom } from '../scanners/scanner.ts';
import { waitsOf } from '../waits/graph.ts';

/** A symptom with its clock read. */
export interface Finding {
  readonly scanner: Scanner;
  readonly symptom: Symptom;
  /** Absent only in a single scan of a state that has no clock. */
  readonly dueAt?: number;
  /** It is routine so far, or of an ignored type: it displaces no other type, and adds nothing to what absorbs it. */
  readonly yields: boolean;
}

/** An object in trouble, or on the way to some. */
export interface Waiter {
  readonly ref: Ref;
  readonly waitsOn: readonly Waiter[];
  /** The deepest findings that explain it. */
  readonly roots: readonly Finding[];
}

/** One cause, and all that it explains. It is an incident once any of that is due. */
export interface Problem {
  readonly scanner: Scanner;
  readonly cause: Ref;
  /** Oldest first. */
  readonly roots: Several<Finding>;
  readonly absorbed: readonly Finding[];
  /** The subjects of its roots, and everything that waits on them. */
  readonly waiters: readonly Waiter[];
}

const RANKS = new Map(SCANNERS.map((scanner, rank) => [scanner, rank]));

function compareFindings(a: Finding, b: Finding): number {
  return (
    (RANKS.get(a.scanner) ?? 0) - (RANKS.get(b.scanner) ?? 0) ||
    compareTimes(a.symptom.since, b.symptom.since) ||
    compareRefs(a.symptom.subject, b.symptom.subject) ||
    compareRefs(a.symptom.cause, b.symptom.cause)
  );
}

/** Those of the type that wins, among findings that are in order of precedence. */
function winners(rivals: readonly Finding[]): Finding[] {
  const first = rivals.find(({ yields }) => !yields) ?? rivals[0];
  return rivals.filter(({ scanner }) => scanner === first?.scanner);
}

/** Follows every subject and unsettled pod down to the deepest findings, and keeps those that reach one. */
function* follow(scan: Scan, bySubject: ReadonlyMap<string, Several<Finding>>): Pausable<Waiter[]> {
  const waiters = new Map<string, Waiter>();
  const visit = (ref: Ref): Waiter => {
    const key = formatRef(ref);
    const visited = waiters.get(key);
    if (visited) return visited;
    const own = bySubject.get(key) ?? [];
    const waits = own.some(({ symptom }) => symptom.neverAbsorbed) ? [] : waitsOf(scan, ref);
    const waitsOn = waits.map(visit).filter(({ roots }) => roots.length > 0);
    const roots = waitsOn.length > 0 ? distinct(waitsOn.flatMap((next) => next.roots)) : winners(own);
    const waiter = { ref, waitsOn, roots };
    waiters.set(key, waiter);
    return waiter;
  };
  const subjects = Array.from(bySubject.values(), ([{ symptom }]) => symptom.subject);
  for (const ref of [...subjects, ...unsettledPods(scan)]) {
    visit(ref);
    yield;
  }
  return [...waiters.values()].filter(({ roots }) => roots.length > 0);
}

/** One Node makes one incident. Gives, for each root that loses to another type there, the root that wins. */
function contestNodes(roots: readonly Finding[], burdened: ReadonlySet<Finding>): Map<Finding, Finding> {
  const nodeOf = ({ symptom }: Finding): string =>
    [symptom.subject, symptom.cause].find(({ kind }) => kind === 'Node')?.name ?? '';
  const lostTo = new Map<Finding, Finding>();
  for (const rivals of groupBy(roots.filter(nodeOf), nodeOf).values()) {
    // A root that yields cannot win over one that does not, but what it absorbed could open a second incident.
    const standing = [...rivals.filter(({ yields }) => !yields), ...rivals.filter((rival) => burdened.has(rival))];
    const [winner] = standing;
    const losers = new Set(standing.map(({ scanner }) => scanner).filter((scanner) => scanner !== winner?.scanner));
    for (const rival of rivals) if (winner && losers.has(rival.scanner)) lostTo.set(rival, winner);
  }
  return lostTo;
}

/** Gives each root as its scanner regroups it. One that it drops is left out. */
function regroup(roots: readonly Finding[]): Map<Finding, Finding> {
  const kept = new Map<Finding, Finding>();
  for (const findings of groupBy(roots, ({ scanner }) => scanner.type).values()) {
    const regrouped = findings[0].scanner.regroup?.(findings.map(({ symptom }) => symptom));
    const bySubject = regrouped && new Map(regrouped.map((symptom) => [symptom.subject, symptom]));
    for (const finding of findings) {
      const symptom = bySubject ? bySubject.get(finding.symptom.subject) : finding.symptom;
      if (symptom) kept.set(finding, symptom === finding.symptom ? finding : { ...finding, symptom });
    }
  }
  return kept;
}

/** Finds the roots. The answer does not depend on the order of the findings. */
export function* fold(scan: Scan, findings: readonly Finding[]): Pausable<Problem[]> {
  if (findings.length === 0) return [];
  const bySubject = groupBy(findings.toSorted(compareFindings), ({ symptom }) => formatRef(symptom.subject));
  const waiters = yield* follow(scan, bySubject);
  const deepest = distinct(waiters.flatMap(({ roots }) => roots)).sort(compareFindings);
  const ownOf = ({ ref }: Waiter): readonly Finding[] => bySubject.get(formatRef(ref)) ?? [];
  const burdens = waiters.filter((waiter) => ownOf(waiter).some(({ yields }) => !yields));
  const lostTo = contestNodes(deepest, new Set(burdens.flatMap(({ roots }) => roots)));
  const kept = regroup(deepest.filter((root) => !lostTo.has(root)));

  const keyOf = ({ scanner, symptom }: Finding): string => `${scanner.type} ${formatRef(symptom.cause)}`;
  const problems = new Map(
    [...groupBy(kept.values(), keyOf)].map(([key, roots]) => {
      const [{ scanner, symptom }] = roots;
      return [key, { scanner, cause: symptom.cause, roots, absorbed: [] as Finding[], waiters: [] as Waiter[] }];
    }),
  );
  const homes = new Map([...kept].map(([root, regrouped]) => [root, problems.get(keyOf(regrouped))]));
  for (const waiter of waiters) {
    // A regrouped root counts as absorbed too, so that its own incident is superseded.
    const absorbed = ownOf(waiter).filter((own) => kept.get(own) !== own);
    for (const problem of distinct(waiter.roots.map((root) => homes.get(lostTo.get(root) ?? root)))) {
      problem.waiters.push(waiter);
      problem.absorbed.push(...absorbed);
    }
  }
  return [...problems.values()].map((problem) => ({ ...problem, absorbed: problem.absorbed.sort(compareFindings) }));
}
