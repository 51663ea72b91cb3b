import { podsOnNode } from '../cluster/indexes.ts';
import { Node } from '../cluster/kinds.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodTerm, Resources } from '../cluster/records/pod-placement.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { ifFound, known, type View } from '../cluster/view.ts';
import { type Context, oncePerRecord } from '../diagnosis/engine/context.ts';
import { isFinished } from '../diagnosis/pods/pods.ts';
import { distinct } from '../lib/order.ts';
import { byName } from '../model/ref.ts';

interface Load {
  readonly used: Resources;
  readonly ports: ReadonlyMap<string, PodRecord>;
}

const NO_LOAD: Load = { used: {}, ports: new Map() };

function withPods(load: Load, pods: readonly PodRecord[]): Load {
  const used: Record<string, number> = Object.assign({}, load.used);
  used.pods = (used.pods ?? 0) + pods.length;
  for (const { placement, resizing: requests = placement.requests } of pods)
    for (const name in requests) used[name] = (used[name] ?? 0) + (requests[name] ?? 0);
  const listening = byName(pods.filter(({ placement }) => placement.hostPorts.length > 0));
  const ports = listening.flatMap((pod) => pod.placement.hostPorts.map((port) => [port, pod] as const));
  return { used, ports: ports.length > 0 ? new Map([...load.ports, ...ports]) : load.ports };
}

const unfinishedOn = (view: View, name: string): PodRecord[] =>
  known(view.find(podsOnNode, name)).filter((pod) => !isFinished(pod));

const presentLoad = oncePerRecord(({ view }, name: string) => withPods(NO_LOAD, unfinishedOn(view, name)));

/** Where a pod's term looks. Absent if a selector decides that. */
export function namespacesOf(
  { namespaceSelector, namespaces }: PodTerm,
  owner: PodRecord,
): readonly string[] | undefined {
  if (namespaceSelector) return undefined;
  return namespaces.length > 0 ? namespaces : [owner.namespace ?? ''];
}

function append(lists: Map<string, PodRecord[]>, key: string, pod: PodRecord): void {
  if (!lists.get(key)?.push(pod)) lists.set(key, [pod]);
}

/** The nodes and pods as the scheduler sees them. A simulation changes it, and the view beneath stays as it is. */
export class SchedulingState {
  readonly view: View;
  readonly context: Context;
  readonly #changedNodes = new Map<string, NodeRecord>();
  readonly #changedLoads = new Map<string, Load>();
  readonly #removed = new Set<PodRecord>();
  /** By namespace. */
  readonly #placed = new Map<string, PodRecord[]>();
  /** Those that have anti-affinity, by each namespace that it looks at, or `*`. */
  readonly #repelling = new Map<string, PodRecord[]>();
  readonly #placedOn = new Map<string, PodRecord[]>();
  #nodes?: readonly NodeRecord[];

  constructor(context: Context) {
    this.view = context.view;
    this.context = context;
  }

  node(name: string): NodeRecord | undefined {
    return this.#changedNodes.get(name) ?? ifFound(this.view.get(Node, name));
  }

  nodes(): readonly NodeRecord[] {
    this.#nodes ??= [
      ...known(this.view.list(Node)).filter(({ name }) => !this.#changedNodes.has(name)),
      ...this.#changedNodes.values(),
    ];
    return this.#nodes;
  }

  loadOf({ name }: NodeRecord): Load {
    return this.#changedLoads.get(name) ?? presentLoad(this.context, name);
  }

  /** Those of these pods that have not been evicted. */
  remaining(pods: readonly PodRecord[]): PodRecord[] {
    return pods.filter((pod) => !this.#removed.has(pod));
  }

  /** The placed pods in these namespaces, or in all. */
  placedIn(namespaces: readonly string[] = [...this.#placed.keys()]): PodRecord[] {
    return namespaces.flatMap((name) => this.#placed.get(name) ?? []);
  }

  /** The placed pods whose anti-affinity looks at this namespace. */
  repelling(namespace = ''): PodRecord[] {
    return distinct([namespace, '*'].flatMap((name) => this.#repelling.get(name) ?? []));
  }

  /** Adds a node, or replaces the one of that name. */
  setNode(node: NodeRecord): void {
    this.#changedNodes.set(node.name, node);
    this.#nodes = undefined;
  }

  /** Evicts a pod from a cordoned node. The room that it leaves there is not counted, since nothing can use it. */
  evict(pod: PodRecord): void {
    this.#removed.add(pod);
  }

  /** Removes one pod, and frees the room that it took. */
  vacate(pod: PodRecord): void {
    const { nodeName = '' } = pod;
    this.evict(pod);
    this.#changedLoads.set(nodeName, withPods(NO_LOAD, this.stayingOn({ name: nodeName })));
  }

  /** The pods that were on a node from the start, and still are. */
  stayingOn({ name }: Pick<NodeRecord, 'name'>): PodRecord[] {
    return unfinishedOn(this.view, name).filter((pod) => !this.#removed.has(pod));
  }

  /** The pods that have been put on a node, as they were handed in. */
  placedOn({ name }: NodeRecord): readonly PodRecord[] {
    return this.#placedOn.get(name) ?? [];
  }

  /** Puts a copy of the pod on the node. */
  place(pod: PodRecord, node: NodeRecord): void {
    const copy = { ...pod, nodeName: node.name };
    append(this.#placed, pod.namespace ?? '', copy);
    append(this.#placedOn, node.name, pod);
    for (const term of pod.placement.antiAffinity) {
      for (const name of namespacesOf(term, pod) ?? ['*']) append(this.#repelling, name, copy);
    }
    this.#changedLoads.set(node.name, withPods(this.loadOf(node), [copy]));
  }
}
