import { type Kind, resourceOf } from '../cluster/kind.ts';
import type { Meta } from '../cluster/records/meta.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import { evictionOf, kubectl, kubectlAddress, shellQuote } from '../model/kubectl.ts';
import type { Goal, PatchOperation, Step, Target, TemplateSource } from '../model/plan.ts';
import { shortName } from '../model/ref.ts';

export const GONE: Goal = { text: 'gone' };

export function targetOf({ kind, namespace, name, uid, resource }: Target): Target {
  return { kind, ...(namespace && { namespace }), name, uid, ...(resource && { resource }) };
}

/** Makes the API server reject the whole patch unless the field still has this value. `null` stands for no field. */
export function expecting(path: string, value: unknown): PatchOperation {
  return { op: 'test', path, value };
}

export interface Patch<R> extends Pick<Step, 'text' | 'note'> {
  readonly change: string;
  readonly operations: readonly PatchOperation[];
  readonly goal: Goal<R>;
  readonly template?: TemplateSource;
  /** Only where kubectl has a shorter way than `patch --type=json`. */
  readonly kubectl?: string;
}

/** The patch is rejected if the object has been replaced by one of the same name. */
export function patch<R extends Meta>(object: R, step: Patch<R>): Step {
  const target = targetOf(object);
  const operations = [expecting('/metadata/uid', object.uid), ...step.operations];
  const command = kubectl('patch', ...kubectlAddress(target), '--type=json', '-p', JSON.stringify(operations));
  return { verb: 'patch', target, kubectl: command, ...step, operations };
}

export function deletion(object: Meta, step: Pick<Step, 'text' | 'note'> & { readonly force?: true }): Step {
  const { force, ...wording } = step;
  const target = targetOf(object);
  const command = kubectl('delete', ...kubectlAddress(target), ...(force ? ['--grace-period=0', '--force'] : []));
  return { verb: 'delete', target, ...wording, kubectl: command, goal: GONE, ...(force && { gracePeriodSeconds: 0 }) };
}

/** The object stays until all that it owns is gone. */
export function cascadingDeletion(object: Meta, step: Pick<Step, 'text' | 'note'>): Step {
  const target = targetOf(object);
  const command = kubectl('delete', ...kubectlAddress(target), '--cascade=foreground');
  return { verb: 'delete', target, ...step, kubectl: command, goal: GONE, propagationPolicy: 'Foreground' };
}

export function eviction(pod: Meta): Step {
  const target = targetOf(pod);
  // kubectl has no verb that evicts one pod, and `delete` would ignore its PDB.
  const create = kubectl('create', '--raw', `/api/v1/namespaces/${pod.namespace}/pods/${pod.name}/eviction`, '-f', '-');
  const command = `printf %s ${shellQuote(JSON.stringify(evictionOf(target)))} | ${create}`;
  return { verb: 'evict', target, text: `Evict ${shortName(pod)}`, kubectl: command, goal: GONE };
}

/**
 * Makes a step wait until those before it have had their effect, which `condition` puts in words, as in "the PVC is
 * gone". A run that has not seen that by the fix's deadline stops there.
 */
export function once(condition: string, step: Step): Step {
  const text = `Wait until ${condition}, then ${step.text.replace(/^./, (first) => first.toLowerCase())}`;
  return { ...step, text, after: condition };
}

/** So that a patch cannot land on a node whose readiness has changed since its guards were checked. */
export function sameReadiness({ conditions, resourceVersion }: NodeRecord): PatchOperation[] {
  const position = conditions.findIndex(({ type }) => type === 'Ready');
  if (position < 0) return [expecting('/metadata/resourceVersion', resourceVersion)];
  const path = `/status/conditions/${position}`;
  return [expecting(`${path}/type`, 'Ready'), expecting(`${path}/status`, conditions[position]?.status)];
}

export function addressed<R extends Meta>(kind: Kind, object: R): R {
  return { ...object, ...(kind.custom && { resource: resourceOf(kind) }) };
}

/** `null` removes one. JSON Patch cannot add to a map that is not there. */
export function annotating(object: Meta, values: readonly (readonly [string, string | null])[]): PatchOperation[] {
  const path = '/metadata/annotations';
  if (!object.annotated) {
    const value = Object.fromEntries(values.filter(([, each]) => each !== null));
    return [expecting(path, null), { op: 'add', path, value }];
  }
  return values.flatMap(([key, value]): PatchOperation[] => {
    const own = `${path}/${key.replaceAll('/', '~1')}`;
    if (value !== null) return [{ op: 'add', path: own, value }];
    return [expecting(own, object.annotations[key]), { op: 'remove', path: own }];
  });
}
