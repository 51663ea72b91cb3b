import { DaemonSet, Deployment, StatefulSet } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { WorkloadRecord } from '../../cluster/records/workloads.ts';
import type { View } from '../../cluster/view.ts';
import { distinct } from '../../lib/order.ts';
import { count } from '../../lib/words.ts';
import { shortName } from '../../model/ref.ts';
import { scanner, type Story } from '../engine/scanner.ts';
import { isVague, statementsOf } from '../engine/statements.ts';
import { nameOf, type Scan } from '../engine/vertex.ts';
import { describeCommand, inspectCommand, says } from '../engine/wording.ts';
import { containerAdvice } from '../pods/container-errors.ts';
import { hasCrashed, podTrouble } from '../pods/pods.ts';
import { workingInitContainer } from '../pods/work.ts';
import { faultAdvice } from './fault-wording.ts';
import { faultOf } from './faults.ts';
import {
  livePodsOfWorkload,
  podsOfWorkload,
  revisionOf,
  ROLLOUT_PATIENCE,
  stallOf,
  unreadyPodsOf,
} from './workloads.ts';

export const rolloutStalled = scanner({
  type: 'rollout-stalled',
  topic: 'pods',
  severity: 'warning',
  after: ROLLOUT_PATIENCE,
  reference: {
    when: 'A rollout has stopped, with no deeper cause. Or a StatefulSet waits on an unready pod of a revision that it no longer wants, which is then the root.',
    after: 'At once past a progress deadline, else 10m',
    cause: 'The workload',
    reasons: ['outdated-pod'],
  },
  kinds: [Deployment, StatefulSet, DaemonSet],
  wants: () => [Deployment],

  classify(scan, workload) {
    const stall = stallOf(scan, workload);
    return (
      stall && { reason: stall.outdated && 'outdated-pod', after: stall.pastDeadline ? 0 : ROLLOUT_PATIENCE, ...stall }
    );
  },

  explain(scan, [{ subject: workload, since, pastDeadline, outdated }]) {
    const { view } = scan;
    const pods = unreadyPodsOf(view, workload);
    const pod = outdated ?? pods[0];
    const noPod = podsOfWorkload(view, workload) === 'unread' ? 'its pods were not read' : 'no new pod is starting';
    const root = pod ? `${pod.name} ${podTrouble(pod)}` : noPod;
    const error = pod && statementsOf(view, pod).find((each) => !isVague(each))?.message;
    const state = pastDeadline
      ? 'is past its progress deadline (ProgressDeadlineExceeded)'
      : 'does not finish its rollout';
    const story = {
      title: `The rollout of ${shortName(workload)} has stalled`,
      commands: distinct([pod && inspectCommand(pod), describeCommand(pod ?? workload)]),
      affected: pods,
    };
    const health = `${nameOf(workload)} ${state}, with ${workload.ready} of ${count(workload.wanted, 'replica')} ready: ${root}.`;
    if (outdated) {
      const revision = `${outdated.name} is of the revision ${revisionOf(outdated)}, and the StatefulSet wants ${workload.stateful?.updateRevision}`;
      return {
        ...story,
        chain: [{ text: revision, since }],
        explanation: [
          health,
          `${revision}. A StatefulSet never replaces a pod that is not ready.`,
          says('Kubernetes', error, 'Pod'),
        ],
        advice: waitForInit(view, outdated) ?? [
          `Check that the StatefulSet's template is now right. Then delete the pod ${outdated.name}: it comes back from that template, with the same PVCs.`,
        ],
        harm: 'Do not roll back again or delete the StatefulSet: the first can bring back the bad template, and the second stops the healthy pods.',
      };
    }
    return {
      ...story,
      chain: [{ text: `${shortName(workload)} ${state}`, since }, { text: root }],
      explanation: [health, says('Kubernetes', error, 'Pod')],
      advice: adviceFor(scan, workload, pod),
      harm: 'Do not delete the old pods to push it through: they may be all that still serves.',
    };
  },
});

function waitForInit(view: View, pod: PodRecord): Story['advice'] | undefined {
  const init = workingInitContainer(view, pod);
  return (
    init && [
      `Read the log of init container ${init.name} in ${pod.name}. If it is migrating or restoring data, let it finish: stopping it can leave the data half written.`,
      'If it only waits for something, fix that.',
    ]
  );
}

function adviceFor(scan: Scan, workload: WorkloadRecord, pod: PodRecord | undefined): Story['advice'] {
  const { view } = scan;
  if (podsOfWorkload(view, workload) === 'unread')
    return [`Look at the pods of ${nameOf(workload)}, or scan again with pods, ReplicaSets and events.`];
  if (!pod) return ['Describe it and its newest ReplicaSet to see why it has no new pod.'];
  const waiting = waitForInit(view, pod);
  if (waiting) return waiting;
  if (pod.unmetGate) {
    return [
      "Its containers are ready. Check the controller that sets that gate, usually a load balancer's, and that controller's health check of the pod.",
      `If the gate names a target that no longer exists, delete ${pod.name}: its replacement gets the current gates.`,
    ];
  }
  const ran = pod.containers.some((each) => hasCrashed(each) || (each.state === 'running' && !each.init));
  // Only an older revision that still works shows that the new one is at fault.
  const olderWorks = livePodsOfWorkload(view, workload).some(
    (other) => other.ready && (other.owner?.name !== pod.owner?.name || revisionOf(other) !== revisionOf(pod)),
  );
  const fault = faultOf(scan, pod);
  return [
    (fault && faultAdvice(pod, fault, nameOf(workload))) ??
      containerAdvice(pod) ??
      `${ran || pod.containers.some(({ state }) => state === 'running') ? 'Read the logs of' : 'Describe'} ${pod.name}.`,
    ran && olderWorks && 'The older revision still works. Fix the new one, or roll back if it has changed no data.',
    workload.stateful &&
      'After you change the template, delete that pod: a StatefulSet does not replace a pod that is not ready.',
  ];
}
