import { StatefulSet } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { ifFound, isFound } from '../../cluster/view.ts';
import type { Context } from '../../diagnosis/engine/context.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { staysWithNode } from '../../diagnosis/pods/pods.ts';
import { claimsOf, isSingleNode, volumeOf } from '../../diagnosis/volumes/volumes.ts';
import { groupBy } from '../../lib/order.ts';
import { shortName } from '../../model/ref.ts';
import { named, withhold } from '../guard.ts';
import { cannotTerminate } from '../node-faults.ts';
import { type Guard, stoppedBy } from './proposal.ts';

/** No plan deletes a pod that would stay Terminating, if its successor must wait for it to go. */
export const canItStop: Guard = (context, proposal) => {
  // A power cut needs no kubelet.
  if (proposal.steps.some(({ verb }) => verb === 'power')) return {};
  const lingering = stoppedBy(context.view, proposal).filter(
    (pod) => !staysWithNode(pod) && cannotTerminate(context, pod),
  );
  for (const pod of lingering) checkNeedNotGo(context, pod);
  return {
    warnings: [...groupBy(lingering, ({ nodeName }) => nodeName)].map(
      ([node, pods]) => `${named(pods)} will stay Terminating until ${node} can remove pods again.`,
    ),
  };
};

/** A pod keeps its name and its mounts until it has terminated. */
export function checkNeedNotGo({ view }: Context, pod: PodRecord): void {
  const stays = `${pod.nodeName} cannot tear down the sandbox of ${shortName(pod)}, so the pod would stay Terminating`;
  if (pod.owner?.kind === StatefulSet.name) withhold(`${stays}, and its StatefulSet would not replace it.`);
  const kept = claimsOf(view, pod)
    .filter(isFound)
    .find((claim) => isSingleNode(ifFound(volumeOf(view, claim)) ?? claim));
  if (kept) withhold(`${stays} and keep ${nameOf(kept)}.`);
}
