import { DaemonSet, Deployment, Node, StatefulSet } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { WorkloadRecord } from '../../cluster/records/workloads.ts';
import type { View } from '../../cluster/view.ts';
import { obstaclesFor, selectorObstacle, taintObstacles } from '../../facts/fit.ts';
import { isReady } from '../../facts/nodes.ts';
import { cannotBeCreated, isOnLiveNode, isStarting, podTrouble } from '../../facts/pod-states.ts';
import { isRollingOut } from '../../facts/rollouts.ts';
import { nodeSuitsVolume } from '../../facts/scheduling.ts';
import { claimsOf, isSingleNode, volumeOf } from '../../facts/volumes.ts';
import { MINUTE } from '../../model/duration.ts';
import { kubectl, kubectlAddress } from '../../model/kubectl.ts';
import type { PatchOperation, Step } from '../../model/plan.ts';
import { shortName } from '../../model/ref.ts';
import { count } from '../../model/words.ts';
import { nameOf } from '../../waits/wait.ts';
import type { Fix } from '../fix.ts';
import { read, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { checkQuota } from '../quotas.ts';
import { expecting, patch } from '../steps.ts';
import { changeableWorkload, checkPodsAdmitted, livePods, rolloutProgress } from '../workloads.ts';

const KINDS = [Deployment, StatefulSet, DaemonSet];
const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

export const restartWorkload: Fix = {
  id: 'restart-workload',
  suits: {},
  reference: {
    risk: 'medium',
    does: 'A rolling restart of a Deployment, StatefulSet or DaemonSet, on request only. The plan says if it causes downtime.',
    onlyIf: 'No rollout is under way, and its new pods could be created and scheduled.',
    workedWhen: 'The rollout is complete.',
  },
  rules: [{ apiGroups: ['apps'], resources: KINDS.map(({ plural }) => plural), verbs: ['patch'] }],
  deadline: 10 * MINUTE,

  plan(context, subject) {
    const { view } = context;
    const name = nameOf(subject);
    if (!KINDS.some((kind) => kind.name === subject.kind)) {
      withhold(`Only a Deployment, StatefulSet or DaemonSet can be restarted, not ${name}.`);
    }
    const workload = changeableWorkload(view, subject);
    const pods = livePods(view, workload);
    checkRolls(workload, pods);
    checkPodsAdmitted(context, { namespace: workload.namespace, labels: workload.template.labels });
    checkStarts(view, workload, pods);
    const [first] = pods;
    if (first && workload.kind === Deployment.name && workload.maxUnavailable === 0) checkSurge(context, first);
    else for (const pod of pods) checkPlaced(context, pod, 'in its place');
    const downtime = workload.maxUnavailable >= workload.wanted;
    return {
      risk: 'medium',
      label: 'Restart',
      title: `Restart ${name}`,
      summary: `Replaces the ${count(workload.wanted, 'pod')} of ${name}. ${paceOf(workload, downtime)}`,
      steps: [restart(view, workload)],
      removes: pods,
      warnings: [
        ...(downtime ? [`This causes downtime: ${name} has no ready pod until a new one starts.`] : []),
        ...(pods.some(({ emptyDir }) => emptyDir) ? ['The data in its emptyDir volumes is lost.'] : []),
      ],
      namespaces: [workload.namespace ?? ''],
    };
  },

  worked: rolloutProgress,
};

function paceOf({ maxUnavailable }: WorkloadRecord, downtime: boolean): string {
  if (downtime) return 'The old pods may all stop before a new one is ready.';
  return maxUnavailable === 0
    ? 'Each old pod stops only after a new one is ready.'
    : `Up to ${count(maxUnavailable, 'pod is', 'pods are')} down at a time.`;
}

function checkRolls(workload: WorkloadRecord, pods: readonly PodRecord[]): void {
  const name = nameOf(workload);
  const { strategy, stateful } = workload;
  if (strategy === 'OnDelete') withhold(`${name} has the update strategy OnDelete, so it would not replace its pods.`);
  if (stateful?.partition) withhold(`${name} has a partition, so it would not replace all of its pods.`);
  if (isRollingOut(workload)) withhold(`${name} is in the middle of a rollout. Let it finish, or roll it back.`);
  const unready = stateful && pods.find(({ ready }) => !ready);
  if (unready) withhold(`${unready.name} is not ready, and a StatefulSet's rolling update would wait for it.`);
}

/** What keeps one of its pods from starting now would stop the new ones too. */
function checkStarts(view: View, workload: WorkloadRecord, pods: readonly PodRecord[]): void {
  const refusal = conditionOf(workload, 'ReplicaFailure');
  if (refusal?.status === 'True') withhold(`${nameOf(workload)} cannot create pods: ${refusal.message}`);
  if (pods.length === 0) withhold(`${nameOf(workload)} has no pod to restart.`);
  for (const pod of pods) {
    if (!pod.nodeName || isStarting(pod) || pod.containers.some(cannotBeCreated)) {
      withhold(`${shortName(pod)} ${podTrouble(pod)}. A new pod may not start either.`);
    }
    if (!isOnLiveNode(view, pod))
      withhold(`${shortName(pod)} is on a node that is not Ready, and could not be stopped.`);
    for (const answer of claimsOf(view, pod)) {
      const claim = read(answer, `The PVCs of ${shortName(pod)}`);
      if (claim === 'absent' || claim.deletedAt !== undefined) {
        withhold(
          `A PVC of ${shortName(pod)} is deleted. A restart would release its data, and no new pod could use it.`,
        );
      }
    }
  }
}

/** No old pod stops until a new one is ready, so there must be room for both. */
function checkSurge(context: PlanContext, pod: PodRecord): void {
  const { view } = context;
  const exclusive = claimsOf(view, pod).find(
    (claim, at) => typeof claim !== 'string' && isSingleNode(claim) && !pod.claims[at]?.ephemeral,
  );
  if (typeof exclusive === 'object') {
    withhold(
      `${nameOf(exclusive)} attaches to one node at a time. A new pod on another node would wait for it, and the old pod for the new one. Use the strategy Recreate.`,
    );
  }
  const requests = Object.entries(pod.placement.requests).flatMap(([resource, amount]): [string, number][] => [
    [resource, amount],
    [`requests.${resource}`, amount],
  ]);
  checkQuota(view, pod.namespace ?? '', { pods: 1, 'count/pods': 1, ...Object.fromEntries(requests) }, 'one more pod');
  checkPlaced(context, pod, 'beside it');
}

function checkPlaced(context: PlanContext, pod: PodRecord, how: 'in its place' | 'beside it'): void {
  const { view } = context;
  const own = read(view.get(Node, pod.nodeName ?? ''), `Node ${pod.nodeName}`);
  const replaces = how === 'in its place';
  if (replaces && own !== 'absent' && !selectorObstacle(pod, own) && taintObstacles(pod, own).length === 0) return;
  const volumes = claimsOf(view, pod).map((claim) => read(volumeOf(view, claim), `The PVs of ${shortName(pod)}`));
  // A copy is another pod, so the old one counts against its anti-affinity.
  const obstaclesOn = obstaclesFor(context, replaces ? pod : { ...pod, name: '', uid: '', nodeName: undefined });
  const fits = (node: NodeRecord): boolean =>
    isReady(node) &&
    volumes.every((volume) => volume === 'absent' || nodeSuitsVolume(node, volume)) &&
    obstaclesOn(node).length === 0;
  if (!read(view.list(Node), 'The nodes').some(fits)) {
    withhold(`${shortName(pod)} needs a new pod ${how}, and no Ready node could take one.`);
  }
}

function restart(view: View, workload: WorkloadRecord): Step {
  const { annotated, restartedAt } = workload.template;
  const path = '/spec/template/metadata/annotations';
  const now = new Date(view.now).toISOString();
  const mark: PatchOperation = annotated
    ? { op: 'add', path: `${path}/${RESTARTED_AT.replace('/', '~1')}`, value: now }
    : { op: 'add', path, value: { [RESTARTED_AT]: now } };
  return patch(workload, {
    change: 'restart',
    text: `Restart ${nameOf(workload)}`,
    kubectl: kubectl('rollout', 'restart', ...kubectlAddress(workload)),
    operations: [expecting('/metadata/generation', workload.generation), mark],
    goal: { text: 'marked for a restart', lacks: { template: { restartedAt } } },
  });
}
