import { Job, Node, Pod } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { isFound, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { listed } from '../../lib/words.ts';
import { shortName } from '../../model/ref.ts';
import { aboutFinalizers } from '../cluster/finalizer-advice.ts';
import { scanner } from '../engine/scanner.ts';
import { errorsOf } from '../engine/statements.ts';
import { evidence, finalizersOf, names, says, webhookAdvice } from '../engine/wording.ts';
import { mayHangOnShare } from '../nodes/hangs.ts';
import { isReady } from '../nodes/nodes.ts';
import { mountedClaimsOf } from '../volumes/volumes.ts';
import { isOverdue } from './pods.ts';

/** On a node that is down a pod only waits for the node. With no node at all, only a finalizer can keep it. */
function isOwnProblem(view: View, pod: PodRecord): boolean {
  const node = pod.nodeName ? view.get(Node, pod.nodeName) : 'absent';
  return isFound(node) ? isReady(node) : node === 'absent' && pod.finalizers.length > 0;
}

function obstacle(view: View, pod: PodRecord): { root: string; advice: string } {
  const running = pod.containers.filter(({ state }) => state === 'running').map(({ name }) => name);
  if (running.length > 0) {
    return {
      root: `its container ${listed(running)} is still running on ${pod.nodeName}`,
      advice: `Look on ${pod.nodeName} for a process stuck in I/O, such as on a dead NFS mount, or a container runtime that hangs. Restart the runtime, or drain and reboot the node.`,
    };
  }
  if (pod.finalizers.length > 0) {
    const jobGone = pod.owner?.kind === 'Job' && view.get(Job, pod.owner.name, pod.namespace) === 'absent';
    return {
      root: `it is held by ${finalizersOf(pod)}${jobGone ? `, and its Job ${pod.owner.name} is gone` : ''}`,
      advice: `${jobGone ? 'With its Job gone, the job-tracking finalizer has nothing left to do' : 'Check that the controller behind the finalizer is running, and read its log'}. If removing a finalizer is refused, look for an admission webhook that blocks or alters updates to pods.`,
    };
  }
  const mounted = mountedClaimsOf(view, pod);
  if (mounted.length === 0 && mayHangOnShare(view, pod)) {
    return {
      root: `its containers have stopped, but the unmount of its network share may hang on ${pod.nodeName}`,
      advice: `Check that the share's server is up, and that ${pod.nodeName} can reach it. If the mount still hangs, run umount -f -l on it there.`,
    };
  }
  return mounted.length > 0
    ? {
        root: `its containers have stopped, but ${pod.nodeName} has not unmounted ${names(mounted)}`,
        advice: `Read the logs of the kubelet and the storage driver on ${pod.nodeName}, and look for a process that keeps the mount open.`,
      }
    : {
        root: `its containers have stopped, but the kubelet on ${pod.nodeName} has not finished cleaning up`,
        advice: `Read the kubelet's log on ${pod.nodeName}. A force delete clears the pod from Kubernetes, but leaves whatever the kubelet could not remove.`,
      };
}

export const podDeleting = scanner({
  type: 'pod-deleting',
  topic: 'pods',
  severity: 'warning',
  after: 10 * MINUTE,
  reference: {
    when: 'A pod is past the end of its grace period on a live node, or has no node and is held by a finalizer.',
    cause: 'The Pod; the oldest, for three or more with one finalizer or on one node',
  },
  kinds: [Pod],
  needs: [Node],

  classify: ({ view }, pod) => isOverdue(view, pod) && isOwnProblem(view, pod) && {},

  shares: [{ key: ({ subject }) => subject.finalizers.join() || subject.nodeName, fewest: 3 }],

  explain(scan, [{ subject: pod, since }, ...others]) {
    const { view } = scan;
    const { root, advice } = obstacle(view, pod);
    const [error] = [/Kill|Stop|Unmount|Delet|Finaliz/, /^(?!Unhealthy|.*BackOff)/].flatMap((reason) =>
      errorsOf(view, pod, reason),
    );
    const held = pod.finalizers.length > 0;
    return {
      title: `${shortName(pod)}${others.length > 0 ? ` and ${others.length} more are` : ' is'} stuck terminating${held ? `, held by ${finalizersOf(pod)}` : ''}`,
      chain: [{ text: `${shortName(pod)} is stuck terminating`, since }, { text: root }],
      explanation: [
        `${shortName(pod)} is past the end of its grace period: ${root}.`,
        held && !root.includes('finalizer') && `It also has ${finalizersOf(pod)}.`,
        ...aboutFinalizers(scan, pod).explanation,
        pod.owner?.kind === 'StatefulSet' && 'Its StatefulSet starts no replacement until it is gone.',
        says('Kubernetes', error, 'Event'),
      ],
      advice: [webhookAdvice(error), advice],
      harm: held
        ? 'Do not remove a finalizer whose controller still runs: that skips its clean-up. A force delete does not get past a finalizer.'
        : 'Do not force-delete it while a process or a mount may be left: its replacement would run beside it, on the same data.',
      evidence: [evidence('Finalizers', pod.finalizers.join(', '))],
    };
  },
});
