import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { CHANNELS, USERS } from '../../../../sandbox/slack/workspace.ts';
import { actions, button, clientOf, codeOf, FORM, modal, overSocket, standIn, stoppedClock } from './bot.ts';

/** A bot that acknowledges at once, and hands the test what it was given. */
async function start(options) {
  const { slack, app } = await overSocket(options);
  let given;
  const hand = async (args) => {
    given = args;
    await args.ack();
  };
  app.command('/stuck', hand);
  app.action(/./, hand);
  const person = slack.as(USERS.firstOnCall);
  const command = () => person.command('/stuck').then(() => given);
  const click = (target) => person.click(target, 'go').then(() => given);
  const trigger = async () => (await command()).body.trigger_id;
  return { slack, app, views: app.client.views, person, command, click, trigger };
}

test('a command that is not acknowledged in three seconds fails, as a violation', async () => {
  const { slack, app } = await overSocket({ ackWithin: undefined });
  app.command('/stuck', async () => {});
  expect(await slack.as(USERS.firstOnCall).command('/stuck')).toEqual({
    problem: '/stuck failed because the app did not respond.',
  });
  expect(slack.violations).toEqual(['/stuck: not acknowledged within 3000 ms']);
});

test('a trigger works once, and only for a moment', async () => {
  const clock = stoppedClock();
  const { slack, views, trigger } = await start({ now: clock.now, ackWithin: 20_000 });
  const open = (trigger_id) => codeOf(views.open({ trigger_id, view: modal('Plan') }));
  const [prompt, late] = [await trigger(), await trigger()];

  clock.pass(20_000);
  expect([await open(prompt), await open(prompt)]).toEqual(['ok', 'exchanged_trigger_id']);
  clock.pass(1);
  expect([await open(late), await open('made.up')]).toEqual(['expired_trigger_id', 'invalid_trigger_id']);
  expect(slack.violations).toHaveLength(3);
});

describe('modals', () => {
  test('stack three deep, and close one at a time or all at once', async () => {
    const { app, views, person, trigger } = await start();
    const closed = [];
    app.view({ type: 'view_closed', callback_id: 'watched' }, async ({ ack, body }) => {
      closed.push([body.view.title.text, body.is_cleared]);
      await ack();
    });
    const show = async (how, title) => {
      const view = modal(title, [], { callback_id: 'watched', notify_on_close: true });
      return codeOf(views[how]({ trigger_id: await trigger(), view }));
    };
    await show('open', 'One');
    await show('push', 'Two');
    await show('push', 'Three');
    expect(await show('push', 'Four')).toBe('push_limit_reached');

    await person.closeModal();
    await person.closeModal('cross');

    expect(person.modal).toBeUndefined();
    expect(closed).toEqual([
      ['Three', false],
      ['Two', true],
    ]);
  });

  test('refuse an update that is invalid, stale or too late', async () => {
    const { views, person, trigger } = await start();
    const { id, hash } = (await views.open({ trigger_id: await trigger(), view: modal('Loading') })).view;
    const update = (title, rest) => codeOf(views.update({ view_id: id, view: modal(title), ...rest }));

    expect(await update('x'.repeat(25))).toBe('invalid_arguments');
    expect([await update('Plan', { hash }), await update('Stale', { hash })]).toEqual(['ok', 'hash_conflict']);
    expect(person.modal).toMatchObject({ id, title: { text: 'Plan' } });
    await person.closeModal();
    expect(await update('Late')).toBe('not_found');
  });

  test.each([
    [{ response_action: 'errors', errors: { nowhere: 'No' } }, 'invalid_errors'],
    [{ response_action: 'update', view: modal('') }, 'invalid_arguments'],
  ])('stay as they are when the answer to a submission is %j', async (answer, code) => {
    const { slack, app, views, person, trigger } = await start();
    app.view('fence', ({ ack }) => ack(answer));
    await views.open({ trigger_id: await trigger(), view: FORM });
    const before = person.modal;

    expect((await person.submit({ reason: 'No power', vouch: true })).problem).toContain(code);
    expect(person.modal).toBe(before);
    expect(slack.violations).toEqual([expect.stringContaining(`fence: ${code}`)]);
  });
});

describe('a response_url', () => {
  const blocks = [actions(button('go'))];

  test('works five times, for thirty minutes', async () => {
    const clock = stoppedClock();
    const { slack, person, command } = await start({ now: clock.now });
    const [busy, slow] = [await command(), await command()];
    for (const text of 'abcd') await busy.respond(text);
    await busy.respond({ text: 'to all', response_type: 'in_channel' });
    await expect(busy.respond('sixth')).rejects.toThrow('404');
    clock.pass(30 * 60_000 + 1);
    await expect(slow.respond('late')).rejects.toThrow('404');

    expect(person.ephemerals).toHaveLength(4);
    expect(slack.messages()).toMatchObject([{ text: 'to all' }]);
    expect(slack.violations).toEqual(['response_url: used_url', 'response_url: expired_url']);
  });

  test('overwrites the clicked message unless it is told not to', async () => {
    const { slack, app, person, click } = await start();
    const { ts } = await app.client.chat.postMessage({ channel: CHANNELS.incidents, text: 'Alert', blocks });
    const { respond } = await click(slack.message(ts));

    await respond({ text: 'Refused', replace_original: false });
    expect([slack.message(ts).text, person.ephemerals[0].text]).toEqual(['Alert', 'Refused']);
    await respond('Oops');
    expect(slack.message(ts).text).toBe('Oops');
  });

  test('can replace and delete an ephemeral message, whose click carries no message', async () => {
    const { person, command, click } = await start();
    await (await command()).respond({ text: 'Page 1', blocks });
    const { body, respond } = await click(person.ephemerals[0]);
    expect([body.container.is_ephemeral, body.message]).toEqual([true, undefined]);

    await respond({ text: 'Page 2', replace_original: true });
    expect(person.ephemerals).toMatchObject([{ text: 'Page 2' }]);
    await respond({ delete_original: true });
    expect(person.ephemerals).toEqual([]);
  });
});

describe('sockets', () => {
  test('number at most ten, and each payload goes to any one', async () => {
    const slack = await standIn();
    const { connections } = clientOf(slack, slack.env.SLACK_APP_TOKEN).apps;
    const greetings = [];
    const receivers = [];
    for (let index = 0; index < 11; index++) {
      const socket = new WebSocket((await connections.open()).url);
      greetings.push(JSON.parse((await once(socket, 'message'))[0]));
      socket.on('message', (frame: Buffer) => {
        receivers.push(index);
        socket.send(JSON.stringify({ envelope_id: JSON.parse(frame.toString()).envelope_id }));
      });
    }
    for (let sent = 0; sent < 30; sent++) await slack.as(USERS.firstOnCall).command('/stuck');

    expect(greetings.slice(-2)).toMatchObject([
      { type: 'hello', num_connections: 10 },
      { type: 'disconnect', reason: 'too_many_websockets' },
    ]);
    expect(receivers).toHaveLength(30);
    expect(new Set(receivers).size).toBeGreaterThan(1);
    expect(receivers).not.toContain(10);
  });

  test('can be dropped, and Bolt comes back', async () => {
    const { slack, person } = await start();
    slack.faults.dropSockets();
    expect(await person.command('/stuck')).toEqual({ problem: '/stuck failed: no socket is open.' });
    await expect.poll(() => slack.connections).toBe(1);
    expect(await person.command('/stuck')).toEqual({});
  });
});
