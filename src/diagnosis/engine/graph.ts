import type { Kind } from '../../cluster/kind.ts';
import {
  APIService,
  ControlPlaneLease,
  CronJob,
  Event,
  MutatingWebhookConfiguration,
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  Service,
  ValidatingWebhookConfiguration,
  VolumeAttachment,
  VolumeSnapshot,
} from '../../cluster/kinds.ts';
import { Alert } from '../../cluster/records/alerts.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import { isFound, kindsNamed, known } from '../../cluster/view.ts';
import { compareTimes, distinct, gather, NONE } from '../../lib/order.ts';
import type { Pausable } from '../../lib/pausable.ts';
import { compareRefs, formatRef, type Ref } from '../../model/ref.ts';
import { edgesToWebhook } from '../cluster/admission.ts';
import { routeKinds } from '../cluster/hosts.ts';
import {
  apiServiceRule,
  controlPlaneRule,
  namespaceRule,
  routeRule,
  serviceRule,
  webhooksRule,
} from '../cluster/states.ts';
import { machineKinds } from '../nodes/node-activity.ts';
import { machineRule, nodeRule, updateRule } from '../nodes/states.ts';
import { podRule, troubledPods } from '../pods/states.ts';
import { attachmentRule, claimRule, snapshotRule, volumeRule } from '../volumes/states.ts';
import { budgetRule, cronJobRule, workloadRule } from '../workloads/states.ts';
import { WORKLOAD_KINDS } from '../workloads/workloads.ts';
import { oncePerRecord, oncePerScan } from './context.ts';
import { deletionRule } from './conventions.ts';
import { operatedPodRule, resourceRule } from './resources.ts';
import { type Edge, type Expectation, type KindRule, nameOf, type Scan, type State, type Vertex } from './vertex.ts';

const RULES = new Map<string, KindRule>([
  [Pod.id, podRule],
  [Node.id, nodeRule],
  [PersistentVolumeClaim.id, claimRule],
  [PersistentVolume.id, volumeRule],
  [VolumeAttachment.id, attachmentRule],
  [VolumeSnapshot.id, snapshotRule],
  [CronJob.id, cronJobRule],
  [PodDisruptionBudget.id, budgetRule],
  [Namespace.id, namespaceRule],
  [Service.id, serviceRule],
  [APIService.id, apiServiceRule],
  [ControlPlaneLease.id, controlPlaneRule],
  [MutatingWebhookConfiguration.id, webhooksRule],
  [ValidatingWebhookConfiguration.id, webhooksRule],
  ...WORKLOAD_KINDS.map(({ id }) => [id, workloadRule] as const),
]);

/** In order of precedence. */
export const rulesOf = oncePerRecord((scan: Scan, { id }: Kind): KindRule[] =>
  distinct([
    deletionRule,
    RULES.get(id),
    machineKinds(scan).some(({ kind }) => kind.id === id) ? machineRule : undefined,
    routeKinds(scan).some((kind) => kind.id === id) ? routeRule : undefined,
    updateRule,
    // A rule for one of Kubernetes' own kinds has read its conditions already.
    RULES.has(id) ? undefined : resourceRule,
    id === Pod.id ? operatedPodRule : undefined,
  ]),
);

function stateOf(scan: Scan, rules: readonly KindRule[], object: Meta): State | undefined {
  for (const rule of rules) {
    const state = rule.state?.(scan, object);
    if (state) return state;
  }
  return undefined;
}

function expectedOf(scan: Scan, rules: readonly KindRule[], object: Meta): Expectation | undefined {
  for (const rule of rules) {
    const expected = rule.expected?.(scan, object);
    if (expected) return expected;
  }
  return undefined;
}

function examine(scan: Scan, kind: Kind, object: Meta): Vertex {
  const rules = rulesOf(scan, kind);
  const state = stateOf(scan, rules, object);
  const own = gather(rules.toReversed(), (rule) => rule.edges?.(scan, object) ?? NONE);
  const edges = state?.health === 'waiting' ? own.concat(edgesToWebhook(scan, object, state)) : own;
  return { ref: object, object, kind, state, edges, expected: expectedOf(scan, rules, object) };
}

/** By record or, for what has none, by `formatRef`. */
const vertices = oncePerScan(() => new Map<Ref | string, Vertex>());

/** Examines each object once. Equal references give the same vertex, so it can be a key. */
export function vertexOf(scan: Scan, ref: Ref): Vertex {
  const { view } = scan;
  const examined = vertices(scan);
  const known = examined.get(ref);
  if (known) return known;
  let found: [Kind, Meta] | undefined;
  for (const kind of kindsNamed(view, ref.kind)) {
    const object = view.get(kind, ref.name, ref.namespace);
    if (isFound(object)) found = [kind, object];
  }
  const key = found?.[1] ?? formatRef(ref);
  const vertex = examined.get(key) ?? (found ? examine(scan, ...found) : { ref, edges: NONE });
  examined.set(key, vertex);
  return vertex;
}

const waiters = oncePerScan(() => new Map<Vertex, Vertex[]>());

/** Gives each object that is in a state or is expected to be, each unsettled pod, and all that these wait on. */
export function* buildGraph(scan: Scan): Pausable<Vertex[]> {
  const { view } = scan;
  const graph = new Set<Vertex>();

  for (const kind of view.kinds.filter(({ id }) => id !== Event.id && id !== Alert.id)) {
    const rules = rulesOf(scan, kind);
    for (const object of kind.id === Pod.id ? troubledPods(scan) : known(view.list(kind))) {
      const isUnsettled = kind.id === Pod.id || stateOf(scan, rules, object) || expectedOf(scan, rules, object);
      if (!isUnsettled) continue;
      graph.add(vertexOf(scan, object));
      yield;
    }
    yield;
  }
  for (const vertex of graph) {
    for (const target of vertex.edges.map(({ on }) => vertexOf(scan, on))) {
      graph.add(target);
      if (!waiters(scan).get(target)?.push(vertex)) waiters(scan).set(target, [vertex]);
    }
    yield;
  }
  return [...graph];
}

/** The objects that wait on this one directly, oldest wait first. The graph must have been built. */
export function waitersOn(scan: Scan, ref: Ref): Vertex[] {
  return (waiters(scan).get(vertexOf(scan, ref)) ?? NONE)
    .filter(({ state }) => state)
    .sort((a, b) => compareTimes(a.state?.since, b.state?.since) || compareRefs(a.ref, b.ref));
}

/** No real chain is this long, so what goes deeper is a circle. */
const MAX_DEPTH = 12;

/** Why it is no fault that an object waits: by a rule of its own, or because all that it waits on is expected. */
export function expectationOf(scan: Scan, ref: Ref, depth = 0): Expectation | undefined {
  const { expected, edges } = vertexOf(scan, ref);
  if (expected || depth === MAX_DEPTH) return expected;
  let inherited: Expectation | undefined;
  for (const { on } of edges) {
    const next = expectationOf(scan, on, depth + 1);
    if (!next || next.ownOnly) return undefined;
    inherited ??= { rule: next.rule, text: `waits for ${nameOf(on)}, which ${next.text}` };
  }
  return inherited;
}

/** Walks down from a vertex, never back to where it has been, for as long as `choose` picks one of the edges onward. */
export function pathFrom(scan: Scan, start: Vertex, choose: (onward: Edge[], at: Vertex) => Edge | undefined): Edge[] {
  const path: Edge[] = [];
  const seen = new Set([start]);
  for (let at = start; path.length < MAX_DEPTH; seen.add(at)) {
    const edge = choose(
      at.edges.filter(({ on }) => !seen.has(vertexOf(scan, on))),
      at,
    );
    if (!edge) break;
    path.push(edge);
    at = vertexOf(scan, edge.on);
  }
  return path;
}
