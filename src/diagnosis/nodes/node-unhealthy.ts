import { Node } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import { MINUTE } from '../../lib/duration.ts';
import { earliest } from '../../lib/order.ts';
import { count, listed } from '../../lib/words.ts';
import { scanner, type Several, type Story, WHOLE_CLUSTER } from '../engine/scanner.ts';
import { conditionText } from '../engine/statements.ts';
import { nameOf, type Scan } from '../engine/vertex.ts';
import { describeCommand, nameOrCount, names, oneOrMany, podsOnNodeCommand, says } from '../engine/wording.ts';
import { whyEnded } from '../pods/pods.ts';
import { holdingsOf } from './down-nodes.ts';
import { isReady } from './nodes.ts';
import { rejectionAdvice, type RejectionLoop, rejectionLoopsOn } from './rejections.ts';
import { badConditionsOn } from './states.ts';

function rejecting(scan: Scan, nodes: Several<NodeRecord>, loop: RejectionLoop): Story {
  const loops = nodes.flatMap((node) => rejectionLoopsOn(scan, node));
  const pods = loops.flatMap((each) => each.pods);
  const [pod] = loop.pods;
  const title = `${names(nodes, 2)} ${oneOrMany(nodes, 'rejects', 'reject')} every new pod of ${nameOf(loop.workload)}`;
  return {
    title,
    chain: [{ text: title, since: loop.since }],
    explanation: [
      `${title}. Each is replaced at once, and ${count(pods.length, 'pod')} have failed so far.`,
      says('The kubelet', whyEnded(pod), 'Admission error'),
    ],
    advice: [rejectionAdvice(scan, loop), 'Delete the failed pods afterwards.'],
    harm: 'Do not only delete the failed pods: more come until the cause is fixed.',
    commands: [describeCommand(pod), describeCommand(nodes[0])],
    affected: loops.flatMap(({ workload, pods: [{ owner }] }) => [workload, ...(owner ? [owner] : [])]),
  };
}

export const nodeUnhealthy = scanner({
  type: 'node-unhealthy',
  topic: 'nodes',
  severity: 'warning',
  after: 10 * MINUTE,
  reference: {
    when: "A node is Ready, with a condition that is known to be bad: `NetworkUnavailable`, or one of node-problem-detector's. Or its kubelet keeps rejecting a workload's new pods, as when a device plugin is broken.",
    cause: 'The Node; `Cluster/all` for one condition on three or more',
    reasons: ['rejects-pods'],
  },
  kinds: [Node],

  classify(scan, node) {
    const conditions = badConditionsOn(scan, node);
    if (conditions.length > 0) return { conditions, since: earliest(conditions.map((each) => each.since)) };
    const [loop] = isReady(node) ? rejectionLoopsOn(scan, node) : [];
    return loop && { conditions, reason: 'rejects-pods', since: loop.since };
  },

  shares: [
    {
      key: ({ conditions, subject }, scan) => conditions[0]?.type ?? rejectionLoopsOn(scan, subject)[0]?.pods[0].reason,
      cause: () => WHOLE_CLUSTER,
      fewest: 3,
    },
  ],

  explain(scan, roots) {
    const [{ subject: node, conditions, since }] = roots;
    const nodes = roots.map(({ subject }) => subject);
    const [loop] = conditions.length === 0 ? rejectionLoopsOn(scan, node) : [];
    if (loop) return rejecting(scan, [node, ...nodes.slice(1)], loop);
    const types = listed(conditions.map(({ type, status }) => (status === 'True' ? type : `${type}=${status}`)));
    const title = `${nameOrCount(nodes, 'node')} ${oneOrMany(nodes, 'is Ready but reports', 'are Ready but report')} ${types}`;
    const unready = nodes.flatMap((each) => holdingsOf(scan, each).pods.filter(({ ready }) => !ready));
    return {
      title,
      chain: [{ text: title, since }],
      explanation: [
        `${title}. Kubernetes does not move pods off such a node.`,
        ...conditions.map((each) => says(each.type, conditionText(each), each.type)),
      ],
      advice: [
        types.includes('Network')
          ? "Check the network plugin's pod on the node, and the cloud's routes for it."
          : `Read the kernel and kubelet logs on ${node.name}.`,
        nodes.length === 1 &&
          'Cordon it, so that no new pods land there. If it does not recover, drain it, and then reboot the machine. Replacing it loses any data on its local disks.',
      ],
      harm: 'Do not fence it or force-delete its pods: the machine is running, and so are they.',
      commands: [describeCommand(node), podsOnNodeCommand(node.name)],
      affected: unready,
    };
  },
});
