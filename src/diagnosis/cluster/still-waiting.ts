import { Pod, ReplicaSet } from '../../cluster/kinds.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct } from '../../lib/order.ts';
import { count, listed } from '../../lib/words.ts';
import { rulesOf, vertexOf } from '../engine/graph.ts';
import { resourceRule } from '../engine/resources.ts';
import { scanner } from '../engine/scanner.ts';
import { errorSignature } from '../engine/statements.ts';
import { errorsAbout, nameOf, nodeNamed, type Scan, type Vertex, WAITING_KINDS } from '../engine/vertex.ts';
import { describeCommand, inspectCommand, says, webhookAdvice } from '../engine/wording.ts';
import { isIgnoredByKubelet } from '../nodes/hangs.ts';
import { containerAdvice, runtimeFaultOf } from '../pods/container-errors.ts';
import { cannotBeCreated, podTrouble } from '../pods/pods.ts';
import { workloadOf } from '../workloads/workloads.ts';
import { recoveredWebhookOf } from './admission.ts';
import { resourceAdvice, severityOfResource } from './resources.ts';

/** Whether it is the conventions that find it waiting. */
function isResource(scan: Scan, { kind, object }: Vertex): boolean {
  return Boolean(kind && object && rulesOf(scan, kind).find((rule) => rule.state?.(scan, object)) === resourceRule);
}

function asPod(object: Meta): PodRecord | undefined {
  return object.kind === Pod.name ? (object as PodRecord) : undefined;
}

export const stillWaiting = scanner({
  type: 'still-waiting',
  topic: 'cluster',
  severity: 'warning',
  after: 30 * MINUTE,
  reference: {
    when: "Any other wait, in the cluster's own words.",
    severity: 'Warning; notice for a [custom resource](clusters.md#custom-resources) that nothing needs',
    cause:
      'The workload, else the object; the Node, where its runtime or kubelet fails several; the oldest, for three or more with one error',
  },
  wants: () => WAITING_KINDS,

  classify(scan, ref) {
    const vertex = vertexOf(scan, ref);
    const { object, state } = vertex;
    if (!object || state?.health !== 'waiting') return undefined;
    const { kind, owner } = object;
    const deployment = kind === ReplicaSet.name ? owner : undefined;
    const cause = (kind === Pod.name ? workloadOf(scan.view, object as PodRecord) : deployment) ?? ref;
    const wait = { cause, object, text: state.text, usualTime: state.usualTime, isResource: isResource(scan, vertex) };
    if (!wait.isResource) return wait;
    // One look cannot tell that "in progress" has lasted too long.
    const since = state.since ?? (state.usualTime ? scan.view.timestamp() : undefined);
    // An operator stamps its conditions again at each retry.
    return { ...wait, since, borrowedClock: true, severity: severityOfResource(scan, ref) };
  },

  shares: [
    {
      key({ object }, scan) {
        const pod = asPod(object);
        const fault = runtimeFaultOf(pod) ?? kubeletFaultOf(scan, pod);
        return fault && `${pod?.nodeName} ${fault}`;
      },
      cause: ([{ object }]) => nodeNamed(asPod(object)?.nodeName ?? ''),
      fewest: 2,
    },
    {
      key({ object, cause, text }, scan) {
        if (cause.kind === 'Node' && asPod(object)) return false;
        // The text names the container, which differs from one workload to the next.
        const state = asPod(object)?.containers.find(cannotBeCreated)?.reason ?? errorSignature(text);
        return `${object.kind} ${state} ${errorSignature(errorsAbout(scan, object)[0])}`;
      },
      fewest: 3,
    },
  ],

  explain(scan, roots) {
    const [{ object: subject, cause, text, since, isResource: isOperated }] = roots;
    const { edges } = vertexOf(scan, subject);
    const [error] = errorsAbout(scan, subject);
    const pod = asPod(subject);
    const blocked = pod?.containers.find(cannotBeCreated);
    const state = `${nameOf(subject)} ${blocked && pod ? podTrouble(pod) : text}`;
    const [edge] = edges;
    const others = roots.slice(1).map((each) => nameOf(each.subject));
    const title = others.length > 0 ? `${state}, like ${others.length} more` : state;
    const isOneNode = pod && cause.kind === 'Node';
    return {
      title: isOneNode ? `${count(roots.length, 'pod')} cannot create their containers on ${cause.name}` : title,
      chain: [{ text: state, since }, ...(edge ? [{ text: edge.reason, since: edge.since }] : [])],
      explanation: [
        `${state}${edge ? `: ${edge.reason}` : ''}.`,
        error ? says('The cluster', error, 'Latest error') : 'The cluster gives no error for it.',
        others.length > 0 && `Also waiting: ${listed(others)}.`,
      ],
      ...(isOperated && (!webhookAdvice(error) || recoveredWebhookOf(scan, subject))
        ? resourceAdvice(scan, subject)
        : {
            advice: [
              webhookAdvice(error) ??
                podAdvice(scan, pod) ??
                `stuckbot knows no deeper cause. Read its events, and the log of ${pod?.nodeName ? 'its containers or its kubelet' : 'its controller'}.`,
            ],
          }),
      commands: [pod ? inspectCommand(pod) : describeCommand(subject)],
      affected: distinct([edge?.on]),
    };
  },
});

/** What to do about the pod's node, where its kubelet has not taken the pod up. */
function kubeletFaultOf(scan: Scan, pod: PodRecord | undefined): string | undefined {
  return pod && isIgnoredByKubelet(scan, pod)
    ? `Restart the kubelet on ${pod.nodeName}, which leaves its pods running: it reports on no new pod. If it hangs again, look there for a dead NFS mount.`
    : undefined;
}

function podAdvice(scan: Scan, pod: PodRecord | undefined): string | undefined {
  return containerAdvice(pod) ?? kubeletFaultOf(scan, pod);
}
