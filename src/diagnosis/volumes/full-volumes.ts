import { posix } from 'node:path';
import { PersistentVolumeClaim, StorageClass } from '../../cluster/kinds.ts';
import { noSpaceIn, pathsIn } from '../../cluster/records/no-space.ts';
import type { PodMount } from '../../cluster/records/pod-volumes.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { ResourceRecord } from '../../cluster/records/resources.ts';
import { ifFound, isFound, lookUpRef, type View } from '../../cluster/view.ts';
import { distinct } from '../../lib/order.ts';
import type { Ref } from '../../model/ref.ts';
import { alertsOn, showsFull } from '../alerts/alerts.ts';
import { askIntegrations, type Context } from '../engine/context.ts';
import { eventsAbout } from '../engine/statements.ts';
import { claimsOf } from './volumes.ts';

/** An error that says that a disk is full, and what it fits. */
export interface FullVolume {
  readonly error: string;
  /** The names of PVCs. */
  readonly claims: readonly string[];
  /** It also fits space that is on no PVC, such as an emptyDir. */
  readonly orElsewhere?: boolean;
}

/** These are about the node's own disk. */
const OF_THE_NODE =
  /pull|image|sandbox|containerd|ephemeral|\/var\/lib\/kubelet\/pods\/[^/]+\/(?!volumes\/kubernetes.io~(csi|nfs))/i;
/** PostgreSQL reaches a volume of its own for these through a symbolic link in its data directory. */
const LINKED = /\/pg_(wal|xlog|tblspc)\//;

/** Nothing where the pod has no such error, or where the error fits none of its PVCs. */
export function fullVolumeOf(context: Context, pod: PodRecord): FullVolume | undefined {
  const found = fromContainers(pod) ?? fromEvents(context.view, pod) ?? fromOperator(context, pod);
  if (!found?.claims.length) return undefined;
  const alerted = found.claims.filter((name) =>
    alertsOn(context.view, { kind: PersistentVolumeClaim.name, namespace: pod.namespace, name }).some(showsFull),
  );
  return alerted.length > 0 ? { error: found.error, claims: alerted } : found;
}

export const FULL_VOLUME_HARM =
  "Do not delete the PVC, or files such as a database's write-ahead log, to make room: that loses data. A restart frees nothing.";
export const INODES_ADVICE =
  'Find the directory with very many small files (du --inodes), and remove those that nothing needs. Each file takes an inode, whatever its size.';

export function growthAdvice(view: View, { name, namespace }: Ref): string {
  const storageClass = ifFound(view.get(PersistentVolumeClaim, name, namespace))?.storageClass;
  return ifFound(view.get(StorageClass, storageClass ?? ''))?.expandable === false
    ? `The StorageClass ${storageClass} does not allow expansion. Allow it if the driver supports that, or copy the data to a larger PVC.`
    : 'Make the PVC larger. If an operator owns it, change the size in its resource.';
}

function fromContainers(pod: PodRecord): FullVolume | undefined {
  const found = pod.containers.flatMap(({ name, ready, noSpace }) => {
    const mounts = pod.mounts.filter(({ container }) => container === name);
    return !ready && noSpace ? locate(pod, mounts, noSpace) : [];
  });
  return found.find(({ claims }) => claims.length > 0) ?? found[0];
}

function fromEvents(view: View, pod: PodRecord): FullVolume | undefined {
  const claims = claimsOf(view, pod).filter(isFound);
  for (const object of [pod, ...claims]) {
    const error = eventsAbout(view, object).find(({ warning, message }) => warning && isAboutVolume(message))?.message;
    if (!error) continue;
    const words = error.split(/[^\w.-]+/);
    const named = claims.filter((claim) => claim === object || words.includes(claim.volumeName ?? '/'));
    return named.length > 0 ? { error, claims: named.map(({ name }) => name) } : locate(pod, pod.mounts, error);
  }
  return undefined;
}

function fromOperator(context: Context, pod: PodRecord): FullVolume | undefined {
  const { view } = context;
  const operator = pod.owner && ifFound(lookUpRef(view, pod.owner));
  const { phase, message, conditions = [] } = (operator ?? {}) as Partial<ResourceRecord>;
  const error = [phase, message, ...conditions.map((each) => each.message)].find(isAboutVolume);
  if (!error) return undefined;
  const meant = askIntegrations(context, (each) => each.fullClaim?.(error, claimsOf(view, pod).filter(isFound)));
  return meant ? { error, claims: [meant.name] } : locate(pod, pod.mounts, error);
}

function isAboutVolume(text: string | undefined): boolean {
  return text !== undefined && noSpaceIn(text) !== undefined && !OF_THE_NODE.test(text);
}

function locate(pod: PodRecord, mounts: readonly PodMount[], error: string): FullVolume {
  const writable = pod.claims.filter(({ readOnly }) => !readOnly);
  const claimsAt = (some: readonly PodMount[]): string[] =>
    writable
      .filter(({ volume }) => some.some((mount) => mount.volume === volume && !mount.readOnly))
      .map(({ name }) => name);
  // Some dumps leave out the mounts, and then a PVC may be anywhere.
  const unplaced = writable
    .filter(({ volume }) => !pod.mounts.some((mount) => mount.volume === volume))
    .map(({ name }) => name);
  const all = [...claimsAt(mounts), ...unplaced];
  const paths = pathsIn(noSpaceIn(error) ?? '');
  const absolute = paths.filter((path) => path.startsWith('/') && !path.startsWith('/var/lib/kubelet/'));
  if (absolute.length === 0) {
    return { error, claims: all, orElsewhere: paths.length === 0 && mounts.some(({ limited }) => limited) };
  }
  const fits = absolute.map((path) => {
    const mount = mountOf(mounts, path);
    if (!mount) return path.startsWith('/dev/') ? [] : unplaced;
    const claims = claimsAt([mount]);
    return claims.length > 0 && LINKED.test(path.slice(mount.path.length)) ? all : claims;
  });
  return { error, claims: distinct(fits.flat()), orElsewhere: fits.some(({ length }) => length === 0) };
}

/** The innermost one. `/data-tmp` is not under `/data`. */
function mountOf(mounts: readonly PodMount[], path: string): PodMount | undefined {
  return mounts
    .filter((mount) => posix.join(path, '/').startsWith(posix.join(mount.path, '/')))
    .sort((a, b) => b.path.length - a.path.length)[0];
}
