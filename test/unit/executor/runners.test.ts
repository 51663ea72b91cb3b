import { expect, test } from 'vitest';
import { runnerOf } from '../../../src/executor/runners.ts';
import { deletion } from '../../../src/remediations/steps.ts';
import { FakeApi } from './fake-api.ts';
import { FakeClock } from './fake-clock.ts';

const DISCOVERY = {
  '/apis': { groups: [{ name: 'metal3.io', versions: [{ version: 'v1alpha1' }] }] },
  '/apis/metal3.io/v1alpha1': {
    resources: [{ name: 'baremetalhosts', kind: 'BareMetalHost', namespaced: true, verbs: ['list'] }],
  },
};

test.each([
  ['Job', 'batch', '/apis/batch/v1/namespaces/shop/jobs/a'],
  ['PersistentVolumeClaim', '', '/api/v1/namespaces/shop/persistentvolumeclaims/a'],
  ['BareMetalHost', 'metal3.io', '/apis/metal3.io/v1alpha1/namespaces/shop/baremetalhosts/a'],
])('a step on a %s goes to the version that the cluster serves', async (kind, group, path) => {
  const client = new FakeApi(new FakeClock(), []);
  client.intercept = (request) => ({ status: 200, headers: {}, body: DISCOVERY[request.path] });
  const step = deletion({ kind, namespace: 'shop', name: 'a', uid: 'u' }, { text: 'Delete it' });
  await runnerOf(step).send({ client }, step, { requestId: 'r', dryRun: true });
  expect(client.requests.at(-1)).toMatchObject({ path, body: { dryRun: ['All'], preconditions: { uid: 'u' } } });
  expect(runnerOf(step).permission(step)).toMatchObject({ verb: 'delete', group, namespace: 'shop' });
});
