import { podsInNamespace } from '../../cluster/indexes.ts';
import { Event, Node, Pod, PodDisruptionBudget } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { BudgetRecord } from '../../cluster/records/workloads.ts';
import { known, type View } from '../../cluster/view.ts';
import { type Activity, askIntegrations } from '../../facts/context.ts';
import { drainOf } from '../../facts/drains.ts';
import { machineKinds } from '../../facts/machines.ts';
import { cordonedSince, updateError } from '../../facts/node-activity.ts';
import { isLive } from '../../facts/pod-states.ts';
import { matchesLabels } from '../../facts/scheduling.ts';
import { budgetsOf } from '../../facts/workloads.ts';
import { MINUTE } from '../../model/duration.ts';
import { byName, distinct } from '../../model/order.ts';
import { shortName } from '../../model/ref.ts';
import { count } from '../../model/words.ts';
import type { Scanner, Symptom } from '../scanner.ts';
import { describeCommand, evidence, names, oneOrMany, podsOnNodeCommand, says } from '../wording.ts';

interface DrainSymptom extends Symptom {
  readonly subject: NodeRecord;
  readonly cause: BudgetRecord;
  readonly activity: Activity;
  readonly pods: readonly PodRecord[];
}

function unreadyUnder(view: View, { namespace = '', selector = [] }: BudgetRecord): PodRecord[] {
  const pods = known(view.find(podsInNamespace, namespace));
  return byName(pods.filter((pod) => !pod.ready && isLive(pod) && matchesLabels(selector, pod.labels)));
}

function adviceFor(budget: BudgetRecord, unready: readonly PodRecord[]): string {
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
  },
  needs: [Node, Pod, PodDisruptionBudget],

  find: (scan) =>
    known(scan.view.list(Node)).flatMap((node) => {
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
        basis: [Event, ...machineKinds(scan).map(({ kind }) => kind)],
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
        says('The node', updateError(scan, node)),
      ],
      advice: [
        overlaps
          ? "Change the budgets' selectors so that each pod has only one."
          : (askIntegrations(scan, (integration) => integration.budgetAdvice?.(budget)) ?? adviceFor(budget, unready)),
        unready.some((pod) => pods.includes(pod)) &&
          'With unhealthyPodEvictionPolicy: AlwaysAllow, unready pods would not block a drain.',
      ],
      harm: 'Deleting the budget, the pod or a finalizer gets the drain through by causing the very outage, or loss of data, that the budget is there to prevent.',
      evidence: [evidence('Budget', budget.rule), evidence('Update error', updateError(scan, node))],
      commands: [describeCommand(budget), podsOnNodeCommand(node.name)],
      affected: pods,
    };
  },
};
