import { randomInt, randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { type Ack, type Delivery, parseObject, type Transport } from './transport.ts';
import { APP } from './workspace.ts';

const MAX_SOCKETS = 10;

/** Socket Mode. */
export class Sockets implements Transport {
  readonly #server = new WebSocketServer({ noServer: true });
  readonly #open = new Set<WebSocket>();
  readonly #tickets = new Set<string>();
  readonly #awaited = new Map<string, (ack: Ack) => void>();

  get count(): number {
    return this.#open.size;
  }

  /** Gives the path for one connection. */
  ticket(): string {
    const path = `/link/?ticket=${randomUUID()}&app_id=${APP.id}`;
    this.#tickets.add(path);
    return path;
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    if (!this.#tickets.delete(request.url ?? '')) stream.destroy();
    else this.#server.handleUpgrade(request, stream, head, (socket) => this.#greet(socket));
  }

  /** Cuts every connection, with no goodbye. */
  drop(): void {
    for (const socket of this.#server.clients) socket.terminate();
    this.#open.clear();
  }

  send({ type, payload }: Delivery, deadline: AbortSignal): Promise<Ack> {
    const socket = [...this.#open][randomInt(Math.max(this.count, 1))];
    if (!socket) return Promise.reject(new Error('no socket is open'));
    const envelope_id = randomUUID();
    const kind =
      type === 'events_api'
        ? { accepts_response_payload: false, retry_attempt: 0, retry_reason: '' }
        : { accepts_response_payload: type === 'slash_commands' || payload.type === 'view_submission' };
    socket.send(JSON.stringify({ envelope_id, type, payload, ...kind }));
    return new Promise<Ack>((resolve, reject) => {
      this.#awaited.set(envelope_id, resolve);
      deadline.addEventListener('abort', () => reject(deadline.reason));
    }).finally(() => this.#awaited.delete(envelope_id));
  }

  #greet(socket: WebSocket): void {
    socket.on('error', () => socket.terminate());
    if (this.count >= MAX_SOCKETS) {
      socket.send(JSON.stringify({ type: 'disconnect', reason: 'too_many_websockets' }));
      socket.close();
      return;
    }
    this.#open.add(socket);
    socket.on('close', () => this.#open.delete(socket));
    socket.on('message', (frame: Buffer) => {
      const { envelope_id, payload } = parseObject(frame.toString()) ?? {};
      this.#awaited.get(String(envelope_id))?.({ ...(payload as Ack | undefined) });
    });
    socket.send(JSON.stringify({ type: 'hello', num_connections: this.count, connection_info: { app_id: APP.id } }));
  }
}
