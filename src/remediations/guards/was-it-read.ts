import { eventsOfObject, podsOfOwner } from '../../cluster/indexes.ts';
import { type Kind, reportedName } from '../../cluster/kind.ts';
import {
  ControlPlaneLease,
  MutatingWebhookConfiguration,
  Node,
  PersistentVolumeClaim,
  ResourceQuota,
  Service,
  ValidatingWebhookConfiguration,
} from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { View } from '../../cluster/view.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { machineKinds } from '../../diagnosis/nodes/node-activity.ts';
import { workloadRecord } from '../../diagnosis/workloads/workloads.ts';
import { distinct } from '../../lib/order.ts';
import { listed } from '../../lib/words.ts';
import type { Step } from '../../model/plan.ts';
import { formatRef, type Ref } from '../../model/ref.ts';
import { read } from '../guard.ts';
import { type Guard, stoppedBy } from './proposal.ts';

/** The optional kinds that show whether a write would be refused. */
const ADMISSION: readonly Kind[] = [
  MutatingWebhookConfiguration,
  ValidatingWebhookConfiguration,
  Service,
  ResourceQuota,
];

/**
 * The facts that guards ask take an unread kind for an empty one, so this makes sure of the kinds in which a danger
 * would show. It withholds the fix without one, and names any optional one that is missing.
 */
export const wasItRead: Guard = (context, proposal) => {
  const { view, onRequest } = context;
  const stopped = stoppedBy(view, proposal);
  // Only Events show that a pod's teardown is failing, or that an incident's PVC has just been resized.
  const steps = proposal.steps.filter(
    (step) => isForced(step) || (!onRequest && step.target.kind === PersistentVolumeClaim.name),
  );
  const objects: Ref[] = [...stopped, ...steps.map(({ target }) => target)];
  // All lookups come before any is judged, so that direct reads can be made side by side.
  const events = objects.map((object) => ({ object, answer: view.find(eventsOfObject, formatRef(object)) }));
  for (const pod of stopped) checkSurroundings(view, pod);
  for (const { object, answer } of events) read(answer, `The Events of ${nameOf(object)}`);
  const admission = stopped.length > 0 ? [...ADMISSION, ControlPlaneLease] : ADMISSION;
  const machines = proposal.steps.some(returnsNode) ? machineKinds(context).map(({ kind }) => kind) : [];
  return {
    warnings: [
      ...noteUnread(view, objects.length > 0 ? admission : [], 'a dead webhook or a full quota'),
      ...noteUnread(view, machines, 'a machine that is being removed'),
    ],
  };
};

function noteUnread(view: View, kinds: readonly Kind[], example: string): string[] {
  const unread = new Set(view.unread().map(({ kind }) => kind));
  const missing = distinct(kinds.map(reportedName)).filter((name) => unread.has(name));
  const line = `stuckbot could not read the kinds ${listed(missing, missing.length)}, so it has not checked what they would show, such as ${example}.`;
  return missing.length > 0 ? [line] : [];
}

function returnsNode(step: Step): boolean {
  return step.verb === 'power' ? step.state === 'on' : step.verb === 'patch' && step.change === 'uncordon';
}

function isForced(step: Step): boolean {
  return step.verb === 'delete' && step.gracePeriodSeconds === 0;
}

function checkSurroundings(view: View, { nodeName, owner }: PodRecord): void {
  if (nodeName) read(view.get(Node, nodeName), `Node ${nodeName}`);
  if (owner?.kind !== 'StatefulSet' && owner?.kind !== 'DaemonSet') return;
  // Their pods come back from a template that may have changed.
  read(workloadRecord(view, owner), nameOf(owner));
  read(view.find(podsOfOwner, formatRef(owner)), `The pods of ${nameOf(owner)}`);
}
