import { podsOfOwner } from '../cluster/indexes.ts';
import { DaemonSet, Pod, StatefulSet } from '../cluster/kinds.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { ifFound, known, type Listing, type View } from '../cluster/view.ts';
import { nameOf } from '../diagnosis/engine/vertex.ts';
import { isFinished, isLive, isTerminating } from '../diagnosis/pods/pods.ts';
import { type Displaced, lastHeartbeat, type Plan, type Progress, type Successor } from '../model/plan.ts';
import { formatRef, plainRef, type Ref, shortName } from '../model/ref.ts';
import { read, sorted } from './guard.ts';
import { progressOf, withOutcome } from './progress.ts';
import { targetOf } from './steps.ts';

/** Other pods of a dead node were replaced long ago: only these wait for the old pod or its disk. */
export function displacedPod(pod: PodRecord): Displaced {
  const { owner, claims } = pod;
  const waits = owner?.kind === 'StatefulSet' || (claims.length > 0 && owner?.kind !== 'DaemonSet');
  if (!owner?.controller || !waits || isFinished(pod)) return targetOf(pod);
  return { ...targetOf(pod), controller: plainRef(owner) };
}

/** Adds which of the displaced pods run again elsewhere. They do not decide whether the fix worked. */
export function withReplacements(view: View, plan: Plan, progress: Progress): Progress {
  const running = new Set<PodRecord>();
  const awaited: string[] = [];
  for (const pod of plan.displaces) {
    if (!pod.controller) continue;
    const replacement = successorsOf(view, plan, pod, pod.controller).find(
      (each) => each.phase === 'Running' && !isTerminating(each) && each.uid !== pod.uid && !running.has(each),
    );
    if (replacement) running.add(replacement);
    else awaited.push(`No replacement for ${shortName(pod)} is running yet`);
  }
  const started = [...running].map((pod) => `${shortName(pod)} is running on ${pod.nodeName}`);
  return {
    ...progress,
    seen: [...progress.seen, ...started],
    pending: [...progress.pending, ...awaited],
    settling: awaited.length > 0,
  };
}

function successorsOf(view: View, plan: Plan, pod: Displaced, controller: Ref): PodRecord[] {
  if (controller.kind === 'StatefulSet') {
    const namesake = ifFound(view.get(Pod, pod.name, pod.namespace));
    return namesake ? [namesake] : [];
  }
  // Siblings from before the node died replace nothing.
  const siblings = known(view.find(podsOfOwner, formatRef(controller)));
  const diedAt = Math.floor((lastHeartbeat(plan) ?? 0) / 1000) * 1000;
  return sorted(
    siblings.filter(({ createdAt = 0, nodeName }) => createdAt >= diedAt && nodeName !== plan.subject.name),
  );
}

export function successorsLike(view: View, { controller, name, nodeName, except }: Successor): Listing<PodRecord> {
  const pods = view.find(podsOfOwner, formatRef(controller));
  const matches = (pod: PodRecord): boolean =>
    (name ?? pod.name) === pod.name && (nodeName ?? pod.nodeName) === pod.nodeName && !except.includes(pod.uid);
  return pods === 'unread' ? pods : pods.filter(matches);
}

/** How to recognize the pod that this controller will make in place of one. */
export function awaitedSuccessor(view: View, pod: PodRecord, controller: Ref): Successor {
  const like = {
    controller,
    ...(controller.kind === StatefulSet.name && { name: pod.name }),
    ...(controller.kind === DaemonSet.name && { nodeName: pod.nodeName }),
    except: [],
  };
  const before = read(successorsLike(view, like), `The pods of ${nameOf(controller)}`);
  return { ...like, except: before.map(({ uid }) => uid).sort() };
}

/** A plan that has a `successor` has worked only once that is ready. */
export function replacementProgress(view: View, plan: Plan): Progress {
  const deleted = progressOf(view, plan);
  const { successor, subject } = plan;
  if (!successor) return deleted;
  const ready = known(successorsLike(view, successor)).find((pod) => pod.ready && isLive(pod));
  const pending = `No replacement for ${shortName(subject)} is ready yet`;
  return withOutcome(deleted, ready && `The new pod ${shortName(ready)} is ready`, pending);
}
