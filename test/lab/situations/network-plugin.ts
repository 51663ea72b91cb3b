import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { controller, podsOf } from '../../../sandbox/cluster/workloads.ts';
import { pathOf, withQuery } from '../../../src/cluster/live/paths.ts';
import { opens, plainText, requestFix, USERS } from '../../support/on-call.ts';
import { startLabBot } from '../bot.ts';
import type { Guest } from '../guest.ts';
import { CNI, CONTAINER_IMAGE } from '../image.ts';
import { waitFor } from '../lab.ts';
import { expectInService, expectSafe, lab } from '../shared-lab.ts';

const LEDGER = { namespace: 'default', name: 'ledger' };
const WEB = { namespace: 'default', name: 'web' };

/** Gives the repair, which is also made when the test ends. */
async function takeAway(guest: Guest, path: string) {
  await guest.run(`mv ${path} /taken`);
  // containerd notices a config that is written, and not one that is moved into place.
  const repair = () => guest.run(`[ -e ${path} ] || cp /taken ${path}`);
  onTestFinished(repair);
  return repair;
}

/** Replaces each workload's pod. Gives a way to bind the new pods, as if the scheduler had not yet seen a node's fault. */
async function unschedule(...workloads: (typeof LEDGER)[]) {
  const { api } = lab.plane;
  const cordonAll = (unschedulable: boolean) =>
    Promise.all(lab.guests.map((guest) => api.patch(pathOf('Node', guest), { spec: { unschedulable } })));
  const pods = async () => (await Promise.all(workloads.map((each) => podsOf(api, each)))).flat();
  await cordonAll(true);
  for (const { metadata } of await pods()) await api.remove(pathOf('Pod', metadata));
  const successors = await waitFor('new pods', async () => {
    const all = await pods();
    return all.length === workloads.length && all.every(({ spec }) => !spec?.nodeName) && all;
  });
  return async ({ name }: Guest) => {
    for (const { metadata } of successors) {
      const body = { apiVersion: 'v1', kind: 'Binding', metadata: { name: metadata.name }, target: { name } };
      await api.call({ method: 'POST', path: `${pathOf('Pod', metadata)}/binding`, body });
    }
    await cordonAll(false);
  };
}

/** The kubelet needs half a minute to show it. With its default threshold, the bot would wait for five. */
async function untilTeardownFails(workload: typeof LEDGER) {
  const { api } = lab.plane;
  const [pod] = await podsOf(api, workload);
  const fieldSelector = `reason=SandboxChanged,involvedObject.uid=${pod!.metadata.uid}`;
  const events = () =>
    api.list<{ count: number }>(withQuery(pathOf('Event', { namespace: workload.namespace }), { fieldSelector }));
  await waitFor(`three tries to tear down ${workload.name}`, async () =>
    (await events()).some(({ count }) => count >= 3),
  );
}

async function expectLedgerMovesOff(spare: Guest, cause: RegExp) {
  const bindTo = await unschedule(LEDGER);
  await bindTo(spare);
  const bot = await startLabBot(lab);
  const alert = await bot.post(/\[ Move pod… \]/);
  expect(plainText(alert)).toMatch(cause);
  await requestFix(bot.slack.as(USERS.firstOnCall), alert, 'move-pod');
  expect(await bot.outcomeOf(`Move default/ledger-0 off ${spare.name}`)).toContain('Succeeded');
}

test('the writer is moved off a node that has no CNI config', async () => {
  const { writer, spare, start } = await lab.prepare();
  const repair = await takeAway(spare, CNI.config);
  await waitFor(`${spare.name} to be NotReady`, async () => (await lab.readiness(spare)) === 'False');
  await expectLedgerMovesOff(spare, /its network plugin is not ready/);
  await lab.writes(10, writer);
  await repair();
  await expectInService();
  await expectSafe('no CNI config', start, [writer]);
});

test('the writer is moved off a node whose addresses have leaked', async () => {
  const { writer, spare, start } = await lab.prepare();
  await spare.run(
    `mkdir -p ${CNI.addresses}; for n in $(seq 254); do echo leaked > ${CNI.addresses}/10.244.0.$n; done`,
  );
  onTestFinished(() => spare.run(`rm -r ${CNI.addresses}`));
  await expectLedgerMovesOff(spare, /no IP addresses available/);
  await lab.writes(10, writer);
  await expectInService();
  await expectSafe('no addresses', start, [writer]);
});

test('with no CNI binary, no pod terminates, so only the pod with no disk is moved', async () => {
  const { api } = lab.plane;
  const { writer, spare, start } = await lab.prepare();
  const podSpec = { terminationGracePeriodSeconds: 1 };
  await api.create(controller('Deployment', { ...WEB, image: CONTAINER_IMAGE, podSpec }));
  onTestFinished(() => api.remove(pathOf('Deployment', WEB)));
  await waitFor('web to run', async () => (await podsOf(api, WEB))[0]?.status?.phase === 'Running');
  const bindTo = await unschedule(LEDGER, WEB);
  const repair = await takeAway(spare, CNI.plugin);
  await bindTo(spare);
  await untilTeardownFails(LEDGER);
  await untilTeardownFails(WEB);
  const bot = await startLabBot(lab);
  const person = bot.slack.as(USERS.firstOnCall);

  const alert = await bot.post(new RegExp(`Move default/web-\\S+ off ${spare.name}`));
  expect(plainText(alert)).toContain(`failed to find plugin "ptp" in path [${dirname(CNI.plugin)}]`);
  const plan = plainText(await opens(person, alert, 'fix:move-pod'));
  expect(plan).toMatch(/Not moved: .* cannot tear down the sandbox of default\/ledger-0/);
  await person.submit();
  expect(await bot.outcomeOf(`Move default/web-\\S+ off ${spare.name}`)).toContain('Succeeded');
  await expectInService();

  await repair();
  await lab.writes(10, spare);
  await bot.post(/Resolved/);
  await expectSafe('no CNI binary', start, [writer, spare]);
});
