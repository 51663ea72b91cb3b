import { podsInNamespace } from '../cluster/indexes.ts';
import { index } from '../cluster/kind.ts';
import { PersistentVolumeClaim, Pod } from '../cluster/kinds.ts';
import type { Meta } from '../cluster/records/meta.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { ifFound, lookUpRef, type View } from '../cluster/view.ts';
import { nameOf } from '../diagnosis/engine/vertex.ts';
import { volumeOf } from '../diagnosis/volumes/volumes.ts';
import type { Ref } from '../model/ref.ts';
import { named, read, withhold } from './guard.ts';

const claimsInNamespace = index(
  PersistentVolumeClaim,
  (claim) => claim.namespace,
  (namespace) => ({ namespace }),
);

/** Owner references can form a circle. */
const MAX_DEPTH = 6;

/** The pods that the garbage collector deletes once an object is gone. Withholds the fix if a disk would go too. */
export function podsDeletedWith(view: View, object: Meta): PodRecord[] {
  checkOwnsNoDisk(view, object);
  const { namespace } = object;
  const pods = read(namespace ? view.find(podsInNamespace, namespace) : view.list(Pod), 'The pods');
  return pods.filter((pod) => isOwnedBy(view, pod, object));
}

/** Withholds the fix if the garbage collector would delete a PVC, and its data, with the object. */
export function checkOwnsNoDisk(view: View, object: Ref, counts: (claim: Meta) => boolean = () => true): void {
  const { namespace } = object;
  const claims = read(
    namespace ? view.find(claimsInNamespace, namespace) : view.list(PersistentVolumeClaim),
    'The PVCs',
  );
  const unprotected = claims
    .filter((claim) => counts(claim) && isOwnedBy(view, claim, object))
    .filter((claim) => {
      const volume = read(volumeOf(view, claim), `The PV of ${nameOf(claim)}`);
      return volume !== 'absent' && volume.reclaimPolicy !== 'Retain';
    });
  if (unprotected.length > 0) {
    withhold(
      `It would destroy the data of ${named(unprotected)}: ${nameOf(object)} owns the PVC, and its PV has the reclaim policy Delete. Retain the PV first.`,
      { unprotected },
    );
  }
}

function isOwnedBy(view: View, { owner }: Meta, root: Ref, depth = 0): boolean {
  if (!owner || depth === MAX_DEPTH) return false;
  if (owner.kind === root.kind && owner.name === root.name) return true;
  const parent = ifFound(lookUpRef(view, owner));
  return parent !== undefined && isOwnedBy(view, parent, root, depth + 1);
}
