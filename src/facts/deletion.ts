import { claimsInNamespace, podsInNamespace } from '../cluster/indexes.ts';
import type { Meta } from '../cluster/records/meta.ts';
import type { NamespaceRecord } from '../cluster/records/namespaces.ts';
import { known, type View } from '../cluster/view.ts';
import { byName } from '../model/order.ts';

/** Deleted, and kept by a finalizer. */
export function isHeld({ deletedAt, finalizers }: Meta): boolean {
  return deletedAt !== undefined && finalizers.length > 0;
}

/** The deleted pods and claims that are still in it. */
export function remainsOf(view: View, { name }: NamespaceRecord): Meta[] {
  const contents = [...known(view.find(podsInNamespace, name)), ...known(view.find(claimsInNamespace, name))];
  return byName(contents.filter(({ deletedAt }) => deletedAt !== undefined));
}
