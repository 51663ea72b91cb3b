import { readFile } from 'node:fs/promises';

/** A request as the API server itself recorded it. */
export interface LoggedRequest {
  /** `get`, `list`, `watch`, `create`, `update`, `patch`, `delete` or `deletecollection`. */
  readonly verb: string;
  readonly uri: string;
  /** Such as `pods` or `pods/eviction`. */
  readonly resource: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly user: string;
  /** Set when `user` acted as someone else. */
  readonly impersonated?: string;
  readonly userAgent: string;
  readonly status: number;
  readonly dryRun: boolean;
  readonly body?: unknown;
}

interface AuditEvent {
  readonly stage: string;
  readonly verb: string;
  readonly requestURI: string;
  readonly user: { readonly username: string };
  readonly impersonatedUser?: { readonly username: string };
  readonly userAgent: string;
  readonly objectRef: { resource: string; subresource?: string; namespace?: string; name?: string };
  readonly responseStatus?: { readonly code: number };
  readonly requestObject?: { readonly dryRun?: string[]; readonly deleteOptions?: { readonly dryRun?: string[] } };
}

/** Records what anyone but these users asks of a resource. */
export function auditPolicy(unlogged: readonly string[]): object {
  return {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    omitStages: ['RequestReceived'],
    rules: [
      { level: 'None', users: unlogged },
      { level: 'None', nonResourceURLs: ['*'] },
      { level: 'Request', verbs: ['watch'], omitStages: ['ResponseComplete'] },
      { level: 'Request' },
    ],
  };
}

export async function readRequestLog(file: string): Promise<LoggedRequest[]> {
  // What follows the last line break is still being written.
  const lines = (await readFile(file, 'utf8')).split('\n').slice(0, -1);
  return lines.map((line) => toRequest(JSON.parse(line)));
}

/** Access reviews are sent as `create`, but only ask a question. */
export function isWrite({ verb, resource }: LoggedRequest): boolean {
  return !['get', 'list', 'watch'].includes(verb) && !resource.endsWith('reviews');
}

function toRequest(event: AuditEvent): LoggedRequest {
  const { verb, requestURI: uri, objectRef, requestObject: body } = event;
  const inBody = Boolean((body?.dryRun ?? body?.deleteOptions?.dryRun)?.length);
  // A DELETE with a body ignores its query.
  const inQuery = /[?&]dryRun=All/.test(uri) && !(verb === 'delete' && body);
  return {
    verb,
    uri,
    resource: [objectRef.resource, objectRef.subresource].filter(Boolean).join('/'),
    namespace: objectRef.namespace,
    name: objectRef.name,
    user: event.user.username,
    impersonated: event.impersonatedUser?.username,
    userAgent: event.userAgent,
    status: event.responseStatus?.code ?? 0,
    dryRun: inBody || inQuery,
    body,
  };
}
