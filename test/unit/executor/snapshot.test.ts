import { expect, test } from 'vitest';
import { snapshotOf } from '../../../src/executor/snapshot.ts';
import { attachment, node, pod, volume } from '../../support/objects.ts';
import { rigWith } from './rig.ts';

const S = 'hunter2';
const annotations = { 'example.com/token': S };

test.each([
  volume('pv', {
    annotations,
    spec: {
      mountOptions: [`password=${S}`],
      csi: { driver: 'smb.csi.k8s.io', volumeHandle: `smb://svc:${S}@host`, volumeAttributes: { key: S } },
      flexVolume: { driver: 'acme/cifs', options: { key: S } },
    },
    status: { message: S },
  }),
  pod('app', {
    annotations,
    spec: {
      containers: [
        {
          name: 'app',
          command: [S],
          args: [S],
          env: [{ name: 'A', value: S }],
          livenessProbe: { httpGet: { httpHeaders: [{ name: 'Authorization', value: S }] } },
        },
      ],
      volumes: [{ name: 'share', csi: { volumeAttributes: { key: S } } }],
    },
    status: { containerStatuses: [{ name: 'app', state: { terminated: { exitCode: 1, message: S } } }] },
  }),
  node('w1', { annotations, conditions: [{ type: 'Odd', status: 'True', message: S }] }),
  attachment('pv', 'w1', { status: { attachmentMetadata: { chap: S }, detachError: { message: S } } }),
  { kind: 'Database', metadata: { name: 'db', uid: 'u' }, spec: { password: S, nodeName: { token: S }, taints: S } },
])('a snapshot of a $kind keeps its identity and no secret', (object) => {
  const snapshot = snapshotOf(object);
  expect(JSON.stringify(snapshot)).not.toContain(S);
  expect(snapshot).toMatchObject({
    kind: object.kind,
    metadata: { name: object.metadata.name, uid: object.metadata.uid },
  });
});

test('the audit log has what a fix changed, as it was before, and no annotation', async () => {
  const rig = await rigWith(node('w1', { annotations, cordoned: '1d', finalizers: ['example.com/keep'] }));
  await rig.run('uncordon-node', 'w1');
  expect(rig.store.audited.find(({ action }) => action === 'run.intent')!.details!.steps[0].before).toMatchObject({
    metadata: { finalizers: ['example.com/keep'] },
    spec: { unschedulable: true, taints: [{ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }] },
    status: { conditions: [{ type: 'Ready', status: 'True' }] },
  });
  expect(JSON.stringify(rig.store.audited)).not.toContain(S);
});
