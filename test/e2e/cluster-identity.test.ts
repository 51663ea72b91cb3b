import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../../sandbox/cluster/cluster.ts';
import { powerLoss } from '../../sandbox/scenarios/power-loss.ts';
import { startSlack } from '../../sandbox/slack/start.ts';
import { apiServerForSuite } from '../support/live.ts';
import { CHANNELS, ON_CALL_ROLE, plainText, requestFix, USERS } from '../support/on-call.ts';
import { noControlPlane } from '../support/programs.ts';
import { installation, runBot, stuckbot } from '../support/stuckbot.ts';

describe.skipIf(await noControlPlane())('two clusters under one name', () => {
  let prod;
  let other;
  apiServerForSuite((started) => (other = started));
  beforeAll(async () => {
    prod = await startCluster();
    await powerLoss.start(prod);
  });
  afterAll(() => prod?.stop());

  test('the second resolves and writes nothing, leaves the lease to the first, and can be given the name', async () => {
    const slack = await startSlack({ ackWithin: 30_000 });
    const [first, second] = [slack.as(USERS.firstOnCall), slack.as(USERS.secondOnCall)];
    const setup = installation({
      slack: { channel: CHANNELS.incidents },
      clusters: [{ name: 'prod' }],
      scan: { schedule: '* * * * * *', after: { 'node-down': '1s' }, resolveAfter: '1s' },
      roles: [ON_CALL_ROLE],
      http: { port: 0 },
    });
    onTestFinished(() => slack.stop().then(setup.remove));
    const on = ({ kubeconfig }) => ({ ...setup.env, ...slack.env, KUBECONFIG: kubeconfig });
    const start = async (cluster) => {
      const bot = await runBot(on(cluster));
      onTestFinished(() => bot.stop('SIGKILL'));
      return bot;
    };
    const said = (words: string) => slack.posts().filter((post) => plainText(post).includes(words));
    const alert = () => slack.messages().find((message) => JSON.stringify(message.blocks).includes('fix:fence-node'));

    const original = await start(prod);
    await expect.poll(alert).toBeDefined();
    await original.stop('SIGTERM');

    await start(other);
    const conflict = plainText(await slack.waitForPost('A different cluster now uses the name prod'));
    expect(plainText(await first.ask('/stuck'))).toMatch(/worker-2 is down.*different cluster/s);
    expect(await stuckbot(['doctor'], on(other))).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/fail +This is a different cluster/),
    });
    await requestFix(first, alert(), 'fence-node', 'worker-2');
    await second.click(await slack.waitForPost('Approval needed'), 'approve');

    const returned = await start(prod);
    await expect.poll(async () => (await prod.writes()).some(({ dryRun }) => !dryRun)).toBe(true);
    expect((await other.writes()).filter(({ resource }) => resource !== 'selfsubjectaccessreviews')).toEqual([]);
    expect(said('Resolved')).toEqual([]);
    expect(said('A different cluster now uses')).toHaveLength(1);
    await returned.stop('SIGTERM');

    const [, uid] = /cluster adopt prod ([\w-]+)/.exec(conflict)!;
    expect(await stuckbot(['cluster', 'adopt', 'prod', 'typo'], on(other))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`It has seen ${uid}`),
    });
    expect(await stuckbot(['cluster', 'adopt', 'prod', uid], on(other))).toMatchObject({ code: 0, stderr: '' });
    await slack.waitForPost('another cluster has taken this name');
    await expect
      .poll(async () => plainText(await first.ask('/stuck')), { interval: 1000 })
      .toContain('Nothing is stuck');
    expect(said('Resolved')).toEqual([]);
  }, 240_000);
});
