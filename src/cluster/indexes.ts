import { formatRef, shortName } from '../model/ref.ts';
import type { Kind } from './kinds.ts';
import type { Meta, PodRecord, Records } from './records/index.ts';

/** The narrowest list request that holds every match. */
export interface Scope {
  readonly namespace?: string;
  readonly fieldSelector?: string;
}

export interface Index<K extends Kind> {
  readonly kind: K;
  keys(record: Records[K]): readonly string[];
  scope(key: string): Scope;
}

const index = <K extends Kind>(kind: K, keys: Index<K>['keys'], scope: Index<K>['scope'] = () => ({})): Index<K> => ({
  kind,
  keys,
  scope,
});

const one = (key: string | undefined): string[] => (key === undefined ? [] : [key]);
const inNamespace = (namespace: string): Scope => ({ namespace });

/** For keys written `Kind/namespace/name`. Events about cluster-wide objects are kept in `default`. */
function namespaceOfRef(key: string): Scope {
  const parts = key.split('/');
  return { namespace: parts.length > 2 ? parts[1] : 'default' };
}

function ownerKeys({ owner, namespace }: Meta): string[] {
  return one(owner && formatRef({ kind: owner.kind, namespace, name: owner.name }));
}

function isUnsettled({ deletedAt, reason, disruption, ready, phase }: PodRecord): boolean {
  return deletedAt !== undefined || (reason ?? disruption) !== undefined || (!ready && phase !== 'Succeeded');
}

/** The last part of a disk's id, which a volume's handle and the kubelet's name for it have in common. */
export function diskId(name: string): string {
  return name.split(/[/^:]/).at(-1) ?? name;
}

export const INDEXES = {
  nodesByHostname: index('Node', (node) => one(node.labels['kubernetes.io/hostname'])),
  /** By the `diskId` of each volume that a node's status lists as attached. */
  nodesWithDisk: index('Node', (node) => node.volumesAttached.map(diskId)),
  podsInNamespace: index('Pod', (pod) => one(pod.namespace), inNamespace),
  podsOnNode: index(
    'Pod',
    (pod) => one(pod.nodeName),
    (node) => ({ fieldSelector: `spec.nodeName=${node}` }),
  ),
  /** Under the one key `unsettled`: those that neither run well nor finished well. It spares a scan all the others. */
  podsInState: index('Pod', (pod) => (isUnsettled(pod) ? ['unsettled'] : [])),
  /** By `shortName(claim)`. */
  podsOfClaim: index(
    'Pod',
    ({ claims, namespace }) => claims.map(({ name }) => shortName({ namespace, name })),
    (key) => ({ namespace: key.split('/')[0] }),
  ),
  /** By `formatRef(owner)`. */
  podsOfOwner: index('Pod', ownerKeys, namespaceOfRef),
  /** By `formatRef(deployment)`. */
  replicaSetsOfOwner: index('ReplicaSet', ownerKeys, namespaceOfRef),
  claimsInNamespace: index('PersistentVolumeClaim', (claim) => one(claim.namespace), inNamespace),
  budgetsInNamespace: index('PodDisruptionBudget', (budget) => one(budget.namespace), inNamespace),
  volumesOfDriver: index('PersistentVolume', (volume) => [volume.driver]),
  attachmentsOnNode: index('VolumeAttachment', (attachment) => [attachment.nodeName]),
  attachmentsOfVolume: index('VolumeAttachment', (attachment) => one(attachment.volumeName)),
  /** By `formatRef(object)`. */
  eventsAbout: index('Event', (event) => [formatRef(event.about)], namespaceOfRef),
  openShiftMachinesOfNode: index('OpenShiftMachine', (machine) => one(machine.nodeName)),
  clusterApiMachinesOfNode: index('ClusterApiMachine', (machine) => one(machine.nodeName)),
  nodeClaimsOfNode: index('NodeClaim', (claim) => one(claim.nodeName)),
};

export type IndexName = keyof typeof INDEXES;
export type Indexed<I extends IndexName> = Records[(typeof INDEXES)[I]['kind']];
