import { Pod, ReplicaSet } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { eventsAbout } from '../../facts/events.ts';
import { type Obstacle, spreadCounts } from '../../facts/fit.ts';
import { isLive, schedulerVerdict, unsettledPods, waitingSince } from '../../facts/pod-states.ts';
import { type Unschedulable, unschedulableOf } from '../../facts/unschedulable.ts';
import { workloadOf } from '../../facts/workloads.ts';
import { MINUTE } from '../../model/duration.ts';
import { compareText, distinct } from '../../model/order.ts';
import { formatQuantity } from '../../model/quantity.ts';
import { formatRef, type Ref, shortName } from '../../model/ref.ts';
import { count, listed } from '../../model/words.ts';
import { nameOf } from '../../waits/wait.ts';
import type { Scan } from '../hooks.ts';
import type { PodSymptom, Scanner } from '../scanner.ts';
import { shareCause, WHOLE_CLUSTER } from '../shared-cause.ts';
import { describeCommand, evidence, names, says } from '../wording.ts';

interface UnschedulableSymptom extends PodSymptom {
  /** Absent for a pod that a gate holds. */
  readonly why?: Unschedulable;
}

const ADVICE: Record<Obstacle['reason'], string> = {
  'no-cpu':
    "Lower the pod's request if it is too high. Otherwise add a node or a larger one, and check the autoscaler's limits.",
  'no-memory':
    "Lower the pod's request if it is too high. Otherwise add a node or a larger one, and check the autoscaler's limits.",
  'no-resource':
    'Add a node that has this resource, or free some. If the nodes have the hardware, check the device plugin that reports it.',
  'node-selector': "Correct the pod's nodeSelector, or add a node with that label.",
  'node-affinity': "Correct the pod's node affinity, or add a node that matches it.",
  'nodes-cordoned': 'Find out who cordoned the nodes, and uncordon them if that work is over.',
  taint:
    'If the pod belongs on those nodes, give it a toleration. Remove the taint only if its owner agrees: it keeps every other pod away too.',
  'host-port': 'Give one of the two another host port, or run them on different nodes.',
  'pod-affinity': "Start the pod that it must be near, or correct the pod's affinity.",
  'pod-anti-affinity':
    'Add a node, run fewer replicas, or make the rule preferred instead of required. In a rolling update, maxUnavailable: 1 with maxSurge: 0 lets an old pod go first.',
  'topology-spread':
    'Add a usable node to the domain with the fewest pods. If that domain is only tainted nodes, set nodeTaintsPolicy: Honor. Or use whenUnsatisfiable: ScheduleAnyway.',
};

function obstacleText(scan: Scan, pod: PodRecord, { obstacle, nodes }: Unschedulable): string {
  const [node] = nodes;
  if (!obstacle || !node) return 'no node suits it';
  const { reason, what, free = 0, pod: other } = obstacle;
  switch (reason) {
    case 'node-selector':
      return `its nodeSelector asks for ${what}, and no usable node has that label`;
    case 'node-affinity':
      return `its node affinity asks for ${what}, and no usable node matches`;
    case 'nodes-cordoned':
      return `every node that suits it is cordoned: ${names(nodes, 2)}`;
    case 'taint':
      return `it does not tolerate the taint ${what} of ${names(nodes, 2)}`;
    case 'host-port':
      return `its host port ${what} is taken by ${other && shortName(other)} on ${node.name}`;
    case 'pod-affinity':
      return `its pod affinity needs a pod with ${what}, and no usable node has one`;
    case 'pod-anti-affinity':
      return `pod anti-affinity keeps it from the ${what} of ${other && shortName(other)}, and no other node suits it`;
    case 'topology-spread':
      return `its topology spread over ${what} allows no more pods on ${names(nodes, 2)}${emptiestDomain(scan, pod, what)}`;
    default: {
      const [asked, left] = [pod.placement.requests[what] ?? 1, free].map((amount) => formatQuantity(what, amount));
      return what === 'pods'
        ? `${names(nodes, 2)} can run no more pods`
        : `it requests ${asked} ${what}, and the nearest node, ${node.name}, has ${left} free`;
    }
  }
}

function emptiestDomain(scan: Scan, pod: PodRecord, key: string): string {
  const spread = pod.placement.spread.find(({ topologyKey }) => topologyKey === key);
  const [emptiest] = [...(spread ? spreadCounts(scan, spread, pod) : [])].sort(
    ([a, x], [b, y]) => x - y || compareText(a, b),
  );
  return emptiest ? `, while ${emptiest[0]} has ${emptiest[1]} and takes none` : '';
}

/** What a pod shares with others that wait for the same reason. Its own rules about other pods it shares with none. */
function faultOf({ subject, why, reason = '' }: UnschedulableSymptom): string | false {
  return !/^pod-|spread|port/.test(reason) && `${reason} ${why ? why.obstacle?.what : subject.gates.join()}`;
}

/** A pod that no node could hold even when empty has a fault of its own. */
function isTheClustersFault({ subject, why, reason }: UnschedulableSymptom): boolean {
  const what = why?.obstacle?.what ?? '';
  const fitsSomewhere = why?.nodes.some(
    ({ allocatable }) => (allocatable[what] ?? 0) >= (subject.placement.requests[what] ?? 1),
  );
  return reason === 'nodes-cordoned' || reason === 'taint' || fitsSomewhere === true;
}

export const podUnschedulable: Scanner<UnschedulableSymptom> = {
  type: 'pod-unschedulable',
  topic: 'pods',
  reference: {
    when: 'No node suits a pod, or a scheduling gate holds it. It names the one demand that rules out the nodes that otherwise fit.',
    after: '10m',
    cause: 'The workload; `Cluster/all` when several lack the same room, or meet the same cordon or taint',
    severity: 'Warning',
    reasons: [...Object.keys(ADVICE), 'gated'],
  },
  needs: [Pod],

  find: (scan) =>
    unsettledPods(scan).flatMap((pod) => {
      if (pod.nodeName || !isLive(pod)) return [];
      const why = unschedulableOf(scan, pod);
      if (!why && pod.gates.length === 0) return [];
      const cause = workloadOf(scan.view, pod) ?? pod;
      return {
        subject: pod,
        cause,
        why,
        reason: why ? why.reason : 'gated',
        severity: 'warning',
        after: 10 * MINUTE,
        since: waitingSince(pod),
        basis: [ReplicaSet],
      };
    }),

  regroup: (roots) =>
    shareCause(roots, {
      key: faultOf,
      cause: (group) =>
        group.every(isTheClustersFault) || distinct(group.map(({ cause }) => formatRef(cause))).length > 2
          ? WHOLE_CLUSTER
          : undefined,
      fewest: 2,
    }),

  explain(scan, symptoms) {
    const [{ subject: pod, cause, why, since }] = symptoms;
    const pods = symptoms.map(({ subject }) => subject);
    const root = why ? obstacleText(scan, pod, why) : `it has the scheduling gate ${listed(pod.gates)}`;
    const verdict = why && schedulerVerdict(scan.view, pod);
    const autoscaler = eventsAbout(scan.view, pod).find(
      ({ reason, source }) =>
        reason === 'NotTriggerScaleUp' ||
        reason === 'FailedScaleUp' ||
        (source === 'karpenter' && reason !== 'Nominated'),
    );
    const ofGate =
      'Check the controller that should remove the gate. If it has missed this pod, delete the pod, so that its replacement is checked again. More nodes will not help.';
    const other = why?.obstacle?.pod;
    return {
      title: `${cause === WHOLE_CLUSTER ? count(pods.length, 'pod') : nameOf(cause)} cannot be scheduled${why?.reason ? ` (${why.reason.replaceAll('-', ' ')})` : ''}`,
      chain: [{ text: `${shortName(pod)} is Pending`, since }, { text: root }],
      explanation: [
        `${names(pods)} cannot be scheduled: ${root}.`,
        says('The scheduler', verdict),
        says('The autoscaler', autoscaler?.message),
      ],
      advice: [
        why
          ? why.reason
            ? ADVICE[why.reason]
            : "Compare the scheduler's message with the pod and the nodes."
          : ofGate,
      ],
      harm: other && `Do not delete ${shortName(other)} to make room unless you can do without it.`,
      evidence: [evidence('Scheduler', verdict)],
      commands: distinct<Ref>([pod, why?.nodes[0]]).map(describeCommand),
    };
  },
};
