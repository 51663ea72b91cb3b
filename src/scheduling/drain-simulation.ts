import { podsOnNode } from '../cluster/indexes.ts';
import { Node } from '../cluster/kinds.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import type { BudgetRecord } from '../cluster/records/workloads.ts';
import { ifFound, known } from '../cluster/view.ts';
import { askIntegrations, type Context, oncePerRecord, oncePerScan } from '../diagnosis/engine/context.ts';
import { refuses } from '../diagnosis/nodes/drains.ts';
import { removalOf } from '../diagnosis/nodes/node-activity.ts';
import { isNodeReady, isReady } from '../diagnosis/nodes/nodes.ts';
import { isLive, staysWithNode } from '../diagnosis/pods/pods.ts';
import { budgetsOf, podsOfWorkload, workloadOf } from '../diagnosis/workloads/workloads.ts';
import { distinct } from '../lib/order.ts';
import { byName } from '../model/ref.ts';
import { SchedulingState } from './cluster-state.ts';
import { nodeSuitsPod } from './constraints.ts';
import { demandsOf, fitsIn, meetsDemands, type Unplaced, whyUnplaced } from './placement.ts';
import { successorOf } from './successor.ts';
import { remembered } from './volume-placement.ts';

const HOSTNAME = 'kubernetes.io/hostname';

/** Picks one of the nodes where a pod fits, as the scheduler's scoring would. */
export type Scoring = (fits: (node: NodeRecord) => boolean, simulation: DrainSimulation) => NodeRecord | undefined;

/** The Eviction API does not ask the PDBs of a Pending pod. */
export const budgetsAsked = oncePerRecord(({ view }, pod: PodRecord) =>
  pod.phase === 'Pending' ? [] : known(budgetsOf(view, pod)),
);

export function isReplaced({ owner }: PodRecord): boolean {
  return owner?.controller === true;
}

const lastingNodes = oncePerScan((context) =>
  byName(known(context.view.list(Node)).filter((node) => isReady(node) && !removalOf(context, node))),
);

function without(nodes: readonly NodeRecord[], drained: readonly NodeRecord[]): NodeRecord[] {
  const names = new Set(drained.map(({ name }) => name));
  return nodes.filter(({ name }) => !names.has(name));
}

/** The nodes that can take pods while these are drained, by name. */
export function nodesLeft(context: Context, drained: readonly NodeRecord[]): NodeRecord[] {
  return without(lastingNodes(context), drained);
}

/** Of the nodes that are left, those that have room for one of these pods, and suit it. No trial needs any other. */
export function candidateNodes(
  context: Context,
  drained: readonly NodeRecord[],
  pods: readonly PodRecord[],
): NodeRecord[] {
  const lists = pods.filter(isReplaced).map((pod) => {
    const { next } = successorOf(context, pod);
    // A scan may ask about thousands of blocked evictions, and most of their pods demand the same.
    return remembered(context, ['meeting', demandsOf(context, next)], () =>
      lastingNodes(context).filter(meetsDemands(context, next)),
    );
  });
  const [first = [], ...more] = distinct(lists);
  return without(more.length > 0 ? byName(distinct(first.concat(...more))) : first, drained);
}

/** One way that a drain can go: pods are evicted as their PDBs allow, and their replacements are placed in turn. */
export class DrainSimulation {
  /** Pods that no eviction gets off their node. */
  blocked: readonly PodRecord[] = [];
  /** Evicted pods whose replacements have no node. */
  pending: PodRecord[] = [];
  /** Those whose replacements have no node either, but can wait for their own to return. */
  waiting: readonly PodRecord[] = [];
  /** By pod, the node of its replacement. */
  readonly placements = new Map<PodRecord, NodeRecord>();
  /** By pod, the autoscaler that has to add a node for it. */
  readonly scaleUps = new Map<PodRecord, string>();
  readonly #context: Context;
  readonly #state: SchedulingState;
  readonly #drained: readonly NodeRecord[];
  readonly #added = new Map<NodeRecord, string>();
  /** For each PDB, how many of its ready pods are evicted and not yet replaced. */
  readonly #missing = new Map<BudgetRecord, number>();

  constructor(context: Context, drained: readonly NodeRecord[]) {
    this.#context = context;
    this.#drained = drained;
    this.#state = new SchedulingState(context);
    for (const node of drained) this.#state.setNode({ ...node, cordoned: true });
  }

  run(pods: readonly PodRecord[], scoring: Scoring): this {
    this.blocked = pods;
    do this.blocked = this.blocked.filter((pod) => !(this.#mayEvict(pod) && this.#evict(pod)));
    while (this.#placePending(scoring));
    // Someone may relax a PDB while the drain waits, so the pods that it keeps need room too.
    for (const pod of this.blocked) this.#evict(pod);
    while (this.#placePending(scoring));
    this.waiting = this.pending.filter((pod) => this.#canWait(pod));
    this.pending = this.pending.filter((pod) => !this.waiting.includes(pod));
    return this;
  }

  /** Whether a pod's successor would fit on a node, as things stand. */
  fits(pod: PodRecord): (node: NodeRecord) => boolean {
    return fitsIn(this.#state, successorOf(this.#context, pod).next);
  }

  /** Why a pod's successor has no node. */
  explain(pod: PodRecord): Unplaced {
    return whyUnplaced(this.#state, successorOf(this.#context, pod).next, nodesLeft(this.#context, this.#drained));
  }

  /** As with one of three masters: its PDB lets it go, replicas serve elsewhere, and its own node will take it again. */
  #canWait(pod: PodRecord): boolean {
    const context = this.#context;
    const node = ifFound(context.view.get(Node, pod.nodeName ?? ''));
    const [budget] = budgetsAsked(context, pod);
    const workload = workloadOf(context.view, pod);
    if (!node || !budget || !workload || removalOf(context, node)) return false;
    if (this.blocked.some((other) => budgetsAsked(context, other).includes(budget))) return false;
    const serves = ({ ready, nodeName = '' }: PodRecord): boolean =>
      ready && !this.#drained.some(({ name }) => name === nodeName) && isNodeReady(context.view, nodeName);
    const { next } = successorOf(context, pod);
    return (
      nodeSuitsPod(uncordoned(node), next) && known(podsOfWorkload(context.view, workload)).filter(isLive).some(serves)
    );
  }

  #mayEvict(pod: PodRecord): boolean {
    const [budget, another] = budgetsAsked(this.#context, pod);
    if (!budget) return true;
    const missing = this.#missing.get(budget) ?? 0;
    const allowed = Math.max(0, (budget.allowed ?? 0) - missing);
    return !another && !refuses({ ...budget, allowed, healthy: budget.healthy - missing }, pod);
  }

  #evict(pod: PodRecord): true {
    this.#state.evict(pod);
    this.#countMissing(pod, 1);
    if (isReplaced(pod)) this.pending.push(pod);
    return true;
  }

  /** A replacement is taken to be as ready as the pod that it replaces. */
  #countMissing(pod: PodRecord, change: number): void {
    for (const budget of pod.ready ? budgetsAsked(this.#context, pod) : []) {
      this.#missing.set(budget, (this.#missing.get(budget) ?? 0) + change);
    }
  }

  /** Returns whether any pod was placed. */
  #placePending(scoring: Scoring): boolean {
    const before = this.pending.length;
    this.pending = this.pending.filter((pod) => !this.#place(pod, scoring(this.fits(pod), this)));
    if (this.pending.length === before) {
      this.pending = this.pending.filter((pod) => !this.#place(pod, this.#scaleUp(pod)));
    }
    return this.pending.length < before;
  }

  #place(pod: PodRecord, node: NodeRecord | undefined): boolean {
    if (!node) return false;
    this.#state.place(successorOf(this.#context, pod).next, node);
    this.placements.set(pod, node);
    this.#countMissing(pod, -1);
    const autoscaler = this.#added.get(node);
    if (autoscaler) this.scaleUps.set(pod, autoscaler);
    return true;
  }

  /** An autoscaler is counted on for one copy of each drained node, with the same DaemonSet pods. */
  #scaleUp(pod: PodRecord): NodeRecord | undefined {
    const { view } = this.#context;
    const model = this.#state.node(pod.nodeName ?? '');
    if (!model) return undefined;
    const name = `${model.name} (new)`;
    const autoscaler = askIntegrations(this.#context, (each) => each.canAddNodeLike?.(view, model) && each.name);
    if (autoscaler && !this.#state.node(name)) {
      const copy = { ...uncordoned(model), name, labels: { ...model.labels, [HOSTNAME]: name } };
      this.#state.setNode(copy);
      this.#added.set(copy, autoscaler);
      const daemons = known(view.find(podsOnNode, model.name)).filter((each) => isLive(each) && staysWithNode(each));
      for (const daemon of daemons) this.#state.place(daemon, copy);
    }
    return this.#added.size > 0 ? [...this.#added.keys()].find(this.fits(pod)) : undefined;
  }
}

function uncordoned(node: NodeRecord): NodeRecord {
  return { ...node, cordoned: false, taints: node.taints.filter(({ key }) => !key.startsWith('node.kubernetes.io/')) };
}
