import { PersistentVolumeClaim, Pod } from '../../cluster/kinds.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { ResourceRecord } from '../../cluster/records/resources.ts';
import type { ClaimRecord } from '../../cluster/records/storage.ts';
import { ifFound, known, lookUpRef } from '../../cluster/view.ts';
import { latest } from '../../lib/order.ts';
import { operatedAs } from '../engine/resources.ts';
import { errorsOf } from '../engine/statements.ts';
import type { Edge, Scan, State } from '../engine/vertex.ts';
import { hasRunningContainer, isOnLiveNode, isOverdue } from '../pods/pods.ts';
import { holdersOf } from '../volumes/volumes.ts';
import { shortfallOf } from '../workloads/states.ts';
import { workloadRecord } from '../workloads/workloads.ts';
import { type Admission, type BlockingWebhook, hasRecovered, webhookBlocking, webhookCalledIn } from './webhooks.ts';

/** The request that has to pass admission before the object can move on. */
function requestOf(scan: Scan, object: Meta): Admission | undefined {
  const { view } = scan;
  const { namespace, labels, finalizers } = object;
  if (object.deletedAt === undefined) {
    const workload = ifFound(workloadRecord(view, object));
    const shortfall = workload && shortfallOf(scan, workload);
    return shortfall && (shortfall.refusal ? webhookCalledIn(shortfall.refusal) : !workload.stateful)
      ? { operation: 'CREATE', kind: Pod, namespace, labels: workload.template.labels }
      : undefined;
  }
  const kind = view.kinds.find(({ name }) => name === object.kind);
  if (object.kind === Pod.name) {
    const pod = object as PodRecord;
    if (!isOverdue(view, pod) || hasRunningContainer(pod) || !isOnLiveNode(view, pod)) return undefined;
    if (finalizers.length === 0) return { operation: 'DELETE', kind: Pod, namespace, labels };
  }
  // A claim that a pod still uses is not about to be updated.
  const inUse = object.kind === PersistentVolumeClaim.name && known(holdersOf(view, object as ClaimRecord)).length > 0;
  return kind && finalizers.length > 0 && !inUse ? { operation: 'UPDATE', kind, namespace, labels } : undefined;
}

/** The webhook that made an object's controller give up, and that is no longer in its way. */
export function recoveredWebhookOf(scan: Scan, object: Meta): string | undefined {
  const error = errorsOf(scan.view, object).find(webhookCalledIn);
  const resource = object as ResourceRecord;
  if (!error || !operatedAs(scan, object)?.hasGivenUp?.(resource)) return undefined;
  const failedAt = latest(resource.conditions.map(({ since }) => since)) ?? Infinity;
  return hasRecovered(scan, error, failedAt) ? webhookCalledIn(error) : undefined;
}

/** The webhook that refuses what a waiting object needs, and the error that says so. */
export function webhookInTheWay(
  scan: Scan,
  object: Meta,
  { since }: State,
): (BlockingWebhook & { error?: string }) | undefined {
  const last = errorsOf(scan.view, object).find(webhookCalledIn);
  const error = last && !recoveredWebhookOf(scan, object) ? last : undefined;
  const webhook = webhookBlocking(scan, requestOf(scan, object), { error, since });
  return webhook && { ...webhook, error: error?.includes(webhook.webhook.name) ? error : undefined };
}

/** An operator puts its finalizer on what it makes too, and takes it off as it cleans up the owner. */
function heldOwnerOf({ view }: Scan, { owner, finalizers, deletedAt }: Meta): Meta | undefined {
  const parent = owner && deletedAt !== undefined ? ifFound(lookUpRef(view, owner)) : undefined;
  const isShared = (name: string): boolean => name !== 'foregroundDeletion' && finalizers.includes(name);
  return parent?.deletedAt !== undefined && parent.finalizers.some(isShared) ? parent : undefined;
}

export function edgesToWebhook(scan: Scan, object: Meta, state: State): Edge[] {
  const owner = heldOwnerOf(scan, object);
  const {
    configuration: on,
    webhook,
    lifted,
  } = webhookInTheWay(scan, object, state) ?? (owner && webhookInTheWay(scan, owner, state)) ?? {};
  const reason = `the webhook ${webhook?.name} ${lifted ? 'refused its last try' : 'refuses it'}`;
  return on ? [{ on, reason, since: state.since }] : [];
}
