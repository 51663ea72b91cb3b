import { randomUUID } from 'node:crypto';
import type { V1PolicyRule } from '@kubernetes/client-node';
import { until } from '../until.ts';
import type { Api } from './api.ts';

const RBAC = 'rbac.authorization.k8s.io';

export async function addServiceAccount(api: Api, name: string, namespace: string): Promise<void> {
  await api.ensure({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } });
}

export async function tokenFor(api: Api, name: string, namespace: string): Promise<string> {
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
  const body = { spec: { expirationSeconds: 86_400 } };
  return (await api.call<{ status: { token: string } }>({ method: 'POST', path, body })).status.token;
}

/** Sets all that a ServiceAccount of the default namespace may do, and waits until that is in force. */
export async function grant(api: Api, name: string, rules: readonly V1PolicyRule[]): Promise<void> {
  const metadata = { name: `sandbox-${name}` };
  // The authorizer reads from a cache. This rule, which grants nothing real, shows when the cache has caught up.
  const marker = `/granted/${randomUUID()}`;
  await api.ensure({ apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata });
  await api.patch(`/apis/${RBAC}/v1/clusterroles/${metadata.name}`, {
    rules: [...rules, { nonResourceURLs: [marker], verbs: ['get'] }],
  });
  await api.ensure({
    apiVersion: `${RBAC}/v1`,
    kind: 'ClusterRoleBinding',
    metadata,
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: metadata.name },
    subjects: [{ kind: 'ServiceAccount', name, namespace: 'default' }],
  });
  await until(`the rules of ${name}`, async () => {
    const review = await api.create<{ status: { allowed: boolean } }>({
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SubjectAccessReview',
      metadata: {},
      spec: { user: `system:serviceaccount:default:${name}`, nonResourceAttributes: { path: marker, verb: 'get' } },
    });
    return review.status.allowed;
  });
}
