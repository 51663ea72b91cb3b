import type { V1CSINode, V1CertificateSigningRequest, V1Lease, V1Node } from '@kubernetes/client-node';
import type { Fields } from './fields.ts';
import { type Condition, type Meta, readConditions } from './meta.ts';
import { readResources, type Resources } from './pod-placement.ts';
import { share, shareText } from './share.ts';

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
  readonly addedAt?: number;
}

export interface NodeRecord extends Meta {
  readonly providerId?: string;
  readonly kubelet?: string;
  readonly kernel?: string;
  readonly bootId?: string;
  readonly cordoned: boolean;
  readonly allocatable: Resources;
  /** In the object's own order. */
  readonly taints: readonly Taint[];
  readonly conditions: readonly Condition[];
  /** As the kubelet names them: ask `isInUseOn`. */
  readonly volumesInUse: readonly string[];
  readonly volumesAttached: readonly string[];
}

export interface LeaseRecord extends Meta {
  readonly holder?: string;
  readonly renewedAt?: number;
  readonly durationSeconds?: number;
}

export interface CsiNodeRecord extends Meta {
  /** `limit` is how many volumes of that driver the node can attach. */
  readonly drivers: readonly { readonly name: string; readonly limit?: number }[];
}

export function readNode(object: Fields<V1Node>): Omit<NodeRecord, keyof Meta> {
  const spec = object.at('spec');
  const status = object.at('status');
  const info = status.at('nodeInfo');
  return {
    providerId: spec.text('providerID'),
    kubelet: info.word('kubeletVersion'),
    kernel: info.word('kernelVersion'),
    bootId: info.text('bootID'),
    cordoned: spec.flag('unschedulable') ?? false,
    taints: spec.each('taints', (taint) => ({
      key: taint.required('key'),
      value: taint.word('value'),
      effect: taint.word('effect') ?? '',
      addedAt: taint.time('timeAdded'),
    })),
    allocatable: share(readResources(status, 'allocatable')),
    conditions: readConditions(status),
    volumesInUse: status.texts('volumesInUse').map(shareText),
    volumesAttached: status.each('volumesAttached', (volume) => shareText(volume.required('name'))),
  };
}

export function readLease(object: Fields<V1Lease>): Omit<LeaseRecord, keyof Meta> {
  const spec = object.at('spec');
  return {
    holder: spec.text('holderIdentity'),
    renewedAt: spec.time('renewTime'),
    durationSeconds: spec.number('leaseDurationSeconds'),
  };
}

export function readCsiNode(object: Fields<V1CSINode>): Omit<CsiNodeRecord, keyof Meta> {
  return {
    drivers: object.at('spec').each('drivers', (driver) => ({
      name: driver.word('name') ?? '',
      limit: driver.at('allocatable').number('count'),
    })),
  };
}

export interface CertificateRequestRecord extends Meta {
  readonly signer: string;
  /** Neither approved nor denied. */
  readonly pending: boolean;
}

export function readCertificateRequest(
  object: Fields<V1CertificateSigningRequest>,
): Omit<CertificateRequestRecord, keyof Meta> {
  return {
    signer: object.at('spec').word('signerName') ?? '',
    pending: object.at('status').list('conditions').length === 0,
  };
}
