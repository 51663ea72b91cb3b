import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { ManagedProcess } from '../../sandbox/child-process.ts';
import type { ControlPlane } from '../../sandbox/cluster/control-plane.ts';
import { freePort } from '../../sandbox/cluster/ports.ts';
import type { Image } from './image.ts';
import type { Ledger } from './ledger.ts';
import { startLink } from './link.ts';
import { startShell } from './shell.ts';

const run = promisify(execFile);

/** The only address that a guest can reach. QEMU hands each connection to the guest's link. */
const API_ADDRESS = '10.0.2.100:443';
const EVERYTHING = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];

export type Guest = Awaited<ReturnType<typeof createGuest>>;

/** An emulated machine with a kubelet and the ledger's disk. It starts powered off. */
export async function createGuest(
  name: string,
  lab: { folder: string; image: Image; plane: ControlPlane; ledger: Ledger },
) {
  const { image, plane, ledger } = lab;
  const folder = join(lab.folder, name);
  const file = (base: string) => join(folder, base);
  await mkdir(folder);
  await run('cp', ['--sparse=always', image.rootDisk, file('root.img')]);
  await writeFile(file('kubeconfig'), await kubeconfigFor(name, plane));
  await run('/sbin/debugfs', ['-w', '-R', 'write kubeconfig /etc/kubeconfig', 'root.img'], { cwd: folder });
  await register(name, plane);

  const link = await startLink(Number(new URL(plane.server).port));
  const serialPort = createServer((input) =>
    createInterface({ input })
      .on('line', (line) => ledger.acknowledge(line))
      .on('error', () => undefined),
  );
  await once(serialPort.listen(file('acks.sock')), 'listening');

  const shell = await startShell(file('shell.sock'));

  // A kubelet reports the port that it listens on, so the host must use the same one.
  const port = await freePort();
  const forward = [
    `hostfwd=tcp:127.0.0.1:${port}-:${port}`,
    `guestfwd=tcp:${API_ADDRESS}-cmd:${image.busybox} nc 127.0.0.1 ${link.port}`,
  ].join();
  const boot = 'root=/dev/nvme0n1 rootwait rw init=/init console=ttyS0 quiet panic=-1 mitigations=off';
  const command = [
    `PATH=${image.host}/usr/bin:${process.env.PATH}`,
    `LD_LIBRARY_PATH=${image.host}/usr/lib/x86_64-linux-gnu:${image.host}/lib/x86_64-linux-gnu`,
    `QEMU_MODULE_DIR=${image.host}/usr/lib/x86_64-linux-gnu/qemu`,
    'qemu-system-x86_64',
    ['-accel', 'tcg', '-cpu', 'qemu64', '-smp', '1', '-m', '640', '-nodefaults', '-display', 'none', '-no-reboot'],
    ['-L', `${image.host}/usr/share/qemu`, '-L', `${image.host}/usr/share/seabios`, '-pidfile', file('pid')],
    ['-kernel', image.kernel],
    ['-append', `${boot} node=${name} port=${port}`],
    ['-serial', `file:${file('console.log')}`, '-serial', `unix:${file('acks.sock')}`],
    ['-serial', `unix:${file('shell.sock')}`],
    // The kernel has NVMe built in, so it needs no initramfs.
    ['-drive', `id=root,if=none,format=raw,cache=unsafe,file=${file('root.img')}`],
    ['-device', 'nvme,drive=root,serial=root'],
    [
      '-drive',
      `id=shared,if=none,format=raw,file=${ledger.disk}`,
      '-device',
      'virtio-blk-pci,drive=shared,share-rw=on',
    ],
    ['-netdev', `user,id=net,restrict=on,ipv6=off,${forward}`, '-device', 'virtio-net-pci,netdev=net,romfile='],
  ].flat();

  let qemu: ManagedProcess | undefined;
  const isOn = () => qemu?.running === true;
  /** Off is SIGKILL, so the guest flushes nothing. */
  const setPower = async (on: boolean) => {
    if (!on) await qemu?.kill();
    else if (!isOn()) qemu = new ManagedProcess('env', command, file('qemu.log'));
  };
  return {
    name,
    link,
    isOn,
    setPower,
    run: shell.run,
    signal: async (signal: 'SIGSTOP' | 'SIGCONT') => {
      const pid = isOn() && Number(await readFile(file('pid'), 'utf8'));
      if (pid && isOn()) process.kill(pid, signal);
    },
    lastWords: async () => `${qemu?.lastWords()}\n${await readFile(file('console.log'), 'utf8').catch(() => '')}`,
    stop: async () => {
      await setPower(false);
      link.stop();
      serialPort.close();
      shell.stop();
    },
  };
}

/** A kubelet refuses loopback as its own address, but keeps the addresses that a cloud provider gives its node. */
function register(name: string, { api }: ControlPlane) {
  const addresses = [
    { type: 'InternalIP', address: '10.0.2.15' },
    { type: 'ExternalIP', address: '127.0.0.1' },
  ];
  return api.create({ apiVersion: 'v1', kind: 'Node', metadata: { name }, status: { addresses } });
}

async function kubeconfigFor(name: string, plane: ControlPlane) {
  const config = JSON.parse(await readFile(await plane.limitedUser(name, EVERYTHING), 'utf8'));
  config.clusters[0].cluster = {
    server: `https://${API_ADDRESS}`,
    'tls-server-name': 'kubernetes',
    'certificate-authority-data': await readFile(plane.certificate, 'base64'),
  };
  return JSON.stringify(config);
}
