import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { CONTROL_PLANE } from '../../sandbox/cluster/control-plane.ts';
import { findPrograms } from '../../sandbox/programs.ts';

const run = promisify(execFile);

/** Busybox, as both the sandbox image and the writer's. */
export const CONTAINER_IMAGE = 'lab.test/busybox:1';
export const CNI = {
  config: '/etc/cni/net.d/lab.conflist',
  plugin: '/usr/lib/cni/ptp',
  addresses: '/var/lib/cni/networks/lab',
};
const INIT = join(import.meta.dirname, 'init.sh');

const GUEST_PACKAGES = [
  ['busybox-static', 'containerd', 'runc', 'containernetworking-plugins', 'libc6', 'libseccomp2'],
  // The kubelet runs blkid, fsck and mount on a volume.
  ['util-linux', 'mount', 'e2fsprogs', 'libblkid1', 'libmount1', 'libuuid1', 'libsmartcols1'],
  ['libext2fs2', 'libcom-err2', 'libselinux1', 'libpcre2-8-0'],
].flat();

const GUEST_FILES = {
  'etc/passwd': 'root:x:0:0::/:/bin/sh\n',
  'etc/group': 'root:x:0:\n',
  'etc/hosts': '127.0.0.1 localhost\n',
  'etc/resolv.conf': '',
  'etc/machine-id': `${'1'.repeat(32)}\n`,
  'etc/containerd/config.toml': `version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${CONTAINER_IMAGE}"
cni.bin_dir = "${dirname(CNI.plugin)}"
`,
  [CNI.config]: JSON.stringify({
    cniVersion: '1.0.0',
    name: 'lab',
    plugins: [{ type: 'ptp', ipam: { type: 'host-local', subnet: '10.244.0.0/24' } }],
  }),
  'etc/kubelet.json': JSON.stringify({
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    cgroupDriver: 'cgroupfs',
    // The lab's API server has no client certificate to show.
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
    localStorageCapacityIsolation: false,
    makeIPTablesUtilChains: false,
  }),
};

export type Image = ReturnType<typeof pathsIn>;

function pathsIn(folder: string) {
  return {
    /** Those of QEMU's packages that this machine has not installed, unpacked. */
    host: join(folder, 'host'),
    kernel: join(folder, 'vmlinuz'),
    busybox: join(folder, 'busybox'),
    rootDisk: join(folder, 'root.img'),
  };
}

/** Builds QEMU's folder and a guest's disk from Debian's packages, once, into the cache. It installs nothing. */
export async function findImage(): Promise<Image> {
  const recipe = sha256(Buffer.concat([await readFile(import.meta.filename), await readFile(INIT)])).slice(0, 8);
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'stuckbot');
  const folder = join(cache, `lab-${CONTROL_PLANE.id}-${recipe}`);
  if (!existsSync(folder)) {
    console.log(`Building the lab's image in ${folder}. This happens once.`);
    const partial = `${folder}.partial`;
    await rm(partial, { recursive: true, force: true });
    await build(partial);
    await rename(partial, folder);
  }
  return pathsIn(folder);
}

async function build(folder: string) {
  const image = pathsIn(folder);
  const work = join(folder, 'work');
  const root = join(work, 'root');
  const { stdout } = await run('apt-cache', ['depends', 'linux-image-cloud-amd64']);
  const kernel = /linux-image-\d\S+/.exec(stdout)?.[0];
  if (!kernel)
    throw new Error('apt does not know linux-image-cloud-amd64. The lab needs Debian 12, after apt-get update.');
  const { kubelet } = await findPrograms({ ...CONTROL_PLANE, programs: ['kubelet'] });

  const downloadOnly = ['--download-only', '--no-install-recommends', '-o', 'Debug::NoLocking=1'];
  await unpack(join(work, 'host'), image.host, (debs) => [
    'install',
    ...downloadOnly,
    '-o',
    `Dir::Cache::archives=${debs}`,
    'qemu-system-x86',
  ]);
  await unpack(join(work, 'guest'), root, () => ['download', kernel, ...GUEST_PACKAGES]);
  const release = kernel.replace('linux-image-', '');
  await rename(join(root, 'boot', `vmlinuz-${release}`), image.kernel);
  await copyFile(join(root, 'bin/busybox'), image.busybox);
  await run(image.busybox, ['depmod', '-b', root, release]);

  for (const name of ['proc', 'sys', 'dev', 'run', 'tmp', 'var/log'])
    await mkdir(join(root, name), { recursive: true });
  for (const [name, text] of Object.entries(GUEST_FILES)) {
    await mkdir(dirname(join(root, name)), { recursive: true });
    await writeFile(join(root, name), text);
  }
  await linkApplets(image.busybox, join(root, 'applets'));
  await symlink('busybox', join(root, 'bin/sh'));
  await symlink('/proc/mounts', join(root, 'etc/mtab'));
  await copyFile(kubelet, join(root, 'usr/bin/kubelet'));
  await writeFile(join(root, 'init'), await readFile(INIT), { mode: 0o755 });
  await writeContainerImage(image.busybox, join(work, 'container'), join(root, 'image.tar'));
  await run('/sbin/mke2fs', ['-q', '-t', 'ext4', '-d', root, image.rootDisk, '3G']);
  await rm(work, { recursive: true });
}

/** Has apt-get fetch packages into `debs`, and extracts them into `target`. */
async function unpack(debs: string, target: string, command: (debs: string) => string[]) {
  await mkdir(join(debs, 'partial'), { recursive: true });
  await mkdir(target, { recursive: true });
  await run('apt-get', ['-qq', ...command(debs)], { cwd: debs });
  for (const name of await readdir(debs)) {
    if (name.endsWith('.deb')) await run('dpkg-deb', ['--extract', join(debs, name), target]);
  }
}

async function linkApplets(busybox: string, folder: string) {
  await mkdir(folder, { recursive: true });
  const names = (await run(busybox, ['--list'])).stdout.trim().split('\n');
  for (const name of names) if (name !== 'busybox') await symlink('/bin/busybox', join(folder, name));
}

/** In the format of `docker save`, since the guests reach no registry. */
async function writeContainerImage(busybox: string, folder: string, archive: string) {
  await linkApplets(busybox, join(folder, 'layer/bin'));
  await copyFile(busybox, join(folder, 'layer/bin/busybox'));
  await run('tar', ['-cf', 'layer.tar', '-C', 'layer', 'bin'], { cwd: folder });
  const config = {
    os: 'linux',
    architecture: 'amd64',
    config: { Env: ['PATH=/bin'], Cmd: ['sleep', '365d'] },
    rootfs: { type: 'layers', diff_ids: [`sha256:${sha256(await readFile(join(folder, 'layer.tar')))}`] },
  };
  const manifest = [{ Config: 'config.json', RepoTags: [CONTAINER_IMAGE], Layers: ['layer.tar'] }];
  await writeFile(join(folder, 'config.json'), JSON.stringify(config));
  await writeFile(join(folder, 'manifest.json'), JSON.stringify(manifest));
  await run('tar', ['-cf', archive, 'manifest.json', 'config.json', 'layer.tar'], { cwd: folder });
}

function sha256(bytes: Buffer) {
  return createHash('sha256').update(bytes).digest('hex');
}
