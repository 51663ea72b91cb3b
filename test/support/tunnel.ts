import { once } from 'node:events';
import http from 'node:http';
import net, { type AddressInfo, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

/** A forward proxy on loopback, for one test. Whatever it is asked for, it connects to one loopback port. */
export async function testTunnel(scheme: 'http' | 'socks5', port: number) {
  const asked: { target: string; authorization?: string }[] = [];
  const sockets = new Set<Socket>();
  const keep = (socket: Socket) => sockets.add(socket.on('error', () => socket.destroy()));
  const join = (socket: Socket, greeting: string | Buffer) => {
    const upstream = net.connect(port, '127.0.0.1');
    keep(upstream);
    socket.write(greeting);
    socket.pipe(upstream).pipe(socket);
  };
  const speakSocks = async (socket: Socket) => {
    await once(socket, 'data');
    socket.write(Buffer.from([5, 0]));
    const [request] = await once(socket, 'data');
    const host = request[3] === 1 ? request.subarray(4, 8).join('.') : request.subarray(5, -2).toString();
    asked.push({ target: `${host}:${request.readUInt16BE(request.length - 2)}` });
    join(socket, Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
  };
  const server =
    scheme === 'socks5'
      ? net.createServer((socket) => void speakSocks(socket))
      : http.createServer().on('connect', ({ url = '', headers }, socket: Socket) => {
          asked.push({ target: url, authorization: headers['proxy-authorization'] });
          join(socket, 'HTTP/1.1 200 OK\r\n\r\n');
        });
  server.on('connection', keep);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { url: `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`, asked };
}
