// A new pod is Ready, and a webhook fails open, whether or not that helps. Only what waited shows a cure.
import { podsOfOwner } from '../cluster/indexes.ts';
import { Node, PersistentVolumeClaim, Pod, VolumeAttachment } from '../cluster/kinds.ts';
import type { Meta } from '../cluster/records/meta.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import type { AttachmentRecord, ClaimRecord } from '../cluster/records/storage.ts';
import { ifFound, type View } from '../cluster/view.ts';
import type { Context } from '../diagnosis/engine/context.ts';
import { vertexOf } from '../diagnosis/engine/graph.ts';
import { nameOf } from '../diagnosis/engine/vertex.ts';
import { isReady } from '../diagnosis/nodes/nodes.ts';
import { temporaryTaintOf } from '../diagnosis/nodes/temporary-taints.ts';
import { isLive, isStarting, isTerminating } from '../diagnosis/pods/pods.ts';
import { compareTimes } from '../lib/order.ts';
import type { Displaced, Plan, Progress } from '../model/plan.ts';
import { formatRef, plainRef } from '../model/ref.ts';
import { lookUp, withOutcome } from './progress.ts';
import { targetOf } from './steps.ts';

const MAX_AWAITED = 5;

/** For a plan that has worked only once these have gone on. */
export function unblocking(waiters: readonly (Meta & { readonly resource?: string })[]): Pick<Plan, 'unblocks'> {
  const unblocks = waiters.slice(0, MAX_AWAITED).map((waiter): Displaced => {
    const { kind, owner, deletedAt } = waiter;
    return kind === Pod.name && owner?.controller && deletedAt === undefined
      ? { ...targetOf(waiter), controller: plainRef(owner) }
      : targetOf(waiter);
  });
  return unblocks.length > 0 ? { unblocks } : {};
}

export function onceUnblocked(context: Context, { unblocks = [] }: Plan, progress: Progress): Progress {
  return unblocks.reduce((sum, waiter) => {
    const name = nameWaiter(context.view, waiter);
    return withOutcome(sum, hasGoneOn(context, waiter) && `${name} has gone on`, `${name} still waits`);
  }, progress);
}

function hasGoneOn(context: Context, waiter: Displaced): boolean {
  const { view } = context;
  const object = lookUp(view, waiter);
  if (object === 'unread') return false;
  if (object === 'absent') return hasSuccessorStarted(view, waiter);
  if (object.deletedAt !== undefined) return false;
  switch (waiter.kind) {
    case Pod.name:
      return (object as PodRecord).phase === 'Failed'
        ? hasSuccessorStarted(view, waiter)
        : !isStarting(object as PodRecord);
    case Node.name:
      return isReady(object as NodeRecord) && !temporaryTaintOf(context, object as NodeRecord)?.known.startup;
    case PersistentVolumeClaim.name:
      return (object as ClaimRecord).phase === 'Bound';
    case VolumeAttachment.name:
      return (object as AttachmentRecord).attached;
    default:
      return vertexOf({ view, integrations: [] }, object).state?.health !== 'waiting';
  }
}

/** A pod that was deleted or rejected leaves its wait to the next that its controller makes. */
function hasSuccessorStarted(view: View, { controller }: Displaced): boolean {
  const pods = controller ? view.find(podsOfOwner, formatRef(controller)) : [];
  if (pods === 'unread') return false;
  const [newest] = pods
    .filter((pod) => !isTerminating(pod))
    .sort((a, b) => compareTimes(b.createdAt, a.createdAt) || Number(isLive(b)) - Number(isLive(a)));
  return newest?.phase !== 'Failed' && !pods.some(isStarting);
}

/** An attachment's name is a hash, which tells people nothing. */
function nameWaiter(view: View, waiter: Displaced): string {
  if (waiter.kind !== VolumeAttachment.name) return nameOf(waiter);
  const attachment = ifFound(view.get(VolumeAttachment, waiter.name));
  if (!attachment) return 'A detach';
  const { deletedAt, volumeName = 'a volume', nodeName } = attachment;
  return deletedAt === undefined
    ? `The attach of ${volumeName} to ${nodeName}`
    : `The detach of ${volumeName} from ${nodeName}`;
}
