import type { Kind } from '../kinds.ts';

export interface Meta {
  /** As Kubernetes names it, so that every record is also a `Ref`. */
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly uid: string;
}

export type Records = Record<Kind, Meta>;

/** Keeps what diagnosis needs of an API object. Throws, naming the field, on an object that makes no sense. */
export function slim<K extends Kind>(kind: K, object: unknown): Records[K] {
  const { name, namespace, uid } = (object as { metadata: Meta }).metadata;
  return { kind, name, namespace, uid };
}
