import { withoutNames } from '../engine/statements.ts';

/** What advice can name. Each is a phrase that stands in a sentence, also where the name is unknown. */
export interface MountSite {
  readonly node: string;
  /** The driver's pod on that node. */
  readonly plugin: string;
  readonly volume: string;
  /** Holds the credentials for the mount. */
  readonly secret: string;
  readonly server: string;
}

export interface MountError {
  readonly pattern: RegExp;
  /** The fault is in the node, so other volumes there that fail in this way share it. */
  readonly ofNode?: true;
  /** Another node could mount the volume, and this one can let go of it. */
  readonly movable?: true;
  advice(site: MountSite): string;
  readonly harm?: string;
}

const KEEP_MOUNTED = 'Do not restart the pods that still have it mounted: they could not mount it again.';
const DISK_IS_FINE = 'Do not format the volume or run fsck on it: the error says nothing against its data.';
const NO_FORMAT = 'Do not format the volume, or repair it without a snapshot: either can destroy the data.';

function restart({ plugin }: MountSite): string {
  return `Restart ${plugin}. If it serves mounts itself (FUSE, nbd), that breaks them until their pods restart too.`;
}

/** From the kubelet, and from the drivers of secrets. */
const KUBELET: readonly MountError[] = [
  {
    pattern: /hostPath type check failed|path "[^"]*" does not exist/,
    advice: ({ node }) =>
      `Restore that path on ${node}: it is missing, or not of the type that the volume asks for. If a disk should be mounted there, mount it: an empty directory would hide its data.`,
  },
  {
    pattern: /provider not found|error connecting to provider/,
    ofNode: true,
    movable: true,
    advice: ({ node }) =>
      `Get the Secrets Store provider's DaemonSet running on ${node}, with the same providers directory as the driver.`,
  },
  {
    pattern: /failed to mount secrets store objects/,
    advice: () =>
      "Give the pod's identity access to the secret that the error names, or correct its name in the SecretProviderClass. The kubelet then tries again.",
  },
  {
    pattern: /failed to sync \w+ cache|object \S+ not registered|failed to fetch token/,
    ofNode: true,
    movable: true,
    advice: ({ node }) =>
      `Check that the kubelet on ${node} can reach the API server, and that the pod's ServiceAccount exists. If both hold, restart that kubelet, which leaves its pods running.`,
  },
  {
    pattern: /applyFSGroup failed.*(permission denied|not permitted)/is,
    advice: ({ volume }) =>
      `Let root change the owner of files on ${volume}, or take fsGroup off the pod. A share that squashes root refuses that.`,
  },
];

/** From mount.nfs, mount.cifs, which prints the errno, and the EFS helper. */
const SHARES: readonly MountError[] = [
  {
    pattern: /Failed to resolve|could not resolve address/i,
    advice: ({ node, server }) =>
      `Make the name of ${server} resolve on ${node}, or use its address. A node does not use the cluster's DNS. On EFS, the node's zone needs a mount target.`,
  },
  {
    pattern: /access denied by server|mount\.nfs4?: Operation not permitted/,
    advice: ({ node, server }) =>
      `Check that ${server} exports that path to the address of ${node}, and add it if not. On EFS, check the file system's policy and the access point.`,
  },
  {
    pattern: /reason given by server: No such file|mount error\(2\)|mount error 2 =/i,
    advice: ({ server, volume }) =>
      `Check that ${server} still exports that path or share. Restore it there, or correct the path in ${volume}. A new, empty one would start the pod without its data.`,
  },
  {
    pattern: /mount error\(12[678]\)/,
    advice: ({ node, server }) =>
      `Renew the Kerberos ticket with which ${node} logs in to ${server}: it is missing, expired or revoked.`,
    harm: KEEP_MOUNTED,
  },
  {
    pattern: /mount error\(13\)/,
    advice: ({ secret, node, server }) =>
      `Put the current account key or password into ${secret}: ${server} refuses the login, as after a rotation. If it is right already, let ${node} through that server's firewall.`,
    harm: KEEP_MOUNTED,
  },
  {
    pattern: /requested NFS version|Protocol not supported|mount error\((95|112)\)/,
    advice: ({ server, volume }) =>
      `Set a protocol version that ${server} offers (vers=) in the mountOptions of ${volume}. If that has not changed, check that the server is up.`,
  },
  {
    pattern: /rpc\.statd is not running/,
    ofNode: true,
    movable: true,
    advice: ({ node }) => `Start rpcbind and rpc-statd on ${node}, or mount with NFS version 4, which needs neither.`,
  },
  {
    pattern: /incorrect mount option|mount error\(22\)/,
    advice: ({ volume }) => `Correct the mountOptions of ${volume}, and of its StorageClass for later volumes.`,
  },
  {
    pattern: /mount error\((101|110|111|113|115)\)/,
    advice: ({ node, server }) =>
      `Open port 445 from ${node} to ${server}, and check that the server is up. A firewall or a security group often blocks it.`,
    harm: KEEP_MOUNTED,
  },
  {
    pattern: /mount\.nfs4?: (Connection (timed out|refused|reset)|No route|Network is unreachable)/,
    advice: ({ node, server }) =>
      `Check that ${server} is up, and that ${node} can reach its port 2049: a firewall or a security group often blocks it. The mount is made from the node's network, not the pod's.`,
    harm: KEEP_MOUNTED,
  },
];

/** From ceph-csi, mount.ceph, rbd and iscsiadm. */
const NETWORK_DISKS: readonly MountError[] = [
  {
    pattern: /rbd image \S+ is still being used/,
    advice: () =>
      'Find the node that still has the image mapped: rbd status lists its address. Unmount and unmap it there. If that node is dead, power it off first, and then blocklist it in Ceph.',
    harm: 'Do not break the lock while the other node may still write: two writers corrupt the volume.',
  },
  {
    pattern: /feature set mismatch/,
    advice: ({ node }) =>
      `Give ${node} a newer kernel, or turn off the image features that the error lists with rbd feature disable.`,
  },
  {
    pattern: /no mds (server|\(Metadata Server\)) is up|mount error 110 =|map failed: \(110\)/i,
    advice: ({ node }) =>
      `Run ceph status, and bring back any monitor or MDS that is down. If Ceph is healthy, check the Ceph user's key and caps, the monitors' addresses in the driver's config, and that ${node} can reach ports 3300, 6789 and 6800-7568.`,
    harm: KEEP_MOUNTED,
  },
  {
    pattern: /map failed: \(108\)/,
    ofNode: true,
    advice: ({ node }) =>
      `Look for ${node} in ceph osd blocklist ls. If it is listed, drain and reboot it before you take it off the list: its old mounts must not write again.`,
  },
  {
    pattern: /mount error (1|13) =|map failed: \((1|13)\)|rados: ret=-(1|13)\b/,
    advice: ({ secret }) => `Put the Ceph user's current key into ${secret}, and check its caps with ceph auth get.`,
    harm: KEEP_MOUNTED,
  },
  {
    pattern: /(connect|communicate) to iscsid|iSCSI driver not found|iscsiadm\S* (command not found|No such file)/i,
    ofNode: true,
    movable: true,
    advice: ({ node }) => `Install open-iscsi on ${node}, load the module iscsi_tcp, and start iscsid.`,
  },
  {
    pattern: /iSCSI login fail/i,
    advice: ({ node, secret }) =>
      `Allow the initiator name of ${node} on the iSCSI target, and check any CHAP password in ${secret}.`,
  },
  {
    pattern: /iscsiadm.*(connection (timed out|failure|refused)|No route)|failed to get any path for iscsi/is,
    advice: ({ node }) =>
      `Check that the iSCSI target is up, and that ${node} can reach its portal, usually port 3260.`,
  },
];

/** From mount, fsck and the kernel's errno, for any file system. */
const KERNEL: readonly MountError[] = [
  {
    pattern: /already mounted or mount point busy|apparently in use by the system|is in use\.\s+e2fsck/,
    ofNode: true,
    movable: true,
    advice: ({ node }) =>
      `Run multipath -ll on ${node}: something there holds the device, most often multipathd. If it is listed, blacklist these disks in /etc/multipath.conf and restart multipathd. Leave out any disk that needs multipath.`,
    harm: DISK_IS_FINE,
  },
  {
    pattern: /(transport endpoint|socket) is not connected|stale (NFS )?file handle/i,
    ofNode: true,
    advice: ({ node }) =>
      `Unmount the path in the error on ${node} with umount -l: it is a dead mount, left when its server or FUSE process went away. The kubelet then mounts it again. Running pods that used it need a restart.`,
    harm: 'Do not delete that directory: if the mount comes back, you delete the files on the volume.',
  },
  {
    pattern:
      /Module \S+ not found|modprobe.*(error|fail)|filesystem not supported by the system|fuse: device not found/i,
    ofNode: true,
    movable: true,
    advice: ({ node }) =>
      `Install and load the kernel module that the error names on ${node}, or keep the pod on nodes that have it.`,
  },
  {
    pattern: /input\/output error|can't read superblock/i,
    advice: ({ node, volume }) =>
      `Check the health of ${volume} in the storage system, and its connection to ${node}: the device does not answer reads. dmesg on the node says more.`,
    harm: NO_FORMAT,
  },
  {
    pattern: /found errors on device|UNEXPECTED INCONSISTENCY|needs cleaning/i,
    advice: ({ volume }) =>
      `Take a snapshot of ${volume}: its file system may be damaged. Then, with the storage system healthy and the volume unmounted, run fsck or xfs_repair on it. A repair can drop files.`,
    harm: NO_FORMAT,
  },
  {
    pattern: /bad superblock|already contains/i,
    advice: ({ node, volume }) =>
      `Read dmesg on ${node}, which says why the kernel refused. Correct the fsType or mountOptions of ${volume}; an XFS clone beside its source needs nouuid. Or the file system may be damaged: take a snapshot before any repair.`,
    harm: NO_FORMAT,
  },
  {
    pattern: /read-only file system|write-protected/i,
    advice: ({ node }) =>
      `Read dmesg on ${node} to see which disk is read-only. The kernel does that after I/O errors, so fix the disk or its connection first.`,
    harm: NO_FORMAT,
  },
  {
    pattern: /no space left on device/i,
    ofNode: true,
    advice: ({ node }) =>
      `Free space or inodes on the disk of the path in the error, on ${node}. If it has both, count the lines of /proc/mounts there: leaked mounts give this error too.`,
  },
  {
    pattern:
      /(find|get) (the )?(device|disk)|device.{0,60}(not found|does not exist)|Timed? ?out waiting for device|WaitForAttach failed/i,
    movable: true,
    advice: ({ node, volume }) =>
      `Check in the storage system that ${volume} is really attached to ${node}: the node sees no such device. If it is not, scale the workload to zero until the VolumeAttachment is gone, and then up again.`,
  },
];

/** The gRPC codes to which the CSI specification gives a meaning. They say least, so they come last. */
const CSI: readonly MountError[] = [
  {
    pattern: /code = Aborted|already exists.*operation|operation.*already exists/i,
    ofNode: true,
    advice: (site) =>
      `${restart(site)} An earlier call for this volume still hangs in it. If that comes back, check that ${site.node} can reach the storage system.`,
  },
  {
    pattern: /code = (Unauthenticated|PermissionDenied)/,
    advice: ({ secret }) =>
      `Renew the credentials in ${secret}, or give the driver the permission that the error names.`,
    harm: KEEP_MOUNTED,
  },
  {
    pattern: /code = NotFound/,
    advice: ({ volume }) =>
      `Look for ${volume} in the storage system: the driver does not find it. If it is gone, restore a backup into a new PVC.`,
  },
  {
    pattern: /code = InvalidArgument/,
    advice: ({ volume }) =>
      `Correct what the error names in ${volume}: the driver refuses the request as written, so retries cannot help. Set the reclaim policy to Retain before you create a PV again.`,
  },
  {
    pattern: /code = (DeadlineExceeded|Unavailable)/,
    advice: ({ node, plugin }) =>
      `Check that ${node} can reach the storage system: the mount gets no answer. The log of ${plugin} shows where it hangs.`,
  },
];

const MOUNT_ERRORS = [...KUBELET, ...SHARES, ...NETWORK_DISKS, ...KERNEL, ...CSI];

/** What the most telling of a pod's errors means, if it is well known. The first match wins. */
export function knownMountError(...errors: readonly (string | undefined)[]): MountError | undefined {
  // Go prints an errno in lower case, where these two would pass for names.
  const texts = errors.map((error) =>
    withoutNames(error?.replaceAll(/input\/output|read-only/g, (s) => s.toUpperCase())),
  );
  const [first, ...later] = texts.map((text) => MOUNT_ERRORS.find(({ pattern }) => pattern.test(text)));
  const isPrecise = (each: MountError | undefined): boolean => each !== undefined && !CSI.includes(each);
  return (first && [first, ...later].find(isPrecise)) ?? first;
}
