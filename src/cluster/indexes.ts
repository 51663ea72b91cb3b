import { formatRef, shortName } from '../model/ref.ts';
import { index, type Scope } from './kind.ts';
import {
  ControllerRevision,
  Event,
  Node,
  PersistentVolume,
  Pod,
  PodDisruptionBudget,
  ReplicaSet,
  Service,
  VolumeAttachment,
} from './kinds.ts';
import type { Meta } from './records/meta.ts';
import type { PodRecord } from './records/pods.ts';

const inNamespace = (namespace: string): Scope => ({ namespace });

/** For keys written `Kind/namespace/name`. Events about cluster-wide objects are kept in `default`. */
function namespaceOfRef(key: string): Scope {
  const parts = key.split('/');
  return { namespace: parts.length > 2 ? parts[1] : 'default' };
}

function ownerKey({ owner }: Meta): string | undefined {
  return owner && formatRef(owner);
}

function isUnsettled({ deletedAt, reason, disruption, ready, phase, lacksStatus }: PodRecord): boolean {
  const isUnready = !ready && phase !== 'Succeeded' && !lacksStatus;
  return deletedAt !== undefined || (reason ?? disruption) !== undefined || isUnready;
}

/** The last part of a disk's id, which a volume's handle and the kubelet's name for it have in common. */
export function diskId(name: string): string {
  return name.split(/[/^:]/).at(-1) ?? name;
}

export const nodesByHostname = index(Node, (node) => node.labels['kubernetes.io/hostname']);
/** By the `diskId` of each volume that a node's status lists as attached. */
export const nodesWithDisk = index(Node, (node) => node.volumesAttached.map(diskId));
export const podsInNamespace = index(Pod, (pod) => pod.namespace, inNamespace);
export const podsOnNode = index(
  Pod,
  (pod) => pod.nodeName,
  (node) => ({ fieldSelector: `spec.nodeName=${node}` }),
);
/**
 * Under `unsettled`, those that neither run well nor finished well. Under `restarted`, the others whose last run was
 * short. It spares a scan all the rest.
 */
export const podsInState = index(Pod, (pod) => {
  if (isUnsettled(pod)) return 'unsettled';
  return pod.containers.some(({ restarts }) => restarts) ? 'restarted' : undefined;
});
/** By `shortName(claim)`. */
export const podsOfClaim = index(
  Pod,
  ({ claims, namespace }) => claims.map(({ name }) => shortName({ namespace, name })),
  (key) => ({ namespace: key.split('/')[0] }),
);
/** By `formatRef(owner)`. */
export const podsOfOwner = index(Pod, ownerKey, namespaceOfRef);
/** By `formatRef(deployment)`. */
export const replicaSetsOfOwner = index(ReplicaSet, ownerKey, namespaceOfRef);
/** By `formatRef(owner)`, a StatefulSet or a DaemonSet. */
export const controllerRevisionsOfOwner = index(ControllerRevision, ownerKey, namespaceOfRef);

export const servicesInNamespace = index(Service, (service) => service.namespace, inNamespace);

export const budgetsInNamespace = index(PodDisruptionBudget, (budget) => budget.namespace, inNamespace);
export const volumesOfDriver = index(PersistentVolume, (volume) => volume.driver);
export const attachmentsOnNode = index(VolumeAttachment, (attachment) => attachment.nodeName);
export const attachmentsOfVolume = index(VolumeAttachment, (attachment) => attachment.volumeName);
/** By `formatRef(object)`. One in `default` may be about an object that has no namespace. */
export const eventsOfObject = index(
  Event,
  ({ about }) =>
    [about, ...(about.namespace === 'default' ? [{ kind: about.kind, name: about.name }] : [])].map(formatRef),
  namespaceOfRef,
);

/** By what their sidecars do for a storage driver. */
export const storagePluginPods = index(Pod, (pod) => pod.storagePlugin?.operations);
/** Under the one key `*`. */
export const podsWithAntiAffinity = index(Pod, ({ placement }) =>
  placement.antiAffinity.length > 0 ? '*' : undefined,
);
