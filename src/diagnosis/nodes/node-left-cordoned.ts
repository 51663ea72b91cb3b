import { Node } from '../../cluster/kinds.ts';
import { DAY } from '../../lib/duration.ts';
import { scanner } from '../engine/scanner.ts';
import { drainOf } from './drains.ts';
import { cordonedSince } from './node-activity.ts';
import { isReady } from './nodes.ts';

export const nodeLeftCordoned = scanner({
  type: 'node-left-cordoned',
  topic: 'nodes',
  severity: 'notice',
  after: DAY,
  reference: {
    when: 'A node is Ready and cordoned, with no sign of a drain or update under way.',
    cause: 'The Node',
  },
  kinds: [Node],

  classify: (scan, node) =>
    node.cordoned && isReady(node) && !drainOf(scan, node) && { since: cordonedSince(node), routine: true },

  explain: (_scan, [{ cause: node, since }]) => ({
    title: `${node.name} is healthy but still cordoned`,
    chain: [{ text: `${node.name} takes no new pods` }, { text: 'cordoned, with no drain or update under way', since }],
    explanation: [
      `${node.name} is Ready but unschedulable, and nothing shows a drain or update under way. Someone may have forgotten to uncordon it after maintenance.`,
    ],
    advice: [
      'Uncordon it, unless someone keeps it cordoned on purpose. If so, annotate it with stuckbot/ignore=node-left-cordoned.',
    ],
  }),
});
