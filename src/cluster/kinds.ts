export interface KindInfo {
  /** As Kubernetes names it. Two groups each have a `Machine`. */
  readonly name: string;
  readonly group: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** A custom resource: most clusters do not serve it, and its version must be discovered. */
  readonly custom?: true;
  /** The only namespace of interest. */
  readonly only?: string;
}

const clusterWide = (name: string, group: string, plural: string): KindInfo => ({
  name,
  group,
  plural,
  namespaced: false,
});
const namespaced = (name: string, group: string, plural: string): KindInfo => ({
  name,
  group,
  plural,
  namespaced: true,
});

/** Everything that stuckbot reads. */
export const KINDS = {
  Node: clusterWide('Node', '', 'nodes'),
  Lease: { ...namespaced('Lease', 'coordination.k8s.io', 'leases'), only: 'kube-node-lease' },
  Namespace: clusterWide('Namespace', '', 'namespaces'),
  Pod: namespaced('Pod', '', 'pods'),
  Event: namespaced('Event', '', 'events'),
  PersistentVolume: clusterWide('PersistentVolume', '', 'persistentvolumes'),
  PersistentVolumeClaim: namespaced('PersistentVolumeClaim', '', 'persistentvolumeclaims'),
  VolumeAttachment: clusterWide('VolumeAttachment', 'storage.k8s.io', 'volumeattachments'),
  StorageClass: clusterWide('StorageClass', 'storage.k8s.io', 'storageclasses'),
  CSIDriver: clusterWide('CSIDriver', 'storage.k8s.io', 'csidrivers'),
  CSINode: clusterWide('CSINode', 'storage.k8s.io', 'csinodes'),
  Deployment: namespaced('Deployment', 'apps', 'deployments'),
  ReplicaSet: namespaced('ReplicaSet', 'apps', 'replicasets'),
  StatefulSet: namespaced('StatefulSet', 'apps', 'statefulsets'),
  DaemonSet: namespaced('DaemonSet', 'apps', 'daemonsets'),
  Job: namespaced('Job', 'batch', 'jobs'),
  PodDisruptionBudget: namespaced('PodDisruptionBudget', 'policy', 'poddisruptionbudgets'),
  APIService: clusterWide('APIService', 'apiregistration.k8s.io', 'apiservices'),
  OpenShiftMachine: { ...namespaced('Machine', 'machine.openshift.io', 'machines'), custom: true },
  ClusterApiMachine: { ...namespaced('Machine', 'cluster.x-k8s.io', 'machines'), custom: true },
  BareMetalHost: { ...namespaced('BareMetalHost', 'metal3.io', 'baremetalhosts'), custom: true },
  NodeClaim: { ...clusterWide('NodeClaim', 'karpenter.sh', 'nodeclaims'), custom: true },
} satisfies Record<string, KindInfo>;

export type Kind = keyof typeof KINDS;

export const ALL_KINDS = Object.keys(KINDS) as Kind[];

export function kindInfo(kind: Kind): KindInfo {
  return KINDS[kind];
}
