import { expect, test } from 'vitest';
import { plainText } from '../../../sandbox/slack/blocks/plain-text.ts';
import { requestAutomaticFixes, startAutomaticFixes } from '../../../src/incidents/automatic.ts';
import { readIncident } from '../../../src/incidents/incidents.ts';
import { reconcile } from '../../../src/incidents/reconcile.ts';
import { addSilence } from '../../../src/incidents/silences.ts';
import { HOUR } from '../../../src/lib/duration.ts';
import { detailsModal, incidentMessage } from '../../../src/slack/messages/incident.ts';
import { acquireLease } from '../../../src/store/leases.ts';
import { diagnosisOf } from '../../support/diagnoses.ts';
import { node, pod } from '../../support/objects.ts';
import { FIRST, gateOf } from '../../support/people.ts';
import { testStore } from '../../support/stores.ts';

const POLICY = { types: ['pod-unschedulable'], fixes: ['uncordon-node'], delay: 0 };

/** The incident is not about the nodes that its fixes change. */
async function pendingBehindCordon() {
  const store = await testStore();
  const nodes = ['a', 'b', 'c', 'd'].map((name) => node(name, { cordoned: '1h' }));
  const diagnosis = diagnosisOf([nodes, pod('web', { age: '1h' })]);
  const { cluster } = diagnosis;
  const lease = await acquireLease(store, cluster, 'test');
  await reconcile({ store, lease }, diagnosis, { channel: 'C0ONE', routes: [], resolveAfter: 0 });
  const options = { store, lease, cluster, authorizer: gateOf(), policies: [POLICY], dryRun: false };
  return {
    options,
    id: diagnosis.incidents.find(({ type }) => type === 'pod-unschedulable')!.id,
    silence: (name: string) =>
      addSilence(store, { scope: { name }, reason: 'an upgrade', by: { id: FIRST, name: 'First' } }, HOUR),
    requests: () => store.db.selectFrom('requests').select(['target', 'state', 'outcome']).execute(),
  };
}

test.each([
  ['a', 'Node/b'],
  ['b', 'Node/a'],
])('a policy leaves a silenced node alone: %s is silenced', async (name, target) => {
  const { options, silence, requests } = await pendingBehindCordon();
  await silence(name);
  await requestAutomaticFixes(options);
  await startAutomaticFixes(options);
  expect(await requests()).toMatchObject([{ target, state: 'approved' }]);
});

test('a silence on the node during the delay ends the request', async () => {
  const { options, silence, requests } = await pendingBehindCordon();
  await requestAutomaticFixes(options);
  await silence('a');
  await startAutomaticFixes(options);
  expect(await requests()).toMatchObject([
    { state: 'expired', outcome: expect.stringContaining('Node/a was silenced') },
  ]);
});

test('removing the policy during the delay ends the request', async () => {
  const { options, requests } = await pendingBehindCordon();
  await requestAutomaticFixes(options);
  await startAutomaticFixes({ ...options, policies: [] });
  expect(await requests()).toMatchObject([
    { state: 'expired', outcome: expect.stringContaining('changed or removed') },
  ]);
});

test.each(['succeeded', 'unverified'])('a fix that ended as %s and did not help is not repeated', async (state) => {
  const { options, requests, id } = await pendingBehindCordon();
  const { store } = options;
  await requestAutomaticFixes(options);
  await store.transaction((tx) => tx.db.updateTable('requests').set({ state, ended_at: 1 }).execute());

  await requestAutomaticFixes(options);

  expect(await requests()).toHaveLength(1);
  const shown = (await readIncident(store.db, id))!;
  const alert = plainText(incidentMessage(shown, { offersFixes: true }));
  expect(alert).toMatch(/Uncordon a ran at .*has not ended this.*👉 Uncordon:.*\bb\b/s);
  expect(alert.match(/Uncordon a\b/g)).toHaveLength(1);
  expect(JSON.stringify(detailsModal(shown, { offersFixes: true }))).toContain('Uncordon a');
});
