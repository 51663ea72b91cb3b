import {
  type Logger as SlackLogger,
  LogLevel,
  WebAPIPlatformError,
  WebClient,
  type WebClientOptions,
} from '@slack/web-api';
import type { Logger } from 'pino';
import { type Dispatcher, EnvHttpProxyAgent, fetch } from 'undici';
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

/** The way to Slack, for the Web API and the socket alike. */
export interface Route {
  readonly dispatcher: Dispatcher;
  readonly logger: SlackLogger;
  /** A new object each time, since the socket client changes the one that it is given. */
  options(): WebClientOptions;
}

export function routeToSlack(apiUrl: string | undefined, env: NodeJS.ProcessEnv, log: Logger): Route {
  const httpsProxy = env.https_proxy ?? env.HTTPS_PROXY ?? '';
  const httpProxy = env.http_proxy ?? env.HTTP_PROXY ?? '';
  const dispatcher = new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy: env.no_proxy ?? env.NO_PROXY ?? '' });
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

export function webClient(token: string, route: Route): WebClient {
  return new WebClient(token, route.options());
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
