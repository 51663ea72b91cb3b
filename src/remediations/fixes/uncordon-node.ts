import { MINUTE } from '../../model/duration.ts';
import { kubectl } from '../../model/kubectl.ts';
import { type Fix, itsCause, PATCH_NODES } from '../fix.ts';
import { existingNode, needless } from '../guard.ts';
import { progressOf } from '../progress.ts';
import { expecting, patch } from '../steps.ts';

export const uncordonNode: Fix = {
  id: 'uncordon-node',
  suits: { 'node-left-cordoned': itsCause },
  reference: {
    risk: 'low',
    does: 'Clears `unschedulable`.',
    onlyIf: 'The node is cordoned.',
    workedWhen: 'It is no longer cordoned.',
  },
  rules: [PATCH_NODES],
  deadline: MINUTE,

  plan({ view }, subject) {
    const node = existingNode(view, subject);
    if (!node.cordoned) needless(`${node.name} is not cordoned.`);
    const path = '/spec/unschedulable';
    const title = `Uncordon ${node.name}`;
    return {
      risk: 'low',
      label: 'Uncordon',
      title,
      summary: `Lets new pods be placed on ${node.name} again.`,
      steps: [
        patch(node, {
          change: 'uncordon',
          text: title,
          kubectl: kubectl('uncordon', `node/${node.name}`),
          operations: [expecting(path, true), { op: 'remove', path }],
          goal: { text: 'uncordoned', has: { cordoned: false } },
        }),
      ],
    };
  },

  worked: progressOf,
};
