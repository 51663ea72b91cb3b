import type { KubernetesObject, V1ObjectMeta } from '@kubernetes/client-node';
import type { Ref } from '../../model/ref.ts';
import type { Fields } from './fields.ts';
import { referencedKind } from './kind-names.ts';
import { share, shareText } from './share.ts';

export type Labels = Readonly<Record<string, string>>;

/** It is given the namespace of what it owns, since an owner reference has none. */
interface Owner extends Ref {
  readonly uid?: string;
  readonly controller: boolean;
}

/** What every record has. Times are milliseconds since the epoch. */
export interface Meta {
  /** As references print it, so that every record is also a `Ref`. */
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  /** Empty in a dump that has none. */
  readonly uid: string;
  readonly resourceVersion?: string;
  readonly createdAt?: number;
  /** `deletionTimestamp`. For a pod this is the end of its grace period, which may lie ahead. */
  readonly deletedAt?: number;
  /** In the object's own order. */
  readonly finalizers: readonly string[];
  readonly labels: Labels;
  /** Only those that its kind keeps. */
  readonly annotations: Labels;
  /** Whether it has any annotation, kept or not. A patch must know. */
  readonly annotated: boolean;
  /** Its controller, or else its first owner. */
  readonly owner?: Owner;
}

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly since?: number;
}

/** What `readMeta` needs to know of a kind. */
interface KindTraits {
  readonly name: string;
  readonly namespaced: boolean;
  readonly annotations?: readonly string[];
}

export function readMeta(
  object: Fields<KubernetesObject>,
  { name: kind, namespaced, annotations = [] }: KindTraits,
): Meta {
  const metadata = object.at('metadata');
  const name = metadata.required('name');
  const namespace = namespaced ? shareText(metadata.text('namespace') ?? 'default') : undefined;
  return {
    kind,
    name,
    namespace,
    uid: metadata.text('uid') ?? '',
    resourceVersion: metadata.text('resourceVersion'),
    createdAt: metadata.time('creationTimestamp'),
    deletedAt: metadata.time('deletionTimestamp'),
    finalizers: share(metadata.texts('finalizers')),
    labels: share(metadata.pairs('labels')),
    annotations: share(metadata.pairs('annotations', (key) => annotations.some((prefix) => key.startsWith(prefix)))),
    annotated: metadata.at('annotations').keys().length > 0,
    owner: readOwner(metadata, namespace),
  };
}

/** Field by field, since V8 makes a hash table of an object to which `Object.assign` adds many. */
export function addMeta(record: object, meta: Meta): Meta {
  const whole = record as { -readonly [K in keyof Meta]: Meta[K] };
  whole.kind = meta.kind;
  whole.name = meta.name;
  whole.namespace = meta.namespace;
  whole.uid = meta.uid;
  whole.resourceVersion = meta.resourceVersion;
  whole.createdAt = meta.createdAt;
  whole.deletedAt = meta.deletedAt;
  whole.finalizers = meta.finalizers;
  whole.labels = meta.labels;
  whole.annotations = meta.annotations;
  whole.annotated = meta.annotated;
  whole.owner = meta.owner;
  return whole;
}

function readOwner(metadata: Fields<V1ObjectMeta>, namespace: string | undefined): Owner | undefined {
  const owners = metadata.each('ownerReferences', (owner) => ({
    kind: referencedKind(owner),
    namespace,
    name: owner.required('name'),
    uid: owner.text('uid'),
    controller: owner.flag('controller') ?? false,
  }));
  const owner = owners.find(({ controller }) => controller) ?? owners[0];
  return owner && share(owner);
}

export function readConditions(status: Fields): readonly Condition[] {
  return status.each('conditions', (condition) => ({
    type: condition.word('type') ?? '',
    status: conditionStatus(condition),
    reason: condition.word('reason'),
    message: condition.message('message'),
    since: condition.time('lastTransitionTime'),
  }));
}

/** An unquoted `True` in YAML arrives as a boolean. */
export function conditionStatus(condition: Fields): string {
  const status = condition.text('status') ?? 'Unknown';
  return status === 'true' ? 'True' : status === 'false' ? 'False' : status;
}

export function conditionOf(
  record: { readonly conditions: readonly Condition[] },
  type: string,
): Condition | undefined {
  return record.conditions.find((condition) => condition.type === type);
}
