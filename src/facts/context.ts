import type { Index, Kind } from '../cluster/kind.ts';
import type { MachineRecord } from '../cluster/records/machines.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { View } from '../cluster/view.ts';
import type { Memory } from '../model/diagnosis.ts';
import type { Ref } from '../model/ref.ts';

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
  /** Annotations that keep it from evicting a pod, when "true". */
  readonly doNotDisrupt?: readonly string[];
  /** Its drain leaves the pods that tolerate its removal taint. */
  readonly leavesTolerantPods?: true;
  /** The update that it is making to a node, if any. */
  updateOf?(node: NodeRecord): Activity | undefined;
  /** Why it has given up on updating a node. */
  updateError?(node: NodeRecord): string | undefined;
  wantsDrain?(node: NodeRecord): boolean;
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

/** Something that is being done to a node on purpose. */
export interface Activity {
  /** Follows "the node is", as in "being removed by Karpenter". */
  readonly text: string;
  readonly since?: number;
}

/** A cluster at one moment, and what is known of the projects that may run in it. */
export interface Context<Hooks extends FactHooks = FactHooks> {
  readonly view: View;
  readonly integrations: readonly Hooks[];
  /** By node, the recent times at which the bot saw it go NotReady. */
  readonly outages?: Memory['outages'];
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
    if (!results.has(context)) results.set(context, compute(context));
    return results.get(context) as T;
  };
}

/** Like `oncePerScan`, for each record that is asked about. */
export function oncePerRecord<R, T, C extends Context = Context>(
  compute: (context: C, record: R) => T,
): (context: C, record: R) => T {
  const resultsOf = oncePerScan<Map<R, T>, C>(() => new Map());
  return (context, record) => {
    const results = resultsOf(context);
    if (!results.has(record)) results.set(record, compute(context, record));
    return results.get(record) as T;
  };
}
