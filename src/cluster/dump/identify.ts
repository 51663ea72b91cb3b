import { ALL_KINDS, type Kind, kindInfo } from '../kinds.ts';

/** An object as it was parsed, of which nothing is known yet. */
export type Raw = Readonly<Record<string, unknown>>;

export function isRaw(value: unknown): value is Raw {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Other groups that serve, or once served, the same objects. */
const ALSO_IN: Partial<Record<Kind, string>> = {
  Event: 'events.k8s.io',
  Deployment: 'extensions',
  ReplicaSet: 'extensions',
  DaemonSet: 'extensions',
};

const SHORT_PLURALS = new Map([
  ['pvs', 'persistentvolumes'],
  ['pvcs', 'persistentvolumeclaims'],
]);

// In lower case, since some collectors make up a kind from the resource's name: `Volumeattachment`.
const BY_NAME = new Map<string, Kind[]>();
for (const kind of ALL_KINDS) {
  const name = kindInfo(kind).name.toLowerCase();
  BY_NAME.set(name, [...(BY_NAME.get(name) ?? []), kind]);
}

function isIn(kind: Kind, group: string | undefined): boolean {
  return group === undefined || group === kindInfo(kind).group || group === ALSO_IN[kind];
}

/** The kinds that stuckbot reads under this name: none for Longhorn's `Node`, two for a `Machine` of no known group. */
export function kindsNamed(name: string, apiVersion: string | undefined): Kind[] {
  const group = apiVersion?.slice(0, Math.max(0, apiVersion.indexOf('/')));
  return BY_NAME.get(name.toLowerCase())?.filter((kind) => isIn(kind, group)) ?? [];
}

/** The kind that a file or folder is named for, as in `pods`, `pvcs` or `storage-classes`. */
export function kindOfResource(resource: string, group?: string): Kind | undefined {
  const plural = SHORT_PLURALS.get(resource) ?? resource.replaceAll('-', '');
  const kinds = ALL_KINDS.filter((kind) => kindInfo(kind).plural === plural && isIn(kind, group));
  return kinds.length === 1 ? kinds[0] : undefined;
}

/** `Pod` for a `PodList`, and nothing for a plain `List`. */
export function itemKindOf(list: Raw): string | undefined {
  return /^(.+)List$/.exec(textOf(list.kind) ?? '')?.[1];
}

export function isList(document: Raw): boolean {
  const kind = textOf(document.kind);
  if (kind === undefined) return Array.isArray(document.items);
  // A custom resource may be called an AccessList, but then it has a name.
  return kind.endsWith('List') && !(isRaw(document.metadata) && document.metadata.name);
}

/** What someone wrote for `kubectl apply` has none of the fields that a cluster fills in. */
export function isManifest({ metadata, status }: Raw): boolean {
  const isStored = isRaw(metadata) && (metadata.uid || metadata.resourceVersion || metadata.creationTimestamp);
  return !isStored && !(isRaw(status) && Object.keys(status).length > 0);
}
