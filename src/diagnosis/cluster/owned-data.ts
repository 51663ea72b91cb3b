import {
  CustomResourceDefinition,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  VolumeSnapshot,
  VolumeSnapshotContent,
} from '../../cluster/kinds.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import { known, lookUpRef, type View } from '../../cluster/view.ts';
import { distinct, groupBy } from '../../lib/order.ts';
import { byName, type Ref } from '../../model/ref.ts';
import { type Context, oncePerScan } from '../engine/context.ts';
import { describes, knownFinalizer } from './deletion.ts';

const HOLD_DATA = new Set(
  [
    PersistentVolumeClaim,
    PersistentVolume,
    VolumeSnapshot,
    VolumeSnapshotContent,
    Namespace,
    CustomResourceDefinition,
  ].map(({ id }) => id),
);
/** Owner references can form a circle. */
const MAX_DEPTH = 6;
/** Stands for the owners above one that is unread. */
const UNKNOWN_OWNER = '';

const keyOf = ({ kind, name }: Ref): string => `${kind}/${name}`;

function ownersOf(view: View, { owner }: Meta, depth = 0): string[] {
  if (!owner || depth === MAX_DEPTH) return [];
  const parent = lookUpRef(view, owner);
  if (typeof parent !== 'string') return [keyOf(owner), ...ownersOf(view, parent, depth + 1)];
  return parent === 'unread' ? [keyOf(owner), UNKNOWN_OWNER] : [keyOf(owner)];
}

/** A finalizer that nobody has described may delete anything. */
function mayDestroy(context: Context, object: Meta): boolean {
  return object.finalizers.some((name) => {
    const finalizer = knownFinalizer(context, name, object);
    return !finalizer || finalizer.destroys?.(object);
  });
}

const dataByOwner = oncePerScan((context) => {
  const { view } = context;
  const holders = view.kinds.flatMap((kind) => {
    if (!HOLD_DATA.has(kind.id) && !kind.custom) return [];
    return known(view.list(kind)).filter((each) => each.owner && (HOLD_DATA.has(kind.id) || mayDestroy(context, each)));
  });
  const links = holders.flatMap((holder) => ownersOf(view, holder).map((owner) => ({ holder, owner })));
  return groupBy(links, ({ owner }) => owner);
});

function dataBelow(context: Context, owner: string, { namespace }: Ref): Meta[] {
  const holders = (dataByOwner(context).get(owner) ?? []).map(({ holder }) => holder);
  return byName(distinct(holders.filter((holder) => !namespace || holder.namespace === namespace)));
}

/** What holds data, and is deleted by the garbage collector once this object is gone. */
export function dataOwnedBy(context: Context, object: Ref): Meta[] {
  return dataBelow(context, keyOf(object), object);
}

/** What holds data and has an unread owner, which this object may own in turn. Not what is deleted already. */
export function dataPossiblyOwnedBy(context: Context, object: Ref): Meta[] {
  return dataBelow(context, UNKNOWN_OWNER, object).filter(
    (holder) => holder !== object && holder.deletedAt === undefined,
  );
}

/** In words: what its project says that the object owns, which holds even where those kinds are unread. */
export function dataOwnedByDesign(context: Context, object: Meta): string[] {
  // The config may describe a finalizer too, and must not hide this.
  const described = context.integrations.flatMap(({ finalizers = [] }) => finalizers);
  return distinct(
    described.filter((each) => object.finalizers.some((name) => describes(each, name, object))).map(({ owns }) => owns),
  );
}
