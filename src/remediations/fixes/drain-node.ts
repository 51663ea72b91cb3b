import { podsOnNode } from '../../cluster/indexes.ts';
import { Node } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { isFound, known, type View } from '../../cluster/view.ts';
import { isReady } from '../../facts/nodes.ts';
import { isFinished, isTerminating, staysWithNode } from '../../facts/pods.ts';
import { nodeSuitsPod, nodeSuitsVolume } from '../../facts/scheduling.ts';
import { claimsOf, volumeOf } from '../../facts/volumes.ts';
import { MINUTE } from '../../model/duration.ts';
import type { Plan, Progress } from '../../model/plan.ts';
import { shortName } from '../../model/ref.ts';
import { count, listed } from '../../model/words.ts';
import { type Fix, itsCause, itsNode, PATCH_NODES } from '../fix.ts';
import { existingNode, named, needless, read, sorted, withhold } from '../guard.ts';
import { progressOf } from '../progress.ts';
import { eviction, targetOf } from '../steps.ts';
import { cordon } from './cordon-node.ts';

const MAX_NAMES = 10;

export const drainNode: Fix = {
  id: 'drain-node',
  suits: { 'node-flapping': itsCause, 'node-unhealthy': itsNode },
  reference: {
    risk: 'medium; high with bare pods, `emptyDir` data or a disk that it would destroy',
    does: 'Cordons the node, then evicts its pods through the Eviction API. Leaves DaemonSet, mirror and finished pods.',
    onlyIf: "Each pod suits another Ready node, by its selectors, its tolerations and its volumes' affinity.",
    workedWhen:
      'No pod that a drain would move is left. An eviction that a PDB or a webhook blocks is retried, never forced.',
  },
  rules: [PATCH_NODES, { apiGroups: [''], resources: ['pods/eviction'], verbs: ['create'] }],
  deadline: 5 * MINUTE,

  plan({ view }, subject, inScope) {
    const node = existingNode(view, subject);
    const pods = sorted(read(view.find(podsOnNode, node.name), `The pods on ${node.name}`)).filter(
      (pod) => inScope(pod) && isMovable(pod) && !isTerminating(pod),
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
      summary: `${node.cordoned ? 'Evicts' : `Cordons ${node.name}, then evicts`} ${count(pods.length, 'pod')}. It waits for a pod that a PDB blocks, and never forces it.`,
      steps: [...cordoning, ...pods.map(eviction)],
      removes: pods,
      warnings: [
        ...(bare.length > 0 ? [`No controller will bring back ${named(bare)}.`] : []),
        ...(scratch.length > 0 ? [`The emptyDir data of ${named(scratch)} will be lost.`] : []),
        'Free room and anti-affinity on the other nodes were not checked.',
      ],
    };
  },

  worked: isEmptied,
};

function isMovable(pod: PodRecord): boolean {
  return !staysWithNode(pod) && !isFinished(pod);
}

/** Looks at every pod on the node, since those that came after the request are not in the plan. */
function isEmptied(view: View, plan: Plan): Progress {
  const { name } = plan.subject;
  const pods = view.find(podsOnNode, name);
  const planned = new Set(plan.steps.map(({ target }) => target.uid));
  const others = known(pods).filter((pod) => isMovable(pod) && !planned.has(pod.uid));
  const progress = progressOf(view, { ...plan, displaces: sorted(others.filter(isTerminating)).map(targetOf) });
  if (pods === 'unread') {
    const pending = [`The pods on ${name} could not be read`, ...progress.pending];
    return { ...progress, worked: false, total: progress.total + 1, pending };
  }
  const late = sorted(others.filter((pod) => !isTerminating(pod))).map(shortName);
  if (late.length === 0) return progress;
  const left = `${listed(late, MAX_NAMES)} came to ${name} after the request, and ${late.length > 1 ? 'were' : 'was'} not evicted. Drain it again`;
  return { ...progress, worked: false, pending: [left, ...progress.pending] };
}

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
