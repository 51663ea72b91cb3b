import { lookUp, type Named, namedHost, namedMachine, namedNodeClaim } from '../facts/machines.ts';
import { isReady } from '../facts/nodes.ts';
import { isFinished } from '../facts/pods.ts';
import type { AttachmentRecord, NodeRecord, PodRecord } from '../cluster/records/index.ts';
import type { View } from '../cluster/view.ts';
import { MINUTE } from '../model/duration.ts';
import type { Risk } from '../model/plan.ts';
import { shortName } from '../model/ref.ts';
import { count } from '../model/words.ts';
import { read, withhold } from './guard.ts';

/** A finalizer that may be removed once its owner is shown to be gone. Age alone never shows that. */
export interface KnownFinalizer<T> {
  /** May end in `*`. */
  readonly name: string;
  readonly on: string;
  readonly risk: Risk;
  /** For the reference page. */
  readonly proof: string;
  /** Withholds the fix, or says why nothing else will remove the finalizer. */
  prove(view: View, object: T): string;
}

const DETACH_TIME = 10 * MINUTE;

export const NODE_FINALIZERS: readonly KnownFinalizer<NodeRecord>[] = [
  {
    name: 'metal3.io/capbm',
    on: 'Node',
    risk: 'medium',
    proof:
      'Not Ready, and no attachments. The Machine and the BareMetalHost that it names are both absent. A person vouches that the machine is gone.',
    prove(view, node) {
      checkVacated(view, node);
      checkAbsent(view, node, 'Machine', namedMachine(node));
      checkAbsent(view, node, 'BareMetalHost', namedHost(node));
      return 'Its Machine and its BareMetalHost are gone';
    },
  },
  {
    name: 'karpenter.sh/termination',
    on: 'Node',
    risk: 'medium',
    proof:
      'Not Ready, and no attachments. The NodeClaim that it names is absent. A person vouches that the machine is gone.',
    prove(view, node) {
      checkVacated(view, node);
      checkAbsent(view, node, 'NodeClaim', namedNodeClaim(node));
      return 'Its NodeClaim is gone';
    },
  },
];

export const ATTACHER_FINALIZER: KnownFinalizer<AttachmentRecord> = {
  name: 'external-attacher/*',
  on: 'VolumeAttachment',
  risk: 'high',
  proof:
    'Deleted 10 minutes ago or more, and its node is gone. A person vouches that the storage system shows the disk detached.',
  prove(view, { deletedAt, nodeName }) {
    if (deletedAt === undefined) withhold('No detach has been tried yet: the attachment must be deleted first.');
    if (view.now - deletedAt < DETACH_TIME) withhold('The driver has had less than 10 minutes to detach.');
    return `${nodeName} is gone, and the driver has failed to detach for over 10 minutes`;
  },
};

export const POD_FINALIZERS: readonly KnownFinalizer<PodRecord>[] = [
  {
    name: 'batch.kubernetes.io/job-tracking',
    on: 'Pod',
    risk: 'medium',
    proof: 'The pod has finished, and the Job that it names is absent.',
    prove(view, pod) {
      const { owner, labels, namespace } = pod;
      if (!isFinished(pod)) withhold(`${shortName(pod)} has not finished.`);
      // Deleting a Job can orphan its pods, which then name it only in a label.
      const job = owner?.kind === 'Job' ? owner.name : (labels['batch.kubernetes.io/job-name'] ?? labels['job-name']);
      if (!job) withhold(`${shortName(pod)} names no Job, so nothing proves that its Job is gone.`);
      if (read(view.get('Job', job, namespace), `Job ${job}`) !== 'absent') {
        withhold(`Job ${job} still exists, and needs the finalizer to count this pod.`);
      }
      return `Its Job ${job} is gone`;
    },
  },
];

export const FINALIZERS = [...NODE_FINALIZERS, ATTACHER_FINALIZER, ...POD_FINALIZERS];

export function isNamed({ name }: { readonly name: string }, finalizer: string): boolean {
  return name.endsWith('*') ? finalizer.startsWith(name.slice(0, -1)) : finalizer === name;
}

function checkVacated(view: View, node: NodeRecord): void {
  if (isReady(node)) withhold(`${node.name} is Ready, so its machine is not gone.`);
  const { length } = read(view.find('attachmentsOnNode', node.name), `The attachments of ${node.name}`);
  if (length > 0) withhold(`${node.name} still has ${count(length, 'attachment')}, which must be detached first.`);
}

function checkAbsent(view: View, node: NodeRecord, kind: string, owner: Named | undefined): void {
  if (!owner) withhold(`${node.name} names no ${kind}, so nothing proves that the finalizer's owner is gone.`);
  const what = `${kind} ${shortName(owner)}`;
  if (read(lookUp(view, owner), what) !== 'absent') {
    withhold(`${what} still exists, so the finalizer still has an owner.`);
  }
}
