import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import type { ControlPlane } from '../../sandbox/cluster/control-plane.ts';

export interface ProxiedRequest {
  method: string;
  /** Without the prefix. */
  path: string;
  query: URLSearchParams;
  headers: IncomingMessage['headers'];
}

/** An answer in place of the API server's. `lose-answer` passes the request on, and then cuts the connection. */
export type Interception = { status: number; headers?: Record<string, string>; body?: unknown } | 'lose-answer';

/** A refusal in the form that the API server gives it. */
export function status(code: number, message: string, headers?: Record<string, string>): Interception {
  return { status: code, headers, body: { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, message } };
}

/** Stands on loopback before a real API server, with its certificate, and misbehaves on demand. */
export class ApiProxy {
  url = '';
  /** The path of an administrator's kubeconfig that leads through here. */
  kubeconfig = '';
  connections = 0;
  readonly requests: ProxiedRequest[] = [];
  /** Milliseconds added to the Date header. */
  skew = 0;
  /** Asked about each request. It may also wait, or change the query. */
  intercept?: (request: ProxiedRequest) => Interception | undefined | Promise<Interception | undefined>;
  #silent = false;
  readonly #sockets = new Set<Socket>();
  readonly #plane: ControlPlane;
  readonly #prefix: string;
  readonly #server: http.Server;
  readonly #agent: https.Agent;

  private constructor(plane: ControlPlane, prefix: string, plain: boolean) {
    const cert = readFileSync(plane.certificate);
    const key = readFileSync(plane.certificate.replace(/crt$/, 'key'));
    this.#plane = plane;
    this.#prefix = prefix;
    this.#agent = new https.Agent({ ca: cert, keepAlive: true });
    this.#server = plain ? http.createServer() : https.createServer({ cert, key });
    this.#server.keepAliveTimeout = 0;
    this.#server.on('request', (request, response) => void this.#handle(request, response));
    this.#server.on('connection', (socket: Socket) => {
      this.connections++;
      this.#sockets.add(socket.on('close', () => this.#sockets.delete(socket)));
    });
  }

  /** `prefix` is a path before the API, as Rancher has; `plain` is HTTP, as `kubectl proxy` speaks. */
  static async start(plane: ControlPlane, { prefix = '', plain = false } = {}) {
    const proxy = new ApiProxy(plane, prefix, plain);
    await once(proxy.#server.listen(0, '127.0.0.1'), 'listening');
    const { port } = proxy.#server.address() as AddressInfo;
    proxy.url = `${plain ? 'http' : 'https'}://127.0.0.1:${port}${prefix}`;
    proxy.kubeconfig = proxy.route(plane.kubeconfig);
    return proxy;
  }

  /** A copy of one of the sandbox's kubeconfigs that leads through here. */
  route(kubeconfig: string) {
    const copy = `${kubeconfig}.${new URL(this.url).port}`;
    writeFileSync(copy, readFileSync(kubeconfig, 'utf8').replace(this.#plane.server, this.url));
    return copy;
  }

  /** From now on connections stay open, and no answer or event passes. */
  silence() {
    this.#silent = true;
  }

  /** Answers new requests again. Those from before and during the silence stay dead. */
  resume() {
    this.#silent = false;
  }

  /** Breaks every connection. New ones work. */
  cut() {
    for (const socket of this.#sockets) socket.destroy();
  }

  stop() {
    this.#server.close();
    this.cut();
    this.#agent.destroy();
  }

  async #handle(incoming: IncomingMessage, response: ServerResponse) {
    const { method = 'GET', headers, url = '' } = incoming;
    if (!url.startsWith(`${this.#prefix}/`)) return void response.writeHead(404).end('<h1>Not found</h1>');
    const { pathname: path, searchParams: query } = new URL(url.slice(this.#prefix.length), this.#plane.server);
    const request = { method, path, query, headers };
    this.requests.push(request);
    if (this.#silent) return;
    const interception = await this.intercept?.(request);
    if (typeof interception === 'object') {
      return void response.writeHead(interception.status, interception.headers).end(JSON.stringify(interception.body));
    }
    const target = `${this.#plane.server}${path}?${query.toString()}`;
    const upstream = https.request(target, { method, headers, agent: this.#agent }, (answer) => {
      if (interception === 'lose-answer') response.destroy();
      else this.#relay(answer, response);
    });
    upstream.on('error', () => response.writableEnded || this.#silent || response.destroy());
    response.on('close', () => response.writableEnded || upstream.destroy());
    incoming.pipe(upstream);
  }

  #relay(answer: IncomingMessage, response: ServerResponse) {
    let dead = false;
    const pass = (step: () => unknown) => (dead ||= this.#silent) || step();
    const date = new Date(Date.parse(answer.headers.date ?? '') + this.skew).toUTCString();
    pass(() => response.writeHead(answer.statusCode ?? 502, { ...answer.headers, date }).flushHeaders());
    answer.on('data', (chunk) => pass(() => response.write(chunk)));
    answer.on('end', () => pass(() => response.end()));
    answer.on('error', () => pass(() => response.destroy()));
  }
}
