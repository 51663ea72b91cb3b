import type { Meta } from '../cluster/records/meta.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { Change, PatchOperation, Step, Target } from '../model/plan.ts';

export function targetOf({ kind, namespace, name, uid }: Meta): Target {
  return { kind: kind as Target['kind'], ...(namespace && { namespace }), name, uid };
}

/** Makes the API server reject the whole patch unless the field still has this value. `null` stands for no field. */
export function expecting(path: string, value: unknown): PatchOperation {
  return { op: 'test', path, value };
}

export function patch(object: Meta, change: Change, text: string, operations: readonly PatchOperation[]): Step {
  const sameObject = expecting('/metadata/uid', object.uid);
  return { verb: 'patch', target: targetOf(object), change, text, operations: [sameObject, ...operations] };
}

/** So that a patch cannot land on a node whose readiness has changed since its guards were checked. */
export function sameReadiness({ conditions, resourceVersion }: NodeRecord): PatchOperation[] {
  const position = conditions.findIndex(({ type }) => type === 'Ready');
  if (position < 0) return [expecting('/metadata/resourceVersion', resourceVersion)];
  const path = `/status/conditions/${position}`;
  return [expecting(`${path}/type`, 'Ready'), expecting(`${path}/status`, conditions[position]?.status)];
}
