import { DaemonSet, Deployment, Pod, StatefulSet } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { WorkloadRecord } from '../../cluster/records/workloads.ts';
import { ifFound, isFound, type View } from '../../cluster/view.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { isNodeReady } from '../../diagnosis/nodes/nodes.ts';
import { hasRun } from '../../diagnosis/pods/work.ts';
import { stallOf, workloadOf, workloadRecord } from '../../diagnosis/workloads/workloads.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct, groupBy } from '../../lib/order.ts';
import { listed } from '../../lib/words.ts';
import { kubectl, kubectlAddress } from '../../model/kubectl.ts';
import type { Step } from '../../model/plan.ts';
import { byName, formatRef, type Ref, shortName } from '../../model/ref.ts';
import { DELETE_PODS, type Fix, patching, type Suited } from '../fix.ts';
import { attempt, GuardFailed, withhold } from '../guard.ts';
import { revisionsOf, type WorkloadRevision } from '../history.ts';
import type { PlanContext } from '../hooks.ts';
import { pluginsFailing } from '../plugin-releases.ts';
import { progressOf } from '../progress.ts';
import { restartEffects } from '../restarts.ts';
import { chooseRevision } from '../revisions.ts';
import { checkReplacesAll, checkStoppable, rolloutWarnings } from '../rollout.ts';
import { deletion, expecting, once, patch, targetOf } from '../steps.ts';
import { hostPathData } from '../successors/mounted.ts';
import { changeableWorkload, livePods, rolloutProgress } from '../workloads.ts';

const KINDS = [Deployment, StatefulSet, DaemonSet];
const MAX_OFFERED = 3;
/** Shows that the patch has landed, since no record holds the template. */
const ROLLED_BACK = 'stuckbot/rolled-back';

export const rollBack: Fix = {
  id: 'roll-back',
  takes: ['Deployment', 'StatefulSet', 'DaemonSet'],
  suits: {
    'workload-failing': workloadsOfPods,
    'image-pull-failing': workloadsOfPods,
    'rollout-stalled'(incident, context) {
      const workload = ifFound(workloadRecord(context.view, incident.cause));
      // A pod of an older revision is in the way, so the template is not at fault.
      return workload && stallOf(context, workload)?.outdated ? [] : itsWorkload(incident);
    },
    'driver-down': itsBadRelease,
    'webhook-failing': itsBadRelease,
    'mount-failing': badPluginRelease,
    'network-failing': badPluginRelease,
  },
  reference: {
    risk: 'medium',
    does: "Returns a Deployment, StatefulSet or DaemonSet to its last revision that has ready pods or, if its rollout left none, to the one before. A Deployment gets that revision's annotations too. A StatefulSet's unready pod is then deleted, since it would wait for that pod.",
    onlyIf:
      'The new revision is itself at fault: none of its pods is ready, and not because of a node, the scheduler or a registry that the older revision needs too. After a finished rollout, they must have crashed within an hour. A CSI node plugin or network plugin may be Ready, if it has failed mounts or sandboxes on several nodes within that hour, and served none. No policy runs it then, or once the new revision has run with a writable PVC, hostPath or other disk. On request, a revision that looks healthy can be rolled back too, if new pods could start. That skips restarts, and never undoes an earlier rollback.',
    workedWhen: 'The rollout is complete, and what waited on a plugin has gone on.',
  },
  leadsAdvice: true,
  rules: [
    patching('apps', ['deployments'], ['spec', 'template'], ['metadata', 'annotations']),
    patching('apps', ['statefulsets', 'daemonsets'], ['spec', 'template']),
    DELETE_PODS,
  ],
  deadline: 10 * MINUTE,

  plan(context, subject, inScope) {
    const { view, written = [] } = context;
    const name = nameOf(subject);
    if (!isRollable(subject)) withhold(`Only a Deployment, StatefulSet or DaemonSet can be rolled back, not ${name}.`);
    const common = { risk: 'medium', label: 'Roll back', namespaces: [subject.namespace ?? ''] } as const;
    if (written.length > 0) {
      const steps = deletions(livePods(view, subject).filter(inScope));
      const summary = 'The pod template is restored, and the unready pods are still to be deleted.';
      return steps.length > 0 ? { ...common, title: `Roll back ${shortName(subject)}`, summary, steps } : undefined;
    }
    const workload = changeableWorkload(view, subject);
    checkReplacesAll(workload);
    const pods = livePods(view, workload);
    const { current, target, reason, circumstantial } = chooseRevision(context, workload, pods);
    const removes = pods.filter((pod) => !target.pods.includes(pod));
    const serving = removes.filter(({ ready }) => ready);
    if (target.ready === 0) checkStoppable(view, serving);
    const to = `revision ${target.number}`;
    const blocking = workload.stateful?.ordered ? current.pods.filter((pod) => inScope(pod) && !isLost(view, pod)) : [];
    const migrated = migrationWarning(current);
    const { unblocks } = restartEffects(context, serving);
    return {
      ...common,
      title: `Roll back ${shortName(workload)} to ${to}`,
      summary: `${reason} This restores the pod template of ${to}, ${imageChange(current, target)}.`,
      why: target.ready > 0 ? `Revision ${current.number} has no ready pod, and ${to} works.` : reason,
      needsPerson: migrated ?? (circumstantial ? `Only its timing points at revision ${current.number}.` : undefined),
      steps: [undo(workload, current, target), ...deletions(blocking)],
      removes,
      ...(unblocks && { unblocks }),
      revision: { ...workload, template: target.template, ready: target.ready },
      warnings: [
        ...distinct([migrated]),
        ...rolloutWarnings(workload, serving),
        ...(target.ready > 0 ? [] : [`No pod of ${to} is left, so stuckbot cannot see whether that revision works.`]),
        'Database migrations, ConfigMaps and Secrets stay as they are.',
      ],
    };
  },

  mayGoOn(view, written) {
    const progress = progressOf(view, written);
    if (ifFound(workloadRecord(view, written.subject))?.unobserved === false) return progress;
    return { ...progress, worked: false, pending: [`The controller of ${nameOf(written.subject)} has not seen it`] };
  },

  worked(view, plan) {
    const progress = rolloutProgress(view, plan);
    const [wanted] = plan.steps.flatMap((step) => (step.verb === 'patch' && step.template?.replicaSet) || []);
    const workload = ifFound(workloadRecord(view, plan.subject));
    const history = workload && attempt(() => revisionsOf(view, workload, []));
    if (!progress.worked || (Array.isArray(history) && history[0]?.source.uid === wanted?.uid)) return progress;
    const pending = [
      `${nameOf(plan.subject)} does not run ${wanted?.kind} ${wanted?.name}. It may have been changed again`,
    ];
    return { ...progress, worked: false, done: 0, seen: [], pending };
  },
};

function isRollable({ kind }: Ref): boolean {
  return KINDS.some(({ name }) => name === kind);
}

function itsWorkload({ cause }: Suited): Ref[] {
  return [cause].filter(isRollable);
}

/** Most faults of a driver or a webhook come with no release, and their alerts need no word of a rollback. */
export function itsBadRelease(incident: Suited, context: PlanContext): Ref[] {
  const { view } = context;
  const hasBadRelease = (workload: WorkloadRecord): boolean =>
    !(attempt(() => chooseRevision(context, workload, livePods(view, workload))) instanceof GuardFailed);
  return itsWorkload(incident)
    .map((ref) => workloadRecord(view, ref))
    .filter(isFound)
    .filter(hasBadRelease);
}

function badPluginRelease(incident: Suited, context: PlanContext): Ref[] {
  const { view } = context;
  const pod = incident.subjects.map(({ name, namespace }) => view.get(Pod, name, namespace)).find(isFound);
  const workloads = distinct(pod ? pluginsFailing(context, pod).plugins.map((each) => workloadOf(view, each)) : []);
  return workloads.flatMap((cause) => itsBadRelease({ ...incident, cause }, context));
}

function workloadsOfPods({ subjects }: Suited, { view }: PlanContext): Ref[] {
  const pods = distinct(subjects.map(({ name, namespace }) => ifFound(view.get(Pod, name, namespace))));
  const workloads = distinct(pods.map((pod) => workloadOf(view, pod))).filter(isRollable);
  return byName([...groupBy(workloads, formatRef).values()].map(([first]) => first)).slice(0, MAX_OFFERED);
}

function isLost(view: View, { nodeName }: PodRecord): boolean {
  return nodeName !== undefined && !isNodeReady(view, nodeName);
}

/** A StatefulSet replaces a pod only once it is ready, so the rollback alone would never reach these. */
function deletions(pods: readonly PodRecord[]): Step[] {
  return pods
    .filter(({ ready }) => !ready)
    .map((pod) => once('the StatefulSet has seen the rollback', deletion(pod, { text: `Delete ${shortName(pod)}` })));
}

function migrationWarning({ number, pods }: WorkloadRevision): string | undefined {
  const [storage] = pods.filter(({ containers }) => containers.some(hasRun)).flatMap((pod) => writtenBy(pod) ?? []);
  return (
    storage &&
    `Revision ${number} has run with ${storage}, and may have changed its data in a way that the older one cannot read.`
  );
}

/** Storage that a pod may write to, and that outlives it. */
function writtenBy(pod: PodRecord): string | undefined {
  const claim = pod.claims.find(({ readOnly, ephemeral }) => !readOnly && !ephemeral);
  if (claim) return `PVC ${claim.name}`;
  const path = hostPathData(pod);
  if (path) return `the hostPath ${path}`;
  const disk = pod.inline.find(({ readOnly, plugin }) => !readOnly && plugin !== 'host-path');
  return disk && `its volume ${disk.volume}`;
}

function imageChange({ template: now }: WorkloadRevision, { template: then }: WorkloadRevision): string {
  const coming = then.images.filter((image) => !now.images.includes(image));
  const going = now.images.filter((image) => !then.images.includes(image));
  if (coming.length === 0) return going.length > 0 ? `without ${listed(going)}` : 'which has the same images';
  return `with ${listed(coming)}${going.length > 0 ? ` in place of ${listed(going)}` : ''}`;
}

function undo(workload: WorkloadRecord, current: WorkloadRevision, target: WorkloadRevision): Step {
  const { generation } = workload;
  const value = `from revision ${current.number} to ${target.number}`;
  const unchanged = expecting('/metadata/generation', generation);
  const text = `rolled back ${value}`;
  const step = {
    text: `Roll back ${nameOf(workload)} ${value}`,
    kubectl: kubectl('rollout', 'undo', ...kubectlAddress(workload), `--to-revision=${target.number}`),
    template: { replicaSet: targetOf(target.source), generation: target.source.generation },
  };
  // Only a Deployment is sure to have annotations that a patch can add to.
  if (workload.kind !== Deployment.name) {
    const goal = { text, lacks: { generation } };
    return patch(workload, { ...step, change: 'restore-revision', operations: [unchanged], goal });
  }
  return patch(workload, {
    ...step,
    change: 'roll-back',
    operations: [unchanged, { op: 'add', path: `/metadata/annotations/${ROLLED_BACK.replace('/', '~1')}`, value }],
    goal: { text, has: { annotations: { [ROLLED_BACK]: value } } },
  });
}
