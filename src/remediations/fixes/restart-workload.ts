import { DaemonSet, Deployment, StatefulSet } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { WorkloadRecord } from '../../cluster/records/workloads.ts';
import { isFound, type View } from '../../cluster/view.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { cannotBeCreated, isStarting, podTrouble } from '../../diagnosis/pods/pods.ts';
import { isHung } from '../../diagnosis/workloads/faults.ts';
import { isRollingOut, livePodsOfWorkload, workloadOf, workloadRecord } from '../../diagnosis/workloads/workloads.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct } from '../../lib/order.ts';
import { count } from '../../lib/words.ts';
import { kubectl, kubectlAddress } from '../../model/kubectl.ts';
import type { PatchOperation, Step } from '../../model/plan.ts';
import { type Ref, shortName } from '../../model/ref.ts';
import { blockedEvictions, isDrainedOff, markWarning } from '../drain/blocked.ts';
import { type Fix, patching, type Suited } from '../fix.ts';
import { withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { restartEffects } from '../restarts.ts';
import { causesDowntime, checkReplacesAll, checkStoppable, rolloutWarnings } from '../rollout.ts';
import { expecting, patch } from '../steps.ts';
import { forStuckControllers } from '../storage-controllers.ts';
import { surges } from '../successors/in-place.ts';
import { serversWithOldCertificate, webhookRestart } from '../webhook-servers.ts';
import { changeableWorkload, livePods, rolloutProgress } from '../workloads.ts';

const KINDS = [Deployment, StatefulSet, DaemonSet];
const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

export const restartWorkload: Fix = {
  id: 'restart-workload',
  takes: ['Deployment', 'StatefulSet', 'DaemonSet'],
  suits: {
    ...forStuckControllers(controllerWithUnknownLeader),
    'drain-blocked': keptDeployments,
    'workload-failing': hungDeployment,
    'webhook-failing': (incident, context) => [
      ...hungDeployment(incident, context),
      ...serversWithOldCertificate(incident, context),
    ],
  },
  reference: {
    risk: 'medium',
    does: 'A rolling restart of a Deployment, StatefulSet or DaemonSet. An alert offers it for a Deployment whose pods were all ready, and now time out on their probe, or that a PDB keeps on a draining node though a new pod could start first, for the server of a webhook that may serve an old certificate, and for a stuck storage controller whose leader is unknown. The plan says if it causes downtime.',
    onlyIf: 'No rollout is under way, and each of its pods has started.',
    workedWhen: 'The rollout is complete, and what waited on a plugin or a webhook has gone on.',
  },
  leadsAdvice: true,
  rules: [
    patching(
      'apps',
      KINDS.map(({ plural }) => plural),
      ['spec', 'template', 'metadata', 'annotations', RESTARTED_AT],
    ),
  ],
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
    const refusal = conditionOf(workload, 'ReplicaFailure');
    if (refusal?.status === 'True') withhold(`${name} cannot create pods: ${refusal.message}`);
    if (pods.length === 0) withhold(`${name} has no pod to restart.`);
    const stuck = pods.find((pod) => !pod.nodeName || isStarting(pod) || pod.containers.some(cannotBeCreated));
    if (stuck) withhold(`${shortName(stuck)} ${podTrouble(stuck)}. A new pod may not start either.`);
    checkStoppable(view, pods);
    // A pod that hangs has no work to lose.
    const marks = distinct(pods.filter(({ ready }) => ready).map((pod) => markWarning(context, pod)));
    const { warnings, ...effects } = restartEffects(context, pods);
    return {
      ...effects,
      risk: 'medium',
      label: 'Restart',
      title: `Restart ${name}`,
      summary: `Replaces the ${count(workload.wanted, 'pod')} of ${name}. ${paceOf(workload)}`,
      why: whyRestart(context, workload, pods),
      ...webhookRestart(context, workload, pods),
      steps: [restart(view, workload)],
      removes: pods,
      needsPerson: marks[0],
      warnings: [...rolloutWarnings(workload, pods), ...marks, ...warnings],
      namespaces: [workload.namespace ?? ''],
    };
  },

  worked: rolloutProgress,
};

function hungDeployment({ cause }: Suited, context: PlanContext): Ref[] {
  const pods = cause.kind === Deployment.name ? livePodsOfWorkload(context.view, cause) : [];
  return pods.length > 0 && pods.every((pod) => isHung(context, pod)) ? [cause] : [];
}

/** One that is known to lead is replaced alone. A DaemonSet's pods each serve their own node. */
function controllerWithUnknownLeader(leaders: readonly PodRecord[], { view }: PlanContext): Ref[] {
  const workloads = leaders.length > 1 ? distinct(leaders.map((pod) => workloadOf(view, pod))) : [];
  return workloads.filter(({ kind }) => kind !== DaemonSet.name);
}

/** Those whose new pod would start on another node before the old one stops, so that the PDB stays met. */
function keptDeployments(incident: Suited, context: PlanContext): Ref[] {
  const { view } = context;
  const kept = blockedEvictions(incident, context).filter(({ pod, budget }) => budget && isDrainedOff(context, pod));
  const workloads = distinct(kept.map(({ pod }) => workloadOf(view, pod))).map((ref) => workloadRecord(view, ref));
  return distinct(workloads.filter(isFound)).filter((each) => surges(each) && each.ready >= each.wanted);
}

function whyRestart(context: PlanContext, workload: WorkloadRecord, pods: readonly PodRecord[]): string {
  const kept = surges(workload) && pods.find((pod) => isDrainedOff(context, pod));
  return kept
    ? `A new pod starts on another node before the one on ${kept.nodeName} stops, so the drain goes on with no downtime.`
    : 'New pods start afresh. That ends a hang, but not a fault in the image or the configuration.';
}

function paceOf(workload: WorkloadRecord): string {
  const { maxUnavailable } = workload;
  if (causesDowntime(workload)) return 'The old pods may all stop before a new one is ready.';
  return maxUnavailable === 0
    ? 'Each old pod stops only after a new one is ready.'
    : `Up to ${count(maxUnavailable, 'pod is', 'pods are')} down at a time.`;
}

function checkRolls(workload: WorkloadRecord, pods: readonly PodRecord[]): void {
  const name = nameOf(workload);
  checkReplacesAll(workload);
  if (isRollingOut(workload)) withhold(`${name} is in the middle of a rollout. Let it finish, or roll it back.`);
  const unready = workload.stateful && pods.find(({ ready }) => !ready);
  if (unready) withhold(`${unready.name} is not ready, and a StatefulSet's rolling update would wait for it.`);
}

function restart(view: View, workload: WorkloadRecord): Step {
  const { annotated, restartedAt } = workload.template;
  const path = '/spec/template/metadata/annotations';
  const now = new Date(view.timestamp()).toISOString();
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
