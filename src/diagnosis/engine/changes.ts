import { DaemonSet, Node } from '../../cluster/kinds.ts';
import { ifFound } from '../../cluster/view.ts';
import { HOUR, MINUTE } from '../../lib/duration.ts';
import { compareText, distinct, gather, groupBy } from '../../lib/order.ts';
import type { Memory } from '../../model/diagnosis.ts';
import type { Change } from '../../model/impact.ts';
import { compareRefs, formatRef, plainRef, type Ref } from '../../model/ref.ts';
import { changesToNode } from '../nodes/node-changes.ts';
import { isNodeReady } from '../nodes/nodes.ts';
import { podOf } from '../pods/pods.ts';
import { rolloutsOf } from '../workloads/revisions.ts';
import { workloadOf } from '../workloads/workloads.ts';
import type { Context } from './context.ts';
import { nodeNamed } from './vertex.ts';

/** A rolling upgrade of a whole cluster would otherwise list thousands. */
const MAX_CHANGES = 50;

interface Involved {
  /** The cause, and all that it affects. */
  readonly objects: readonly Ref[];
  /** The objects at its root. The node on which one of them runs counts too. */
  readonly subjects: readonly Ref[];
  readonly since: number;
}

/** What was done to the objects of an incident in the hour before it began, and any rollback undone since. Newest first. */
export function changesBefore(context: Context, involved: Involved, remembered: Memory['nodes']): Change[] {
  const { view } = context;
  const { objects, subjects, since } = involved;
  const hosts = distinct(subjects.map((ref) => podOf(view, ref)?.nodeName)).map(nodeNamed);
  const changeable = distinct(
    [...objects, ...subjects, ...hosts].map((ref) => {
      const pod = podOf(view, ref);
      return pod ? workloadOf(view, pod) : ref;
    }),
  );
  // Of the workloads on many lost nodes, only one that runs on each can have caused that.
  const isOutage =
    subjects.length > 1 && subjects.every(({ kind, name }) => kind === Node.name && !isNodeReady(view, name));
  const suspects = changeable.filter(({ kind }) => !isOutage || kind === Node.name || kind === DaemonSet.name);
  return (
    gather([...groupBy(suspects, formatRef).values()], ([ref]) => {
      const node = ref.kind === Node.name ? ifFound(view.get(Node, ref.name)) : undefined;
      const changes = node ? changesToNode(view, node, remembered) : rolloutsOf(view, ref);
      return changes.map((change): Change => ({ object: plainRef(ref), ...change }));
    })
      // The two times may come from different clocks.
      .filter(({ at, again }) => at >= since - HOUR && (again || at <= since + MINUTE))
      .sort((a, b) => b.at - a.at || compareRefs(a.object, b.object) || compareText(a.what, b.what))
      .slice(0, MAX_CHANGES)
  );
}
