import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startControlPlane } from '../../sandbox/cluster/control-plane.ts';
import { freePort } from '../../sandbox/cluster/ports.ts';
import { startSlack } from '../../sandbox/slack/start.ts';
import { CHANNELS, plainText, USERS } from '../support/on-call.ts';
import { noControlPlane } from '../support/programs.ts';
import { startRancher, host, KEYS } from '../support/rancher.ts';
import { installation, runBot, stuckbot } from '../support/stuckbot.ts';

describe.skipIf(await noControlPlane())('starting', () => {
  let plane;
  beforeAll(async () => {
    plane = await startControlPlane({ controllers: false });
  });
  afterAll(() => plane?.stop());

  async function prepare(config = {}, slackOptions = {}) {
    const slack = await startSlack({ ackWithin: 30_000, ...slackOptions });
    const { folder, env, remove } = installation({ slack: { channel: CHANNELS.incidents }, ...config });
    onTestFinished(() => slack.stop().then(remove));
    return { slack, folder, env: { ...env, ...slack.env, KUBECONFIG: plane.kubeconfig } };
  }

  async function started(env) {
    const bot = await runBot(env);
    onTestFinished(() => bot.stop('SIGKILL').then(() => undefined));
    return bot;
  }

  test('the config reloads when its file changes and on SIGHUP, and a bad file changes nothing', async () => {
    const { slack, env } = await prepare();
    const bot = await started(env);
    const logged = (text) => expect.poll(() => bot.output.stdout, { timeout: 20_000 }).toContain(text);
    const pause = async () => plainText(await slack.as(USERS.noRole).ask('/stuck pause'));
    expect(await pause()).toContain('No role');
    bot.child.kill('SIGHUP');
    await logged('The config has not changed');

    const roles = [{ name: 'sre', users: [USERS.noRole] }];
    writeFileSync(env.STUCKBOT_CONFIG, JSON.stringify({ slack: { channel: CHANNELS.incidents }, roles, http: {} }));
    await logged('reloaded. Applied: roles. Not applied until a restart: http.');
    expect(await stuckbot(['config', 'check'], env)).toMatchObject({ code: 0 });
    writeFileSync(env.STUCKBOT_CONFIG, `slack: { channel: ${CHANNELS.incidents} }\nrole: []`);
    await logged('config.rejected');
    await slack.waitForPost(/Restart stuckbot.*Not applied yet: http/);
    await slack.waitForPost(/is not valid.*Did you mean "roles"/s);
    expect(await pause()).toContain('All fixes are paused');
    expect(await stuckbot(['config', 'check'], env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('"roles"'),
    });
    expect(bot.log().filter(({ audit }) => audit?.action === 'roles.changed')).toHaveLength(2);
  });

  test.each([
    ['no config', {}, { STUCKBOT_CONFIG: '/nonexistent.yaml' }, /no config at \/nonexistent.yaml.*stuckbot init/],
    ['a misspelt key', { role: [] }, {}, /stuckbot.yaml:3: unknown key "role". Did you mean "roles"/],
    ['no bot token', {}, { SLACK_BOT_TOKEN: '' }, /SLACK_BOT_TOKEN is not set.*OAuth/],
    ['a wrong bot token', {}, { SLACK_BOT_TOKEN: 'xoxb-wrong-secret' }, /refused SLACK_BOT_TOKEN \(invalid_auth\)/],
    ['a wrong app token', {}, { SLACK_APP_TOKEN: 'xapp-wrong-secret' }, /refused SLACK_APP_TOKEN/],
    ['tokens the wrong way round', {}, { SLACK_BOT_TOKEN: 'xapp-wrong-secret' }, /other kind of token/],
    ['an unknown channel', { slack: { channel: 'C0NOWHERE' } }, {}, /slack.channel.*C0NOWHERE/],
    [
      'a channel that the bot is not in',
      { routes: [{ channel: CHANNELS.general }] },
      {},
      /routes\[0\].channel.*\/invite/,
    ],
    ['no kubeconfig', {}, { KUBECONFIG: '/nonexistent' }, /no kubeconfig at \/nonexistent/],
    ['an unknown context', { clusters: [{ name: 'prod', context: 'prdo' }] }, {}, /prdo/],
    [
      'two names for the current context',
      { clusters: [{ name: 'staging' }, { name: 'prod' }] },
      {},
      /staging names no context.*same cluster as prod/,
    ],
  ])('stops at %s, with one line', async (_, config, changes, line) => {
    const { env } = await prepare(config);
    const { code, stdout, stderr } = await stuckbot(['run'], { ...env, ...changes });
    expect(code).toBe(2);
    expect(stderr.trimEnd().split('\n')).toEqual([expect.stringMatching(line)]);
    expect(stdout + stderr).not.toContain('wrong-secret');
  });

  test('takes signed requests in HTTP mode, with tokens from files, and refuses unsigned ones', async () => {
    const port = await freePort();
    const http = { url: `http://127.0.0.1:${port}/slack/events`, signingSecret: 'the-signing-secret' };
    const { slack, folder, env } = await prepare({ http: { port } }, { http });
    const file = join(folder, 'token');
    writeFileSync(file, `${slack.env.SLACK_BOT_TOKEN}\n`);
    const bot = await started({ ...env, SLACK_BOT_TOKEN: undefined, SLACK_BOT_TOKEN_FILE: file });
    await expect.poll(async () => (await fetch(`${bot.url}/readyz`)).status).toBe(200);
    expect(plainText(await slack.as(USERS.firstOnCall).ask('/stuck nodes'))).toMatch(/No nodes are stuck.*last scan/s);
    const unsigned = await fetch(http.url, {
      method: 'POST',
      body: new URLSearchParams({ command: '/stuck', text: 'pause' }),
    });
    expect(unsigned.status).toBe(401);
    expect((await fetch(`${bot.url}/healthz`)).status).toBe(200);
  });

  test("brings a Rancher environment's incidents to the channel and to /stuck", async () => {
    const rancher = await startRancher([host('1h1', { hostname: 'docker-1', agentState: 'disconnected' })]);
    const { slack, env } = await prepare({
      clusters: [{ name: 'cattle', rancher: { url: `${rancher.origin}/v2-beta` } }],
      scan: { after: { default: 0 } },
    });
    await started({ ...env, RANCHER_ACCESS_KEY: KEYS.accessKey, RANCHER_SECRET_KEY: KEYS.secretKey });
    expect(JSON.stringify(await slack.waitForPost('docker-1'))).not.toContain('fix:');
    expect(plainText(await slack.as(USERS.firstOnCall).ask('/stuck nodes cattle'))).toContain('docker-1');
  });
});
