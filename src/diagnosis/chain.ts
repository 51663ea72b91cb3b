import type { View } from '../cluster/view.ts';
import { isEvicted } from '../facts/pods.ts';
import { WORKLOAD_KINDS } from '../facts/workloads.ts';
import type { Link } from '../model/incident.ts';
import { formatRef } from '../model/ref.ts';
import type { Scan } from '../scanners/hooks.ts';
import { nameOf } from '../waits/wait.ts';
import { podOf, worstFirst } from './affected.ts';
import type { Problem } from './fold.ts';
import type { Waiter } from './follow.ts';

function stateOf(view: View, { ref, wait }: Waiter): string {
  const pod = podOf(view, ref);
  if (wait || !pod) return wait?.state ?? 'waits';
  if (isEvicted(pod)) return 'was evicted';
  return pod.ready ? 'is still running' : 'is not ready';
}

/** The links from what hurts most down to the subject of a root, where the scanner's own chain takes over. */
export function linksAbove({ view }: Scan, { waiters, roots }: Problem): Link[] {
  const [oldest] = roots;
  const members = new Set(waiters);
  const subjects = new Set(roots.map(({ symptom }) => formatRef(symptom.subject)));
  const isRoot = (waiter: Waiter): boolean => subjects.has(formatRef(waiter.ref));
  // A scanner tells the story of its oldest root, so the chain should lead there.
  const leadsOn = (waiter: Waiter): boolean =>
    waiter.roots.some(({ symptom }) => symptom.subject === oldest.symptom.subject);
  const ownRoot = (waiter: Waiter): boolean => waiter.roots.some(({ scanner }) => scanner === oldest.scanner);
  // A pod's own story says more than its workload's.
  const repeats = (waiter: Waiter): boolean =>
    waiter.waitsOn.every(({ edge, waiter: next }) => isRoot(next) && ['Pod', 'ReplicaSet'].includes(edge.on.kind)) &&
    WORKLOAD_KINDS.some(({ name }) => name === waiter.ref.kind);
  const above = waiters.filter(
    (each) => each.waitsOn.length > 0 && each.ref.kind !== 'VolumeAttachment' && !isRoot(each) && !repeats(each),
  );
  const ranked = worstFirst(view, above.filter(ownRoot), ({ ref }) => ref);
  let waiter = oldest.symptom.subject.kind === 'Node' ? ranked[0] : (ranked.find(leadsOn) ?? ranked[0]);
  const links: Link[] = waiter ? [{ text: `${nameOf(waiter.ref)} ${stateOf(view, waiter)}` }] : [];
  while (waiter && !isRoot(waiter)) {
    members.delete(waiter);
    const onward: Waiter['waitsOn'] = waiter.waitsOn.filter((each) => members.has(each.waiter) && ownRoot(each.waiter));
    const next: Waiter['waitsOn'][number] | undefined = onward.find((each) => leadsOn(each.waiter)) ?? onward[0];
    if (next) links.push({ text: next.edge.reason });
    waiter = next?.waiter;
  }
  return links;
}
