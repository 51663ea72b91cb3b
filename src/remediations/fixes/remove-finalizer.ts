import { whyEnded } from '../../facts/pods.ts';
import type { Meta, NodeRecord, PodRecord } from '../../cluster/records/index.ts';
import type { View } from '../../cluster/view.ts';
import { MINUTE } from '../../model/duration.ts';
import type { PatchOperation, Risk, Step } from '../../model/plan.ts';
import { shortName } from '../../model/ref.ts';
import { count, listed } from '../../model/words.ts';
import { ATTACHER_FINALIZER, isNamed, type KnownFinalizer, NODE_FINALIZERS, POD_FINALIZERS } from '../finalizers.ts';
import { type Draft, type Fix, type InScope, PATCH_NODES } from '../fix.ts';
import { attempt, existing, GuardFailed, named, needless, read, withhold } from '../guard.ts';
import { describeAttachment, orphansOf } from '../orphans.ts';
import { progressOf } from '../progress.ts';
import { expecting, patch, sameReadiness } from '../steps.ts';
import { vouchForMachine } from '../vouch.ts';

const LABEL = 'Remove finalizer';
const NO_UNDO = 'A finalizer cannot be put back on an object that is being deleted.';

export const removeFinalizer: Fix<'remove-finalizer'> = {
  id: 'remove-finalizer',
  reference: {
    risk: 'by finalizer',
    does: 'Removes one named finalizer from a deleted object.',
    onlyIf:
      'It is a known finalizer, and its owner is proven gone. Age is no proof, nor is an API that the cluster does not serve.',
    workedWhen: 'That finalizer is gone.',
  },
  rules: [
    PATCH_NODES,
    { apiGroups: [''], resources: ['pods'], verbs: ['patch'] },
    { apiGroups: ['storage.k8s.io'], resources: ['volumeattachments'], verbs: ['patch'] },
  ],
  deadline: MINUTE,

  plan(view, subject, inScope) {
    const { kind, name, namespace } = subject;
    if (kind === 'Pod') return fromPod(view, existing(view.get('Pod', name, namespace), `Pod ${shortName(subject)}`));
    const node = read(view.get('Node', name), `Node ${name}`);
    if (node === 'absent') return fromAttachments(view, name, inScope);
    if (!inScope(node)) withhold(`A node named ${name} has joined the cluster since this was requested.`);
    return fromNode(view, node);
  },

  worked: progressOf,
};

function fromNode(view: View, node: NodeRecord): Draft | undefined {
  if (node.deletedAt === undefined) withhold(`${node.name} is not being deleted.`);
  const proven = firstProven(view, node, NODE_FINALIZERS);
  if (!proven) return undefined;
  const { finalizer, risk, because } = proven;
  // Once a Node is gone, Kubernetes deletes the pods that were bound to it.
  const pods = read(view.find('podsOnNode', node.name), `The pods on ${node.name}`);
  return {
    risk,
    label: LABEL,
    title: `Remove ${finalizer} from ${node.name}`,
    summary: `${because}, so nothing else will remove this finalizer. Without it, the deletion of ${node.name} can finish.`,
    steps: [removal(node, finalizer, node.name, sameReadiness(node))],
    removes: pods,
    warnings: [NO_UNDO, ...(pods.length > 0 ? [`These pods go with the node: ${named(pods)}.`] : [])],
    vouch: vouchForMachine(view, node, `the machine of ${node.name} is gone`),
  };
}

function fromPod(view: View, pod: PodRecord): Draft | undefined {
  const name = shortName(pod);
  if (pod.deletedAt === undefined) withhold(`${name} is not being deleted.`);
  const proven = firstProven(view, pod, POD_FINALIZERS);
  if (!proven) return undefined;
  const { finalizer, risk, because } = proven;
  return {
    risk,
    label: LABEL,
    title: `Remove ${finalizer} from ${name}`,
    summary: `${because}, so nothing else will remove this finalizer. Without it, the deletion of ${name} can finish.`,
    steps: [{ ...removal(pod, finalizer, name, [expecting('/status/phase', pod.phase)]), note: whyEnded(pod) }],
    removes: [pod],
    warnings: [NO_UNDO],
    namespaces: [pod.namespace ?? ''],
  };
}

function fromAttachments(view: View, name: string, inScope: InScope): Draft | undefined {
  const attachments = orphansOf(view, name, inScope);
  const tried = attachments.map((attachment) => ({
    attachment,
    result: attempt(() => firstProven(view, attachment, [ATTACHER_FINALIZER])),
  }));
  const proven = tried.flatMap(({ attachment, result }) =>
    result && !(result instanceof GuardFailed) ? [{ attachment, ...result }] : [],
  );
  const [first] = proven;
  if (!first) throw tried.find(({ result }) => result)?.result ?? needless(`No finalizer holds ${name}'s attachments.`);
  const volumes = listed(proven.map(({ attachment }) => attachment.volumeName ?? attachment.name));
  return {
    risk: first.risk,
    label: LABEL,
    title: `Let go of ${count(proven.length, 'attachment')} of ${name}`,
    summary: `${first.because}. This makes Kubernetes believe that the disks are detached. The storage system is not told.`,
    steps: proven.map(({ attachment, finalizer }) => removal(attachment, finalizer, describeAttachment(attachment))),
    warnings: [
      'A disk that is in fact still attached can end up on two machines, with no record of the first.',
      NO_UNDO,
    ],
    vouch: {
      statement: `The storage system shows ${proven.length > 1 ? 'every disk' : 'the disk'} detached from ${name}`,
      name,
      howToCheck: `In the storage system's own console or CLI, look up the disk of ${volumes} by its volumeHandle. It must list no attachment to ${name}; detach it there if it does.`,
    },
  };
}

interface Proven {
  readonly finalizer: string;
  readonly risk: Risk;
  readonly because: string;
}

function firstProven<T extends Meta>(view: View, object: T, table: readonly KnownFinalizer<T>[]): Proven | undefined {
  const { finalizers } = object;
  if (finalizers.length === 0) return undefined;
  let failure: GuardFailed | undefined;
  for (const finalizer of finalizers) {
    const known = table.find((each) => isNamed(each, finalizer));
    if (!known) continue;
    const because = attempt(() => known.prove(view, object));
    if (typeof because === 'string') return { finalizer, risk: known.risk, because };
    failure ??= because;
  }
  throw failure ?? withhold(`stuckbot cannot prove that the owner of ${listed(finalizers)} is gone.`);
}

function removal(object: Meta, finalizer: string, name: string, guards: readonly PatchOperation[] = []): Step {
  const path = `/metadata/finalizers/${object.finalizers.indexOf(finalizer)}`;
  return patch(object, { type: 'remove-finalizer', finalizer }, `Remove ${finalizer} from ${name}`, [
    ...guards,
    expecting(path, finalizer),
    { op: 'remove', path },
  ]);
}
