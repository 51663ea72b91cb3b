import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll } from 'vitest';
import { pathOf } from '../../../src/cluster/live/paths.ts';
import { type ControlPlane, startControlPlane } from '../../../sandbox/cluster/control-plane.ts';
import { addNamespace, barePod } from '../../../sandbox/cluster/workloads.ts';
import { batches } from '../../../src/store/batches.ts';
import { offered } from '../../support/executor.ts';

const unique = (prefix: string) => `${prefix}-${randomBytes(4).toString('hex')}`;

/** An API server with no controllers for the tests of one file, and plans for new objects in it. */
export function useStage() {
  const stage = {
    plane: undefined as unknown as ControlPlane,

    async addNode(ready = 'True') {
      const name = unique('node');
      await stage.plane.api.create({ apiVersion: 'v1', kind: 'Node', metadata: { name } });
      await stage.setReady(name, ready);
      return { kind: 'Node', name };
    },

    /** Each node went down on a day of its own, so that together they are no mass outage. */
    setReady(name: string, status: string) {
      const lastTransitionTime = new Date(Date.now() - ++days * 86_400_000).toISOString();
      const conditions = [{ type: 'Ready', status, lastTransitionTime }];
      return stage.plane.api.patch(`${pathOf('Node', { name })}/status`, { status: { conditions } });
    },

    cordon: async () => offered(stage.plane.client, 'cordon-node', await stage.addNode()),

    async fence() {
      const { api, client } = stage.plane;
      const node = await stage.addNode('Unknown');
      const metadata = { name: node.name, namespace: 'kube-node-lease' };
      const spec = { renewTime: '2020-01-01T00:00:00.000000Z' };
      await api.create({ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata, spec });
      const pod = { namespace: 'default', name: node.name, podSpec: { nodeName: node.name } };
      await api.create(barePod(pod));
      await api.remove(pathOf('Pod', pod));
      return offered(client, 'fence-node', node);
    },

    async detach(attachments: number, finalizers?: string[]) {
      const nodeName = unique('gone');
      const names = Array.from({ length: attachments }, (_, at) => `${nodeName}-${at}`);
      const add = (name: string) =>
        stage.plane.api.create({
          apiVersion: 'storage.k8s.io/v1',
          kind: 'VolumeAttachment',
          metadata: { name, finalizers },
          spec: { attacher: 'disk.csi.example', nodeName, source: { persistentVolumeName: name } },
        });
      for (const batch of batches(names, 20)) await Promise.all(batch.map(add));
      return offered(stage.plane.client, 'delete-attachment', { kind: 'Node', name: nodeName });
    },

    /** For an evicted pod that has a password in its environment. */
    async clear() {
      const { api, client } = stage.plane;
      const namespace = unique('shop');
      await addNamespace(api, namespace);
      const spec = { containers: [{ name: 'app', image: 'app', env: [{ name: 'PASSWORD', value: 'hunter2' }] }] };
      const annotations = {
        'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ spec }),
        team: 'shop',
      };
      const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name: 'report', uid: 'uid', controller: true }];
      const metadata = { namespace, name: 'report-1', annotations, ownerReferences };
      const initContainers = [{ ...spec.containers[0], name: 'init' }];
      await api.create({ apiVersion: 'v1', kind: 'Pod', metadata, spec: { ...spec, initContainers } });
      const status = { phase: 'Failed', reason: 'Evicted', message: 'The node was low on memory.' };
      await api.patch(`${pathOf('Pod', metadata)}/status`, { status });
      return offered(client, 'delete-finished-pods', { kind: 'Job', namespace, name: 'report' });
    },

    /** What the API server logged for a request, dry runs included. */
    async writes({ id }: { id: string }) {
      const writes = await stage.plane.writes();
      return writes.filter(({ userAgent, resource }) => userAgent.includes(id) && resource !== 'events');
    },

    async written(request: { id: string }) {
      return (await stage.writes(request))
        .filter(({ dryRun, status }) => !dryRun && status < 300)
        .map(({ name }) => name);
    },
  };
  let days = 0;
  beforeAll(async () => {
    stage.plane = await startControlPlane({ controllers: false });
    await stage.addNode();
  });
  afterAll(() => stage.plane?.stop());
  return stage;
}
