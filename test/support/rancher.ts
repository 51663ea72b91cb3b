import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

type Resource = Record<string, any>;

const resource =
  (type: string, defaults: Resource) =>
  (id: string, fields: Resource = {}): Resource => ({
    id,
    type,
    accountId: '1a5',
    created: '2017-07-01T08:00:00Z',
    transitioning: 'no',
    ...defaults,
    ...fields,
  });

export const host = resource('host', { hostname: 'docker', state: 'active', agentState: 'active' });
export const volume = resource('volume', { name: null, state: 'active', driver: 'local' });
export const container = resource('container', { name: 'web', state: 'running' });

export const DEACTIVATING = {
  name: 'uploads',
  driver: 'convoy-nfs',
  state: 'deactivating',
  transitioning: 'yes',
  transitioningMessage: 'In Progress',
  actions: {},
};
export const SCHEDULING = { state: 'starting', transitioning: 'yes', dataVolumes: ['uploads:/srv'] };
export const KEYS = { accessKey: 'access', secretKey: 'very-secret' };

export function collection(resourceType: string, data: unknown[], pagination: Resource = {}) {
  return { type: 'collection', resourceType, data, pagination: { next: null, ...pagination }, filters: { name: null } };
}

/** Follows the documented API: Basic auth, and pages of two with a `next` link. */
export async function startRancher(resources: Resource[], version = 'v2-beta') {
  const rancher = {
    resources,
    origin: '',
    /** The origin that its links name. */
    linksTo: '',
    requests: [] as IncomingMessage[],
    /** Types that the keys may not list. */
    forbidden: [] as string[],
    /** Answers in place of the API when set. */
    fault: undefined as ((response: ServerResponse) => void) | undefined,
  };
  const server = createServer((request, response) => {
    rancher.requests.push(request);
    if (rancher.fault) return rancher.fault(response);
    if (request.headers.authorization !== `Basic ${btoa('access:very-secret')}`) return response.writeHead(401).end();
    const { pathname, searchParams } = new URL(request.url ?? '', rancher.origin);
    const type = new RegExp(`^/${version}(?:/projects/1a5)?/(host|volume|container)s$`).exec(pathname)?.[1];
    if (!type) return response.writeHead(404).end();
    if (rancher.forbidden.includes(type)) return response.writeHead(403).end();
    const all = rancher.resources.filter((each) => each.type === type);
    const from = Number(searchParams.get('marker')?.slice(1) ?? 0);
    const next = from + 2 < all.length ? `${rancher.linksTo}${pathname}?limit=2&marker=m${from + 2}` : null;
    response.end(JSON.stringify(collection(type, all.slice(from, from + 2), { next })));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  rancher.origin = rancher.linksTo = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return rancher;
}
