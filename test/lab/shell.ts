import { on, once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';

/** The host's end of the serial port on which a guest takes commands. QEMU connects anew at each boot. */
export async function startShell(path: string) {
  let port: Socket;
  const server = createServer((socket) => {
    port = socket.on('error', () => undefined);
  });
  await once(server.listen(path), 'listening');
  return {
    /** Runs one line of shell as root in the guest. One at a time. */
    run: async (command: string) => {
      const lines = createInterface({ input: port, crlfDelay: Infinity });
      const output: string[] = [];
      port.write(`${command}\n`);
      for await (const [line] of on(lines, 'line', { close: ['close'] })) {
        output.push(line);
        if (/^exit code \d+$/.test(line)) break;
      }
      lines.close();
      if (output.at(-1) !== 'exit code 0') throw new Error(`${command} failed in the guest: ${output.join('\n')}`);
    },
    stop: () => server.close(),
  };
}
