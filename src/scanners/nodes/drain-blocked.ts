import { staysWithNode } from '../../facts/pods.ts';
import { matchesLabels, tolerates } from '../../facts/scheduling.ts';
import { budgetsOf } from '../../facts/workloads.ts';
import type { BudgetRecord, NodeRecord, PodRecord } from '../../cluster/records/index.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import { known, type View } from '../../cluster/view.ts';
import { DAY, MINUTE } from '../../model/duration.ts';
import { shortName } from '../../model/ref.ts';
import { count } from '../../model/words.ts';
import { byName, distinct } from '../../model/order.ts';
import { isLive } from '../../facts/pod-states.ts';
import { oncePerRecord } from '../../facts/context.ts';
import type { Scanner, Symptom } from '../scanner.ts';
import { describeCommand, evidence, names, oneOrMany, podsOnNodeCommand, says } from '../wording.ts';
import { type Activity, activityOf, cordonedSince, updateError } from '../../facts/node-activity.ts';

interface Drain {
  readonly activity: Activity;
  readonly blocked: readonly { readonly pod: PodRecord; readonly budget: BudgetRecord }[];
}

interface DrainSymptom extends Symptom {
  readonly subject: NodeRecord;
  readonly cause: BudgetRecord;
  readonly activity: Activity;
  readonly pods: readonly PodRecord[];
}

function refuses(budget: BudgetRecord, pod: PodRecord): boolean {
  if (budget.allowed !== 0) return false;
  // Evicting an unready pod costs nothing while the budget is met.
  return pod.ready || !(budget.alwaysEvictsUnready || (budget.needed > 0 && budget.healthy >= budget.needed));
}

/** The Eviction API refuses a pod that has two budgets, whatever they allow. */
function blockingBudget(view: View, pod: PodRecord): BudgetRecord | undefined {
  if (pod.phase === 'Pending') return undefined;
  const budgets = byName(known(budgetsOf(view, pod)));
  return budgets.find((budget) => refuses(budget, pod)) ?? (budgets.length > 1 ? budgets[0] : undefined);
}

export const drainOf = oncePerRecord(({ view }, node: NodeRecord): Drain | undefined => {
  const activity = activityOf(view, node);
  if (!activity && !node.cordoned) return undefined;
  const karpenter = node.taints.find(({ key }) => key.startsWith('karpenter.sh/disrupt'));
  const movable = known(view.find('podsOnNode', node.name)).filter(
    (pod) => isLive(pod) && !staysWithNode(pod) && !(karpenter && tolerates(pod, karpenter)),
  );
  const blocked = byName(movable).flatMap((pod) => {
    const budget = blockingBudget(view, pod);
    return budget ? [{ pod, budget }] : [];
  });
  if (activity) return { activity, blocked };
  // `kubectl drain` announces nothing. Its trace is a cordoned node where only what it could not evict is left.
  // After a day nobody is still running it, and what is left is a cordon.
  const recent = view.now - (cordonedSince(node) ?? view.now) < DAY;
  const drained = recent && blocked.length > 0 && blocked.length === movable.length;
  return drained ? { activity: { text: 'cordoned and otherwise drained' }, blocked } : undefined;
});

function unreadyUnder(view: View, { namespace = '', selector = [] }: BudgetRecord): PodRecord[] {
  const pods = known(view.find('podsInNamespace', namespace));
  return byName(pods.filter((pod) => !pod.ready && isLive(pod) && matchesLabels(selector, pod.labels)));
}

function adviceFor(budget: BudgetRecord, unready: readonly PodRecord[]): string {
  if (budget.name.startsWith('instance-manager')) {
    return "Longhorn sets this budget on purpose while the node has a volume's engine or its last healthy replica. Move or rebuild those in Longhorn, or review its node drain policy, and it lifts the budget itself.";
  }
  if (budget.name.startsWith('rook-ceph')) {
    return 'Rook sets this budget on purpose until Ceph can spare the daemon. Check `ceph status`, and wait for or mend the placement groups that are not clean; Rook then lifts it.';
  }
  if (unready.length > 0)
    return `Mend ${names(unready)} first: the drain goes on by itself once enough pods are ready.`;
  return "Add a replica so that one can be spared, or ask the workload's owner to move the pod or relax the budget.";
}

export const drainBlocked: Scanner<DrainSymptom> = {
  type: 'drain-blocked',
  topic: 'nodes',
  reference: {
    when: 'A node is being drained, updated or removed, and a disruption budget lets one of its pods not go. A cordon alone counts for its first day, once only such pods are left.',
    after: '30m',
    cause: 'The PodDisruptionBudget',
    severity: 'Warning',
    fixes: [],
  },
  needs: ['Node', 'Pod', 'PodDisruptionBudget'],

  find: (scan) =>
    known(scan.view.list('Node')).flatMap((node) => {
      const drain = drainOf(scan, node);
      if (!drain) return [];
      return distinct(drain.blocked.map(({ budget }) => budget)).map((budget) => ({
        subject: node,
        cause: budget,
        activity: drain.activity,
        pods: drain.blocked.filter((each) => each.budget === budget).map(({ pod }) => pod),
        severity: 'warning',
        after: 30 * MINUTE,
        since: drain.activity.since ?? cordonedSince(node),
        basis: ['Event', 'OpenShiftMachine', 'ClusterApiMachine', 'BareMetalHost', 'NodeClaim'],
      }));
    }),

  explain(scan, symptoms) {
    const [{ cause: budget, subject: node, activity, since }] = symptoms;
    const nodes = symptoms.map(({ subject }) => subject);
    const pods = symptoms.flatMap((symptom) => symptom.pods);
    const overlapping = byName(pods.slice(0, 1).flatMap((pod) => known(budgetsOf(scan.view, pod))));
    const overlaps = overlapping.length > 1;
    const unready = budget.healthy > budget.needed ? [] : unreadyUnder(scan.view, budget);
    const rule = `${shortName(budget)}${budget.rule ? ` (${budget.rule})` : ''}`;
    const verdict =
      budget.allowed === 0
        ? `the budget ${rule} allows no disruption, with ${count(budget.healthy, 'pod')} healthy and ${budget.needed} required`
        : `the budget ${rule} overlaps another`;
    const complaint = conditionOf(budget, 'DisruptionAllowed')?.message;
    return {
      title: `The budget ${shortName(budget)} blocks the drain of ${names(nodes, 2)}`,
      chain: [
        { text: `${node.name} is ${activity.text}`, since },
        { text: `${names(pods, 2)} cannot be evicted` },
        { text: verdict },
      ],
      explanation: [
        `${node.name} is ${activity.text}, but ${names(pods)} cannot be evicted: ${verdict}.`,
        overlaps &&
          `Kubernetes never evicts a pod that has more than one budget, and ${names(overlapping)} cover the same pod.`,
        unready.length > 0 && `${names(unready)} ${oneOrMany(unready, 'is', 'are')} not ready.`,
        says('The budget', complaint),
        says('The node', updateError(node)),
      ],
      advice: [
        overlaps ? "Change the budgets' selectors so that each pod has only one." : adviceFor(budget, unready),
        unready.some((pod) => pods.includes(pod)) &&
          'With unhealthyPodEvictionPolicy: AlwaysAllow, unready pods would not block a drain.',
      ],
      harm: 'Deleting the budget, the pod or a finalizer gets the drain through by causing the very outage, or loss of data, that the budget is there to prevent.',
      evidence: [evidence('Budget', budget.rule), evidence('Update error', updateError(node))],
      commands: [describeCommand(budget), podsOnNodeCommand(node.name)],
      affected: pods,
    };
  },
};
