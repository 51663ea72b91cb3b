import { type Kind, resourceOf } from '../kind.ts';
import { CustomResourceDefinition, genericKind, Namespace, undiscoveredKinds } from '../kinds.ts';
import { conditionOf } from '../records/meta.ts';
import type { NamespaceRecord } from '../records/namespaces.ts';
import type { Reading, Readings } from '../snapshot.ts';
import { known, type View } from '../view.ts';
import type { ApiClient } from './client.ts';
import { servedResources } from './discovery.ts';
import { failedReading, type ListOptions, readKind } from './list.ts';

function groupOfResource(resource: string): string {
  return resource.split('.').slice(1).join('.');
}

/** The kinds of an API group that can be listed and watched, other than those in `skip`. */
export async function discoverKinds(client: ApiClient, group: string, skip: readonly Kind[]): Promise<Kind[]> {
  const skipped = new Set(skip.map(resourceOf));
  return (await servedResources(client, group)).flatMap(({ name: plural, kind, namespaced, verbs }) => {
    const resource = resourceOf({ plural, group });
    const usable = !plural.includes('/') && verbs.includes('list') && verbs.includes('watch');
    return (usable && !skipped.has(resource) && genericKind(kind, resource, namespaced)) || [];
  });
}

/** Discovers a group's kinds, and reads each with `read`. Never rejects. */
export async function readGroup(
  client: ApiClient,
  group: string,
  skip: readonly Kind[],
  read: (kind: Kind) => Promise<Reading | undefined>,
): Promise<Readings> {
  try {
    const kinds = await discoverKinds(client, group, skip);
    const readings = await Promise.all(kinds.map(async (kind) => [kind, await read(kind)] as const));
    return readings.filter(([, reading]) => reading);
  } catch (error) {
    return [[undiscoveredKinds(group), failedReading(error)]];
  }
}

/** Reads the kinds that `view` lacks, and that a deleted Namespace or CustomResourceDefinition waits for. */
export async function readDeletionBlockers(client: ApiClient, view: View, options: ListOptions): Promise<Readings> {
  const wanted = blockingResources(view);
  const read = async (kind: Kind): Promise<Reading | undefined> => {
    const namespaces = wanted.get(resourceOf(kind));
    if (!namespaces) return undefined;
    return namespaces === 'all' ? readKind(client, kind, options) : readIn(client, kind, namespaces, options);
  };
  const groups = new Set([...wanted.keys()].map(groupOfResource));
  const readings = await Promise.all([...groups].map((group) => readGroup(client, group, view.kinds, read)));
  // Nobody was asked to grant these, so failing to read one is not an outage.
  return readings
    .flat()
    .map(([kind, reading]) => [
      kind,
      reading?.state === 'unread'
        ? { state: 'unread', reason: `it blocks a deletion, and cannot be read (${reading.reason})`, optional: true }
        : reading,
    ]);
}

/** By resource, the namespaces in which to read it. */
function blockingResources(view: View): Map<string, Set<string> | 'all'> {
  const byResource = new Map<string, Set<string>>();
  for (const namespace of known(view.list(Namespace))) {
    for (const resource of remainingResources(namespace))
      byResource.set(resource, (byResource.get(resource) ?? new Set<string>()).add(namespace.name));
  }
  const wanted = new Map<string, Set<string> | 'all'>(byResource);
  for (const { name, deletedAt } of known(view.list(CustomResourceDefinition))) if (deletedAt) wanted.set(name, 'all');
  for (const kind of view.kinds) wanted.delete(resourceOf(kind));
  return wanted;
}

/** Reads "Some resources are remaining: databases.acme.io has 1 resource instances, pods. has 2 resource instances". */
function remainingResources(namespace: NamespaceRecord): string[] {
  const remaining = conditionOf(namespace, 'NamespaceContentRemaining');
  if (!namespace.deletedAt || remaining?.status !== 'True') return [];
  const matches = (remaining.message ?? '').matchAll(/ ([a-z\d.-]+?)\.? has \d+ resource/g);
  return [...matches].flatMap(([, resource]) => resource ?? []);
}

/** Objects elsewhere are dropped: an incident about one would resolve when the kind is no longer read. */
async function readIn(client: ApiClient, kind: Kind, namespaces: Set<string>, options: ListOptions): Promise<Reading> {
  const [namespace] = namespaces.size === 1 ? namespaces : [];
  const reading = await readKind(client, kind, { ...options, namespace });
  if (reading.state !== 'read') return reading;
  for (const record of reading.table.all())
    if (!namespaces.has(record.namespace ?? '')) reading.table.remove(record.name, record.namespace);
  return { ...reading, namespaces };
}
