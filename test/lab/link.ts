import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** One guest's path to the API server. While it is cut, what is sent gets no answer, as in a network partition. */
export async function startLink(apiPort: number) {
  const sockets = new Set<Socket>();
  let isCut = false;
  const track = (socket: Socket) => {
    sockets.add(socket);
    return socket.on('error', () => undefined).on('close', () => sockets.delete(socket));
  };
  const dropConnections = () => {
    for (const socket of sockets) socket.destroy();
  };
  const server = createServer((guest) => {
    track(guest);
    if (isCut) return;
    const api = track(connect(apiPort, '127.0.0.1'));
    guest.pipe(api).pipe(guest);
    guest.on('close', () => api.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    isCut: () => isCut,
    cut: () => {
      isCut = true;
      for (const socket of sockets) socket.unpipe();
    },
    heal: () => {
      if (isCut) dropConnections();
      isCut = false;
    },
    stop: () => {
      server.close();
      dropConnections();
    },
  };
}
