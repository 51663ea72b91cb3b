import { readSecret } from '../config/environment.ts';
import type { Config } from '../config/schema.ts';
import { Failure } from '../model/failure.ts';
import type { SecretUrl } from '../model/secret-url.ts';
import { Alertmanager } from '../pagers/alertmanager.ts';
import { Endpoint } from '../pagers/endpoint.ts';
import type { Pager } from '../pagers/pager.ts';
import { PAGERDUTY_URL, PagerDuty } from '../pagers/pagerduty.ts';
import { proxyDispatcher } from '../slack/client.ts';

/** Reads a pager's secret, and fails without it. Nothing is sent. */
export function openPager(name: string, { pagers }: Pick<Config, 'pagers'>, env: NodeJS.ProcessEnv): Pager {
  const { alertmanager, pagerduty } = pagers[name] ?? {};
  if (pagerduty) {
    const key = requireSecret(env, pagerduty.keyEnv, `pagers.${name}.pagerduty.keyEnv`);
    return new PagerDuty(name, openEndpoint('PagerDuty', pagerduty.url ?? PAGERDUTY_URL, env), key);
  }
  const { urls = [], authorizationEnv } = alertmanager ?? {};
  const where = `pagers.${name}.alertmanager`;
  const authorization = authorizationEnv && requireSecret(env, authorizationEnv, `${where}.authorizationEnv`);
  return new Alertmanager(
    name,
    urls.map((url, index) => openEndpoint(`${where}.urls[${index}]`, url, env, authorization)),
  );
}

export function openEndpoint(label: string, url: SecretUrl, env: NodeJS.ProcessEnv, authorization?: string): Endpoint {
  return new Endpoint({ label, url, authorization, dispatcher: proxyDispatcher(url.href, env) });
}

function requireSecret(env: NodeJS.ProcessEnv, variable: string, where: string): string {
  const secret = readSecret(env, variable);
  if (!secret) throw new Failure(`${variable} is not set, and ${where} names it. With the chart, add it to the Secret`);
  return secret;
}
