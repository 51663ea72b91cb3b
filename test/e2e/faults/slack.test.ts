import { describe, expect, vi } from 'vitest';
import { CHANNELS, plainText } from '../../support/on-call.ts';
import { noControlPlane } from '../../support/programs.ts';
import { PATIENT, until, useRigs } from './rig.ts';
import { AT } from './site.ts';

vi.setConfig({ maxConcurrency: 20 });

describe.skipIf(await noControlPlane()).concurrent('Slack', PATIENT, () => {
  const test = useRigs();

  for (const outage of ['error', 'reset', 'silence'] as const) {
    test(`that is down (${outage}) holds up no fix, and gets the latest state when it is back`, async ({ rig }) => {
      const bot = await (await rig.open()).run();
      const { node, alert } = await rig.incident(3);
      const request = await rig.request(node, alert);
      void rig.at(AT.dryRun(node, 1), () => rig.slack.faults.down(outage));
      await rig.approve(request);
      await until('the fix', async () => (await rig.state(node)) === 'succeeded');
      const later = await rig.prod.strand();
      await rig.scans(4);
      await until('a failed delivery', () => bot.output.stdout.includes('Slack did not take a message'));
      expect(await (await fetch(`${bot.url}/readyz`)).text()).toContain('socket');
      expect((await fetch(`${bot.url}/healthz`)).status).toBe(200);

      rig.slack.faults.up();
      await rig.post(`Resolved: .*${node}`);
      await rig.delivered();
      expect(plainText(rig.slack.message(request.ts)!)).toMatch(/succeeded/i);
      expect([rig.outcomes(node).length, rig.alerts(node).length, rig.alerts(later).length]).toEqual([1, 1, 1]);
      expect(await rig.prod.steps(node)).toEqual([1, 2, 3]);
      await rig.connected();
      expect(plainText(await rig.first.ask('/stuck'))).toContain(later);
    });
  }

  test('that rate-limits is left alone for as long as it asks, and a dropped socket is opened again', async ({
    rig,
  }) => {
    await (await rig.open()).run();
    await rig.incident();
    const { slack } = rig;
    slack.faults.fail('apps.connections.open');
    slack.faults.dropSockets();
    slack.faults.rateLimit(15, 'chat.postMessage');
    const { node, alert } = await rig.incident();
    slack.faults.up();
    expect(slack.calls('chat.postMessage').filter(({ error }) => error).length).toBeLessThanOrEqual(1);
    expect(await rig.fix(node, alert)).toContain('Succeeded');
  });

  test('that has lost a message gets it again, with its thread, even for a request made from Home', async ({ rig }) => {
    await (await rig.open()).run();
    const { node, alert } = await rig.incident();
    await rig.delivered();
    rig.slack.faults.deleteMessage(alert);
    const request = await rig.request(node, await rig.first.openHome());
    const again = await until('the alert again', () => rig.alerts(node)[0]);

    await rig.delivered();
    rig.slack.faults.deleteMessage(request);
    await rig.approve(request);
    await rig.post(`Resolved: .*${node}`);
    await rig.delivered();
    const thread = rig.slack.thread(again.ts).map(plainText);
    expect(thread.filter((text) => /succeeded/i.test(text))).toHaveLength(2);
    expect(rig.alerts(node)).toHaveLength(1);
  });

  test('that has lost the parent of a thread with replies gets the next change as a new message', async ({ rig }) => {
    await (await rig.open()).run();
    const { node, alert } = await rig.incident();
    const request = await rig.request(node, alert);
    rig.slack.faults.deleteMessage(alert);
    await rig.approve(request);
    expect(await rig.outcome(node)).toContain('Succeeded');
    await rig.post(`Resolved: .*${node}`);
    expect(rig.alerts(node)).toHaveLength(1);
  });

  test("with a route's channel archived gets its messages in the default one, also after a restart", async ({
    rig,
  }) => {
    const config = { routes: [{ channel: CHANNELS.storage }] };
    const bot = await (await rig.open()).run({ config });
    const { node, alert } = await rig.incident();
    const request = await rig.request(node, alert);
    expect(alert.channel).toBe(CHANNELS.storage);
    rig.slack.faults.archive(CHANNELS.storage);
    await rig.approve(request);
    await rig.post(`Resolved: .*${node}`);
    await rig.delivered();
    expect(rig.outcomes(node)).toMatchObject([{ channel: CHANNELS.incidents }]);

    await bot.stop();
    await rig.run({ config });
    expect((await rig.incident()).alert.channel).toBe(CHANNELS.incidents);
  });

  test('with the default channel archived gets what it missed when that is undone', async ({ rig }) => {
    const bot = await (await rig.open()).run();
    rig.slack.faults.archive(CHANNELS.incidents);
    const node = await rig.prod.strand();
    await until('the log to say why', () => bot.output.stdout.includes('is_archived'));
    rig.slack.faults.unarchive(CHANNELS.incidents);
    await rig.delivered();
    expect(rig.alerts(node)).toHaveLength(1);
  });

  test('that takes a post and loses the answer gets it twice, and both messages work', async ({ rig }) => {
    await (await rig.open()).run();
    rig.slack.faults.loseNextAnswer();
    const { node, alert: unheard } = await rig.incident();
    const known = await until('the repeat', () => rig.alerts(node)[1]);
    await rig.first.click(known, 'acknowledge');
    await rig.post('First on-call acknowledged this');
    await rig.delivered();

    rig.slack.faults.loseNextAnswer();
    const request = await rig.request(node, unheard);
    const repeat = await until('the repeat', () => rig.posts('Approval needed')[1]);
    await Promise.all([rig.approve(request), rig.approve(repeat)]);
    expect(await rig.outcome(node)).toContain('Succeeded');
    await until('the second click to be answered', () => rig.second.ephemerals[0]);
    expect(await rig.prod.steps(node)).toEqual([1]);
  });

  test('that is down does not keep the bot from stopping, restarting or scanning', async ({ rig }) => {
    const bot = await (await rig.open()).run();
    const before = await rig.incident();
    await rig.delivered();
    rig.slack.faults.down();
    expect(await bot.stop()).toMatchObject({ code: 0 });
    await rig.run();
    const node = await rig.prod.strand();
    await rig.scans();

    rig.slack.faults.up();
    expect(await rig.fix(node, await rig.post(node))).toContain('Succeeded');
    expect(rig.alerts(before.node)).toHaveLength(1);
  });

  test('that will not open a socket does not keep a restarted bot from alerting', async ({ rig }) => {
    const bot = await (await rig.open()).run();
    await rig.scans(1);
    await bot.stop();
    // The tokens pass their check, and then the socket's address is refused.
    rig.slack.faults.beforeAnswer = (method) =>
      method === 'conversations.info' && rig.slack.faults.fail('apps.connections.open');
    await rig.run();
    const { node, alert } = await rig.incident();
    expect(rig.slack.connections).toBe(0);
    rig.slack.faults.up();
    expect(await rig.fix(node, alert)).toContain('Succeeded');
  });

  test('that revokes the token ends even an idle process, with one clear line', async ({ rig }) => {
    const bot = await (await rig.open()).run();
    rig.slack.faults.revokeToken();
    const { code, stdout, stderr } = await bot.ended;
    expect(code).toBe(2);
    expect(stderr).toMatch(/^stuckbot: Slack refused SLACK_BOT_TOKEN \(token_revoked\)\. Copy .*\n$/);
    expect(stdout).not.toContain(rig.slack.env.SLACK_BOT_TOKEN);
    expect(await rig.holder()).toBeUndefined();
  });
});
