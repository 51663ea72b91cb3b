import { Deployment } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { WorkloadRecord } from '../../cluster/records/workloads.ts';
import { known, type View } from '../../cluster/view.ts';
import { lastWarning } from '../../facts/events.ts';
import { schedulerVerdict } from '../../facts/pod-states.ts';
import { newestReplicaSet, unreadyPodsOf } from '../../facts/rollouts.ts';
import { distinct } from '../../model/order.ts';
import { shortName } from '../../model/ref.ts';
import { count } from '../../model/words.ts';
import type { Scanner, Symptom } from '../scanner.ts';
import { describeCommand, evidence, kubectl, says, webhookAdvice } from '../wording.ts';

function isStalled(deployment: WorkloadRecord): boolean {
  const progress = conditionOf(deployment, 'Progressing');
  const active = !deployment.paused && deployment.deletedAt === undefined;
  return active && progress?.status === 'False' && progress.reason === 'ProgressDeadlineExceeded';
}

function troubleOf(view: View, pod: PodRecord): { state: string; error?: string; logs?: string[] } {
  if (!pod.nodeName) {
    return { state: 'cannot be scheduled', error: schedulerVerdict(view, pod) };
  }
  const container = pod.containers.find(({ ready, exitCode }) => !ready && exitCode !== 0);
  const logs = ['logs', pod.name, '-n', pod.namespace ?? '', ...(container ? ['-c', container.name] : [])];
  if (!container?.reason) {
    return { state: 'runs but does not turn ready', error: lastWarning(view, pod), logs };
  }
  const crashed = container.reason === 'CrashLoopBackOff';
  return {
    state: `is not ready: its container ${container.name} is in ${container.reason}${container.lastReason ? ` after ${container.lastReason}` : ''}`,
    // The back-off message counts seconds, and says nothing of why.
    error: crashed ? lastWarning(view, pod, /^(?!BackOff)/) : (container.message ?? lastWarning(view, pod)),
    logs: crashed ? [...logs, '--previous'] : container.state === 'terminated' ? logs : undefined,
  };
}

export const rolloutStalled: Scanner<Symptom & { readonly subject: WorkloadRecord }> = {
  type: 'rollout-stalled',
  topic: 'pods',
  reference: {
    when: 'A Deployment is past its progress deadline, with no deeper cause.',
    after: 'At once',
    cause: 'The Deployment',
    severity: 'Warning',
  },
  needs: [Deployment],

  find: ({ view }) =>
    known(view.list(Deployment))
      .filter(isStalled)
      .map((deployment) => ({
        subject: deployment,
        cause: deployment,
        severity: 'warning',
        after: 0,
        since: conditionOf(deployment, 'Progressing')?.since,
      })),

  explain({ view }, [{ subject: deployment, since }]) {
    const pods = unreadyPodsOf(view, deployment);
    const [pod] = pods;
    const trouble = pod && troubleOf(view, pod);
    const refusal = distinct([deployment, newestReplicaSet(view, deployment)])
      .map((each) => conditionOf(each, 'ReplicaFailure'))
      .find((condition) => condition?.status === 'True')?.message;
    const root = pod
      ? `${pod.name} ${trouble?.state}`
      : refusal
        ? 'its new pods cannot be created'
        : 'no new pod is starting';
    const look = pod
      ? `${trouble?.logs ? 'Read the logs of' : 'Describe'} ${pod.name}.`
      : 'Describe its newest ReplicaSet to see why it has no pod.';
    return {
      title: `The rollout of ${shortName(deployment)} has stalled`,
      chain: [{ text: `${shortName(deployment)} is past its progress deadline`, since }, { text: root }],
      explanation: [
        `The Deployment ${shortName(deployment)} is past its progress deadline (ProgressDeadlineExceeded), with ${deployment.ready} of ${count(deployment.wanted, 'replica')} ready: ${root}.`,
        says('Kubernetes', trouble?.error),
        says('Its ReplicaSet', refusal),
      ],
      advice: [
        webhookAdvice(refusal) ?? look,
        'Kubernetes does not roll back by itself: mend the new version, or undo the rollout.',
      ],
      harm: 'Do not delete the old pods to push it through: they may be all that still serves.',
      evidence: [evidence('Pod', trouble?.error), evidence('ReplicaSet', refusal)],
      commands: [...(trouble?.logs ? [kubectl(...trouble.logs)] : []), describeCommand(pod ?? deployment)],
      affected: pods,
    };
  },
};
