import { attachmentsOnNode, podsOnNode } from '../../cluster/indexes.ts';
import { Namespace, Node, PersistentVolume, PersistentVolumeClaim, Pod } from '../../cluster/kinds.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { kindOf, known, lookUpRef } from '../../cluster/view.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { isFinished, staysWithNode, whyEnded } from '../../diagnosis/pods/pods.ts';
import { MINUTE } from '../../lib/duration.ts';
import { matchesGlob } from '../../lib/glob.ts';
import { count, listed } from '../../lib/words.ts';
import type { Confirmation, PatchOperation, Risk, Step, Target } from '../../model/plan.ts';
import { type Ref, shortName } from '../../model/ref.ts';
import { removalConfirmation } from '../confirmation.ts';
import { podsDeletedWith } from '../dependents.ts';
import { abandonedFinalizer, checkOwnsNoData, removableFinalizers } from '../finalizers.ts';
import { type Draft, type Fix, type InScope, itsCause, patching } from '../fix.ts';
import { attempt, existing, GuardFailed, named, needless, read, withhold } from '../guard.ts';
import type { PlanContext, RemovableFinalizer } from '../hooks.ts';
import { describeAttachment, orphansOf } from '../orphans.ts';
import { progressOf } from '../progress.ts';
import { expecting, patch, sameReadiness } from '../steps.ts';

const LABEL = 'Remove finalizer';
const NO_UNDO = 'A finalizer cannot be put back on an object that is being deleted.';
/** Their finalizers protect data, or what is inside them. No config makes those removable. */
const PROTECTED = [PersistentVolumeClaim, PersistentVolume, Namespace].map(({ name }) => name);

export const removeFinalizer: Fix = {
  id: 'remove-finalizer',
  suits: {
    'node-deleting': itsCause,
    'attachment-orphaned': ({ cause }, { view }) =>
      known(view.find(attachmentsOnNode, cause.name)).some(({ deletedAt }) => deletedAt !== undefined) ? [cause] : [],
    'pod-deleting': itsCause,
    'object-deleting'({ cause }, context) {
      const object = lookUpRef(context.view, cause);
      return typeof object !== 'string' && object.finalizers.some((name) => ruleFor(context, object, name))
        ? [cause]
        : [];
    },
  },
  reference: {
    risk: 'by finalizer',
    does: 'Removes one named finalizer from a deleted object.',
    onlyIf:
      'It is a [known finalizer](#finalizers), or one that the config lists as `removable`, and its owner is proven gone. Age is no proof, nor is an API that the cluster does not serve.',
    workedWhen: 'That finalizer is gone.',
  },
  rules: [
    patching('', ['nodes'], ['metadata', 'finalizers']),
    patching('', ['pods'], ['metadata', 'finalizers']),
    patching('storage.k8s.io', ['volumeattachments'], ['metadata', 'finalizers']),
  ],
  deadline: MINUTE,

  plan(context, subject, inScope) {
    const { view } = context;
    const { kind, name, namespace } = subject;
    if (kind === 'Pod') return fromPod(context, existing(view.get(Pod, name, namespace), `Pod ${shortName(subject)}`));
    if (kind !== Node.name) return fromObject(context, subject);
    const node = read(view.get(Node, name), `Node ${name}`);
    if (node === 'absent') return fromAttachments(context, name, inScope);
    if (!inScope(node)) withhold(`A node named ${name} has joined the cluster since this was requested.`);
    return fromNode(context, node);
  },

  worked: progressOf,
};

function fromNode(context: PlanContext, node: NodeRecord): Draft | undefined {
  if (node.deletedAt === undefined) withhold(`${node.name} is not being deleted.`);
  const proven = firstProven(context, node);
  if (!proven) return undefined;
  const { finalizer, risk, because } = proven;
  // Once a Node is gone, Kubernetes deletes the pods that were bound to it.
  const pods = read(context.view.find(podsOnNode, node.name), `The pods on ${node.name}`);
  // That lets their replacements start, just as a fence does.
  const unfinished = pods.filter((pod) => !isFinished(pod) && !staysWithNode(pod));
  const vouch = removalConfirmation(context, node);
  return {
    risk: unfinished.length > 0 ? 'high' : risk,
    label: LABEL,
    title: `Remove ${finalizer} from ${node.name}`,
    summary: `${because}, so nothing else will remove this finalizer. Without it, the deletion of ${node.name} can finish.`,
    why: 'Nothing else will remove it, and the node cannot go until it is removed.',
    steps: [removal(node, finalizer, node.name, sameReadiness(node))],
    removes: pods,
    warnings: [NO_UNDO, ...(pods.length > 0 ? [`These pods go with the node: ${named(pods)}.`] : [])],
    vouch: proven.cleanUp ? { ...vouch, statement: `${vouch.statement}, and ${cleanUpStatement(finalizer)}` } : vouch,
  };
}

function fromPod(context: PlanContext, pod: PodRecord): Draft | undefined {
  const name = shortName(pod);
  if (pod.deletedAt === undefined) withhold(`${name} is not being deleted.`);
  const proven = firstProven(context, pod);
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
    vouch: cleanUpConfirmation(pod, proven),
    namespaces: [pod.namespace ?? ''],
  };
}

function fromObject(context: PlanContext, subject: Ref): Draft | undefined {
  const { view } = context;
  const name = nameOf(subject);
  if (PROTECTED.includes(subject.kind)) withhold(`stuckbot never removes the finalizer of a ${subject.kind}.`);
  const object = existing(lookUpRef(view, subject), name);
  if (object.deletedAt === undefined) withhold(`${name} is not being deleted.`);
  const proven = firstProven(context, object);
  if (!proven) return undefined;
  const { finalizer, risk, because } = proven;
  checkOwnsNoData(context, object);
  const kind = kindOf(view, object);
  const resource = kind && (kind.custom || kind.generic) ? kind.id : undefined;
  return {
    risk,
    label: LABEL,
    title: `Remove ${finalizer} from ${name}`,
    summary: `${because}, so nothing else will remove this finalizer. Without it, the deletion of ${name} can finish.`,
    steps: [removal({ ...object, resource }, finalizer, name)],
    removes: podsDeletedWith(view, object),
    warnings: [
      'Kubernetes then deletes every object that it owns, also of kinds that stuckbot does not read.',
      NO_UNDO,
    ],
    vouch: cleanUpConfirmation(object, proven),
    namespaces: object.namespace ? [object.namespace] : [],
  };
}

function cleanUpStatement(finalizer: string): string {
  return `the clean-up of ${finalizer} is done or not wanted`;
}

function cleanUpConfirmation({ name }: Meta, { finalizer, cleanUp }: Proven): Confirmation | undefined {
  if (!cleanUp) return undefined;
  return {
    statement: cleanUpStatement(finalizer),
    name,
    howToCheck: `The finalizer ${cleanUp}. That will not happen now. Do it by hand first, or make sure that nobody needs it. Check too that its controller does not run outside the cluster.`,
  };
}

function fromAttachments(context: PlanContext, name: string, inScope: InScope): Draft | undefined {
  const attachments = orphansOf(context.view, name, inScope);
  const tried = attachments.map((attachment) => ({
    attachment,
    result: attempt(() => firstProven(context, attachment)),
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
    title: `Remove the finalizer from ${count(proven.length, 'attachment')} of ${name}`,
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
  readonly cleanUp?: string;
}

/** A rule for the object's own kind wins over the config's, so that the config cannot weaken a proof. */
function ruleFor(context: PlanContext, object: Meta, finalizer: string): RemovableFinalizer | undefined {
  const rules = removableFinalizers(context).filter(({ name }) => matchesGlob(name, finalizer));
  return (
    rules.find(({ on }) => on === object.kind) ??
    rules.find(({ on }) => on === undefined) ??
    abandonedFinalizer(context, object, finalizer)
  );
}

function firstProven(context: PlanContext, object: Meta): Proven | undefined {
  const { finalizers } = object;
  if (finalizers.length === 0) return undefined;
  let failure: GuardFailed | undefined;
  for (const finalizer of finalizers) {
    const known = ruleFor(context, object, finalizer);
    if (!known) continue;
    const because = attempt(() => known.prove(context, object));
    if (typeof because === 'string') return { finalizer, risk: known.risk, because, cleanUp: known.cleanUp };
    failure ??= because;
  }
  throw failure ?? withhold(`stuckbot cannot prove that the owner of ${listed(finalizers)} is gone.`);
}

function removal(object: Meta & Target, finalizer: string, name: string, guards: readonly PatchOperation[] = []): Step {
  const path = `/metadata/finalizers/${object.finalizers.indexOf(finalizer)}`;
  return patch(object, {
    change: 'remove-finalizer',
    text: `Remove ${finalizer} from ${name}`,
    operations: [...guards, expecting(path, finalizer), { op: 'remove', path }],
    goal: { text: `free of ${finalizer}`, lacks: { finalizers: [finalizer] } },
  });
}
