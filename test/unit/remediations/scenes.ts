import { offerOn } from '../../support/diagnoses.ts';
import { type ApiObject, attachment, disk, lease, node, object, pod, viewOf } from '../../support/objects.ts';

type Objects = (ApiObject | ApiObject[])[];

/** A cluster in which a fix is offered. Tests spoil one named part of it at a time. */
export interface Scene {
  fix: string;
  subject: { kind: string; namespace?: string; name: string };
  parts: Record<string, ApiObject | ApiObject[]>;
}

export type Changes = Record<string, ApiObject | ApiObject[] | string[]> & { unread?: string[] };

export function viewIn({ parts }: Scene, { unread, ...changes }: Changes = {}) {
  return viewOf(Object.values({ ...parts, ...changes }) as Objects, { unread });
}

export function offerIn(scene: Scene, changes: Changes = {}) {
  return offerOn(viewIn(scene, changes), [scene]);
}

export function planIn(scene: Scene, changes: Changes = {}) {
  const { fixes, withheld } = offerIn(scene, changes);
  if (!fixes[0]) throw new Error(`Not offered: ${withheld[0]?.reason}`);
  return fixes[0];
}

const w1 = { kind: 'Node', name: 'w1' };
const app = { kind: 'Pod', namespace: 'shop', name: 'app' };
const data = { kind: 'PersistentVolumeClaim', namespace: 'shop', name: 'data' };
const others = [node('w2'), node('w3'), node('w4')];

export const TOLERANT = [{ operator: 'Exists' }];
export const EPHEMERAL = [{ name: 'scratch', ephemeral: {} }];
export const db = (options = {}) => pod('db-0', { node: 'w1', claims: ['data'], owner: 'StatefulSet/db', ...options });
export const web = (name: string, options = {}) => pod(name, { node: 'w1', owner: 'ReplicaSet/web', ...options });

export const metalNode = (options = {}) =>
  node('w1', {
    silent: '2h',
    deleted: '1h',
    finalizers: ['example.com/other', 'metal3.io/capbm'],
    annotations: { 'machine.openshift.io/machine': 'machines/m1' },
    spec: { providerID: 'baremetalhost:///machines/blade-1/uid' },
    ...options,
  });

export const spotNode = (options = {}) =>
  node('w1', {
    silent: '2h',
    deleted: '1h',
    finalizers: ['karpenter.sh/termination'],
    owner: 'NodeClaim/c1',
    ...options,
  });

export const jobPod = (options = {}) =>
  pod('app', {
    node: 'w1',
    finished: 'Succeeded',
    deleted: '2d',
    owner: 'Job/nightly',
    finalizers: ['batch.kubernetes.io/job-tracking'],
    ...options,
  });

export const stoppedPod = (options = {}) =>
  pod('app', { node: 'w1', stopped: true, deleted: '45m', claims: ['data'], ...options });

export const SCENES = {
  fence: {
    fix: 'fence-node',
    subject: w1,
    parts: {
      node: node('w1', { silent: '20m' }),
      lease: lease('w1', '21m'),
      others,
      pod: db(),
      disk: disk('data', { on: 'w1' }),
    },
  },
  unfence: { fix: 'unfence-node', subject: w1, parts: { node: node('w1', { fenced: '2h' }) } },
  cordon: { fix: 'cordon-node', subject: w1, parts: { node: node('w1'), others } },
  uncordon: { fix: 'uncordon-node', subject: w1, parts: { node: node('w1', { cordoned: '3d' }) } },
  drain: {
    fix: 'drain-node',
    subject: w1,
    parts: { node: node('w1'), others, pod: db(), web: web('web-1'), disk: disk('data', { on: 'w1' }) },
  },
  detach: {
    fix: 'delete-attachment',
    subject: w1,
    parts: { others, a: attachment('pv-a', 'w1'), b: attachment('pv-b', 'w1') },
  },
  metal: { fix: 'remove-finalizer', subject: w1, parts: { node: metalNode(), lease: lease('w1', '2h') } },
  spot: { fix: 'remove-finalizer', subject: w1, parts: { node: spotNode() } },
  attacher: {
    fix: 'remove-finalizer',
    subject: w1,
    parts: { others, a: attachment('pv-a', 'w1', { deleted: '10m' }) },
  },
  job: { fix: 'remove-finalizer', subject: app, parts: { node: node('w1'), pod: jobPod() } },
  retain: { fix: 'retain-volume', subject: data, parts: { disk: disk('data', { deleted: '5m' }) } },
  holders: {
    fix: 'delete-finished-pods',
    subject: data,
    parts: { pod: db({ finished: 'Failed' }), disk: disk('data', { deleted: '3h', policy: 'Retain' }) },
  },
  evicted: {
    fix: 'delete-finished-pods',
    subject: { kind: 'Deployment', namespace: 'shop', name: 'web' },
    parts: {
      set: object('ReplicaSet', 'web', { owner: 'Deployment/web' }),
      running: web('web-0'),
      a: web('web-1', { evicted: '2d' }),
      b: web('web-2', { evicted: '2d' }),
    },
  },
  force: {
    fix: 'force-delete-pod',
    subject: app,
    parts: { node: node('w1'), lease: lease('w1'), pod: stoppedPod(), disk: disk('data') },
  },
} satisfies Record<string, Scene>;

export type SceneName = keyof typeof SCENES;
