import type { PodRecord } from '../../cluster/records/pods.ts';
import type { BudgetRecord } from '../../cluster/records/workloads.ts';
import { known, type View } from '../../cluster/view.ts';
import { blockingBudget } from '../../diagnosis/nodes/drains.ts';
import { budgetsOf, workloadOf } from '../../diagnosis/workloads/workloads.ts';
import { MINUTE } from '../../lib/duration.ts';
import { shortName } from '../../model/ref.ts';
import { blockedEvictions, leaving, podToDrain } from '../drain/blocked.ts';
import { DELETE_PODS, type Fix } from '../fix.ts';
import { named, needless, sorted, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { replacementProgress } from '../replacements.ts';
import { primaryLabel } from '../replicas.ts';
import { deletion } from '../steps.ts';
import { livePods } from '../workloads.ts';

export const overrideBudget: Fix = {
  id: 'override-budget',
  takes: ['Pod'],
  optIn: 'role',
  suits: {
    'drain-blocked': (incident, context) =>
      blockedEvictions(incident, context).flatMap(({ pod }) => (blockingBudget(context.view, pod) ? pod : [])),
  },
  reference: {
    risk: 'high',
    does: 'Deletes one pod that holds a drain, with its grace period, past its PDB. The plan says if it causes downtime.',
    onlyIf:
      "The PDB can never allow the eviction: it requires every replica, or overlaps another. No operator sets it for several replicas. All other replicas are ready. The pod is no primary with replicas, and no storage system's.",
    workedWhen: 'Its successor stays ready.',
  },
  leadsAdvice: true,
  rules: [DELETE_PODS],
  deadline: 10 * MINUTE,

  plan(context, subject) {
    const pod = podToDrain(context, subject);
    const name = shortName(pod);
    if (!blockingBudget(context.view, pod)) needless(`No PDB blocks the eviction of ${name}.`);
    const budgets = sorted(known(budgetsOf(context.view, pod)));
    checkHoldsNoStorage(context, pod, budgets);
    checkNoOperatorDecides(budgets);
    const never = whyNever(budgets);
    checkOthersServe(context.view, pod, budgets);
    const { warnings = [], ...draft } = leaving(context, pod);
    return {
      risk: 'high',
      label: 'Override PDB',
      title: `Delete ${name} past its PDB`,
      summary: `Deletes ${name} from ${pod.nodeName}, with its grace period. ${never}`,
      why: `${never} Deleting the pod lets the drain go on.`,
      steps: [deletion(pod, { text: `Delete ${name}` })],
      warnings: [...warnings, 'The workload runs with fewer pods than its PDB requires until the new one is ready.'],
      ...draft,
    };
  },

  worked: replacementProgress,
};

/** Withholds the fix where waiting, or mending another pod, would let the eviction through. */
function whyNever(budgets: readonly BudgetRecord[]): string {
  if (budgets.length > 1) return `Kubernetes never evicts a pod with more than one PDB, and it has ${named(budgets)}.`;
  if (!budgets.every(({ needed, expected }) => expected > 0 && needed >= expected))
    needless(`PDB ${named(budgets)} allows the eviction once enough pods are ready.`);
  return `PDB ${named(budgets)} requires every replica, so it can never allow an eviction.`;
}

function checkHoldsNoStorage(context: PlanContext, pod: PodRecord, budgets: readonly BudgetRecord[]): void {
  // A storage system that no integration knows still needs the node's devices.
  const usesDevices = pod.inline.some(({ hostPath = '' }) => /^\/dev\/?$/.test(hostPath));
  const guarded = budgets.some((budget) => context.integrations.some((each) => each.guardsData?.(budget)));
  if (usesDevices || guarded)
    withhold(
      `${shortName(pod)} may serve storage, and hold the last copy of a volume. Move its data off the node first.`,
    );
}

/** An operator may require every replica for a time, as ECK does while a shard has no second copy. */
function checkNoOperatorDecides(budgets: readonly BudgetRecord[]): void {
  for (const { owner, name, expected, allowed } of budgets) {
    if (!owner || expected < 2 || allowed) continue;
    withhold(
      `The operator of ${owner.kind} ${owner.name} sets PDB ${name}, and may know that no replica can be spared now, though all are ready. Check its health, and let it move the pod.`,
    );
  }
}

function checkOthersServe(view: View, pod: PodRecord, budgets: readonly BudgetRecord[]): void {
  const workload = workloadOf(view, pod);
  const others = (workload ? livePods(view, workload) : []).filter(({ uid }) => uid !== pod.uid);
  const short = budgets.find(({ healthy, expected }) => healthy + Number(!pod.ready) < expected);
  if (short || others.some(({ ready }) => !ready))
    withhold(
      `Another replica of ${shortName(pod)} is missing or not ready. Losing a second could cost its quorum, or its data.`,
    );
  const role = primaryLabel(pod);
  if (role && others.some((other) => !primaryLabel(other)))
    withhold(
      `${shortName(pod)} has the label ${role}. Deleting a primary could lose writes that its replicas lack. Switch over first.`,
    );
  // A PDB for one role, such as the primary, waits for an operator's switchover.
  if (others.some((other) => !known(budgetsOf(view, other)).some((budget) => budgets.includes(budget))))
    withhold(
      `Its PDB singles out ${shortName(pod)} among its replicas, as for a primary. Deleting it could lose writes that they lack. Switch over first.`,
    );
}
