import type { Index, Kind } from '../../cluster/kind.ts';
import type { MachineRecord } from '../../cluster/records/machines.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { RouteRecord } from '../../cluster/records/routes.ts';
import type { View } from '../../cluster/view.ts';
import type { Memory } from '../../model/diagnosis.ts';
import type { PowerContext } from '../../model/power.ts';
import type { Ref } from '../../model/ref.ts';

/** A cluster at one moment, and what is known of the projects that may run in it. */
export interface Context<Hooks extends FactHooks = FactHooks> {
  readonly view: View;
  readonly integrations: readonly Hooks[];
  /** By node, the recent times at which the bot saw it go NotReady. */
  readonly outages?: Memory['outages'];
  /** The clocks that the bot's last scan left, each under a key that starts with its incident type. */
  readonly firstSeen?: Memory['firstSeen'];
  /** The API groups that the config asks to watch. */
  readonly watchedGroups?: readonly string[];
  /** Absent where no node has a fence agent. */
  readonly power?: PowerContext;
}

/** The first answer that any integration has. */
export function askIntegrations<Hooks extends FactHooks, T>(
  { integrations }: Context<Hooks>,
  question: (integration: Hooks) => T | undefined | false,
): T | undefined {
  for (const integration of integrations) {
    const answer = question(integration);
    if (answer) return answer;
  }
  return undefined;
}

/** Works something out once for each context, however many callers ask. */
export function oncePerScan<T, C extends Context = Context>(compute: (context: C) => T): (context: C) => T {
  const results = new WeakMap<C, T>();
  return (context) => {
    const known = results.get(context);
    if (known !== undefined || results.has(context)) return known as T;
    const result = compute(context);
    results.set(context, result);
    return result;
  };
}

/**
 * Like `oncePerScan`, for each record that is asked about. Keeping an answer costs more than a quick test, so a question
 * that is asked of all records says which ones it `concerns`. The answer for the others is undefined.
 */
export function oncePerRecord<R, T, C extends Context = Context>(
  compute: (context: C, record: R) => T,
  concerns?: undefined extends T ? (record: R) => boolean : never,
): (context: C, record: R) => T {
  const resultsOf = oncePerScan<Map<R, T>, C>(() => new Map());
  return (context, record) => {
    if (concerns && !concerns(record)) return undefined as T;
    const results = resultsOf(context);
    const known = results.get(record);
    if (known !== undefined || results.has(record)) return known as T;
    const result = compute(context, record);
    results.set(record, result);
    return result;
  };
}

/** What an outside project can tell about the facts. */
export interface FactHooks {
  /** As a sentence names it, such as "Karpenter" or "the cluster autoscaler". */
  readonly name: string;
  /** Its kinds that stand behind a Node. */
  readonly machines?: readonly MachineKind[];
  /** Keys of the taints that it puts on a node that it removes. */
  readonly removalTaints?: readonly string[];
  /** Matches the keys of the taints that it puts on a node that it drains. */
  readonly drainTaints?: RegExp;
  /** The annotation that now keeps it from evicting a pod. */
  doNotDisrupt?(view: View, pod: PodRecord): DoNotDisrupt | undefined;
  /** Its drain leaves the pods that tolerate its removal taint. */
  readonly leavesTolerantPods?: true;
  /** The update that it is making to a node, if any. */
  updateOf?(node: NodeRecord): Activity | undefined;
  /** Why it has given up on updating a node. */
  updateError?(node: NodeRecord): string | undefined;
  wantsDrain?(node: NodeRecord): boolean;
  /** Its report that a node's machine has no power. It must give none that it cannot trust. */
  reportsOff?(view: View, node: NodeRecord): PowerOffReport | undefined;
  /** Matches the provider IDs for which it sets the shutdown taint only when the machine is stopped. */
  readonly taintsOnlyStopped?: RegExp;
  /** Set where a hibernated machine counts as stopped too: the status that tells it apart. */
  readonly hibernatedStatus?: string;
  /** By type, the status at which a condition that it sets on a Node is bad. */
  readonly badConditions?: Readonly<Record<string, string>>;
  /** Its taints that should not stay on a Ready node. */
  readonly temporaryTaints?: readonly TemporaryTaint[];
  /** Matches the name of its DaemonSet that sets up pod networks. */
  readonly networkPlugin?: RegExp;
  /** Which of a pod's PVCs its operator means by this error about disk space. */
  fullClaim?(error: string, claims: readonly Meta[]): Meta | false | undefined;
  /** Pods that have the first of these labels, and agree in all, are replicas of one another whatever owns them. */
  readonly replicaLabels?: readonly [string, ...string[]];
  readonly finalizers?: readonly KnownFinalizer[];
  /** Its kinds that send a host's traffic to Services. */
  readonly routes?: readonly Kind<RouteRecord>[];
  /** Its kind that says which nodes it may launch. */
  readonly nodePools?: Kind<MachineRecord>;
  /** Whether it would add a node like this one for pods that have no room. */
  canAddNodeLike?(view: View, node: NodeRecord): boolean;
}

export interface PowerOffReport {
  /** Comes before "reports", as in "its cloud provider". */
  readonly by: string;
  /** Where a person can see it. */
  readonly field: string;
  /** The machine was off at this time, or later. */
  readonly at: number;
  /** Set where the machine may be hibernated instead: the status that would show it. */
  readonly hibernatedStatus?: string;
}

/** A kind that stands behind a Node. */
export interface MachineKind {
  readonly kind: Kind<MachineRecord>;
  /** Absent for a physical host, which does not name its Node. */
  readonly byNode?: Index<MachineRecord>;
  /** The object that a Node names as its own. */
  readonly namedBy: (node: NodeRecord) => Omit<Ref, 'kind'> | undefined;
  /** What to check when one does not finish deleting. */
  readonly advice: string;
}

export interface DoNotDisrupt {
  readonly annotation: string;
  /** For how long after the pod's start. Without it, for good. */
  readonly lasts?: number;
}

/** Something that is being done to a node on purpose. */
export interface Activity {
  /** Follows "the node is", as in "being removed by Karpenter". */
  readonly text: string;
  readonly since?: number;
}

export interface TemporaryTaint {
  readonly key: string;
  readonly after: number;
  /** A node starts with it, so it is as old as the node. */
  readonly startup?: true;
  /** Matches the name of the DaemonSet that removes it. */
  readonly removedBy?: RegExp;
  /** Follows the node's name. */
  readonly title: string;
  readonly meaning: string;
  readonly advice: string;
  readonly harm?: string;
}

export interface KnownFinalizer {
  /** May contain `*`. */
  readonly name: string;
  /** The kinds that it is described for, where it means something else on others. The first match wins. */
  readonly on?: readonly string[];
  /** The workload that removes it, or a pattern for its name, its container or its image. */
  readonly controller?: Ref | RegExp | ((view: View, object: Meta) => RegExp | undefined);
  /** What its controller does before it removes the finalizer. Follows "It", as in "deletes the bucket". */
  does(object: Meta): string;
  /** Whether that destroys something that may still be wanted. */
  destroys?(object: Meta): boolean;
  /** How the project itself is told to spare that. Follows "To keep it,". */
  readonly toKeep?: string;
  /** What such an object owns that holds data, and that goes with it. Follows "It owns". */
  readonly owns?: string;
}
