import { type Kind, kindInfo } from '../kinds.ts';
import { type EventRecord, readEvent } from './events.ts';
import { Fields } from './fields.ts';
import { type MachineRecord, readMachine } from './machines.ts';
import { type Meta, readMeta } from './meta.ts';
import { type ApiServiceRecord, type NamespaceRecord, readApiService, readNamespace } from './namespaces.ts';
import { type CsiNodeRecord, type LeaseRecord, type NodeRecord, readCsiNode, readLease, readNode } from './nodes.ts';
import { type PodRecord, readPod } from './pods.ts';
import {
  type AttachmentRecord,
  type ClaimRecord,
  type CsiDriverRecord,
  readAttachment,
  readClaim,
  readCsiDriver,
  readStorageClass,
  readVolume,
  type StorageClassRecord,
  type VolumeRecord,
} from './storage.ts';
import { type BudgetRecord, readBudget, readWorkload, type WorkloadRecord } from './workloads.ts';

export type { Condition, Labels, Meta } from './meta.ts';
export type { Taint } from './nodes.ts';
export type { Container } from './pods.ts';
export type {
  ApiServiceRecord,
  AttachmentRecord,
  BudgetRecord,
  ClaimRecord,
  EventRecord,
  MachineRecord,
  NamespaceRecord,
  NodeRecord,
  PodRecord,
  VolumeRecord,
  WorkloadRecord,
};

export interface Records {
  Node: NodeRecord;
  Lease: LeaseRecord;
  Namespace: NamespaceRecord;
  Pod: PodRecord;
  Event: EventRecord;
  PersistentVolume: VolumeRecord;
  PersistentVolumeClaim: ClaimRecord;
  VolumeAttachment: AttachmentRecord;
  StorageClass: StorageClassRecord;
  CSIDriver: CsiDriverRecord;
  CSINode: CsiNodeRecord;
  Deployment: WorkloadRecord;
  ReplicaSet: WorkloadRecord;
  StatefulSet: WorkloadRecord;
  DaemonSet: WorkloadRecord;
  Job: WorkloadRecord;
  PodDisruptionBudget: BudgetRecord;
  APIService: ApiServiceRecord;
  OpenShiftMachine: MachineRecord;
  ClusterApiMachine: MachineRecord;
  BareMetalHost: MachineRecord;
  NodeClaim: MachineRecord;
}

const READERS: { [K in Kind]: (object: Fields, meta: Meta) => Omit<Records[K], keyof Meta> } = {
  Node: readNode,
  Lease: readLease,
  Namespace: readNamespace,
  Pod: readPod,
  Event: readEvent,
  PersistentVolume: readVolume,
  PersistentVolumeClaim: readClaim,
  VolumeAttachment: readAttachment,
  StorageClass: readStorageClass,
  CSIDriver: readCsiDriver,
  CSINode: readCsiNode,
  Deployment: readWorkload,
  ReplicaSet: readWorkload,
  StatefulSet: readWorkload,
  DaemonSet: readWorkload,
  Job: readWorkload,
  PodDisruptionBudget: readBudget,
  APIService: readApiService,
  OpenShiftMachine: readMachine,
  ClusterApiMachine: readMachine,
  BareMetalHost: readMachine,
  NodeClaim: readMachine,
};

/** Keeps what diagnosis needs of an API object. Throws, naming the field, on an object that makes no sense. */
export function slim<K extends Kind>(kind: K, object: unknown): Records[K] {
  const fields = new Fields(object);
  const meta = readMeta(fields, kindInfo(kind));
  return Object.assign(READERS[kind](fields, meta), meta) as Records[K];
}
