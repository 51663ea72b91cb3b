import { expect, onTestFinished, test } from 'vitest';
import { controller, podsOf } from '../../../sandbox/cluster/workloads.ts';
import { pathOf } from '../../../src/cluster/live/paths.ts';
import { isTold, ON_CALL_ROLE, plainText, USERS } from '../../support/on-call.ts';
import { startLabBot } from '../bot.ts';
import { CONTAINER_IMAGE } from '../image.ts';
import { waitFor } from '../lab.ts';
import { lab } from '../shared-lab.ts';

const CHECKOUT = { namespace: 'default', name: 'checkout' };
/** Three runs crash. The fourth never gets ready, and has a log that tells nothing. */
const SCRIPT = `
echo >> /runs/count
run=$(wc -l < /runs/count)
if [ $run -gt 3 ]; then echo warming up; exec sleep 365d; fi
seq 500 | sed 's/^/step /'
echo "connecting to postgres://shop:hunter$((1 + 1))@db/orders"
echo "panic in run $run"
exit 1`;

async function deployCrashingApp() {
  const { api } = lab.plane;
  const app = {
    name: 'app',
    image: CONTAINER_IMAGE,
    command: ['sh', '-c', SCRIPT],
    readinessProbe: { tcpSocket: { port: 8080 } },
    volumeMounts: [{ name: 'runs', mountPath: '/runs' }],
  };
  const podSpec = { terminationGracePeriodSeconds: 1, containers: [app], volumes: [{ name: 'runs', emptyDir: {} }] };
  await api.create(controller('Deployment', { ...CHECKOUT, podSpec }));
  onTestFinished(async () => {
    await api.remove(pathOf('Deployment', CHECKOUT));
    await waitFor('its pod to go', async () => (await podsOf(api, CHECKOUT)).length === 0);
  });
}

function untilRun(run: number, wanted: 'running' | 'ended') {
  return waitFor(`run ${run} to be ${wanted}`, async () => {
    const [pod] = await podsOf(lab.plane.api, CHECKOUT);
    const { restartCount, state, lastState } = pod?.status?.containerStatuses?.[0] ?? {};
    // The kubelet serves the log of an earlier run only while the status names that run, which it may not do at once.
    const now = state?.running ? lastState?.terminated && 'running' : 'ended';
    return restartCount === run - 1 && now === wanted && pod;
  });
}

test('the log of the run that crashed is shown to one person, bounded, masked and audited', async () => {
  await lab.prepare();
  const bot = await startLabBot(lab, { roles: [{ ...ON_CALL_ROLE, logs: true }] });
  const person = bot.slack.as(USERS.firstOnCall);
  await deployCrashingApp();

  await untilRun(3, 'ended');
  const alert = await bot.post(/checkout.*\[ Logs \]/s);
  const byButton = await isTold(person, () => person.click(alert, 'logs'));
  const pod = await untilRun(4, 'running');
  const byCommand = plainText(await person.ask('/stuck logs checkout'));

  expect(byCommand).toContain('from the run before its last restart');
  for (const shown of [byButton, byCommand]) {
    expect(shown.match(/step \d+/g)).toEqual(Array.from({ length: 38 }, (_, at) => `step ${463 + at}`));
    expect(shown).toContain('postgres://shop:***@db/orders\npanic in run 3');
  }
  expect(bot.slack.as(USERS.secondOnCall).ephemerals).toEqual([]);
  expect(bot.transcript() + bot.output()).not.toMatch(/step 500|hunter2/);
  const entry = { actor: { id: USERS.firstOnCall }, objects: [`Pod/default/${pod.metadata.name}`] };
  expect(bot.audit().filter(({ action }) => action === 'logs.read')).toMatchObject([entry, entry]);
});
