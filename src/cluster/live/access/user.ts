import { MINUTE } from '../../../model/duration.ts';
import { Failure, messageOf } from '../../../model/failure.ts';
import type { Access, Credential } from './access.ts';
import { askPlugin, type Plugin } from './exec-plugin.ts';
import type { Entry } from './kubeconfig-file.ts';
import { bearer, checkKeyPair, readMaterial } from './material.ts';

type User = Entry<'user'>;

/** Tokens and certificates in files are rotated in place. */
export const REREAD_FILES = MINUTE;

/** The credential of a kubeconfig's user. As in kubectl, one that is written down wins over a plugin. */
export async function credentialOf(user: User, setting: Pick<Plugin, 'cluster' | 'env'>): Promise<Credential> {
  const { file } = user;
  const whose = `user "${user.name}" in ${file}`;
  const read = (field: 'client-certificate' | 'client-key'): Promise<string | undefined> =>
    readMaterial(`the ${field} of ${whose}`, { data: user[`${field}-data`], path: user[field], file });
  const pair = checkKeyPair(whose, await read('client-certificate'), await read('client-key'));
  const authorization = await authorizationOf(user, whose);
  if (user.exec && !authorization && !pair.cert) return askPlugin({ ...setting, exec: user.exec, file });
  return { ...pair, authorization, renewAt: Date.now() + REREAD_FILES };
}

export function impersonationOf(user: User): Access['impersonation'] {
  if (!user.as) return undefined;
  return {
    'impersonate-user': user.as,
    ...(user['as-uid'] && { 'impersonate-uid': user['as-uid'] }),
    ...(user['as-groups'].length > 0 && { 'impersonate-group': user['as-groups'] }),
  };
}

async function authorizationOf(user: User, whose: string): Promise<string | undefined> {
  const fromFile = await readMaterial(`the tokenFile of ${whose}`, { path: user.tokenFile, file: user.file });
  const token = fromFile ?? (user.token || undefined);
  if (token !== undefined) return bearer(whose, token);
  if (user.username) return `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  return user['auth-provider'] ? askProvider(user['auth-provider'], whose) : undefined;
}

async function askProvider(authProvider: NonNullable<User['auth-provider']>, whose: string): Promise<string> {
  if (authProvider.name !== 'oidc') {
    throw new Failure(
      `The auth-provider "${authProvider.name}" of ${whose} is gone from kubectl too. Fetch a kubeconfig that uses an exec plugin.`,
    );
  }
  // This one module, because the package's index and its config module each take a second and 70 MB to load.
  const { OpenIDConnectAuth } = await import('@kubernetes/client-node/dist/oidc_auth.js');
  const headers: { Authorization?: string } = {};
  let cause = 'it is missing or has expired';
  try {
    await new OpenIDConnectAuth().applyAuthentication({ name: whose, authProvider }, { headers });
  } catch (error) {
    cause = messageOf(error);
  }
  if (!headers.Authorization) throw new Failure(`Cannot renew the OIDC token of ${whose} (${cause}). Log in again.`);
  return headers.Authorization;
}
