import type { DrainFinding } from '../../model/drain.ts';
import type { Ref } from '../../model/ref.ts';

/** Keeps only the reference of the record that it is given. */
export function finding({ kind, namespace, name }: Ref, reason: string, message: string): DrainFinding {
  return { object: { kind, ...(namespace && { namespace }), name }, reason, message };
}
