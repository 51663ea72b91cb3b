import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { pingsAndLinks } from '../../../../sandbox/slack/blocks/pings.ts';
import { CHANNELS, GROUPS, SLASH_COMMAND, USERS } from '../../../../sandbox/slack/workspace.ts';
import { clientOf, codeOf, section, standIn, stoppedClock } from './bot.ts';

const channel = CHANNELS.incidents;
const texts = (messages) => messages.map(({ text }) => text);

async function start(options) {
  const slack = await standIn(options);
  const client = clientOf(slack);
  const post = (text, rest = {}) => client.chat.postMessage({ channel, text, ...rest });
  return { slack, client, post };
}

describe('messages', () => {
  test('go to channels and threads; a broadcast goes to both, and an ephemeral one to neither', async () => {
    const { slack, client, post } = await start();
    const { ts } = await post('alert');
    const reply = await post('reply', { thread_ts: ts });
    await post('worse', { thread_ts: ts, reply_broadcast: true });
    await post('elsewhere', { channel: CHANNELS.storage });
    const secret = await client.chat.postEphemeral({ channel, user: USERS.noRole, text: 'no', thread_ts: ts });

    expect(texts(slack.messages())).toEqual(['alert', 'worse']);
    expect(texts(slack.thread(ts))).toEqual(['reply', 'worse']);
    expect(slack.as(USERS.noRole).ephemerals).toMatchObject([{ text: 'no', thread_ts: ts }]);
    expect(await slack.waitForPost(/els.where/)).toMatchObject({ channel: CHANNELS.storage });
    expect(await codeOf(client.chat.update({ channel, ts: secret.message_ts, text: 'a' }))).toBe('message_not_found');
    expect((await client.chat.getPermalink({ channel, message_ts: reply.ts })).permalink).toBe(
      `${slack.url}/archives/${channel}/p${reply.ts.replace('.', '')}?thread_ts=${ts}&cid=${channel}`,
    );
  });

  test('lose their blocks and their `parse` in an edit that does not repeat them', async () => {
    const { slack, client, post } = await start();
    const text = 'https://a.example';
    const { ts } = await post(text, { parse: 'none', blocks: [section('a')] });
    expect(pingsAndLinks(slack.message(ts)).links).toEqual([]);

    await client.chat.update({ channel, ts, text });

    expect(slack.message(ts)).toMatchObject({ blocks: [], edits: 1 });
    expect(pingsAndLinks(slack.message(ts)).links).toEqual([text]);
  });

  test('are refused, as a violation, when they break a limit', async () => {
    const { slack, client, post } = await start();
    expect(await codeOf(post('a', { blocks: [section('')] }))).toBe('invalid_blocks');
    const { ts } = await post('x'.repeat(50_000));
    expect(slack.message(ts).text).toHaveLength(40_000);
    expect(await codeOf(client.chat.update({ channel, ts, text: 'x'.repeat(4001) }))).toBe('msg_too_long');

    expect(slack.violations).toEqual([
      expect.stringMatching(/^chat.postMessage: invalid_blocks.*json-pointer:\/blocks\/0\/text/),
      expect.stringMatching(/^chat.update: msg_too_long/),
    ]);
    expect(slack.calls('chat.postMessage').map(({ error }) => error)).toEqual(['invalid_blocks', undefined]);
  });

  test('need a channel that the bot is in', async () => {
    const { client, post } = await start();
    expect(await codeOf(post('a', { channel: CHANNELS.general }))).toBe('not_in_channel');
    expect(await codeOf(post('a', { channel: CHANNELS.leadership }))).toBe('channel_not_found');
    expect(await codeOf(post('a', { channel: 'C0NOWHERE' }))).toBe('channel_not_found');
    expect((await client.conversations.info({ channel: CHANNELS.general })).channel.is_member).toBe(false);
    expect((await client.conversations.info({ channel: CHANNELS.security })).channel.is_private).toBe(true);
  });
});

test('describes guests, outsiders and groups as they are now', async () => {
  const { slack, client } = await start();
  const user = async (id) => (await client.users.info({ user: id })).user;
  const members = async (usergroup) => (await client.usergroups.users.list({ usergroup })).users;
  expect(await members(GROUPS.onCall)).toEqual([USERS.firstOnCall, USERS.secondOnCall]);

  slack.workspace.groups.set(GROUPS.onCall, [USERS.noRole]);
  slack.workspace.user(USERS.secondOnCall).deactivated = true;

  expect(await members(GROUPS.onCall)).toEqual([USERS.noRole]);
  expect(await user(USERS.secondOnCall)).toMatchObject({ deleted: true, is_restricted: false });
  expect(await user(USERS.guest)).toMatchObject({ deleted: false, is_restricted: true });
  expect((await user(USERS.outsider)).team_id).not.toBe((await client.auth.test()).team_id);
  expect(await codeOf(user('U0NOBODY'))).toBe('user_not_found');
  expect(await codeOf(members('S0NOBODY'))).toBe('no_such_subteam');
});

describe('tokens', () => {
  test('must be right, of the right kind, and not revoked', async () => {
    const { slack, client } = await start();
    expect(await codeOf(clientOf(slack, '').auth.test())).toBe('not_authed');
    expect(await codeOf(clientOf(slack, 'xoxb-wrong').auth.test())).toBe('invalid_auth');
    expect(await codeOf(client.apps.connections.open())).toBe('not_allowed_token_type');
    slack.faults.revokeToken();
    expect(await codeOf(client.auth.test())).toBe('token_revoked');
  });

  test('have the scopes of the manifest', async () => {
    const { client } = await start();
    const manifest = parse(readFileSync('manifest.yml', 'utf8'));
    expect((await client.auth.test()).response_metadata.scopes).toEqual(manifest.oauth_config.scopes.bot);
    expect(manifest.features.slash_commands).toMatchObject([{ command: SLASH_COMMAND }]);
  });

  test('can do only what their scopes allow', async () => {
    const { client, post } = await start({ scopes: ['channels:read'] });
    await expect(post('a')).rejects.toMatchObject({ data: { error: 'missing_scope', needed: 'chat:write' } });
    expect(await codeOf(client.conversations.info({ channel }))).toBe('ok');
    expect(await codeOf(client.conversations.info({ channel: CHANNELS.security }))).toBe('missing_scope');
  });
});

describe('rate limits', () => {
  async function allowed(call) {
    let calls = 0;
    while (calls < 30 && (await codeOf(call())) === 'ok') calls++;
    return calls;
  }

  test.each([
    ["Slack's pace", undefined, 2],
    ['twice its pace', 2, 4],
  ])('at %s, allow a burst of posts in each channel and then a steady flow', async (_, rateLimits, later) => {
    const clock = stoppedClock();
    const { post } = await start({ rateLimits, now: clock.now });
    expect(await allowed(() => post('a'))).toBe(5);
    await expect(post('a')).rejects.toMatchObject({ retryAfter: 1 });
    expect(await codeOf(post('a', { channel: CHANNELS.storage }))).toBe('ok');
    clock.pass(2000);
    expect(await allowed(() => post('a'))).toBe(later);
  });

  test('are for each method apart', async () => {
    const { client } = await start({ rateLimits: 1, now: stoppedClock().now });
    const list = () => client.usergroups.users.list({ usergroup: GROUPS.onCall });
    expect(await allowed(list)).toBe(20);
    await expect(list()).rejects.toMatchObject({ retryAfter: 3 });
    expect(await codeOf(client.auth.test())).toBe('ok');
  });

  test('can be turned off', async () => {
    const { post } = await start({ rateLimits: false });
    expect(await allowed(() => post('a'))).toBe(30);
  });
});

describe('faults', () => {
  test.each([
    ['error', /statusCode = 503/],
    ['reset', /fetch failed/],
    ['silence', /timeout/],
  ])('an outage of the kind %s stores nothing, and ends', async (outage, complaint) => {
    const { slack, post } = await start();
    const client = clientOf(slack, undefined, { timeout: outage === 'silence' ? 200 : 0 });
    slack.faults.down(outage);
    await expect(client.chat.postMessage({ channel, text: 'lost' })).rejects.toThrow(complaint);
    expect(await slack.as(USERS.firstOnCall).command('/stuck')).toEqual({ problem: 'Slack is down.' });
    slack.faults.up();
    await post('back');
    expect(texts(slack.messages())).toEqual(['back']);
  });

  test('a post can be stored and its answer lost', async () => {
    const { slack, post } = await start();
    slack.faults.loseNextAnswer();
    await expect(post('once')).rejects.toThrow('fetch failed');
    await post('twice');
    expect(texts(slack.messages())).toEqual(['once', 'twice']);
  });

  test('a method can be limited for a while, or fail', async () => {
    const clock = stoppedClock();
    const { slack, client, post } = await start({ now: clock.now });
    slack.faults.rateLimit(30, 'chat.postMessage');
    slack.faults.fail('auth.test');
    await expect(post('a')).rejects.toMatchObject({ retryAfter: 30 });
    expect(await codeOf(client.auth.test())).toBe('internal_error');
    clock.pass(30_000);
    expect(await codeOf(post('a'))).toBe('ok');
    expect(slack.violations).toEqual([]);
  });

  test('a message can be deleted, and a channel archived', async () => {
    const { slack, client, post } = await start();
    const [gone, kept] = [await post('gone'), await post('kept')];
    const edit = ({ ts }) => codeOf(client.chat.update({ channel, ts, text: 'edited' }));
    slack.faults.deleteMessage(gone);
    expect(await edit(gone)).toBe('message_not_found');
    await post('orphan', { thread_ts: gone.ts });
    expect(texts(slack.messages())).toEqual(['kept', 'orphan']);

    slack.faults.archive(channel);
    expect([await codeOf(post('a')), await edit(kept)]).toEqual(['is_archived', 'is_inactive']);
    slack.faults.unarchive(channel);
    expect(await edit(kept)).toBe('ok');
  });
});
