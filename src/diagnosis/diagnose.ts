import { contextOf } from '../catalog/context.ts';
import { FIXES } from '../catalog/fixes.ts';
import { SCANNERS } from '../catalog/scanners.ts';
import { type Kind, reportedName } from '../cluster/kind.ts';
import { Node } from '../cluster/kinds.ts';
import { isRead, kindsNamed, type View } from '../cluster/view.ts';
import { compareText, distinct, gather, groupBy, where } from '../lib/order.ts';
import { atOnce, type Pausable, withPauses } from '../lib/pausable.ts';
import { isSame } from '../lib/same.ts';
import type { Diagnosis, ExpectedWait, HeldNode, ScanSettings, Waiting } from '../model/diagnosis.ts';
import { compareSeverity, type Incident } from '../model/incident.ts';
import { byName, compareRefs, formatRef, plainRef, type Ref } from '../model/ref.ts';
import type { Fix, FixCandidate } from '../remediations/fix.ts';
import { retainVolume } from '../remediations/fixes/retain-volume.ts';
import type { PlanContext } from '../remediations/hooks.ts';
import { offer } from '../remediations/offer.ts';
import { withAlerts } from './alerts/with-alerts.ts';
import { topicsOf } from './engine/affected.ts';
import { changesBefore } from './engine/changes.ts';
import type { Finding } from './engine/classify.ts';
import { Clocks } from './engine/clocks.ts';
import { oncePerRecord } from './engine/context.ts';
import { describe } from './engine/describe.ts';
import type { Problem } from './engine/fold.ts';
import { buildGraph, expectationOf, rulesOf, vertexOf } from './engine/graph.ts';
import { isIgnoredIncident } from './engine/ignore.ts';
import { judge } from './engine/judge.ts';
import { ownershipOf } from './engine/ownership.ts';
import type { Scanner } from './engine/scanner.ts';
import type { Scan, Vertex } from './engine/vertex.ts';
import { ledBy } from './lead-advice.ts';
import { noteNodeChanges } from './nodes/node-changes.ts';
import { isFenced, isReady } from './nodes/nodes.ts';
import { failingWorkloads } from './workloads/failing.ts';
import { impactOf } from './workloads/impact.ts';
import { workloadFailing } from './workloads/workload-failing.ts';

interface Opened {
  readonly incident: Incident;
  readonly candidates: readonly FixCandidate[];
  /** The deleted claims for whose sake one of its fixes was withheld. */
  readonly unprotected: readonly Ref[];
}

/** One scan: examines each object, folds the graph into its roots, and only then asks which are due. */
export function diagnose(view: View, settings: ScanSettings): Diagnosis {
  return atOnce(diagnosing(view, settings));
}

/**
 * The same, with pauses in which Slack is answered: a large outage takes seconds. The view must not change meanwhile.
 * An incident that has not changed stays the object that it was `earlier`, so that memory holds it once.
 */
export function diagnoseWithPauses(
  view: View,
  settings: ScanSettings,
  earlier: readonly Incident[],
): Promise<Diagnosis> {
  return withPauses(diagnosing(view, settings, new Map(earlier.map((incident) => [incident.id, incident]))));
}

function* diagnosing(view: View, settings: ScanSettings, earlier?: ReadonlyMap<string, Incident>): Pausable<Diagnosis> {
  const clocks = new Clocks(view, settings.memory, view.list(Node));
  const scan = contextOf(view, settings, { outages: clocks.outages, firstSeen: settings.memory?.firstSeen });
  const unchecked = SCANNERS.map((scanner) => ({ type: scanner.type, needs: lacking(scan, scanner) })).filter(
    ({ needs }) => needs.length > 0,
  );
  for (const { type } of unchecked) clocks.keep(type);
  const nodes = settings.memory && noteNodeChanges(view, settings.memory.nodes);
  const graph = yield* buildGraph(scan);
  const judging = { scan, settings, clocks, scanners: SCANNERS };
  const { judged, suppressed } = yield* withAlerts(judging, yield* judge(judging, graph));
  const opened: Opened[] = [];
  const waiting: Waiting[] = [];
  const ignored = [...suppressed];
  for (const { problem, story, outline, timing, isIgnored, alerts, basis = [] } of judged) {
    if (isIgnored) ignored.push(outline.id);
    else if (timing.state === 'waiting') waiting.push({ ...outline, title: story.title, dueAt: timing.dueAt });
    else {
      const candidates = candidatesFor(scan, problem);
      const { unprotected, ...offered } = offer(scan, candidates);
      const objects = [outline.cause, ...outline.affected];
      const subjects = problem.roots.map(({ subject }) => subject);
      const incident = {
        cluster: settings.cluster,
        ...outline,
        ...describe(scan, problem, ledBy(offered.fixes[0], story), outline.affected),
        ...offered,
        reason: problem.roots.find(({ reason }) => reason)?.reason,
        severity: timing.severity,
        topics: topicsOf(problem.scanner.topic, objects),
        impact: impactOf(scan, objects, outline.since),
        changes: changesBefore(scan, { objects, subjects, since: outline.since }, nodes),
        ...(alerts && { alerts }),
        basis: [...basisOf(scan, problem, timing.byItself), ...basis],
        ownership: ownershipOf(view, problem, outline),
      };
      const before = earlier?.get(incident.id);
      opened.push({ incident: before && isSame(before, incident) ? before : incident, candidates, unprotected });
    }
    yield;
  }
  const others = opened.filter(({ incident }) => incident.type !== workloadFailing.type);
  const listed = gather(others, ({ incident }) => [incident.cause, ...incident.affected]);
  const isOut = (cause: Ref): boolean => isIgnoredIncident(view, { type: '', cause, affected: [] }, settings.ignore);
  return {
    cluster: settings.cluster,
    at: view.timestamp(),
    incidents: withoutStanding(withRetainOffers(scan, opened)).sort(compareIncidents),
    waiting: waiting.sort((a, b) => a.dueAt - b.dueAt || compareText(a.id, b.id)),
    expected: expectedWaits(scan, graph),
    failing: failingWorkloads(scan, graph, listed).filter(({ object }) => !isOut(object)),
    ignored: ignored.sort(),
    unread: view.unread(),
    unchecked,
    heldNodes: heldNodes(view),
    memory: { ...clocks.memory(), nodes },
  };
}

function expectedWaits(scan: Scan, graph: readonly Vertex[]): ExpectedWait[] {
  const waits = graph.filter(({ state, expected }) => expected ?? state?.health === 'waiting');
  const expected = waits.flatMap(({ ref }) => {
    const { rule, text = '' } = expectationOf(scan, ref) ?? {};
    return rule ? { object: plainRef(ref), rule, text } : [];
  });
  return expected.sort((a, b) => compareRefs(a.object, b.object));
}

function kindNames(kinds: readonly Kind[]): string[] {
  return distinct(kinds.map(reportedName));
}

/** A kind that the cluster does not serve is not lacking. */
function lacking(scan: Scan, scanner: Scanner): string[] {
  const isUnread = (kind: Kind): boolean => !isRead(scan.view, kind);
  const anyOf = scanner.wants?.(scan) ?? scanner.kinds ?? [];
  const kinds = [...(anyOf.every(isUnread) ? anyOf : []), ...(scanner.needs ?? []).filter(isUnread)];
  return kindNames(kinds).filter((name) => scan.view.unread().some(({ kind }) => kind === name));
}

/** What was read to examine its roots. An incident that is open only for what it absorbed rests on that too. */
function basisOf(scan: Scan, { cause, roots, absorbed, waiters }: Problem, byItself: boolean): string[] {
  const findings = byItself ? roots : [...roots, ...absorbed];
  // Unread, a cause that its roots share would give way to another.
  const names = new Set([cause, ...findings.map(({ subject }) => subject)].map(({ kind }) => kind));
  // A root that is in no state itself is one only for what waits on it.
  if (!byItself || !vertexOf(scan, roots[0].subject).state) for (const { ref } of waiters) names.add(ref.kind);
  const scanners = distinct(findings.map(({ scanner }) => scanner));
  return distinct([
    ...gather([...names], (name) => readToExamine(scan, name)),
    ...gather(scanners, (scanner) => readToClassify(scan, scanner)),
  ]).sort();
}

const readToExamine = oncePerRecord((scan: Scan, name: string) =>
  namesOfRead(
    scan,
    kindsNamed(scan.view, name).flatMap((kind) => [
      kind,
      ...rulesOf(scan, kind).flatMap((rule) => rule.reads?.(scan) ?? []),
    ]),
  ),
);

const readToClassify = oncePerRecord((scan: Scan, scanner: Scanner) =>
  namesOfRead(scan, [...(scanner.needs ?? []), ...(scanner.wants?.(scan) ?? [])]),
);

function namesOfRead({ view }: Scan, kinds: readonly Kind[]): string[] {
  return kindNames(kinds.filter((kind) => isRead(view, kind)));
}

function candidatesFor(context: PlanContext, { scanner, cause, roots, absorbed }: Problem): FixCandidate[] {
  const suspects = roots.flatMap((root) => root.suspects ?? []);
  const subjectsFor = ({ suits }: Fix, type: string, findings: readonly Finding[]): readonly Ref[] =>
    suits[type]?.({ cause, subjects: findings.map(({ subject }) => subject), suspects }, context) ?? [];
  return FIXES.filter(({ suits, relieves }) => suits[scanner.type] ?? relieves).flatMap((fix) => {
    const { relieves } = fix;
    const relieved = relieves ? absorbed.filter((each) => each.scanner.type === relieves && !each.minor) : [];
    const subjects = [
      ...subjectsFor(fix, scanner.type, roots),
      ...(relieves && relieved.length > 0 ? subjectsFor(fix, relieves, relieved) : []),
    ];
    return [...groupBy(subjects, formatRef).values()].map(([subject]) => ({ fix, subject, suspects }));
  });
}

/** An incident that withholds a fix to save a disk offers to retain it, unless the claim's own incident does. */
function withRetainOffers(context: PlanContext, opened: readonly Opened[]): Incident[] {
  const retained = opened.flatMap(({ candidates }) => candidates).filter(({ fix }) => fix.id === retainVolume.id);
  const covered = new Set(retained.map(({ subject }) => formatRef(subject)));
  return opened.map(({ incident, unprotected }) => {
    const claims = byName(unprotected).filter((claim) => !covered.has(formatRef(claim)));
    if (claims.length === 0) return incident;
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
  return incidents.map((incident) => {
    const absorbed = where(incident.absorbed, (id) => !standing.has(id));
    return absorbed === incident.absorbed ? incident : { ...incident, absorbed };
  });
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
