import { replicaSetsOfOwner } from '../../cluster/indexes.ts';
import { Deployment, Pod } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { Container, PodRecord } from '../../cluster/records/pods.ts';
import type { WorkloadRecord } from '../../cluster/records/workloads.ts';
import { ifFound, type View } from '../../cluster/view.ts';
import { cannotPull, pullFaultOf, registryOf } from '../../facts/image-pulls.ts';
import { isOnLiveNode, isStarting, podTrouble } from '../../facts/pod-states.ts';
import { newestReplicaSet } from '../../facts/rollouts.ts';
import { workloadOf } from '../../facts/workloads.ts';
import { MINUTE } from '../../model/duration.ts';
import { kubectl, kubectlAddress } from '../../model/kubectl.ts';
import { byName, distinct, groupBy } from '../../model/order.ts';
import type { Step } from '../../model/plan.ts';
import { formatRef, type Ref, shortName } from '../../model/ref.ts';
import { listed } from '../../model/words.ts';
import { nameOf } from '../../waits/wait.ts';
import type { Fix, Suited } from '../fix.ts';
import { read, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { expecting, patch, targetOf } from '../steps.ts';
import { changeableWorkload, checkPodsAdmitted, livePods, revertWarnings, rolloutProgress } from '../workloads.ts';

const MAX_OFFERED = 3;
/** Shows that the patch has landed, since no record holds the template. */
const ROLLED_BACK = 'stuckbot/rolled-back';

export const rollBack: Fix = {
  id: 'roll-back',
  suits: {
    'image-pull-failing': deploymentsOfPods,
    'rollout-stalled': ({ cause }) => (cause.kind === Deployment.name ? [cause] : []),
  },
  reference: {
    risk: 'medium',
    does: 'Returns a Deployment to its last revision that has ready pods or, if its rollout left none, to the one before. The plan says so if Argo CD, Flux or Helm will undo that.',
    onlyIf:
      'The new revision is itself at fault: none of its pods is ready, and not because of a node, the scheduler or a registry that the older revision needs too.',
    workedWhen: 'The rollout is complete.',
  },
  rules: [{ apiGroups: ['apps'], resources: ['deployments'], verbs: ['patch'] }],
  deadline: 10 * MINUTE,

  plan(context, subject) {
    const { view } = context;
    if (subject.kind !== Deployment.name) withhold(`Only a Deployment can be rolled back, not ${nameOf(subject)}.`);
    const deployment = changeableWorkload(view, subject);
    const [current, ...older] = revisionsOf(view, deployment);
    const target = older.find(({ ready }) => ready > 0) ?? older[0];
    if (!current || !target) withhold(`${nameOf(deployment)} has no earlier revision.`);
    const pods = livePods(view, deployment);
    const fault = faultOf(view, current, target, pods);
    if (target.ready === 0) checkWorthTrying(deployment, target, pods);
    checkPodsAdmitted(context, { namespace: deployment.namespace, labels: target.template.labels });
    const to = `revision ${revisionOf(target)}`;
    const images = target.template.images.filter((image) => !current.template.images.includes(image));
    return {
      risk: 'medium',
      label: 'Roll back',
      title: `Roll back ${shortName(deployment)} to ${to}`,
      summary: `Revision ${revisionOf(current)} does not work: ${fault}. This restores the pod template of ${to}${images.length > 0 ? `, with ${listed(images)}` : ''}.`,
      steps: [undo(deployment, current, target)],
      removes: pods.filter(({ owner }) => owner?.name !== target.name),
      warnings: [
        ...revertWarnings(context, deployment),
        ...(target.ready > 0 ? [] : [`No pod of ${to} is left, so stuckbot cannot see whether it worked.`]),
        'Only the pod template goes back. Database migrations, ConfigMaps and Secrets stay as they are.',
      ],
      namespaces: [deployment.namespace ?? ''],
    };
  },

  worked(view, plan) {
    const progress = rolloutProgress(view, plan);
    const [step] = plan.steps;
    const wanted = step?.verb === 'patch' ? step.template?.replicaSet : undefined;
    const deployment = ifFound(view.get(Deployment, plan.subject.name, plan.subject.namespace));
    const newest = deployment && newestReplicaSet(view, deployment);
    if (!progress.worked || newest?.uid === wanted?.uid) return progress;
    const pending = [`${nameOf(plan.subject)} does not run ReplicaSet ${wanted?.name}. It may have been changed again`];
    return { ...progress, worked: false, done: 0, seen: [], pending };
  },
};

function deploymentsOfPods({ subjects }: Suited, { view }: PlanContext): Ref[] {
  const pods = distinct(subjects.map(({ name, namespace }) => ifFound(view.get(Pod, name, namespace))));
  const deployments = distinct(pods.map((pod) => workloadOf(view, pod))).filter(({ kind }) => kind === Deployment.name);
  return byName([...groupBy(deployments, formatRef).values()].map(([first]) => first)).slice(0, MAX_OFFERED);
}

function revisionOf({ annotations }: WorkloadRecord): number {
  return Number(annotations['deployment.kubernetes.io/revision']) || 0;
}

/** The newest comes first. */
function revisionsOf(view: View, deployment: WorkloadRecord): WorkloadRecord[] {
  return read(view.find(replicaSetsOfOwner, formatRef(deployment)), `The ReplicaSets of ${nameOf(deployment)}`)
    .filter((each) => each.owner?.uid === deployment.uid && each.deletedAt === undefined && revisionOf(each) > 0)
    .sort((a, b) => revisionOf(b) - revisionOf(a));
}

/** What shows that the current revision is at fault. Withholds the fix where a rollback would not help. */
function faultOf(view: View, current: WorkloadRecord, target: WorkloadRecord, pods: readonly PodRecord[]): string {
  const revision = `revision ${revisionOf(current)}`;
  const own = pods.filter(({ owner }) => owner?.name === current.name);
  if (own.some(({ ready }) => ready)) withhold(`A pod of ${revision} is ready, so nothing shows that it is at fault.`);
  const pod = own.find((each) => isOnLiveNode(view, each) && !isStarting(each));
  if (!pod) withhold(`No pod of ${revision} has got as far as its containers, so nothing shows that it is at fault.`);
  const unpulled = pod.containers.filter(cannotPull);
  // A container that is not in the template was injected, and would be in any revision.
  const declared = unpulled.filter(({ name }) => current.template.containers.includes(name));
  if (unpulled.length > 0 && !declared.some((container) => isWrongImage(view, pod, container, target))) {
    withhold(
      `The pull of ${unpulled[0]?.image} fails for a reason that revision ${revisionOf(target)} could meet too. Fix the pull instead.`,
    );
  }
  return `${pod.name} ${podTrouble(pod)}`;
}

/** Whether the reference is wrong, and not the registry, the credentials or the node. */
function isWrongImage(view: View, pod: PodRecord, container: Container, { template }: WorkloadRecord): boolean {
  const { image } = container;
  if (template.images.includes(image)) return false;
  const differsIn = (part: (image: string) => string): boolean => !template.images.map(part).includes(part(image));
  const { reason, advice } = pullFaultOf(view, pod, container);
  if (reason === 'registry-denied') return differsIn((each) => each.replace(/(:[\w.-]+)?(@.*)?$/, ''));
  if (reason?.startsWith('registry')) return differsIn(registryOf);
  // A known fault with no reason is the node's.
  return reason !== undefined || advice === undefined;
}

/** Without a ready pod of the older revision, only a rollout that never finished points at the new one. */
function checkWorthTrying(deployment: WorkloadRecord, target: WorkloadRecord, pods: readonly PodRecord[]): void {
  if (pods.some(({ owner }) => owner?.name === target.name)) {
    withhold(`The pods of revision ${revisionOf(target)} are not ready either, so a rollback would not help.`);
  }
  if (conditionOf(deployment, 'Progressing')?.reason === 'NewReplicaSetAvailable') {
    withhold(
      `The current revision of ${shortName(deployment)} was ready before, so nothing shows that it is at fault.`,
    );
  }
}

function undo(deployment: WorkloadRecord, current: WorkloadRecord, target: WorkloadRecord): Step {
  const value = `from revision ${revisionOf(current)} to ${revisionOf(target)}`;
  return patch(deployment, {
    change: 'roll-back',
    text: `Roll back ${nameOf(deployment)} ${value}`,
    kubectl: kubectl('rollout', 'undo', ...kubectlAddress(deployment), `--to-revision=${revisionOf(target)}`),
    operations: [
      expecting('/metadata/generation', deployment.generation),
      { op: 'add', path: `/metadata/annotations/${ROLLED_BACK.replace('/', '~1')}`, value },
    ],
    template: { replicaSet: targetOf(target), generation: target.generation },
    goal: { text: `rolled back ${value}`, has: { annotations: { [ROLLED_BACK]: value } } },
  });
}
