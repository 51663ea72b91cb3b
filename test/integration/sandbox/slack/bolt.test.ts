import { describe, expect, test } from 'vitest';
import { plainText } from '../../../../sandbox/slack/blocks/plain-text.ts';
import { CHANNELS, TEAM, USERS } from '../../../../sandbox/slack/workspace.ts';
import { actions, button, FORM, modal, option, overHttp, overSocket, plain, section } from './bot.ts';

const channel = CHANNELS.incidents;

describe.each([
  ['Socket Mode', overSocket],
  ['signed HTTP requests', overHttp],
])('Bolt over %s', (_, start) => {
  test('answers a command in its acknowledgement and later, to that person alone', async () => {
    const { slack, app } = await start();
    app.command('/stuck', async ({ ack, command, respond }) => {
      await ack(command.text === 'help' ? 'Try nodes' : undefined);
      if (command.text !== 'help') await respond({ blocks: [section(`*${command.text}* for <@${command.user_id}>`)] });
    });
    const first = slack.as(USERS.firstOnCall);

    expect(plainText(await first.ask('/stuck help'))).toBe('Try nodes');
    expect(plainText(await first.ask('/stuck  a <b>'))).toBe('a <b> for @First on-call');
    expect(slack.as(USERS.secondOnCall).ephemerals).toEqual([]);
    expect(slack.messages()).toEqual([]);
    expect(slack.ackLatencies).toHaveLength(2);
    expect(await first.command('/other')).toEqual({ problem: '/other is not a valid command.' });
    expect(await slack.as(USERS.outsider).command('/stuck')).toEqual({ problem: '/stuck is not a valid command.' });
  });

  test('hears clicks and choices, with who made them and where', async () => {
    const { slack, app } = await start();
    const heard = [];
    app.action(/./, async ({ ack, body }) => {
      heard.push(body);
      await ack();
    });
    const menu = { type: 'overflow', action_id: 'snooze', options: [option('1h'), option('1d')] };
    const blocks = [actions(button('open', { value: 'a' }), menu), actions(button('open', { value: 'b' }))];
    const { ts } = await app.client.chat.postMessage({ channel, text: 'Alert', blocks });
    const message = slack.message(ts);

    await slack.as(USERS.outsider).click(message, 'open', { value: 'b' });
    await slack.as(USERS.firstOnCall).choose(message, 'snooze', 'Option 1d');

    expect(heard).toMatchObject([
      {
        team: { id: TEAM.id },
        user: { id: USERS.outsider, team_id: 'T0ELSEWHERE' },
        container: { type: 'message', message_ts: ts, channel_id: channel, is_ephemeral: false },
        message: { ts, text: 'Alert' },
        actions: [{ type: 'button', value: 'b', block_id: message.blocks[1].block_id }],
      },
      { actions: [{ type: 'overflow', action_id: 'snooze', selected_option: { value: '1d' } }] },
    ]);
    await expect(slack.as(USERS.guest).click(message, 'approve')).rejects.toThrow('are: open, snooze, open');
  });

  test('takes a modal through errors, a push, an update and a clear', async () => {
    const { slack, app } = await start();
    const submitted = [];
    app.command('/stuck', async ({ ack, client, body }) => {
      await client.views.open({ trigger_id: body.trigger_id, view: FORM });
      await ack();
    });
    const step = (name) => modal(name, [], { callback_id: name, submit: plain('Next') });
    app.view('fence', async ({ ack, view }) => {
      submitted.push(view);
      if (view.state.values.reason.typed.value === 'dunno') {
        await ack({ response_action: 'errors', errors: { reason: 'Say why' } });
      } else await ack({ response_action: 'push', view: step('second') });
    });
    app.view('second', ({ ack }) => ack({ response_action: 'update', view: step('third') }));
    app.view('third', ({ ack }) => ack({ response_action: 'clear' }));
    const first = slack.as(USERS.firstOnCall);
    await first.command('/stuck');

    expect((await first.submit({ reason: 'x' })).errors).toEqual({
      reason: 'Please enter at least 3 characters.',
      vouch: 'Please complete this required field.',
    });
    expect(submitted).toEqual([]);
    expect((await first.submit({ reason: 'dunno', vouch: true })).errors).toEqual({ reason: 'Say why' });
    expect(await first.submit({ typed: 'No power', vouch: ['off'] })).toEqual({});
    expect(submitted[1]).toMatchObject({
      private_metadata: 'worker-2',
      state: { values: { vouch: { ticked: { type: 'checkboxes', selected_options: [{ value: 'off' }] } } } },
    });
    expect(first.modal).toMatchObject({ callback_id: 'second', previous_view_id: submitted[1].id });
    await first.submit();
    expect(first.modal).toMatchObject({ callback_id: 'third', previous_view_id: submitted[1].id });
    await first.submit();
    expect(first.modal).toBeUndefined();
    expect(slack.violations).toEqual([]);
  });

  test('publishes a Home tab, whose clicks have no response_url', async () => {
    const { slack, app } = await start();
    let clicked;
    app.event('app_home_opened', async ({ event, client }) => {
      await client.views.publish({ user_id: event.user, view: { type: 'home', blocks: [actions(button('more'))] } });
    });
    app.action('more', async ({ ack, body }) => {
      clicked = body;
      await ack();
    });
    const second = slack.as(USERS.secondOnCall);

    await second.click(await second.openHome(), 'more');

    expect(clicked).toMatchObject({ container: { type: 'view' }, view: { type: 'home' } });
    expect(clicked).not.toHaveProperty('response_url');
    expect(slack.as(USERS.firstOnCall).home).toBeUndefined();
  });
});

test('a bot with another signing secret refuses the request', async () => {
  const { slack } = await overHttp({ botSecret: 'another' });
  expect(await slack.as(USERS.firstOnCall).command('/stuck')).toEqual({
    problem: '/stuck failed: the bot answered 401.',
  });
});
