import { isReady } from '../../facts/nodes.ts';
import { hasRunningContainer, isTerminating, whyEnded } from '../../facts/pods.ts';
import { claimsOf, isInUseOn, volumeOf } from '../../facts/volumes.ts';
import type { NodeRecord, PodRecord } from '../../cluster/records/index.ts';
import { isFound, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../model/duration.ts';
import { shortName } from '../../model/ref.ts';
import { listed } from '../../model/words.ts';
import { DELETE_PODS, type Fix } from '../fix.ts';
import { existing, named, read, withhold } from '../guard.ts';
import { progressOf } from '../progress.ts';
import { targetOf } from '../steps.ts';

export const forceDeletePod: Fix<'force-delete-pod'> = {
  id: 'force-delete-pod',
  reference: {
    risk: 'high',
    does: 'Deletes a terminating pod with no grace period.',
    onlyIf: 'Its node is Ready, no container is running, none of its volumes is in use there, and it has no finalizer.',
    workedWhen: 'It is gone.',
  },
  rules: [DELETE_PODS],
  deadline: MINUTE,

  plan(view, subject) {
    const name = shortName(subject);
    const pod = existing(view.get('Pod', subject.name, subject.namespace), `Pod ${name}`);
    if (!isTerminating(pod)) withhold(`${name} is not being deleted.`);
    if (pod.finalizers.length > 0) {
      withhold(`${name} is held by ${listed(pod.finalizers)}, and a force delete cannot get past a finalizer.`);
    }
    const node = pod.nodeName ? read(view.get('Node', pod.nodeName), `Node ${pod.nodeName}`) : 'absent';
    if (node === 'absent' || !isReady(node)) withhold(`${name} has no Ready node to confirm that it has stopped.`);
    if (hasRunningContainer(pod)) {
      withhold(
        `A container of ${name} is still running. A force delete would not stop it, and a second copy could start.`,
      );
    }
    checkUnmounted(view, pod, node);
    return {
      risk: 'high',
      label: 'Force delete',
      title: `Force delete ${name}`,
      summary: `Removes ${name} from the API without waiting for ${node.name}, which reports no container of it running.`,
      steps: [
        {
          verb: 'delete',
          gracePeriodSeconds: 0,
          target: targetOf(pod),
          text: `Delete ${name} with no grace period`,
          note: whyEnded(pod),
        },
      ],
      removes: [pod],
      warnings: [
        `What the kubelet could not tear down, such as the pod's network or a file share, stays on ${node.name}.`,
      ],
      namespaces: [pod.namespace ?? ''],
    };
  },

  worked: progressOf,
};

function checkUnmounted(view: View, pod: PodRecord, node: NodeRecord): void {
  const mounted = claimsOf(view, pod)
    .map((claim) => volumeOf(view, claim))
    .map((volume) => read(volume, `The volumes of pod ${shortName(pod)}`))
    .filter(isFound)
    .filter((volume) => isInUseOn(node, volume));
  if (mounted.length === 0) return;
  withhold(
    `${node.name} still has ${named(mounted)} in use. A force delete would not unmount it, only hide that it is stuck.`,
  );
}
