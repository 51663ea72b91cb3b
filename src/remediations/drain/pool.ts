import { podsOnNode } from '../../cluster/indexes.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { count, listed } from '../../lib/words.ts';
import { kubectl } from '../../model/kubectl.ts';
import type { Step } from '../../model/plan.ts';
import { type Ref, shortName } from '../../model/ref.ts';
import type { Draft, InScope } from '../fix.ts';
import { cordon } from '../fixes/cordon-node.ts';
import { needless, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { targetOf } from '../steps.ts';
import { examineDrain, podsToEvict } from './examine.ts';
import { summarize, warningsOf } from './finding.ts';
import { harmsOf } from './harms.ts';
import { selectionIn, selectNodes } from './selection.ts';

/**
 * Several nodes are all cordoned first, so that no pod moves twice. Their pods will have changed by each node's turn,
 * so the steps name nodes, and `harms` holds what evicting their pods may cost.
 */
export function planPool(context: PlanContext, subject: Ref, inScope: InScope): Draft {
  const { view, written = [] } = context;
  const nodes = selectNodes(view, selectionIn(subject)).filter(inScope);
  // All lookups come before any is judged, so that direct reads can be made side by side.
  for (const { name } of nodes) view.find(podsOnNode, name);
  const pods = nodes.flatMap((node) => podsToEvict(view, node));
  const open = nodes.filter(({ cordoned }) => !cordoned);
  if (nodes.length === 0 || open.length + pods.length + written.length === 0) {
    needless('These nodes are cordoned and have no pod left to evict, or are gone.');
  }
  const cordons = open.map((node) => cordon(view, node, nodes));
  const findings = examineDrain(context, nodes, pods);
  const waiting = summarize(findings.costs.filter(({ reason }) => reason === 'waits-for-node'));
  if (waiting.length > 0) withhold(`${waiting.join(' ')} The next node would wait for it, so drain these one by one.`);
  return {
    risk: 'high',
    label: `Drain ${nodes.length} nodes`,
    title: `Drain ${nodes.length} nodes: ${listed(nodes.map(shortName))}`,
    summary: `Cordons them all, then drains one at a time: ${count(pods.length, 'pod')} as of now. Each node waits until the last one's workloads are ready again. It never forces a PDB, and stops at a new incident, or at a loss that is not named here.`,
    mitigation: true,
    steps: [...cordons, ...nodes.map((node) => drain(node, pods))],
    removes: pods,
    drains: true,
    harms: [...harmsOf(context, pods).keys()],
    warnings: warningsOf(findings),
  };
}

function drain(node: NodeRecord, pods: readonly PodRecord[]): Step {
  const { length } = pods.filter(({ nodeName }) => nodeName === node.name);
  return {
    verb: 'drain',
    target: targetOf(node),
    text: `Drain ${node.name} (${count(length, 'pod')})`,
    kubectl: kubectl('drain', node.name, '--ignore-daemonsets'),
    goal: { text: 'drained' },
  };
}
