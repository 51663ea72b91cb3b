import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import type { Access, Environment } from './access.ts';
import { bearer, checkAuthority, readMaterial } from './material.ts';
import { proxyFor } from './proxy.ts';
import { REREAD_FILES } from './user.ts';

const MOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Access to the cluster that this process runs in, if it is in a pod with a ServiceAccount token. */
export async function accessFromPod(env: Environment, mount = MOUNT): Promise<Access | undefined> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  const file = join(mount, 'token');
  if (!host || !existsSync(file)) return undefined;
  const origin = "this pod's ServiceAccount";
  const read = async (path: string): Promise<string> =>
    (await readMaterial(`the ${path} of ${origin}`, { path, file })) ?? '';
  const server = new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${port}`);
  const ca = checkAuthority(join(mount, 'ca.crt'), await read('ca.crt'));
  return {
    name: 'in-cluster',
    origin,
    // Inside a cluster bandwidth is cheap, and the API server's processor is not.
    endpoint: { server, ca, proxy: proxyFor(server, env), compress: false },
    fetchCredential: async () => ({
      authorization: bearer(origin, await read('token')),
      renewAt: Date.now() + REREAD_FILES,
    }),
  };
}
