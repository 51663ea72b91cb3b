import { Node } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { View } from '../../cluster/view.ts';
import { alertsOn, showsUnfitNode } from '../../diagnosis/alerts/alerts.ts';
import { isReady, taintOf } from '../../diagnosis/nodes/nodes.ts';
import { MINUTE } from '../../lib/duration.ts';
import { kubectl } from '../../model/kubectl.ts';
import type { Step } from '../../model/plan.ts';
import { CORDON_NODES, type Fix, itsCause, itsNode } from '../fix.ts';
import { existingNode, needless, read, withhold } from '../guard.ts';
import { progressOf } from '../progress.ts';
import { expecting, patch } from '../steps.ts';

export const cordonNode: Fix = {
  id: 'cordon-node',
  takes: ['Node'],
  suits: {
    'node-flapping': itsCause,
    'node-pressure': itsCause,
    'node-unhealthy': itsNode,
    'network-failing': itsNode,
    'alert-firing': (incident, { view }) =>
      itsNode(incident).filter((node) => alertsOn(view, node).some(showsUnfitNode)),
  },
  reference: {
    risk: 'low',
    does: 'Sets `unschedulable`.',
    onlyIf: 'The node is not cordoned already, and is not the last schedulable one.',
    workedWhen: 'It is cordoned.',
  },
  rules: [CORDON_NODES],
  deadline: MINUTE,

  plan({ view }, subject) {
    const node = existingNode(view, subject);
    if (node.cordoned) needless(`${node.name} is already cordoned.`);
    return {
      risk: 'low',
      label: 'Cordon',
      title: `Cordon ${node.name}`,
      summary: `Keeps new pods off ${node.name}. The pods that are there keep running.`,
      why: 'No more pods land on the faulty node. The fault itself stays.',
      mitigation: true,
      steps: [cordon(view, node)],
    };
  },

  worked: progressOf,
};

/** Withholds the fix rather than cordon the last schedulable node. */
export function cordon(view: View, node: NodeRecord, going: readonly NodeRecord[] = [node]): Step {
  if (!read(view.list(Node), 'The other nodes').some((other) => !going.includes(other) && canStandIn(other, node))) {
    const last =
      going.length > 1 ? 'These are the last schedulable nodes' : `${node.name} is the last schedulable node`;
    withhold(`${last}: new pods would have nowhere to go.`);
  }
  return patch(node, {
    change: 'cordon',
    text: `Cordon ${node.name}`,
    kubectl: kubectl('cordon', `node/${node.name}`),
    operations: [expecting('/spec/unschedulable', null), { op: 'add', path: '/spec/unschedulable', value: true }],
    goal: { text: 'cordoned', has: { cordoned: true } },
  });
}

/** A control-plane or troubled node takes no ordinary pods. A taint that marks the pool of both is no obstacle. */
function canStandIn(other: NodeRecord, node: NodeRecord): boolean {
  const open = other.taints.every(
    ({ key, value, effect }) =>
      effect === 'PreferNoSchedule' ||
      (!key.startsWith('node.kubernetes.io/') && taintOf(node, key) && taintOf(node, key)?.value === value),
  );
  return other.name !== node.name && isReady(other) && !other.cordoned && open;
}
