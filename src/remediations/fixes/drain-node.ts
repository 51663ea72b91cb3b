import { podsOnNode } from '../../cluster/indexes.ts';
import { Node } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { isFound, type View } from '../../cluster/view.ts';
import { isReady } from '../../facts/nodes.ts';
import { isFinished, isTerminating, staysWithNode } from '../../facts/pods.ts';
import { nodeSuitsPod, nodeSuitsVolume } from '../../facts/scheduling.ts';
import { claimsOf, volumeOf } from '../../facts/volumes.ts';
import { MINUTE } from '../../model/duration.ts';
import type { Step } from '../../model/plan.ts';
import { shortName } from '../../model/ref.ts';
import { count } from '../../model/words.ts';
import { type Fix, itsCause, PATCH_NODES } from '../fix.ts';
import { existingNode, named, needless, read, sorted, withhold } from '../guard.ts';
import { progressOf } from '../progress.ts';
import { targetOf } from '../steps.ts';
import { cordon } from './cordon-node.ts';

export const drainNode: Fix = {
  id: 'drain-node',
  suits: { 'node-flapping': itsCause },
  reference: {
    risk: 'medium; high with bare pods, `emptyDir` data or a disk that it would destroy',
    does: 'Cordons the node, then evicts its pods through the Eviction API. Leaves DaemonSet, mirror and finished pods.',
    onlyIf: "Each pod suits another Ready node, by its selectors, its tolerations and its volumes' affinity.",
    workedWhen: 'The pods are gone. A budget that says no is reported, never overridden.',
  },
  rules: [PATCH_NODES, { apiGroups: [''], resources: ['pods/eviction'], verbs: ['create'] }],
  deadline: 5 * MINUTE,

  plan({ view }, subject, inScope) {
    const node = existingNode(view, subject);
    const pods = sorted(read(view.find(podsOnNode, node.name), `The pods on ${node.name}`)).filter(
      (pod) => inScope(pod) && !staysWithNode(pod) && !isFinished(pod) && !isTerminating(pod),
    );
    if (node.cordoned && pods.length === 0) needless(`${node.name} is cordoned and has no pod left to evict.`);
    const cordoning = node.cordoned ? [] : [cordon(view, node)];
    checkEachCanMove(view, node, pods);
    const bare = pods.filter(({ owner }) => !owner?.controller);
    const scratch = pods.filter(({ emptyDir }) => emptyDir);
    return {
      risk: bare.length + scratch.length > 0 ? 'high' : 'medium',
      label: 'Drain',
      title: `Drain ${node.name}`,
      summary: `${node.cordoned ? 'Evicts' : `Cordons ${node.name}, then evicts`} ${count(pods.length, 'pod')}. A pod whose disruption budget says no stays where it is.`,
      steps: [...cordoning, ...pods.map(evict)],
      removes: pods,
      warnings: [
        ...(bare.length > 0 ? [`No controller will bring back ${named(bare)}.`] : []),
        ...(scratch.length > 0 ? [`The emptyDir data of ${named(scratch)} will be lost.`] : []),
        'Free room and anti-affinity on the other nodes were not checked.',
      ],
    };
  },

  worked: progressOf,
};

function checkEachCanMove(view: View, node: NodeRecord, pods: readonly PodRecord[]): void {
  const others = read(view.list(Node), 'The other nodes').filter((each) => each.name !== node.name && isReady(each));
  const stranded = pods
    .map((pod) => ({ pod, answers: claimsOf(view, pod).map((claim) => volumeOf(view, claim)) }))
    .filter(({ pod, answers }) => {
      // An ephemeral volume is made anew wherever the pod lands.
      const volumes = answers
        .map((answer) => read(answer, `The volumes of pod ${shortName(pod)}`))
        .filter((_, position) => !pod.claims[position]?.ephemeral)
        .filter(isFound);
      return !others.some((other) => nodeSuitsPod(other, pod) && volumes.every((each) => nodeSuitsVolume(other, each)));
    })
    .map(({ pod }) => pod);
  if (stranded.length > 0) withhold(`No other Ready node suits ${named(stranded)}, so a drain would be an outage.`);
}

function evict(pod: PodRecord): Step {
  return { verb: 'evict', target: targetOf(pod), text: `Evict ${shortName(pod)}` };
}
