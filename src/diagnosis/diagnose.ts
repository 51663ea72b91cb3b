import { CATALOG } from '../catalog/catalog.ts';
import { FIXES } from '../catalog/fixes.ts';
import { SCANNERS } from '../catalog/scanners.ts';
import type { Kind } from '../cluster/kind.ts';
import { Node } from '../cluster/kinds.ts';
import type { View } from '../cluster/view.ts';
import { isFenced, isReady } from '../facts/nodes.ts';
import type { Diagnosis, HeldNode, ScanSettings, Waiting } from '../model/diagnosis.ts';
import { compareSeverity, type Incident, incidentId } from '../model/incident.ts';
import { byName, compareRefs, compareText, distinct, earliest } from '../model/order.ts';
import { atOnce, type Pausable, withPauses } from '../model/pausable.ts';
import { formatRef, type Ref } from '../model/ref.ts';
import { retainVolume } from '../remediations/fixes/retain-volume.ts';
import type { PlanContext } from '../remediations/hooks.ts';
import { type Candidate, offer } from '../remediations/offer.ts';
import type { Scan } from '../scanners/hooks.ts';
import type { Scanner } from '../scanners/scanner.ts';
import { WAITING_KINDS } from '../waits/graph.ts';
import { affectedBy, plainRef, topicsOf } from './affected.ts';
import { explain, storyOf } from './explain.ts';
import { type Finding, fold, type Problem } from './fold.ts';
import { isCauseIgnored, isIgnored } from './ignore.ts';
import { Recollection } from './memory.ts';
import { dueTime, timingOf } from './timing.ts';

interface Opened {
  readonly incident: Incident;
  readonly candidates: readonly Candidate[];
  /** The deleted claims for whose sake one of its fixes was withheld. */
  readonly unprotected: readonly Ref[];
}

/** One scan: finds every symptom, folds them into their roots, and only then asks which are due. */
export function diagnose(view: View, settings: ScanSettings): Diagnosis {
  return atOnce(diagnosing(view, settings));
}

/** The same, with pauses in which Slack is answered: a large outage takes seconds. The view must not change meanwhile. */
export function diagnoseWithPauses(view: View, settings: ScanSettings): Promise<Diagnosis> {
  return withPauses(diagnosing(view, settings));
}

function* diagnosing(view: View, settings: ScanSettings): Pausable<Diagnosis> {
  const recollection = new Recollection(view, settings.memory);
  const scan = { view, integrations: CATALOG.integrations, outages: recollection.outages };
  const unchecked = SCANNERS.map((scanner) => ({ type: scanner.type, needs: lacking(scan, scanner) })).filter(
    ({ needs }) => needs.length > 0,
  );
  const findings: Finding[][] = [];
  for (const scanner of SCANNERS) {
    findings.push(findingsOf(scan, scanner, settings, recollection));
    yield;
  }
  for (const { type } of unchecked) recollection.keep(type);

  const opened: Opened[] = [];
  const waiting: Waiting[] = [];
  const ignored: string[] = [];
  for (const problem of yield* fold(scan, findings.flat())) {
    yield;
    const story = storyOf(scan, problem.roots);
    const outline = outlineOf(view, settings.cluster, problem, story.affected);
    const timing = timingOf(problem, view.now);
    if (isIgnored(view, outline, settings.ignore)) ignored.push(outline.id);
    else if (timing.state === 'waiting') waiting.push({ ...outline, title: story.title, dueAt: timing.dueAt });
    else {
      const candidates = candidatesFor(scan, problem);
      const { unprotected, ...offered } = offer(scan, candidates);
      const incident = {
        ...outline,
        ...explain(scan, problem, story, outline.affected),
        ...offered,
        cluster: settings.cluster,
        severity: timing.severity,
        topics: topicsOf(problem.scanner.topic, [outline.cause, ...outline.affected]),
        basis: basisOf(view, problem, timing.byItself),
      };
      opened.push({ incident, candidates, unprotected });
    }
  }

  yield;
  return {
    cluster: settings.cluster,
    at: view.now,
    incidents: withoutStanding(withRetainOffers(scan, opened)).sort(compareIncidents),
    waiting: waiting.sort((a, b) => a.dueAt - b.dueAt || compareText(a.id, b.id)),
    ignored: ignored.sort(),
    unread: view.unread(),
    unchecked,
    heldNodes: heldNodes(view),
    memory: recollection.memory(),
  };
}

function isRead(view: View, kind: Kind): boolean {
  return view.list(kind) !== 'unread';
}

function kindNames(kinds: readonly Kind[]): string[] {
  return distinct(kinds.map((kind) => kind.name));
}

/** A kind that the cluster does not serve is not lacking. */
function lacking(scan: Scan, scanner: Scanner): string[] {
  const { view } = scan;
  const { needs } = scanner;
  const wants = scanner.wants?.(scan) ?? [];
  const blind = !wants.some((kind) => isRead(view, kind));
  const kinds = [...needs.filter((kind) => !isRead(view, kind)), ...(blind ? wants : [])];
  return kindNames(kinds).filter((name) => view.unread().some(({ kind }) => kind === name));
}

function findingsOf(scan: Scan, scanner: Scanner, settings: ScanSettings, recollection: Recollection): Finding[] {
  const { view } = scan;
  const { type } = scanner;
  if (!scanner.needs.every((kind) => isRead(view, kind))) return [];
  const after = settings.after?.[type] ?? settings.after?.default;
  return scanner.find(scan).map((symptom) => {
    const since = recollection.since(type, symptom);
    const dueAt = dueTime(since, after ?? symptom.after, view.now);
    const routine = symptom.routine === true && (dueAt === undefined || dueAt > view.now);
    const yields = routine || isCauseIgnored(view, { type, cause: symptom.cause }, settings.ignore);
    return { scanner, symptom: { ...symptom, since }, dueAt, yields };
  });
}

function outlineOf(
  view: View,
  cluster: string,
  problem: Problem,
  alsoHurt: readonly Ref[] = [],
): Omit<Waiting, 'title' | 'dueAt'> {
  const { scanner, cause, roots, absorbed } = problem;
  const others = new Map(absorbed.map((each) => [`${each.scanner.type} ${formatRef(each.symptom.cause)}`, each]));
  return {
    id: incidentId(cluster, scanner.type, cause),
    type: scanner.type,
    cause: plainRef(cause),
    since: Math.min(view.now, earliest(roots.map(({ symptom }) => symptom.since)) ?? view.now),
    affected: affectedBy(view, problem, alsoHurt),
    absorbed: [...others.values()].map((each) => incidentId(cluster, each.scanner.type, each.symptom.cause)).sort(),
  };
}

/** An incident that is open only for what it absorbed rests on that too, and on the way there. */
function basisOf(view: View, { roots, absorbed }: Problem, byItself: boolean): string[] {
  const findings = byItself ? roots : [...roots, ...absorbed];
  const kinds = findings.flatMap(({ scanner, symptom }) => [...scanner.needs, ...(symptom.basis ?? [])]);
  return kindNames(
    distinct([...kinds, ...(byItself ? [] : WAITING_KINDS)]).filter((kind) => isRead(view, kind)),
  ).sort();
}

function candidatesFor(context: PlanContext, { scanner, cause, roots }: Problem): Candidate[] {
  const incident = { cause, subjects: roots.map(({ symptom }) => symptom.subject) };
  return FIXES.flatMap((fix) =>
    (fix.suits[scanner.type]?.(incident, context) ?? []).map((subject) => ({ fix, subject })),
  );
}

/** An incident that withholds a fix to save a disk offers to retain it, unless the claim's own incident does. */
function withRetainOffers(context: PlanContext, opened: readonly Opened[]): Incident[] {
  const retained = opened.flatMap(({ candidates }) => candidates).filter(({ fix }) => fix === retainVolume);
  const covered = new Set(retained.map(({ subject }) => formatRef(subject)));
  return opened.map(({ incident, unprotected }) => {
    const claims = byName(unprotected).filter((claim) => !covered.has(formatRef(claim)));
    const { fixes, withheld } = offer(
      context,
      claims.map((subject) => ({ fix: retainVolume, subject })),
    );
    return { ...incident, fixes: [...incident.fixes, ...fixes], withheld: [...incident.withheld, ...withheld] };
  });
}

/** A cause can have some symptoms absorbed and others not. While its own incident stands, nothing supersedes it. */
function withoutStanding(incidents: readonly Incident[]): Incident[] {
  const standing = new Set(incidents.map(({ id }) => id));
  return incidents.map((incident) => ({ ...incident, absorbed: incident.absorbed.filter((id) => !standing.has(id)) }));
}

function compareIncidents(a: Incident, b: Incident): number {
  return (
    compareSeverity(a.severity, b.severity) ||
    a.since - b.since ||
    compareText(a.type, b.type) ||
    compareRefs(a.cause, b.cause)
  );
}

function heldNodes(view: View): HeldNode[] | undefined {
  const nodes = view.list(Node);
  if (nodes === 'unread') return undefined;
  return byName(nodes.filter((node) => node.cordoned || isFenced(node))).map((node) => ({
    name: node.name,
    uid: node.uid,
    fenced: isFenced(node),
    cordoned: node.cordoned,
    ready: isReady(node),
  }));
}
