import { Pod } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import { ifFound } from '../../cluster/view.ts';
import { activityOf, machineKinds, removalOf, updateOf } from '../../diagnosis/nodes/node-activity.ts';
import { isReady } from '../../diagnosis/nodes/nodes.ts';
import { MINUTE } from '../../lib/duration.ts';
import { listed } from '../../lib/words.ts';
import { kubectl } from '../../model/kubectl.ts';
import type { Step } from '../../model/plan.ts';
import { obstaclesFor } from '../../scheduling/fit.ts';
import { unschedulableOf } from '../../scheduling/unschedulable.ts';
import { CORDON_NODES, type Fix, itsCause, noteReadiness, type Suited } from '../fix.ts';
import { existingNode, needless, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { progressOf } from '../progress.ts';
import { expecting, patch } from '../steps.ts';

export const uncordonNode: Fix = {
  id: 'uncordon-node',
  takes: ['Node'],
  suits: { 'node-left-cordoned': itsCause, 'pod-unschedulable': cordonsInTheWay },
  reference: {
    risk: 'low',
    does: 'Clears `unschedulable`.',
    onlyIf: 'The node is cordoned, and nothing is updating or removing it.',
    workedWhen: 'It is no longer cordoned.',
  },
  rules: [CORDON_NODES],
  deadline: MINUTE,

  plan(context, subject) {
    const node = existingNode(context.view, subject);
    if (!node.cordoned) needless(`${node.name} is not cordoned.`);
    const activity = removalOf(context, node) ?? updateOf(context, node);
    if (activity) withhold(`${node.name} is ${activity.text}, so new pods would only be stopped again.`);
    const unread = context.view
      .unread()
      .filter(({ kind }) => machineKinds(context).some((each) => each.kind.name === kind));
    return {
      risk: 'low',
      label: 'Uncordon',
      title: `Uncordon ${node.name}`,
      summary: `Lets new pods be placed on ${node.name} again.`,
      steps: [uncordon(node)],
      warnings:
        unread.length > 0
          ? [
              `stuckbot could not read the kinds ${listed(unread.map(({ kind }) => kind))}, so ${node.name} may be being removed.`,
            ]
          : [],
    };
  },

  worked: progressOf,
  whileHeld: noteReadiness,
};

export function uncordon(node: NodeRecord): Step {
  const path = '/spec/unschedulable';
  return patch(node, {
    change: 'uncordon',
    text: `Uncordon ${node.name}`,
    kubectl: kubectl('uncordon', `node/${node.name}`),
    operations: [expecting(path, true), { op: 'remove', path }],
    goal: { text: 'uncordoned', has: { cordoned: false } },
  });
}

const MAX_OFFERED = 3;

/** The Ready nodes that would take a waiting pod, and that nothing is draining, updating or removing. */
function cordonsInTheWay({ subjects: [first] }: Suited, context: PlanContext): NodeRecord[] {
  const pod = first && ifFound(context.view.get(Pod, first.name, first.namespace));
  const why = pod && unschedulableOf(context, pod);
  if (!pod || why?.reason !== 'nodes-cordoned') return [];
  const obstaclesOn = obstaclesFor(context, pod);
  return why.nodes
    .filter((node) => isReady(node) && obstaclesOn(node).length === 1 && !activityOf(context, node))
    .slice(0, MAX_OFFERED);
}
