import { Node } from '../../cluster/kinds.ts';
import { earliest } from '../../lib/order.ts';
import { scanner } from '../engine/scanner.ts';
import { errorsOf } from '../engine/statements.ts';
import { describeCommand, podsOnNodeCommand, says } from '../engine/wording.ts';
import { isFlapping, recentOutages } from './down-nodes.ts';
import { isFenced } from './nodes.ts';

export const nodeFlapping = scanner({
  type: 'node-flapping',
  topic: 'nodes',
  severity: 'warning',
  after: 0,
  reference: {
    when: 'A node went NotReady three times in 30 minutes, by its events or as the bot saw.',
    cause: 'The Node',
  },
  kinds: [Node],

  classify(scan, node) {
    // A fenced node takes no pods as it is, and its taint is what needs a decision.
    if (isFenced(node) || !isFlapping(scan, node)) return undefined;
    return { since: earliest(recentOutages(scan, node)), borrowedClock: true };
  },

  explain(scan, [{ subject: node }]) {
    const times = recentOutages(scan, node).length;
    const [warning] = errorsOf(scan.view, node, /^(?!NodeNotReady|NodeStatus)/);
    return {
      title: `${node.name} keeps going NotReady`,
      chain: [{ text: `${node.name} went NotReady ${times} times in 30 minutes` }],
      explanation: [
        `${node.name} is flapping: it went NotReady ${times} times in 30 minutes. Each time, its pods drop out of their Services.`,
        says('Its latest warning', warning, 'Latest warning'),
      ],
      advice: [
        'Cordon it so that no new pods land there, or drain it.',
        "Then look in the kubelet's log for a slow container runtime (PLEG), too little memory, or lost connections to the API server.",
      ],
      harm: 'Do not fence it or force-delete its pods: the machine is running, and so are they.',
      commands: [describeCommand(node), podsOnNodeCommand(node.name)],
    };
  },
});
