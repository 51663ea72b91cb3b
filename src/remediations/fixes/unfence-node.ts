import { Node } from '../../cluster/kinds.ts';
import { ifFound } from '../../cluster/view.ts';
import { isFenced, isReady, OUT_OF_SERVICE } from '../../diagnosis/nodes/nodes.ts';
import { badConditionsOn } from '../../diagnosis/nodes/states.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct } from '../../lib/order.ts';
import { listed } from '../../lib/words.ts';
import { kubectl } from '../../model/kubectl.ts';
import type { PatchOperation } from '../../model/plan.ts';
import { checkDetached } from '../detached.ts';
import { FENCE_NODES, type Fix, noteReadiness } from '../fix.ts';
import { existingNode, needless, withhold } from '../guard.ts';
import { progressOf } from '../progress.ts';
import { expecting, patch, sameReadiness } from '../steps.ts';

export const unfenceNode: Fix = {
  id: 'unfence-node',
  takes: ['Node'],
  suits: {
    'node-left-tainted': ({ cause }, { view }) => distinct([ifFound(view.get(Node, cause.name))]).filter(isFenced),
  },
  reference: {
    risk: 'low',
    does: 'Removes the out-of-service taint.',
    onlyIf:
      'The node is Ready, with no attachment left but for pods that tolerate the taint. No other controller, such as medik8s, is repairing it. No policy runs it on an uncordoned node with a bad condition.',
    workedWhen: 'The taint is gone.',
  },
  rules: [FENCE_NODES],
  deadline: MINUTE,

  plan(context, subject) {
    const { view } = context;
    const node = existingNode(view, subject);
    const fences = node.taints.filter(({ key }) => key === OUT_OF_SERVICE);
    if (fences.length === 0) needless(`${node.name} is not fenced.`);
    if (!isReady(node)) withhold(`${node.name} is not Ready. The taint should stay until it is back.`);
    const remediator = context.integrations.find(({ remediationTaints }) =>
      node.taints.some(({ key }) => remediationTaints?.test(key)),
    );
    if (remediator)
      withhold(`${remediator.name} is still repairing ${node.name}. It removes the taint itself when it is done.`);
    checkDetached(view, node, fences);
    // Last first, so that each removal leaves the other positions as they are.
    const removals = fences.toReversed().flatMap((fence): PatchOperation[] => {
      const path = `/spec/taints/${node.taints.indexOf(fence)}`;
      return [expecting(`${path}/key`, OUT_OF_SERVICE), { op: 'remove', path }];
    });
    const faults = node.cordoned ? [] : badConditionsOn(context, node).map(({ type }) => type);
    const danger = `${node.name} reports ${listed(faults)}, and would get pods again. To keep them away, cordon it first.`;
    const text = `Remove the out-of-service taint from ${node.name}`;
    return {
      risk: 'low',
      label: 'Unfence node',
      title: `Unfence ${node.name}`,
      summary: `Removes the out-of-service taint, so that ${node.name} can run pods again.`,
      ...(faults.length > 0 && { needsPerson: danger, warnings: [danger] }),
      steps: [
        patch(node, {
          change: 'remove-taint',
          text,
          kubectl: kubectl('taint', 'node', node.name, `${OUT_OF_SERVICE}-`),
          operations: [...sameReadiness(node), ...removals],
          goal: { text: 'back in service', lacks: { taints: [{ key: OUT_OF_SERVICE }] } },
        }),
      ],
    };
  },

  worked: progressOf,
  whileHeld: noteReadiness,
};
