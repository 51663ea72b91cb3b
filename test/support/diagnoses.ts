import { CATALOG } from '../../src/catalog/catalog.ts';
import { fixById } from '../../src/catalog/fixes.ts';
import type { View } from '../../src/cluster/view.ts';
import { diagnose } from '../../src/diagnosis/diagnose.ts';
import type { ScanSettings } from '../../src/model/diagnosis.ts';
import type { Incident } from '../../src/model/incident.ts';
import { formatRef, type Ref } from '../../src/model/ref.ts';
import { offer } from '../../src/remediations/offer.ts';
import { type ApiObject, condition, lease, node, object, viewOf } from './objects.ts';

export type Objects = readonly (ApiObject | ApiObject[])[];
export type Options = Partial<ScanSettings> & { unread?: readonly string[]; now?: number };

/** Healthy nodes a, b, c and d, a Lease for each Ready node and a storage class, unless the objects have others of those names. */
export function withBackground(objects: Objects): ApiObject[] {
  const nodes = ['a', 'b', 'c', 'd'].map((name) => node(name));
  const all = [...nodes, storageClass('standard'), ...objects.flat()];
  const isReady = ({ status }: ApiObject) =>
    status.conditions?.some((each: ApiObject) => each.type === 'Ready' && each.status === 'True');
  const latest = new Map(
    all
      .filter(({ apiVersion, kind }) => apiVersion === 'v1' && kind === 'Node')
      .map((each) => [each.metadata.name, each]),
  );
  all.unshift(...[...latest.values()].filter(isReady).map(({ metadata }) => lease(metadata.name)));
  const key = ({ kind, metadata }: ApiObject) => `${kind}/${metadata.namespace}/${metadata.name}`;
  return [...new Map(all.map((each) => [key(each), each])).values()];
}

export function diagnosisOf(objects: Objects, { unread, now, ...settings }: Options = {}) {
  return diagnose(viewOf(withBackground(objects), { unread, now }), { cluster: 'test', ...settings });
}

/** Such as `node-down Node/a critical fence-node:high`. */
export function summary({ type, cause, severity, fixes }: Incident): string {
  return [type, formatRef(cause), severity, ...fixes.map(({ fix, risk }) => `${fix}:${risk}`)].join(' ');
}

export function found(objects: Objects, options?: Options): string[] {
  return diagnosisOf(objects, options).incidents.map(summary).sort();
}

/** A cluster, and every incident that it must give. */
export interface Example {
  readonly name: string;
  readonly objects: Objects;
  readonly incidents: readonly string[];
  /** Words that the title, explanation or advice of the worst incident must have. */
  readonly says?: readonly string[];
  readonly affects?: readonly string[];
  readonly reason?: string;
  /** Among the expected waits, each as its object and its rule. */
  readonly expects?: readonly string[];
  readonly unread?: readonly string[];
}

export function example(
  name: string,
  objects: Objects,
  incidents: string | string[],
  more: Partial<Example> = {},
): Example {
  return { name, objects, incidents: [incidents].flat(), ...more };
}

export function quiet(name: string, objects: Objects, more: Partial<Example> = {}): Example {
  return example(name, objects, [], more);
}

export function storageClass(name: string, body: ApiObject = {}): ApiObject {
  return object('StorageClass', name, {}, { provisioner: 'disk.csi.example', ...body });
}

/** A silent node and its stale Lease. */
export function deadNode(name: string, silent: string, options: Parameters<typeof node>[1] = {}): ApiObject[] {
  return [node(name, { silent, ...options }), lease(name, silent)];
}

/** The Deployment `web` with its ReplicaSets `web-old` and `web-new`. */
export function deployment(
  options: { stalled?: string; spec?: ApiObject; conditions?: ApiObject[] } = {},
): ApiObject[] {
  const { stalled, spec, conditions = [] } = options;
  const progress = stalled ? [condition('Progressing', 'False', stalled, { reason: 'ProgressDeadlineExceeded' })] : [];
  const replicaSet = (name: string, revision: string) =>
    object('ReplicaSet', name, {
      owner: 'Deployment/web',
      annotations: { 'deployment.kubernetes.io/revision': revision },
    });
  return [
    object('Deployment', 'web', {
      spec: { replicas: 2, ...spec },
      status: { readyReplicas: 2, conditions: [...progress, ...conditions] },
    }),
    replicaSet('web-old', '9'),
    replicaSet('web-new', '10'),
  ];
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** Plans fixes, given by their ids, as a scan would. */
export function offerOn(view: View, candidates: readonly { fix: string; subject: Ref }[]) {
  return offer(
    { ...CATALOG, view },
    candidates.map(({ fix, subject }) => ({ fix: fixById(fix)!, subject })),
  );
}
