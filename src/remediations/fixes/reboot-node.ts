import { podsOnNode } from '../../cluster/indexes.ts';
import { Pod } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { ifFound, type View } from '../../cluster/view.ts';
import { nameOf, nodeNamed } from '../../diagnosis/engine/vertex.ts';
import { hangOf, hangsOnItsNode, hangsOnItsServer } from '../../diagnosis/nodes/hangs.ts';
import { removalOf, updateOf } from '../../diagnosis/nodes/node-activity.ts';
import { isFenced, isReady, readiness } from '../../diagnosis/nodes/nodes.ts';
import { proofOfPowerOff, wasLeftOff } from '../../diagnosis/nodes/powered-off.ts';
import { isFinished, isLive, isTerminating, staysWithNode } from '../../diagnosis/pods/pods.ts';
import { budgetsOf } from '../../diagnosis/workloads/workloads.ts';
import { HOUR, MINUTE } from '../../lib/duration.ts';
import { distinct, groupBy } from '../../lib/order.ts';
import type { PowerSwitch } from '../../model/power.ts';
import { type Ref, shortName } from '../../model/ref.ts';
import { type Draft, type Fix, itsNode, type Suited } from '../fix.ts';
import { existingNode, named, read, sorted, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { outagesOf } from '../outages.ts';
import { checkMayPowerOff, checkNoPartition, powerStep, powerWarnings, switchFor } from '../power.ts';
import { progressOf } from '../progress.ts';
import { targetOf } from '../steps.ts';

export const rebootNode: Fix = {
  id: 'reboot-node',
  takes: ['Node'],
  optIn: 'role-or-policy',
  suits: {
    'node-down': itsNode,
    'node-unhealthy': itsNode,
    'node-flapping': itsNode,
    'detach-failing': itsNode,
    'still-waiting': itsNode,
    'pod-deleting': nodesOfHungPods,
  },
  reference: {
    risk: 'high',
    does: 'Powers the machine off with its fence agent, sees that it is off, and powers it on. A machine that was already off stays off.',
    onlyIf:
      'Its kubelet, container runtime or kernel hangs, or an unmount does. It is not fenced, or being updated or removed. The rules of fencing on quorum and on nodes that went down together hold. On a Ready node, no PDB protects a pod. No policy runs it if it would cause downtime, or could cost a workload its quorum.',
    workedWhen: 'The node is Ready with a new boot ID, and its terminating pods are gone.',
  },
  leadsAdvice: true,
  rules: [],
  // A server can take this long to test its memory and boot.
  deadline: 15 * MINUTE,

  plan(context, subject) {
    const { view, onRequest, written = [] } = context;
    if (!onRequest && !context.power?.rules.length) return undefined;
    const node = existingNode(view, subject);
    const { name } = node;
    const powerSwitch = switchFor(context, node);
    if (!powerSwitch)
      return onRequest ? withhold(`${name} has no fence agent under "power" in the config.`) : undefined;
    if (written.length > 0) return secondHalf(context, node, powerSwitch);
    const isOff = isFenced(node) || wasLeftOff(context, node) || proofOfPowerOff(context, node);
    const hang = isOff ? undefined : hangOf(context, node);
    if (!hang) {
      if (!onRequest) return undefined;
      withhold(
        isOff ? `${name} is fenced or powered off.` : `Nothing shows a hang on ${name} that a reboot would end.`,
      );
    }
    const activity = removalOf(context, node) ?? updateOf(context, node);
    if (activity) withhold(`${name} is ${activity.text}, and a power cut could leave that half done.`);
    checkNoPartition(context, node);
    checkMayPowerOff(context, node);
    const pods = sorted(read(view.find(podsOnNode, name), `The pods on ${name}`)).filter(
      (pod) => !isFinished(pod) && !staysWithNode(pod),
    );
    const serving = isReady(node) ? pods.filter((pod) => pod.ready && isLive(pod)) : [];
    checkBudgets(view, node, serving);
    const outages = outagesOn(view, node, pods);
    return {
      ...wording(node),
      summary: `Powers off ${name}, and then powers it on again.`,
      why: `On ${name} ${hang}, and a reboot ends that.`,
      steps: [powerStep(node, powerSwitch, 'off'), powerStep(node, powerSwitch, 'on')],
      // Kubernetes evicts them all if the boot takes five minutes.
      removes: pods,
      displaces: pods.filter((pod) => isTerminating(pod) && pod.finalizers.length === 0).map(targetOf),
      loss: unwrittenBy(serving),
      needsPerson: outages.join(' ') || undefined,
      warnings: [
        `${name} loses power at once, and data that is not yet on disk is lost.`,
        ...outages,
        ...(serving.length > 0 ? [`This stops ${named(serving)}. To move them first, drain the node.`] : []),
        ...(readiness(node) === 'Unknown' ? ['A reboot does not help if the fault is in the network.'] : []),
        ...powerWarnings(context, node, 'on'),
      ],
    };
  },

  worked(view, plan) {
    // A machine that is back is no longer powered off.
    const booted = progressOf(view, { ...plan, steps: plan.steps.slice(-1) });
    return booted.worked ? booted : progressOf(view, plan);
  },
};

function wording({ name }: NodeRecord): Pick<Draft, 'risk' | 'label' | 'title'> {
  return { risk: 'high', label: 'Reboot node', title: `Reboot ${name}` };
}

/** The guards against a power cut must not keep a machine off once it has had one. */
function secondHalf({ view, power }: PlanContext, node: NodeRecord, powerSwitch: PowerSwitch): Draft {
  const { name, uid } = node;
  if (view.isPast((power?.poweredOff.get(uid) ?? 0) + HOUR)) {
    withhold(`${name} was already off or suspended, perhaps for a repair, so stuckbot did not start it.`);
  }
  if (isFenced(node)) withhold(`${name} has been fenced meanwhile. Keep it off until its volumes have moved.`);
  return { ...wording(node), summary: `Powers on ${name}.`, steps: [powerStep(node, powerSwitch, 'on')] };
}

function unwrittenBy(serving: readonly PodRecord[]): string | undefined {
  const writers = serving.filter(({ claims }) => claims.length > 0);
  return writers.length > 0 ? `What ${named(writers)} has not yet written to disk is lost.` : undefined;
}

function outagesOn(view: View, node: NodeRecord, pods: readonly PodRecord[]): string[] {
  // What is deleted on a Ready node is meant to stop.
  const { downtime, quorum } = outagesOf(view, isReady(node) ? pods.filter(isLive) : pods);
  return distinct([downtime, quorum]);
}

function checkBudgets(view: View, node: NodeRecord, serving: readonly PodRecord[]): void {
  const covered = serving.flatMap((pod) =>
    read(budgetsOf(view, pod), `The PDBs of ${shortName(pod)}`).map((budget) => ({ pod, budget })),
  );
  for (const group of groupBy(covered, ({ budget }) => shortName(budget)).values()) {
    const [{ budget }] = group;
    if (group.length <= (budget.allowed ?? 0)) continue;
    const pods = named(group.map(({ pod }) => pod));
    withhold(`${node.name} is Ready, and ${nameOf(budget)} does not allow ${pods} to stop.`);
  }
}

function nodesOfHungPods({ subjects }: Suited, context: PlanContext): Ref[] {
  const { view } = context;
  const pods = distinct(subjects.map(({ name, namespace }) => ifFound(view.get(Pod, name, namespace))));
  const hung = pods.filter((pod) => hangsOnItsNode(view, pod) && !hangsOnItsServer(context, pod));
  const nodes = distinct(hung.map(({ nodeName }) => nodeName));
  // What hangs on several nodes is not the fault of one.
  return nodes.length === 1 ? nodes.map(nodeNamed) : [];
}
