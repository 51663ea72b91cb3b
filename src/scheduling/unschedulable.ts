import { Node, Pod } from '../cluster/kinds.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { NAME_FIELD } from '../cluster/records/selectors.ts';
import type { ClaimRecord } from '../cluster/records/storage.ts';
import { isFound, known, type View } from '../cluster/view.ts';
import { type Context, oncePerRecord, oncePerScan } from '../diagnosis/engine/context.ts';
import { excuseOf, isDown, SHUTDOWN_TAINT } from '../diagnosis/nodes/down-nodes.ts';
import { drainOf } from '../diagnosis/nodes/drains.ts';
import { isReady } from '../diagnosis/nodes/nodes.ts';
import { temporaryTaintOf } from '../diagnosis/nodes/temporary-taints.ts';
import { isFinished, isLive, schedulerVerdict } from '../diagnosis/pods/pods.ts';
import { needsOf } from '../diagnosis/volumes/volume-needs.ts';
import { claimsOf, missingClaimsOf, pendingClaimOf, volumeOf } from '../diagnosis/volumes/volumes.ts';
import { compareText, groupBy } from '../lib/order.ts';
import { byName, compareRefs } from '../model/ref.ts';
import { nodeSuitsVolume, placeOf } from './constraints.ts';
import { dependsOnOtherPods, type Obstacle, obstaclesFor } from './fit.ts';
import { awaitsScheduler, misfitOf, wishesOf } from './volume-placement.ts';

export interface MainObstacle {
  /** The one demand that rules out the nodes that come closest. Absent when only the scheduler's words tell. */
  readonly obstacle?: Obstacle;
  /** The nodes that it rules out, the nearest first. */
  readonly nodes: readonly NodeRecord[];
}

/** Why no node takes a pod. */
export interface Unschedulable extends MainObstacle {
  readonly reason?: Obstacle['reason'];
  /** Nodes that would take the pod, but for a fault of their own. */
  readonly unwell: readonly NodeRecord[];
}

/** How the scheduler words each reason. */
const VERDICTS: readonly (readonly [RegExp, Obstacle['reason']])[] = [
  [/Insufficient cpu/, 'no-cpu'],
  [/Insufficient memory/, 'no-memory'],
  [/Insufficient |Too many pods/, 'no-resource'],
  [/free ports/, 'host-port'],
  [/anti-affinity/, 'pod-anti-affinity'],
  [/pod affinity/, 'pod-affinity'],
  [/topology spread/, 'topology-spread'],
  [/taint \{(?!node-role\.)/, 'taint'],
  [/node affinity\/selector|node selector/, 'node-selector'],
  [/were unschedulable/, 'nodes-cordoned'],
  [/taint/, 'taint'],
];

function reasonInVerdict(verdict: string, { placement }: PodRecord): Obstacle['reason'] | undefined {
  const [filtering = ''] = verdict.split('preemption:');
  const reason = VERDICTS.find(([pattern]) => pattern.test(filtering))?.[1];
  return reason === 'node-selector' && placement.nodeSelector.length === 0 ? 'node-affinity' : reason;
}

const CONTROL_PLANE_ROLES = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];

function isControlPlane({ labels }: NodeRecord): boolean {
  return CONTROL_PLANE_ROLES.some((role) => role in labels) || labels['kubernetes.io/role'] === 'master';
}

function asksForControlPlane({ placement: { nodeSelector, terms } }: PodRecord): boolean {
  return [...nodeSelector, ...terms.flat()].some(
    ({ key, operator }) => CONTROL_PLANE_ROLES.includes(key) && (operator === 'In' || operator === 'Exists'),
  );
}

const isClosed = ({ reason }: Obstacle): boolean => reason === 'taint' || reason === 'nodes-cordoned';
const isSelector = ({ reason }: Obstacle): boolean => reason === 'node-selector' || reason === 'node-affinity';

interface Candidate {
  readonly node: NodeRecord;
  readonly obstacles: readonly Obstacle[];
}

function narrowed(candidates: readonly Candidate[], keep: (candidate: Candidate) => boolean): readonly Candidate[] {
  const kept = candidates.filter(keep);
  return kept.length > 0 ? kept : candidates;
}

/** The nodes that the pod is meant for: those that it selects, that have its kind of hardware, and that are open to it. */
function meantFor(pod: PodRecord, candidates: readonly Candidate[]): readonly Candidate[] {
  const isForControlPlane = asksForControlPlane(pod);
  const filters: ((candidate: Candidate) => boolean)[] = [
    ({ node, obstacles }) => isForControlPlane || !(isControlPlane(node) && obstacles.some(isClosed)),
    ({ obstacles }) => !obstacles.some(isSelector),
    ({ node, obstacles }) => !obstacles.some(({ reason, what }) => reason === 'no-resource' && !node.allocatable[what]),
    ({ obstacles }) => !obstacles.some(isClosed),
  ];
  return filters.reduce(narrowed, candidates);
}

function isUnwell(context: Context, { node, obstacles }: Candidate): boolean {
  if (!obstacles.every(isClosed)) return false;
  const temporary = temporaryTaintOf(context, node)?.taint.key;
  const taints = obstacles.filter(({ reason }) => reason === 'taint').map(({ what }) => what);
  if (taints.some((key) => !key.startsWith('node.kubernetes.io/') && key !== temporary && key !== SHUTDOWN_TAINT))
    return false;
  if (!isReady(node)) return isDown(context, node);
  return node.cordoned ? Boolean(drainOf(context, node)?.blocked.length) : taints.length > 0;
}

/** A DaemonSet's pod names its node, which saves trying every other. */
function namedNodes({ placement }: PodRecord): readonly string[] | undefined {
  const [term, ...others] = placement.terms;
  return others.length > 0
    ? undefined
    : term?.find(({ key, operator }) => key === NAME_FIELD && operator === 'In')?.values;
}

function nodesFor(view: View, pod: PodRecord): readonly NodeRecord[] {
  const nodes =
    namedNodes(pod)
      ?.map((name) => view.get(Node, name))
      .filter(isFound) ?? known(view.list(Node));
  const volumes = claimsOf(view, pod)
    .map((claim) => volumeOf(view, claim))
    .filter(isFound);
  return nodes.filter((node) => volumes.every((volume) => nodeSuitsVolume(node, volume)));
}

const NO_OBSTACLE: Unschedulable = { reason: undefined, obstacle: undefined, nodes: [], unwell: [] };

function workOut(context: Context, pod: PodRecord): Unschedulable {
  const obstaclesOn = obstaclesFor(context, pod);
  const all = nodesFor(context.view, pod).map((node) => ({ node, obstacles: obstaclesOn(node) }));
  const unwell = byName(all.filter((candidate) => isUnwell(context, candidate)).map(({ node }) => node));
  const usable = all.filter(({ node }) => !excuseOf(context, node));
  if (usable.some(({ obstacles }) => obstacles.length === 0)) return NO_OBSTACLE;
  const main = mainObstacle(pod, usable);
  return { ...main, reason: main.obstacle?.reason, unwell };
}

/** Of all that keeps a pod off these nodes, what matters most. */
export function mainObstacle(pod: PodRecord, candidates: readonly Candidate[]): MainObstacle {
  const meant = meantFor(pod, candidates);
  const blame = meant.flatMap(({ node, obstacles }) => {
    const decisive = obstacles.some(isSelector) ? obstacles.filter(isSelector) : obstacles;
    return decisive.map((obstacle) => ({ node, obstacle, weight: 1 / decisive.length }));
  });
  const weightOf = (group: typeof blame): number => group.reduce((sum, { weight }) => sum + weight, 0);
  const [worst] = [...groupBy(blame, ({ obstacle }) => `${obstacle.reason} ${obstacle.what}`)]
    // A node that has the selector's labels and fails the affinity has come closer.
    .sort(
      ([a, x], [b, y]) =>
        Number(b.startsWith('node-affinity')) - Number(a.startsWith('node-affinity')) ||
        weightOf(y) - weightOf(x) ||
        compareText(a, b),
    )
    .map(([, group]) =>
      group.sort(
        (a, b) => b.weight - a.weight || (b.obstacle.free ?? 0) - (a.obstacle.free ?? 0) || compareRefs(a.node, b.node),
      ),
    );
  return { obstacle: worst?.[0].obstacle, nodes: worst?.map(({ node }) => node) ?? [] };
}

/** Many pods ask the same question of every node, so each question is answered once. */
const answers = oncePerScan(() => new Map<string, Unschedulable>());

function questionOf(context: Context, pod: PodRecord): string {
  const places = needsOf(context, pod).map(({ volume }) => volume && placeOf(volume));
  const group = dependsOnOtherPods(context, pod) && [pod.namespace, pod.owner ?? pod.labels];
  return `${wishesOf(context, pod)} ${JSON.stringify([places, group])}`;
}

const portHolders = oncePerScan(({ view }) => {
  const holders = known(view.list(Pod)).filter(
    (pod) => pod.placement.hostPorts.length > 0 && pod.nodeName && !isFinished(pod),
  );
  const held = byName(holders).flatMap((pod) => pod.placement.hostPorts.map((what) => ({ what, pod })));
  return groupBy(held, ({ what }) => what);
});

/** Where the nodes were not read, the pods still show who has the port. */
function takenPort(context: Context, pod: PodRecord): Obstacle | undefined {
  const named = namedNodes(pod);
  const taken = pod.placement.hostPorts
    .flatMap((port) => portHolders(context).get(port) ?? [])
    .find((held) => named?.includes(held.pod.nodeName ?? '') ?? true);
  return taken && { reason: 'host-port', ...taken };
}

/** For a pod that the scheduler has turned down for a reason other than its volumes. */
export const unschedulableOf = oncePerRecord(
  (context, pod: PodRecord): Unschedulable | undefined => {
    const { view } = context;

    const verdict = schedulerVerdict(view, pod);
    if ((!verdict && !pod.answered) || missingClaimsOf(view, pod).length > 0 || misfitOf(context, pod))
      return undefined;
    if (needsOf(context, pod).some(({ claim }) => isUnusable(context, claim))) return undefined;
    const key = questionOf(context, pod);
    const answer = answers(context).get(key) ?? workOut(context, pod);
    answers(context).set(key, answer);
    if (answer.reason) return answer;
    const reason = reasonInVerdict(verdict ?? '', pod);
    return { ...answer, reason, obstacle: reason === 'host-port' ? takenPort(context, pod) : undefined };
  },
  (pod) => awaitsScheduler(pod) && isLive(pod),
);

/** Whether a pod has to wait for this claim. One that awaits its first consumer waits for the pod instead. */
export function isUnusable(context: Context, claim: ClaimRecord): boolean {
  return claim.deletedAt !== undefined || claim.phase === 'Lost' || pendingClaimOf(context, claim) !== undefined;
}
