import { podsInNamespace } from '../../cluster/indexes.ts';
import { Node, Pod, PodDisruptionBudget } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { BudgetRecord } from '../../cluster/records/workloads.ts';
import { known } from '../../cluster/view.ts';
import { formatDuration, MINUTE } from '../../lib/duration.ts';
import { groupBy } from '../../lib/order.ts';
import { count } from '../../lib/words.ts';
import { byName, shortName } from '../../model/ref.ts';
import { askIntegrations } from '../engine/context.ts';
import { scanner, type Story } from '../engine/scanner.ts';
import { nameOf, type Scan } from '../engine/vertex.ts';
import { describeCommand, evidence, names, podsOnNodeCommand, says } from '../engine/wording.ts';
import { isLive, podTrouble, schedulerVerdict } from '../pods/pods.ts';
import { selectedBy } from '../workloads/label-search.ts';
import { budgetsOf, workloadOf } from '../workloads/workloads.ts';
import { holdingsOf } from './down-nodes.ts';
import { type BlockedEviction, drainOf } from './drains.ts';
import { cordonedSince, isBeingDeleted, updateError } from './node-activity.ts';

export const drainBlocked = scanner({
  type: 'drain-blocked',
  topic: 'nodes',
  severity: 'warning',
  after: 30 * MINUTE,
  reference: {
    when: 'A node is being drained, updated or removed, and a PDB or a do-not-disrupt annotation keeps a pod there. A cordon alone counts for its first day, once only such pods are left.',
    cause: 'The PodDisruptionBudget, or that Pod',
  },
  kinds: [Node],
  needs: [Pod, PodDisruptionBudget],

  classify(scan, node) {
    const drain = drainOf(scan, node);
    // Several pods that ask not to be disrupted hold one drain.
    const groups = groupBy(drain?.blocked ?? [], ({ budget }) => (budget ? shortName(budget) : ''));
    const since = drain?.activity.since ?? cordonedSince(node);
    return (
      drain &&
      [...groups.values()].map((blocked) => ({
        cause: blocked[0].budget ?? blocked[0].pod,
        activity: drain.activity,
        blocked,
        since,
      }))
    );
  },

  explain(scan, roots) {
    const [{ subject: node, activity, since, blocked }] = roots;
    const [{ pod, budget, annotation }] = blocked;
    const pods = roots.flatMap((symptom) => symptom.blocked.map((each) => each.pod));
    const { verdict, explanation, advice, harm } = budget ? ofBudget(scan, budget, pods) : ofAnnotation(blocked[0]);
    return {
      title: `${budget ? nameOf(budget) : `${shortName(pod)} (${annotation})`} blocks the drain of ${names(
        roots.map(({ subject }) => subject),
        2,
      )}`,
      chain: [
        { text: `${node.name} is ${activity.text}`, since },
        { text: `${names(pods, 2)} cannot be evicted` },
        { text: verdict },
      ],
      explanation: [
        `${node.name} is ${activity.text}, but ${names(pods)} cannot be evicted: ${verdict}.`,
        ...explanation,
        says('The node', updateError(scan, node), 'Update error'),
      ],
      advice,
      harm:
        isBeingDeleted(scan, node) && holdingsOf(scan, node).holdsVolume
          ? `${harm} Do not delete the machine while a disk is attached to it: some platforms delete attached disks with it.`
          : harm,
      evidence: [evidence('PDB', budget?.rule)],
      commands: [describeCommand(budget ?? pod), podsOnNodeCommand(node.name)],
      affected: pods,
    };
  },
});

type Blocker = Pick<Story, 'explanation' | 'advice' | 'harm'> & { readonly verdict: string };

function ofAnnotation({ pod, annotation, lasts }: BlockedEviction): Blocker {
  return {
    verdict: `${pod.name} has the annotation ${annotation}`,
    explanation: [
      `The drain waits until that pod ends${lasts ? `, has run for ${formatDuration(lasts)},` : ''} or loses the annotation.`,
    ],
    advice: [
      `Ask the owner of ${shortName(pod)} to move it at a good time, or to remove the annotation. Either restarts the pod.`,
      'A terminationGracePeriod on the NodePool limits such waits, but evicts the pod when it ends.',
    ],
    harm: "Do not remove the node's finalizer: the Node would go while the pod still runs, and its machine would be leaked.",
  };
}

function ofBudget(scan: Scan, budget: BudgetRecord, pods: readonly PodRecord[]): Blocker {
  const { view } = scan;
  const overlapping = byName(pods.slice(0, 1).flatMap((pod) => known(budgetsOf(view, pod))));
  const overlaps = overlapping.length > 1;
  const neighbours = known(view.find(podsInNamespace, budget.namespace ?? ''));
  const covered = selectedBy(view, neighbours, budget.selector ?? []).filter(isLive);
  const unready = budget.healthy > budget.needed ? [] : byName(covered.filter(({ ready }) => !ready));
  const [first] = unready;
  const rule = `${nameOf(budget)}${budget.rule ? ` (${budget.rule})` : ''}`;
  const workload = pods[0] && workloadOf(view, pods[0]);
  const advice = first
    ? `Fix ${names(unready)} first. The drain goes on by itself once enough pods are ready.`
    : `Add a replica${workload ? ` to ${nameOf(workload)}` : ''} so that one can be spared. Or ask its owner to relax the PDB or to move the pod, which can mean a short outage.`;
  return {
    verdict:
      budget.allowed === 0
        ? `${rule} allows no disruption, with ${count(budget.healthy, 'pod')} healthy and ${budget.needed} required`
        : `${rule} overlaps another`,
    explanation: [
      overlaps &&
        `Kubernetes never evicts a pod that has more than one PDB, and ${names(overlapping)} cover the same pod.`,
      first &&
        `${shortName(first)} ${podTrouble(first)}${unready.length > 1 ? `, and ${unready.length - 1} more ${unready.length > 2 ? 'are' : 'is'} not ready` : ''}.`,
      first && says('The scheduler', schedulerVerdict(view, first)),
      says('The PDB', conditionOf(budget, 'DisruptionAllowed')?.message),
    ],
    advice: [
      overlaps
        ? "Change the PDBs' selectors so that each pod has only one."
        : (askIntegrations(scan, (each) => each.budgetAdvice?.(budget)) ?? advice),
      unready.some((pod) => pods.includes(pod)) &&
        'With unhealthyPodEvictionPolicy: AlwaysAllow on the PDB, unready pods would not block a drain.',
    ],
    harm: 'Do not delete the PDB, a finalizer, a primary that has replicas, or a ready pod while another replica is down: that can lose data or a quorum.',
  };
}
