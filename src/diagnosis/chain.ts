import { VolumeAttachment } from '../cluster/kinds.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { ifFound, isFound, type View } from '../cluster/view.ts';
import { isStarting } from '../facts/pod-states.ts';
import { isEvicted, isTerminating } from '../facts/pods.ts';
import { needsOf } from '../facts/volume-needs.ts';
import { claimsOf, volumeOf } from '../facts/volumes.ts';
import type { Link } from '../model/incident.ts';
import { type Ref, shortName } from '../model/ref.ts';
import type { Scan } from '../scanners/hooks.ts';
import { volumeLabel } from '../scanners/wording.ts';
import { podOf, worstFirst } from './affected.ts';
import type { Problem, Waiter } from './fold.ts';

function podState(pod: PodRecord): string {
  if (isTerminating(pod)) {
    return pod.owner?.kind === 'StatefulSet' ? 'cannot terminate, so it gets no replacement' : 'cannot terminate';
  }
  if (isEvicted(pod)) return 'was evicted';
  if (isStarting(pod)) return pod.nodeName ? 'cannot start' : 'cannot be scheduled';
  return pod.ready ? 'is still running' : 'is not ready';
}

/** How a pod comes to wait on the next object. */
function podWait(scan: Scan, pod: PodRecord, next: Ref): string {
  if (next.kind === 'Node' && next.name === pod.nodeName) {
    const claim = isEvicted(pod) ? undefined : claimsOf(scan.view, pod).find(isFound);
    if (!claim) return `it ${isEvicted(pod) ? 'was' : 'is'} on ${next.name}`;
    return `its volume ${volumeLabel(claim, ifFound(volumeOf(scan.view, claim)))} is held by ${next.name}`;
  }
  const needs = needsOf(scan, pod);
  const need =
    needs.find(
      ({ claim, attachment, holds }) =>
        claim === next ||
        attachment === next ||
        holds.some((hold) => hold.attachment === next || hold.nodeName === next.name),
    ) ?? needs[0];
  const where = next.kind === 'Node' ? `, which is on ${next.name}` : '';
  return `waits for volume ${volumeLabel(need?.claim, need?.volume)}${where}`;
}

function stateOf(view: View, ref: Ref): string {
  const attachment = ref.kind === 'VolumeAttachment' ? ifFound(view.get(VolumeAttachment, ref.name)) : undefined;
  if (attachment) {
    const isNew = !attachment.attached && attachment.deletedAt === undefined;
    return `${isNew ? 'not yet attached' : 'still attached'} to ${attachment.nodeName}`;
  }
  if (ref.kind === 'Deployment') return `the rollout of ${shortName(ref)} has stalled`;
  const noun = { PersistentVolumeClaim: 'claim', PersistentVolume: 'volume' }[ref.kind] ?? ref.kind.toLowerCase();
  return `the ${noun} ${shortName(ref)} cannot finish deleting`;
}

/** The links from what hurts most down to the subject of a root, where the scanner's own chain takes over. */
export function linksAbove(scan: Scan, { waiters, roots }: Problem): Link[] {
  const members = new Set(waiters);
  const above = waiters.filter(({ ref, waitsOn }) => waitsOn.length > 0 && ref.kind !== 'VolumeAttachment');
  // A scanner tells the story of its oldest root, so the chain should lead there.
  const leadsOn = (waiter: Waiter): boolean => waiter.roots.includes(roots[0]);
  const ownRoot = ({ roots: reached }: Waiter): boolean => reached.some(({ scanner }) => scanner === roots[0].scanner);
  const ranked = worstFirst(scan.view, above.filter(ownRoot), ({ ref }) => ref);
  const texts: string[] = [];
  let waiter = roots[0].symptom.subject.kind === 'Node' ? ranked[0] : (ranked.find(leadsOn) ?? ranked[0]);
  while (waiter) {
    const onward: Waiter[] = waiter.waitsOn.filter((each) => members.has(each) && ownRoot(each));
    const next: Waiter | undefined = onward.find(leadsOn) ?? onward[0];
    if (!next) break;
    const pod = podOf(scan.view, waiter.ref);
    if (pod) texts.push(`${shortName(pod)} ${podState(pod)}`, podWait(scan, pod, next.ref));
    else texts.push(stateOf(scan.view, waiter.ref));
    waiter = next;
  }
  return texts.map((text) => ({ text }));
}
