import { attachmentsOnNode, podsOnNode } from '../../cluster/indexes.ts';
import { Lease, Node } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { VolumeRecord } from '../../cluster/records/storage.ts';
import { ifFound, isFound, known, type Lookup, type View } from '../../cluster/view.ts';
import type { Context } from '../../diagnosis/engine/context.ts';
import { holdingsOf } from '../../diagnosis/nodes/down-nodes.ts';
import { updateOf } from '../../diagnosis/nodes/node-activity.ts';
import { isFenced, isFresh, isReady, OUT_OF_SERVICE_TAINT as TAINT, readiness } from '../../diagnosis/nodes/nodes.ts';
import { proofOfPowerOff } from '../../diagnosis/nodes/powered-off.ts';
import { isFinished, isTerminating } from '../../diagnosis/pods/pods.ts';
import { claimsOf, isSingleNode, volumeOf } from '../../diagnosis/volumes/volumes.ts';
import { MINUTE } from '../../lib/duration.ts';
import { count } from '../../lib/words.ts';
import { kubectl } from '../../model/kubectl.ts';
import type { Plan, Step, Target } from '../../model/plan.ts';
import { type PowerSwitch, takesSuspendedForOff } from '../../model/power.ts';
import { byName, type Ref } from '../../model/ref.ts';
import { nodeSuitsVolume, tolerates, tolerationFor } from '../../scheduling/constraints.ts';
import { LEASES, machineConfirmation } from '../confirmation.ts';
import { FENCE_NODES, type Fix, itsCause } from '../fix.ts';
import { existingNode, named, needless, read, sorted, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { checkMayPowerOff, checkNoPartition, powerStep, powerWarnings, switchFor } from '../power.ts';
import { progressOf } from '../progress.ts';
import { displacedPod, withReplacements } from '../replacements.ts';
import { expecting, patch, sameReadiness, targetOf } from '../steps.ts';

export const fenceNode: Fix = {
  id: 'fence-node',
  takes: ['Node'],
  suits: { 'node-down': itsCause, 'mass-outage': ({ subjects }, context) => mostInNeedOfFencing(context, subjects) },
  reference: {
    risk: 'high',
    does: 'Powers the machine off, if it has a fence agent. Then adds the out-of-service taint, so that Kubernetes removes the pods of a dead node and detaches their volumes.',
    onlyIf:
      'The node is not yet fenced, Ready is Unknown, and its Lease is stale. A pod that does not tolerate the taint is terminating there, or holds a claim that another Ready node could serve. Fewer than two nodes, or fewer than half of them, went down together. The machine is [proven off](on-call.md#fencing), or a person confirms that it is. A renewed Lease voids either.',
    workedWhen: 'Those pods and their attachments are gone. Replacements are reported as they start.',
  },
  rules: [FENCE_NODES],
  deadline: 5 * MINUTE,

  plan(context, subject) {
    const { view } = context;
    const node = existingNode(view, subject);
    const lastSeen = checkSilent(view, node);
    const nodes = read(view.list(Node), 'The other nodes');
    checkNoPartition(context, node);
    const pods = sorted(read(view.find(podsOnNode, node.name), `The pods on ${node.name}`));
    const evicted = pods.filter((pod) => !tolerates(pod, TAINT));
    checkSomethingIsFreed(view, node, evicted, nodes);
    // Kubernetes also removes a tolerant pod that is already terminating, or whose toleration runs out.
    const leaves = (pod: PodRecord): boolean =>
      !tolerates(pod, TAINT) || isTerminating(pod) || tolerationFor(pod, TAINT)?.seconds !== undefined;
    const tolerant = pods.filter((pod) => tolerates(pod, TAINT) && !isFinished(pod));
    const stuck = tolerant.filter((pod) => pod.claims.length > 0 && !leaves(pod));
    const holdsVolumes = evicted.some((pod) => pod.claims.length > 0);
    const powerSwitch = switchFor(context, node);
    if (powerSwitch) checkMayPowerOff(context, node);
    const update = updateOf(context, node);
    const { warning, ...assurance } = assuranceOf(context, node, lastSeen, powerSwitch);
    return {
      risk: 'high',
      label: 'Fence node',
      title: `Fence ${node.name}`,
      summary: `${powerSwitch ? `Powers off ${node.name}, and then marks it` : `Marks ${node.name}`} as out of service. Kubernetes then removes ${count(evicted.length, 'pod')} from it without waiting for the node${holdsVolumes ? ', and detaches their volumes' : ''}.`,
      why: 'Kubernetes then stops waiting for the node, and frees its pods and disks.',
      steps: [...(powerSwitch ? [powerStep(node, powerSwitch, 'off')] : []), addTaint(node, view.timestamp())],
      removes: pods.filter(leaves),
      displaces: [...evicted.map(displacedPod), ...releasedAttachments(view, node, tolerant)],
      warnings: [
        warning,
        ...(update ? [`${node.name} is ${update.text}, so it may only be rebooting.`] : []),
        ...(powerSwitch ? powerWarnings(context, node, 'off') : []),
        ...(stuck.length > 0
          ? [`These pods tolerate the taint, so their volumes will not move: ${named(stuck)}.`]
          : []),
        'Do not start the machine until its volumes have moved. The taint stays until you unfence the node.',
      ],
      ...assurance,
    };
  },

  worked: (view, plan) => withReplacements(view, plan, progressOf(view, plan)),
};

/** A detach takes a single-node disk from a hibernated machine. A share is still there for it when it resumes. */
function usesSharedStorage(context: PlanContext, node: NodeRecord): boolean {
  const { view } = context;
  const isShared = (volume: Lookup<VolumeRecord>): boolean =>
    !isFound(volume) || !isSingleNode(volume) || volume.nfsServer !== undefined;
  return holdingsOf(context, node).pods.some(
    (pod) =>
      pod.sources.some(({ kind }) => kind === 'NFSServer') ||
      claimsOf(view, pod).some((claim) => isShared(volumeOf(view, claim))),
  );
}

/** How it is known that the machine is off: by its agent, else by the cluster, else from a person. */
function assuranceOf(
  context: PlanContext,
  node: NodeRecord,
  lastSeen: number,
  powerSwitch: PowerSwitch | undefined,
): Pick<Plan, 'proof' | 'vouch'> & { warning: string } {
  const { name } = node;
  const report = proofOfPowerOff(context, node);
  // A cloud's agent takes a hibernated machine for off too.
  // The report that follows this run's own power-off is no sign of that.
  if (report?.hibernatedStatus && !context.written?.length && usesSharedStorage(context, node)) {
    const asked = machineConfirmation(context, node, `${name} is stopped, and not hibernated`);
    const howToCheck = `Its cloud reports a hibernated machine as stopped too, so it must not show ${report.hibernatedStatus}. ${asked.howToCheck}`;
    return {
      vouch: { ...asked, howToCheck },
      warning: `Do not fence ${name} if it is hibernated, or someone is starting it. Once resumed, its pods would write again.`,
    };
  }
  if (powerSwitch) {
    const { agent } = powerSwitch;
    const warning = `If ${name} is still running, it loses power at once, and data that is not yet on disk is lost.`;
    if (!takesSuspendedForOff(powerSwitch)) {
      return {
        proof: { text: `The taint is added only after ${agent} reports that ${name} is off.`, lastSeen },
        warning,
      };
    }
    const howToCheck = `${agent} reports a suspended VM as off, and leaves it so. Once resumed, its pods would write again. Look up its state in the hypervisor, and power it off there if it is suspended or paused.`;
    return { vouch: { ...machineConfirmation(context, node, `${name} is not suspended`), howToCheck }, warning };
  }
  if (report) {
    const text = `${name} is powered off: ${report.by} reported that after the last heartbeat (${report.field}). stuckbot checks this again before it adds the taint.`;
    return { proof: { text, lastSeen }, warning: `Do not fence ${name} if someone is starting it again.` };
  }
  return {
    vouch: machineConfirmation(context, node, `${name} is powered off`),
    warning: `Do not fence ${name} if it may still be running. Its pods would run twice, and two writers can corrupt a disk.`,
  };
}

/** Returns the time of its last heartbeat. */
function checkSilent(view: View, node: NodeRecord): number {
  const { name } = node;
  if (isReady(node)) withhold(`${name} is Ready, so its pods may be writing to their disks.`);
  if (isFenced(node)) needless(`${name} is already fenced.`);
  if (readiness(node) !== 'Unknown') {
    withhold(`${name} itself reported that it is not ready, so it is not off and its pods may still be writing.`);
  }
  const lease = read(view.get(Lease, name, LEASES), `The Lease of ${name}`);
  if (lease === 'absent' || lease.renewedAt === undefined) {
    withhold(`${name} has no Lease with a heartbeat, so nothing shows that it has gone silent.`);
  }
  if (isFresh(view, lease)) {
    withhold(`${name} still renews its Lease, so it is running and its pods may still be writing.`);
  }
  return lease.renewedAt;
}

function checkSomethingIsFreed(
  view: View,
  node: NodeRecord,
  evicted: readonly PodRecord[],
  nodes: readonly NodeRecord[],
): void {
  if (evicted.some(isTerminating)) return;
  const claims = evicted.filter((pod) => !isFinished(pod)).flatMap((pod) => claimsOf(view, pod));
  const volumes = claims.map((claim) => volumeOf(view, claim));
  const served = volumes
    .filter(isFound)
    .some((volume) => nodes.some((other) => isReady(other) && nodeSuitsVolume(other, volume)));
  if (served) return;
  for (const volume of volumes) read(volume, `The volumes of the pods on ${node.name}`);
  withhold(
    claims.length > 0
      ? `No other Ready node can use the volumes on ${node.name}, so fencing it would free nothing.`
      : `Fencing would free nothing: no pod that it would remove from ${node.name} is terminating or has a volume.`,
  );
}

function releasedAttachments(view: View, node: NodeRecord, tolerant: readonly PodRecord[]): Target[] {
  const kept = new Set(tolerant.flatMap((pod) => claimsOf(view, pod)).map((claim) => ifFound(claim)?.volumeName));
  const attachments = known(view.find(attachmentsOnNode, node.name));
  return sorted(attachments.filter(({ volumeName }) => !kept.has(volumeName))).map(targetOf);
}

function addTaint(node: NodeRecord, now: number): Step {
  // The API server leaves `timeAdded` empty, and it is the only clock that a taint has.
  const taint = { ...TAINT, timeAdded: new Date(now).toISOString().replace(/\.\d+/, '') };
  const append =
    node.taints.length > 0
      ? [{ op: 'add', path: '/spec/taints/-', value: taint } as const]
      : [expecting('/spec/taints', null), { op: 'add', path: '/spec/taints', value: [taint] } as const];
  const text = `Add the out-of-service taint to ${node.name}`;
  return patch(node, {
    change: 'add-taint',
    text,
    // `taint` does not take `kind/name`.
    kubectl: kubectl('taint', 'node', node.name, `${TAINT.key}=${TAINT.value}:${TAINT.effect}`),
    operations: [...sameReadiness(node), ...append],
    goal: { text: 'fenced', has: { taints: [{ key: TAINT.key }] } },
  });
}

/** Nodes are fenced one at a time, and the next ones come up as these are done. */
const MAX_OFFERED = 20;

function mostInNeedOfFencing(context: Context, down: readonly Ref[]): NodeRecord[] {
  const nodes = byName(down)
    .map(({ name }) => context.view.get(Node, name))
    .filter(isFound);
  const need = (node: NodeRecord): number => {
    const { holdsVolume, pods } = holdingsOf(context, node);
    return (holdsVolume ? 2 : 0) + (pods.some(isTerminating) ? 1 : 0);
  };
  const needy = nodes.filter((node) => !isFenced(node) && need(node) > 0);
  return needy.sort((a, b) => need(b) - need(a)).slice(0, MAX_OFFERED);
}
