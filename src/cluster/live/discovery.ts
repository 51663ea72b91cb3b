import { z } from 'zod';
import type { Kind } from '../kind.ts';
import type { ApiClient, ApiResponse } from './client.ts';
import { isRefusal, Refusal } from './refusal.ts';

const groupsSchema = z.object({
  groups: z.array(z.object({ name: z.string(), versions: z.array(z.object({ version: z.string() })) })),
});
const resourceSchema = z.object({
  name: z.string(),
  kind: z.string(),
  namespaced: z.boolean(),
  verbs: z.array(z.string()).catch([]),
});
const resourcesSchema = z.object({ resources: z.array(resourceSchema) });

type ApiResource = z.output<typeof resourceSchema>;

/** The cluster has no API for a kind. */
export class Unserved extends Error {}

/** Runs `read` with the version at which the cluster serves a kind, or throws `Unserved`. */
export async function atServedVersion<T>(
  client: ApiClient,
  kind: Kind,
  read: (version: string) => Promise<T>,
): Promise<T> {
  const { custom, group } = kind;
  if (custom) return read(await discover(client, kind));
  try {
    return await read('v1');
  } catch (error) {
    // A 404 alone proves nothing, since a proxy that has lost its server gives one too.
    if (!group || !isRefusal(error, 404)) throw error;
    return read(await discover(client, kind));
  }
}

async function discover(client: ApiClient, { group, plural }: Kind): Promise<string> {
  for await (const { version, resources } of versionsOf(client, group))
    if (resources.some(({ name }) => name === plural)) return version;
  throw new Unserved();
}

/** The resources of an API group, at any version. A group that is not served has none. */
export async function servedResources(client: ApiClient, group: string): Promise<ApiResource[]> {
  if (!group) return (await ask(client, '/api/v1', resourcesSchema)).resources;
  const byName = new Map<string, ApiResource>();
  for await (const { resources } of versionsOf(client, group))
    for (const resource of resources) byName.set(resource.name, resource);
  return [...byName.values()];
}

/** The preferred version comes first, but need not have every resource of its group. */
async function* versionsOf(
  client: ApiClient,
  group: string,
): AsyncGenerator<{ version: string; resources: ApiResource[] }> {
  const { groups } = await ask(client, '/apis', groupsSchema);
  for (const { version } of groups.find(({ name }) => name === group)?.versions ?? [])
    yield { version, ...(await ask(client, `/apis/${group}/${encodeURIComponent(version)}`, resourcesSchema)) };
}

const pending = new WeakMap<ApiClient, Map<string, Promise<ApiResponse>>>();

/** Kinds that ask at the same time share one request. Nothing is cached, so no answer is out of date. */
function sharedGet(client: ApiClient, path: string): Promise<ApiResponse> {
  const requests = pending.get(client) ?? new Map<string, Promise<ApiResponse>>();
  const request = requests.get(path) ?? client.send({ method: 'GET', path }).finally(() => requests.delete(path));
  pending.set(client, requests.set(path, request));
  return request;
}

async function ask<T>(client: ApiClient, path: string, schema: z.ZodType<T>): Promise<T> {
  const response = await sharedGet(client, path);
  const answer = schema.safeParse(response.body);
  if (!answer.success) throw new Refusal(client, response);
  return answer.data;
}
