import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { formatDuration, SECOND } from '../../lib/duration.ts';
import { Failure } from '../../lib/failure.ts';
import type { Access, Credential } from './access/access.ts';
import { Credentials } from './access/credentials.ts';
import { ServerClock } from './clock.ts';
import { addressOf, noAnswer } from './no-answer.ts';
import { Transport } from './transport.ts';

const DEFAULT_TIMEOUT = 30 * SECOND;
const MAX_RETRIES = 10;

export interface ApiRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** From the API's root, with its query. */
  readonly path: string;
  /** Sent as JSON. A string is taken to be JSON already. */
  readonly body?: unknown;
  readonly contentType?: string;
  readonly userAgent?: string;
  /** Milliseconds for the whole answer, retries included. */
  readonly timeout?: number;
  /** The answer comes bit by bit, as a watch's does. A proxy that compressed it would hold it back. */
  readonly trickles?: true;
  readonly signal?: AbortSignal;
}

export interface ApiResponse {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Parsed JSON, or the text when it is not JSON. */
  readonly body: unknown;
}

/** Takes the body of a 200 answer as it arrives. */
type Reader = (body: Readable) => Promise<unknown>;

/** A client for one API server. */
export class ApiClient {
  readonly name: string;
  readonly server: string;
  /** Where its address and credential came from. */
  readonly origin: string;
  readonly namespace?: string;
  readonly #access: Access;
  readonly #credentials: Credentials;
  readonly #transport: Transport;
  readonly #clock = new ServerClock();
  readonly #pending = new Set<AbortController>();
  #closed = false;

  constructor(access: Access) {
    this.name = access.name;
    this.server = addressOf(access.endpoint.server);
    this.origin = access.origin;
    this.namespace = access.namespace;
    this.#access = access;
    this.#credentials = new Credentials(access.fetchCredential);
    this.#transport = new Transport(access.endpoint);
  }

  /** The API server's clock, as of its latest answer. */
  now(): number {
    return this.#clock.now();
  }

  /**
   * Rejects, with a Failure, only when no answer came. A read is repeated when it is throttled or its credential has
   * expired; a write is never repeated. With a `reader`, the `body` of a 200 answer is what that gives.
   */
  async send(request: ApiRequest, reader?: Reader): Promise<ApiResponse> {
    const timeout = request.timeout ?? DEFAULT_TIMEOUT;
    // Before the timeout starts, because a plugin may be waiting for a person to log in.
    await this.#credentials.current();
    const call = new AbortController();
    const cancel = (): void => call.abort(new Error('the request was cancelled'));
    const timer = setTimeout(() => call.abort(new Error(`no answer came in ${formatDuration(timeout)}`)), timeout);
    request.signal?.addEventListener('abort', cancel);
    this.#pending.add(call);
    if (this.#closed || request.signal?.aborted) cancel();
    try {
      return await this.#persist({ ...request, signal: call.signal }, performance.now() + timeout, reader);
    } catch (error) {
      if (error instanceof Failure) throw error;
      throw noAnswer(call.signal.aborted ? call.signal.reason : error, this.#access);
    } finally {
      clearTimeout(timer);
      request.signal?.removeEventListener('abort', cancel);
      this.#pending.delete(call);
    }
  }

  /** Ends every request and connection. */
  close(): void {
    this.#closed = true;
    for (const call of this.#pending) call.abort(new Error('the client was closed'));
    this.#transport.close();
  }

  async #persist(
    request: ApiRequest & { signal: AbortSignal },
    deadline: number,
    reader?: Reader,
  ): Promise<ApiResponse> {
    let renewed = false;
    for (let retries = 0; ; retries++) {
      const credential = await this.#credentials.current();
      const response = await this.#attempt(request, credential, reader);
      if (response.status === 401) this.#credentials.refused(credential);
      if (request.method !== 'GET' || retries === MAX_RETRIES) return response;
      if (response.status === 401 && !renewed) {
        renewed = true;
        continue;
      }
      const wait = retryAfter(response);
      if (wait === undefined || performance.now() + wait + SECOND > deadline) return response;
      await sleep(wait, undefined, { signal: request.signal });
    }
  }

  async #attempt(
    request: ApiRequest & { signal: AbortSignal },
    credential: Credential,
    reader?: Reader,
  ): Promise<ApiResponse> {
    const { method, path, signal, contentType = 'application/json', userAgent = 'stuckbot' } = request;
    const body = typeof request.body === 'string' ? request.body : (JSON.stringify(request.body) as string | undefined);
    const headers = {
      ...this.#access.impersonation,
      accept: 'application/json',
      'user-agent': userAgent,
      ...(body !== undefined && { 'content-type': contentType }),
      ...(this.#access.endpoint.compress && !request.trickles && { 'accept-encoding': 'gzip' }),
    };
    const sentAt = performance.now();
    const answer = await this.#transport.exchange({ method, path, headers, body, credential, signal });
    const status = answer.statusCode ?? 0;
    // Other answers may come from a proxy, with a clock of its own.
    if (status < 300) this.#clock.observe(answer.headers.date, sentAt);
    return {
      status,
      headers: answer.headers,
      body: await (reader && status === 200 ? reader : readBody)(decoded(answer)),
    };
  }
}

/** How long a busy server asks us to wait, and a little more, so that requests do not all return at once. */
export function retryAfter({ status, headers }: ApiResponse): number | undefined {
  const seconds = Number(headers['retry-after']);
  if (status !== 429 && !(status >= 500 && seconds >= 0)) return undefined;
  return ((seconds >= 0 ? seconds : 1) + Math.random() / 4) * SECOND;
}

function decoded(answer: IncomingMessage): Readable {
  // An error anywhere in the pipeline also reaches whoever reads its end.
  return answer.headers['content-encoding'] === 'gzip' ? pipeline(answer, createGunzip(), () => {}) : answer;
}

async function readBody(body: Readable): Promise<unknown> {
  let text = '';
  for await (const chunk of body.setEncoding('utf8')) text += chunk;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
