import { podsInNamespace, podsOfClaim } from '../../cluster/indexes.ts';
import { PersistentVolumeClaim, PodDisruptionBudget } from '../../cluster/kinds.ts';
import { Alert, type AlertRecord } from '../../cluster/records/alerts.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { known, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct, groupBy } from '../../lib/order.ts';
import type { Pausable } from '../../lib/pausable.ts';
import { type Incident, incidentId } from '../../model/incident.ts';
import { byName, formatRef, plainRef, type Ref, shortName } from '../../model/ref.ts';
import { compareFindings, type Finding, findingOf, type Judging } from '../engine/classify.ts';
import { type Judged, judgeOne } from '../engine/judge.ts';
import type { Several } from '../engine/scanner.ts';
import { nodeNamed } from '../engine/vertex.ts';
import { isFinished, isOnLiveNode, podOf } from '../pods/pods.ts';
import { volumeFull } from '../volumes/volume-full.ts';
import { budgetsOf, podsOfWorkload, WORKLOAD_KINDS, workloadOf } from '../workloads/workloads.ts';
import { alertFiring } from './alert-firing.ts';
import { type Alerted, alertsByObject, alertsOn, compareAlerts, lacksSpace, showsFull } from './alerts.ts';

/** A fault of a node that can hurt any pod on it. A stuck drain or update does not. */
const NODE_FAULTS = /^(mass-outage|node-(down|flapping|pressure|unhealthy)|network-failing)$/;
/** For how long an alert waits for an incident that is about to open, or is held back after one has ended. */
const PATIENCE = 10 * MINUTE;
const LISTED = `${alertFiring.type} listed`;
const OUTLASTING = `${alertFiring.type} outlasting`;

export interface WithAlerts {
  readonly judged: readonly (Judged & Partial<Pick<Incident, 'alerts' | 'basis'>>)[];
  /** The ids that silenced and inhibited alerts would have. They have not ended, so their incidents do not resolve. */
  readonly suppressed: readonly string[];
}

/** Lists each alert in the problem that has its object. The objects that are left get `alert-firing`. */
export function* withAlerts(judging: Judging, problems: readonly Judged[]): Pausable<WithAlerts> {
  const { scan, settings, clocks } = judging;
  const { view } = scan;
  const alerted = alertsByObject(view);
  if (alerted.size === 0) return { judged: problems, suppressed: [] };
  const hostOf = hostFinder(view, problems);
  const hosted: (Alerted & { host: Judged })[] = [];
  const findings: Finding[] = [];
  const suppressed: Ref[] = [];
  for (const [{ object }] of alerted.values()) {
    const alerts = alertsOn(view, object);
    const host = alerts.length > 0 && hostOf(object, alerts);
    if (alerts.length === 0) suppressed.push(object);
    else if (host) hosted.push(...alerts.map((alert) => ({ object, alert, host })));
    else if (settings.types?.has(alertFiring.type) !== false) findings.push(...findingsOn(judging, object));
    if (host && host.timing.state === 'open') clocks.since(LISTED, { subject: object });
    yield;
  }
  const byHost = groupBy(hosted, ({ host }) => host);
  const judged = problems.map((problem) => listing(judging, problem, byHost.get(problem)));
  const byOwner = groupBy(findings.sort(compareFindings), ({ subject }) => formatRef(ownerOf(view, subject)));
  for (const group of byOwner.values()) {
    judged.push(ownProblem(judging, group));
    yield;
  }
  const standing = new Set(judged.flatMap(({ outline }) => [outline.id, ...outline.absorbed]));
  return { judged, suppressed: idsOf(judging, suppressed).filter((id) => !standing.has(id)) };
}

/** An alert outlasts its cause by some minutes, which must not turn one resolved incident into forty new ones. */
function findingsOn(judging: Judging, subject: Meta): Finding[] {
  const { scan, clocks } = judging;
  const wasListed = [LISTED, OUTLASTING].some((clock) => clocks.wasRunning(clock, subject));
  const notBefore = wasListed ? (clocks.since(OUTLASTING, { subject }) ?? 0) + PATIENCE : 0;
  return [alertFiring.classify(scan, subject) || []].flat().map((symptom) => {
    const finding = findingOf(judging, alertFiring, { ref: subject }, symptom);
    return { ...finding, dueAt: Math.max(finding.dueAt ?? 0, notBefore) };
  });
}

/** Each id that an `alert-firing` about these objects could have. */
function idsOf({ scan, settings }: Judging, objects: readonly Ref[]): string[] {
  const causes = groupBy([...objects, ...objects.map((object) => ownerOf(scan.view, object))], formatRef);
  return [...causes.values()].map(([cause]) => incidentId(settings.cluster, alertFiring.type, cause));
}

function ownerOf(view: View, object: Ref): Ref {
  const pod = podOf(view, object);
  return (pod && workloadOf(view, pod)) ?? object;
}

/** The replicas of one workload make one incident, which takes over from that of the first, and gives way to it. */
function ownProblem(judging: Judging, group: Several<Finding>): Judged {
  const [{ subject }] = group;
  const owner = ownerOf(judging.scan.view, subject);
  const cause = group.length > 1 ? owner : subject;
  const roots = group.map((root) => ({ ...root, cause })) as [Finding, ...Finding[]];
  const judged = judgeOne(judging, { scanner: alertFiring, cause, roots, absorbed: [], waiters: [] });
  return absorbing(
    judged,
    idsOf(
      judging,
      group.map((root) => root.subject),
    ),
  );
}

function absorbing(judged: Judged, ids: readonly string[]): Judged {
  const { outline } = judged;
  const absorbed = distinct([...outline.absorbed, ...ids]).filter((id) => id !== outline.id);
  return { ...judged, outline: { ...outline, absorbed: absorbed.sort() } };
}

function listing(judging: Judging, host: Judged, own?: readonly Alerted[]): WithAlerts['judged'][number] {
  if (!own) return host;
  const { scanner, roots } = host.problem;
  // An alert may be all that tells which PVC is full. Without it, the incident is named after the pod.
  const isNamedByAlert = scanner === volumeFull && own.some(({ alert }) => showsFull(alert));
  const formerIds = isNamedByAlert
    ? roots.map(({ subject }) => incidentId(judging.settings.cluster, scanner.type, subject))
    : [];
  return {
    ...absorbing(host, [
      ...formerIds,
      ...idsOf(
        judging,
        own.map(({ object }) => object),
      ),
    ]),
    alerts: own
      .toSorted((a, b) => compareAlerts(a.alert, b.alert))
      .map(({ object, alert }) => ({ name: alert.alertname, object: plainRef(object) })),
    basis: isNamedByAlert ? [Alert.name] : [],
  };
}

/** Finds the problem that has an object, or else its workload, its failing pods, or the faulty node that they are on. */
function hostFinder(
  view: View,
  problems: readonly Judged[],
): (object: Meta, alerts: readonly AlertRecord[]) => Judged | undefined {
  const isOpen = ({ timing }: Judged): boolean => timing.state === 'open';
  const members = groupBy(
    problems
      .filter((host) => !host.isIgnored && (isOpen(host) || host.problem.roots.some(({ minor }) => !minor)))
      .flatMap((host) => [host.outline.cause, ...host.outline.affected].map((ref) => ({ ref, host }))),
    ({ ref }) => formatRef(ref),
  );
  const having = (ref: Ref): Judged[] => members.get(formatRef(ref))?.map(({ host }) => host) ?? [];
  const ofNode = ({ nodeName = '' }: PodRecord): Judged[] =>
    having(nodeNamed(nodeName)).filter(({ outline }) => NODE_FAULTS.test(outline.type));
  const near = (object: Meta): Judged[] => {
    const pod = podOf(view, object);
    if (pod) return [...ofNode(pod), ...having(ownerOf(view, pod))];
    const { owner } = object;
    const ofPods = failingPodsOf(view, object).flatMap((each) => [...having(each), ...ofNode(each)]);
    return [...ofPods, ...(owner ? having(owner) : [])];
  };
  return (object, alerts) => {
    if (members.size === 0) return undefined;
    const hosts = [...having(object), ...near(object)].filter((host) => mayList(view, host, object, alerts));
    return hosts.find(isOpen) ?? hosts[0];
  };
}

function mayList(view: View, { outline, timing }: Judged, object: Meta, alerts: readonly AlertRecord[]): boolean {
  if (object.kind === PersistentVolumeClaim.name && alerts.some(lacksSpace)) {
    // Any other incident would keep Expand PVC from being offered.
    const isAboutIt = outline.type === volumeFull.type || formatRef(outline.cause) === formatRef(object);
    const isOut = outline.type === 'node-down' || outline.type === 'mass-outage';
    if (timing.state !== 'open' || !(isAboutIt || isOut)) return false;
  }
  if (timing.state === 'waiting')
    return alerts.every(({ since = 0 }) => timing.dueAt - since <= PATIENCE && !view.isPast(since + PATIENCE));
  // A notice is not posted.
  return timing.severity !== 'notice' || alerts.every(({ severity }) => severity !== 'critical');
}

function failingPodsOf(view: View, object: Meta): PodRecord[] {
  const isFailing = (pod: PodRecord): boolean => !isFinished(pod) && !(pod.ready && isOnLiveNode(view, pod));
  if (object.kind === PersistentVolumeClaim.name)
    return byName(known(view.find(podsOfClaim, shortName(object))).filter(isFailing));
  if (WORKLOAD_KINDS.some(({ name }) => name === object.kind))
    return byName(known(podsOfWorkload(view, object)).filter(isFailing));
  if (object.kind !== PodDisruptionBudget.name) return [];
  const failing = known(view.find(podsInNamespace, object.namespace ?? '')).filter(isFailing);
  return byName(failing.filter((pod) => known(budgetsOf(view, pod)).some(({ name }) => name === object.name)));
}
