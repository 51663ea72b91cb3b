import {
  LogLevel,
  type Logger as SlackLogger,
  WebAPIPlatformError,
  WebClient,
  type WebClientOptions,
} from '@slack/web-api';
import type { Logger } from 'pino';
import { type Dispatcher, EnvHttpProxyAgent, fetch } from 'undici';
import { isLoopback, parseProxy } from '../cluster/live/access/proxy.ts';
import { SECOND } from '../model/duration.ts';
import { messageOf } from '../model/failure.ts';

const DEAD_TOKEN = new Set([
  'invalid_auth',
  'not_authed',
  'token_revoked',
  'token_expired',
  'account_inactive',
  'team_disabled',
]);

/** How to reach Slack, for both the Web API and the socket. */
export interface SlackConnection {
  readonly dispatcher: Dispatcher;
  readonly logger: SlackLogger;
  /** A new object each time, since the socket client changes the one that it is given. */
  options(): WebClientOptions;
}

export function connectionToSlack(apiUrl: string | undefined, env: NodeJS.ProcessEnv, log: Logger): SlackConnection {
  const dispatcher = proxyDispatcher(apiUrl, env);
  const logger = slackLogger(log);
  // Bolt's replies to a response_url have no deadline of their own.
  const send = (url: string, init?: { signal?: AbortSignal }): unknown =>
    fetch(url, { ...init, dispatcher, signal: init?.signal ?? AbortSignal.timeout(10 * SECOND) });
  return {
    dispatcher,
    logger,
    options: () => ({
      slackApiUrl: apiUrl,
      logger,
      timeout: 10 * SECOND,
      // A retried post is a second post, and a 429 would stall every other method. Delivery does its own waiting.
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      fetch: send as WebClientOptions['fetch'],
    }),
  };
}

/** Goes through the proxy that the environment sets for `url`, if there is one. */
export function proxyDispatcher(url: string | undefined, env: NodeJS.ProcessEnv): Dispatcher {
  return new EnvHttpProxyAgent({
    httpProxy: httpProxyFor(url, env),
    httpsProxy: proxyIn(env, 'HTTPS_PROXY'),
    noProxy: env.NO_PROXY || env.no_proxy || '',
  });
}

/** Plain HTTP is safe on loopback only while it stays there, and a proxy on another host would see the tokens. */
export function httpProxyFor(apiUrl: string | undefined, env: NodeJS.ProcessEnv): string {
  const proxy = proxyIn(env, 'HTTP_PROXY');
  const leavesLoopback = proxy && apiUrl && isLoopback(new URL(apiUrl)) && !isLoopback(new URL(proxy));
  return leavesLoopback ? '' : proxy;
}

/** Parsed the same way as for a cluster, so that one setting means the same for both. */
function proxyIn(env: NodeJS.ProcessEnv, variable: string): string {
  const address = env[variable] || env[variable.toLowerCase()];
  return address ? parseProxy(address, variable).href.replace(/^socks5h:/, 'socks5:') : '';
}

export function webClient(token: string, connection: SlackConnection): WebClient {
  return new WebClient(token, connection.options());
}

/** Slack's own code for a refusal, such as `channel_not_found`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof WebAPIPlatformError ? error.data.error : undefined;
}

export function isDeadToken(error: unknown): boolean {
  return DEAD_TOKEN.has(codeOf(error) ?? '');
}

/** Debug lines hold whole frames, with their response URLs, so they are dropped. */
function slackLogger(log: Logger): SlackLogger {
  const line = (parts: unknown[]): string => parts.map(messageOf).join(' ');
  return {
    debug: () => undefined,
    info: (...parts) => log.debug(line(parts)),
    warn: (...parts) => log.debug(line(parts)),
    error: (...parts) => log.warn(line(parts)),
    setLevel: () => undefined,
    setName: () => undefined,
    getLevel: () => LogLevel.INFO,
  };
}
