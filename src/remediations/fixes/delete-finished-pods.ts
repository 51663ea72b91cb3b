import { podsInNamespace, podsOfClaim } from '../../cluster/indexes.ts';
import { Job, PersistentVolumeClaim, ReplicaSet, ResourceQuota } from '../../cluster/kinds.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { ifFound, isFound, known, type View } from '../../cluster/view.ts';
import { LONGEST_RETRY } from '../../diagnosis/cluster/webhooks.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { isEvicted, isFinished, whyEnded } from '../../diagnosis/pods/pods.ts';
import { holdersOf } from '../../diagnosis/volumes/volumes.ts';
import { hasEnded } from '../../diagnosis/workloads/jobs.ts';
import { shortfallOf } from '../../diagnosis/workloads/states.ts';
import { podsOfWorkload, WORKLOAD_KINDS, workloadRecord } from '../../diagnosis/workloads/workloads.ts';
import { formatDuration, MINUTE } from '../../lib/duration.ts';
import { count } from '../../lib/words.ts';
import { byName, type Ref, shortName } from '../../model/ref.ts';
import { DELETE_PODS, type Fix, itsCause } from '../fix.ts';
import { existing, named, needless, read, sorted, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { progressOf } from '../progress.ts';
import { deletion } from '../steps.ts';
import { unblocking } from '../unblocks.ts';

const CLEARING = {
  find: evictedPods,
  label: 'Clear evicted pods',
  noun: 'evicted pod',
  effect: 'No running pod is touched.',
  why: 'These pods have ended, and nothing else will remove them soon.',
};

/** By the kind of the subject. Any other is a workload. */
const PURPOSES: Readonly<Record<string, typeof CLEARING>> = {
  PersistentVolumeClaim: {
    find: finishedHolders,
    label: 'Delete finished pods',
    noun: 'finished pod',
    effect: 'The deletion of the PVC can then finish.',
    why: 'Only finished pods still hold the PVC.',
  },
  ResourceQuota: {
    find: countedByQuota,
    label: 'Delete finished pods',
    noun: 'finished pod',
    effect: `Kubernetes can take ${formatDuration(LONGEST_RETRY)} to retry the pods that it refused.`,
    why: 'The quota counts finished pods too, so deleting them makes room.',
  },
};

export const deleteFinishedPods: Fix = {
  id: 'delete-finished-pods',
  suits: {
    'evicted-pods': itsCause,
    'pods-refused': ({ cause, subjects }, context) =>
      subjects.some((subject) => lacksOnlyPodCount(context, subject)) ? [cause] : [],
    'claim-deleting': ({ cause }, { view }) =>
      known(view.find(podsOfClaim, shortName(cause))).some((pod) => pod.nodeName && isFinished(pod)) ? [cause] : [],
  },
  reference: {
    risk: 'medium; high when it destroys the disk of a deleted PVC',
    does: 'Records why each pod ended, then deletes it.',
    onlyIf:
      "Each is Failed or Succeeded. For a deleted PVC, no other pod holds it. For a quota of `count/pods`, they are an ended Job's or were evicted, and their going makes room.",
    workedWhen: 'They are gone, and a workload that the quota refused has gone on.',
  },
  rules: [DELETE_PODS],
  deadline: 2 * MINUTE,
  finishesDeletions: true,

  plan(context, subject, inScope) {
    const { view } = context;
    const { find, label, noun, effect, why } = PURPOSES[subject.kind] ?? CLEARING;
    const pods = sorted(find(view, subject)).filter(inScope);
    if (pods.length === 0) return undefined;
    const them = count(pods.length, noun);
    return {
      risk: 'medium',
      label,
      title: `Delete ${them} of ${shortName(subject)}`,
      summary: `Deletes ${them}, once the audit log has why each ended. ${effect}`,
      why,
      steps: pods.map((pod) =>
        deletion(pod, {
          text: `Delete ${shortName(pod)} (${pod.reason ?? pod.phase})`,
          note: whyEnded(pod),
        }),
      ),
      removes: pods,
      ...unblocking(find === countedByQuota && !context.written ? refusedIn(context, subject) : []),
      warnings: ["A pod's logs are deleted with it."],
      namespaces: [subject.namespace ?? ''],
    };
  },

  worked: progressOf,
};

function finishedHolders(view: View, subject: Ref): readonly PodRecord[] {
  const name = shortName(subject);
  const claim = existing(view.get(PersistentVolumeClaim, subject.name, subject.namespace), `PVC ${name}`);
  if (claim.deletedAt === undefined) withhold(`PVC ${name} is not being deleted.`);
  const holders = read(holdersOf(view, claim), `The pods that use PVC ${name}`);
  const live = holders.filter((pod) => !isFinished(pod));
  if (live.length > 0)
    withhold(`PVC ${name} is held by ${named(live)}, which ${live.length > 1 ? 'have' : 'has'} not finished.`);
  return holders;
}

/** Unlike `pods` and the compute resources, `count/pods` includes the pods that have finished. */
function lacksOnlyPodCount(context: PlanContext, subject: Ref): boolean {
  const workload = ifFound(workloadRecord(context.view, subject));
  const refusal = workload && shortfallOf(context, workload)?.refusal;
  return /requested: count\/pods=1, used/.test(refusal ?? '');
}

/** One is enough to show that there is room, and there may be none for more. */
function refusedIn(context: PlanContext, { namespace }: Ref): Meta[] {
  const refused = WORKLOAD_KINDS.flatMap((kind) => known(context.view.list(kind))).filter(
    (workload) => workload.namespace === namespace && lacksOnlyPodCount(context, workload),
  );
  return byName(refused).slice(0, 1);
}

function countedByQuota(view: View, subject: Ref): readonly PodRecord[] {
  const { name, namespace = '' } = subject;
  const { hard, used, scoped } = existing(view.get(ResourceQuota, name, namespace), nameOf(subject));
  if (scoped) withhold(`${nameOf(subject)} has scopes, so it may not count the finished pods.`);
  const pods = read(view.find(podsInNamespace, namespace), `The pods in ${namespace}`).filter(
    (pod) => isFinished(pod) && pod.deletedAt === undefined && isLeftOver(view, pod),
  );
  if ((used['count/pods'] ?? 0) - pods.length >= (hard['count/pods'] ?? 0))
    needless(`Deleting the pods that nothing needs any more would make no room in ${nameOf(subject)}.`);
  return pods;
}

/** An active Job or a workflow still reads its finished pods, and may run a missing one again. */
function isLeftOver(view: View, pod: PodRecord): boolean {
  const { owner, namespace } = pod;
  if (owner?.kind !== Job.name) return owner?.kind === ReplicaSet.name && isEvicted(pod);
  const job = view.get(Job, owner.name, namespace);
  return isFound(job) && hasEnded(job);
}

function evictedPods(view: View, workload: Ref): readonly PodRecord[] {
  return read(podsOfWorkload(view, workload), `The pods of ${shortName(workload)}`).filter(isEvicted);
}
