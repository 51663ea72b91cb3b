import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Cluster, startCluster } from '../../../sandbox/cluster/cluster.ts';
import { CLEAN } from '../../../sandbox/cluster/csi/books.ts';
import { MINUTE } from '../../../src/lib/duration.ts';
import { status } from '../../support/api-proxy.ts';
import { BMC_PASSWORD, noIpmi } from '../../support/bmc.ts';
import { ON_CALL_ROLE, opens, plainText } from '../../support/on-call.ts';
import { noControlPlane } from '../../support/programs.ts';
import { badStatefulSet, hungNode, lostDisk, missingClaim, releaseUnderFlux, type Scene, stuckSync } from './scenes.ts';
import { PATIENT, Rig, until } from './rig.ts';

interface Case {
  /** What follows `/stuck fix`. */
  ask: string;
  setUp: (cluster: Cluster) => Promise<Scene>;
  /** How many steps are written before the kill. */
  steps: number;
  told: string;
  /** What `/stuck` then lists. */
  held?: string;
  /** The fix that finishes the job. */
  rest?: string;
}

const CASES: Case[] = [
  {
    ask: 'rebuild-replica lost/db-2',
    setUp: lostDisk,
    steps: 2,
    told: 'Written, 2 of 3 steps.*Not done: "Delete.*db-2".*PV \\S+ is set to Retain',
    rest: 'rebuild-replica lost/db-2',
  },
  {
    ask: 'rebind-volume missing/data-db-0',
    setUp: missingClaim,
    steps: 1,
    told: 'Written, 1 of 2 steps.*Not done: .*delete the Pending pod missing/db-0',
  },
  {
    ask: 'roll-back halfway/db',
    setUp: badStatefulSet,
    steps: 1,
    told: 'Written, 1 of 2 steps.*Not done: .*db-1',
    rest: 'replace-pod halfway/db-1',
  },
  {
    ask: 'roll-back flux/web',
    setUp: releaseUnderFlux,
    steps: 1,
    told: 'Written, 1 of 2 steps.*Not done: .*flux/web.*Left changed: flux/apps is paused',
    held: 'flux/apps is paused',
  },
  {
    ask: 'retry argo/shop',
    setUp: stuckSync,
    steps: 1,
    told: 'Written, 1 of 2 steps.*Not done: .*argo/shop',
  },
  {
    ask: 'reboot-node hung-1',
    setUp: hungNode,
    steps: 1,
    told: 'Written, 1 of 2 steps.*hung-1 stays off.*power-on-node',
    rest: 'power-on-node hung-1',
  },
].filter(({ setUp }) => setUp !== hungNode || !noIpmi());

describe.skipIf(await noControlPlane())('kill -9 between two steps', PATIENT, () => {
  let cluster: Cluster;
  let rig: Rig;
  beforeAll(async () => {
    cluster = await startCluster();
    rig = await new Rig(cluster).open();
    // So that the guards about age pass, and no run waits for a new pod to stay ready.
    rig.prod.proxy.skew = 6 * MINUTE;
    rig.prod.proxy.intercept = undefined;
  });
  afterAll(() => rig?.close().finally(() => cluster.stop()));

  /** Asks for a fix, approves it, and gives its id. */
  async function approve(ask: string) {
    const { first, store } = rig;
    const [fix, subject] = ask.split(' ') as [string, string];
    await rig.connected();
    let answer;
    await expect
      .poll(async () => JSON.stringify((answer = await first.ask(`/stuck fix ${ask}`))), {
        timeout: MINUTE,
        interval: 500,
      })
      .toContain(`fix:${fix}`);
    const form = JSON.stringify(await opens(first, answer, `fix:${fix}`));
    const confirmation = form.includes('"checked"') && { name: subject.split('/').at(-1), checked: 'I have looked' };
    await first.submit(confirmation || { reason: 'to see it through' });
    await first.closeModal();
    const requests = store.db.selectFrom('requests').select('id').orderBy('requested_at', 'desc');
    return (await requests.executeTakeFirstOrThrow()).id;
  }

  /** A run makes an Event for each step, and sends nothing else until that is answered. */
  function killAfter(steps: number, asked: () => Promise<unknown>) {
    const { proxy } = rig.prod;
    let events = 0;
    return new Promise((resolve) => {
      proxy.intercept = async ({ method, path }) => {
        if (method !== 'POST' || !path.endsWith('/events') || ++events !== steps) return undefined;
        // A dead bot could not answer the person's last click.
        await asked();
        resolve(await (await rig.holder())!.stop('SIGKILL'));
        return status(503, 'lost on the way');
      };
    });
  }

  test('leaves a bot that says what is done and what is left changed, for each fix that has several', async () => {
    const scenes = await Promise.all(CASES.map(({ setUp }) => setUp(cluster)));
    const config = {
      scan: { schedule: '* * * * * *' },
      roles: [{ ...ON_CALL_ROLE, fixes: ['*', 'rebuild-replica', 'reboot-node', 'power-on-node'] }],
      approvals: { high: 1 },
      power: scenes.flatMap(({ power = [] }) => power),
    };
    const options = { config, env: { BMC_PASSWORD } };
    await rig.run(options);
    const outcomeOf = async (id: string) => plainText(await rig.post(`request ${id}`));

    for (const [position, { ask, steps, told, held, rest }] of CASES.entries()) {
      const { isHalfway, isFixed } = scenes[position]!;
      const killed = killAfter(steps, () => asked);
      const asked = approve(ask);
      const id = await asked;
      await killed;
      await rig.succeed(options);

      expect(await outcomeOf(id), ask).toMatch(new RegExp(`Interrupted.*${told}`, 's'));
      await until(`the cluster to show half of ${ask}`, isHalfway);
      await rig.connected();
      if (held) expect(plainText(await rig.first.ask('/stuck')), ask).toContain(held);
      if (!rest) continue;
      expect(await outcomeOf(await approve(rest)), rest).toContain('Succeeded');
      await until(`the recovery after ${rest}`, isFixed!);
    }
    for (const driver of ['lost', 'missing']) expect(await cluster.storage.audit(driver)).toEqual(CLEAN);
  });
});
