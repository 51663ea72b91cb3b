import { request } from 'undici';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CHANNELS, USERS } from '../../../../sandbox/slack/workspace.ts';
import { DESKTOP, launchBrowser, noBrowser, PHONE } from '../../../support/browser.ts';
import { actions, button, FORM, modal, mrkdwn, option, overSocket, plain, section, standIn } from './bot.ts';

const channel = CHANNELS.incidents;

describe.skipIf(noBrowser())('the page', () => {
  let browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  async function open(viewport = DESKTOP) {
    const { slack, app } = await overSocket();
    const page = await browser.newPage({ viewport, locale: 'en-GB', timezoneId: 'Asia/Tokyo' });
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect([...errors, ...slack.violations]).toEqual([]);
    });
    await page.goto(slack.url);
    await page.getByText('No messages yet.').waitFor();
    return {
      slack,
      app,
      page,
      post: (blocks, rest = {}) => app.client.chat.postMessage({ channel, text: 'Alert', blocks, ...rest }),
      press: (name) => page.getByRole('button', { name, exact: true }).click(),
      textOf: (selector) => expect.poll(async () => (await page.locator(selector).allInnerTexts()).join('|')),
    };
  }

  test("says that it is a stand-in, and draws mrkdwn, with times in the reader's zone", async () => {
    const { page, post, textOf } = await open();
    const lines = [
      '*bold* _italic_ `code` <@U0ONCALL2> <!subteam^S0ONCALL1> <#C0STORAGE> <https://a.example|runbook>',
      '   └ 🔴 since <!date^1700000000^{date_num} {time}|22:13 UTC>',
      '> quoted',
      '```kubectl get *```',
    ];
    await post([section(lines.join('\n'))]);

    await textOf('#notice').toContain('stand-in for Slack');
    await textOf('.blocks :is(b, i, code, blockquote, pre)').toBe('bold|italic|code|quoted|kubectl get *');
    await textOf('.mention').toBe('@Second on-call|@on-call|#storage');
    await textOf('.blocks').toContain('runbook\n   └ 🔴 since 2023-11-15 07:13');
    expect(await page.getByRole('link', { name: 'runbook' }).getAttribute('href')).toBe('https://a.example');
  });

  test('draws text as text, and links only to the web', async () => {
    const { slack, page, post, textOf } = await open();
    const html = '<u>a</u>';
    const inlines = [
      { type: 'text', text: html },
      { type: 'link', url: 'javascript:void 0', text: html },
    ];
    await post([
      { type: 'header', text: plain(html) },
      { type: 'context', elements: [mrkdwn('&lt;u&gt;a&lt;/u&gt;')] },
      { type: 'rich_text', elements: [{ type: 'rich_text_section', elements: inlines }] },
      actions(button(html)),
    ]);
    slack.guide({ status: [{ label: html, value: html }] });

    await expect.poll(async () => (await page.innerText('body')).split(html).length - 1).toBe(7);
    await textOf('u, a').toBe('');
  });

  test('takes a command, and shows its answer only to the person who typed it', async () => {
    const { app, page, press, textOf } = await open();
    app.command('/stuck', ({ ack, command }) =>
      ack(`${command.text} in ${command.channel_name} <@${command.user_id}>`),
    );
    const type = async (line) => {
      await page.getByLabel('Slash command').fill(line);
      await press('Send');
    };
    await press('No role');
    await press('storage');
    await type('/stuck nodes');
    await textOf('.message').toMatch(/Only visible to you\s+nodes in storage @No role/);

    await press('Second on-call');
    await textOf('.message').toBe('');
    await type('/stuk');
    await textOf('#toast').toBe('/stuk is not a valid command.');
  });

  test('follows edits, threads, broadcasts, deletions and permalinks', async () => {
    const { slack, app, page, post, press, textOf } = await open();
    const { ts } = await post([section('Down')]);
    const reply = await post([section('Requested')], { thread_ts: ts });
    await post([section('Worse')], { thread_ts: ts, reply_broadcast: true });
    await textOf('#channel .blocks').toBe('Down|Worse');

    await press('2 replies');
    await app.client.chat.update({ channel, ts, text: 'Resolved' });
    await textOf('#thread .blocks').toBe('Resolved|Requested|Worse');
    await textOf('#channel').toMatch(/\(edited\)[\s\S]*replied to a thread/);

    slack.faults.deleteMessage({ ts });
    await page.goto((await app.client.chat.getPermalink({ channel, message_ts: reply.ts })).permalink);
    await textOf('#thread .blocks').toBe('This message was deleted.|Requested|Worse');
  });

  test('works buttons that ask first, overflow menus and selects, at Home too', async () => {
    const { app, page, post, press } = await open();
    const heard = [];
    app.action(/./, async ({ ack, action }) => {
      heard.push(action.value ?? action.selected_option.value);
      await ack();
    });
    app.event('app_home_opened', async ({ client, event }) => {
      const blocks = ['a', 'b'].map((name) => section(name, { accessory: button('Open', { value: `home ${name}` }) }));
      await client.views.publish({ user_id: event.user, view: { type: 'home', blocks } });
    });
    const confirm = { title: plain('Sure?'), text: mrkdwn('*Really*'), confirm: plain('Yes'), deny: plain('No') };
    const menu = (type, ...values) => ({ type, options: values.map(option) });
    const blocks = [
      actions(
        button('Fence', { value: 'fence', confirm }),
        menu('overflow', '1h', '1d'),
        menu('static_select', 'prod'),
      ),
    ];
    const { ts } = await post(blocks);

    for (const name of ['Fence', 'No', 'Fence']) await press(name);
    await app.client.chat.update({ channel, ts, text: 'Edited while the question is open', blocks });
    await page.getByText('(edited)').waitFor();
    for (const name of ['Yes', 'More', 'Option 1d']) await press(name);
    await page.getByRole('combobox').selectOption('prod');
    await press('stuckbot Home');
    await page.getByRole('button', { name: 'Open' }).last().click();

    await expect.poll(() => heard.toSorted((a, b) => a.localeCompare(b))).toEqual(['1d', 'fence', 'home b', 'prod']);
  });

  test('takes a modal through errors and a pushed view, keeping what was entered', async () => {
    const { slack, app, page, post, press, textOf } = await open(PHONE);
    const form = { ...FORM, blocks: [...FORM.blocks, actions(button('Steps'))] };
    const showing =
      (how, view) =>
      async ({ ack, body, client }) => {
        await ack();
        await client.views[how]({ trigger_id: body.trigger_id, view });
      };
    app.action('Fix', showing('open', form));
    app.action('Steps', showing('push', modal('The steps', [section('taint')])));
    app.view('fence', ({ ack, view }) => {
      const reason = view.state.values.reason.typed.value;
      return ack(
        reason === 'No power' ? undefined : { response_action: 'errors', errors: { reason: `Not ${reason}` } },
      );
    });
    await post([actions(button('Fix'))]);

    await press('Fix');
    await page.getByRole('textbox', { name: 'Reason' }).fill('dunno');
    await press('Request');
    await textOf('.error').toBe('|Please complete this required field.');
    await page.getByLabel('Option off').check();
    await press('Steps');
    await textOf('#modal-title').toBe('The steps');
    await press('Back');
    await press('Request');
    await textOf('.error').toBe('Not dunno|');
    await page.getByRole('textbox', { name: 'Reason' }).fill('No power');
    await press('Request');
    await page.getByRole('dialog').waitFor({ state: 'hidden' });

    await press('Fix');
    await page.getByRole('dialog').waitFor();
    await page.keyboard.press('Escape');
    await expect.poll(() => slack.as(USERS.firstOnCall).modal).toBeUndefined();
  });

  test('fits a phone, where a thread takes the whole width', async () => {
    const { page, post, press } = await open(PHONE);
    const long = 'x'.repeat(75);
    const blocks = [
      { type: 'header', text: plain(long) },
      section(`\`${long}\`\n\`\`\`${long}\`\`\``, { accessory: button(long), fields: [plain(long), plain(long)] }),
      actions(button(long), button('Details')),
    ];
    await post(blocks, { thread_ts: (await post(blocks)).ts });
    await press('1 reply');

    expect(await page.locator('#thread-pane').boundingBox()).toMatchObject({ x: 0, width: PHONE.width });
    const sideways = (elements) => elements.map(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth);
    expect(await page.locator('html, .feed').evaluateAll(sideways)).toEqual([0, 0, 0]);
  });

  test('leaves a reader who has scrolled back in place, but for an answer to them', async () => {
    const { app, page, post, textOf } = await open(PHONE);
    const scrolled = () => page.locator('#channel').evaluate((feed) => feed.scrollTop);
    await post([section('line\n'.repeat(100))]);
    await expect.poll(scrolled).toBeGreaterThan(0);
    await page.locator('#channel').evaluate((feed) => feed.scrollTo(0, 0));

    await post([section('News')]);
    await textOf('#channel').toContain('News');
    expect(await scrolled()).toBe(0);
    await app.client.chat.postEphemeral({ channel, user: USERS.firstOnCall, text: 'Refused' });
    await expect.poll(scrolled).toBeGreaterThan(0);
  });

  test('shows a guide that changes, and runs its actions', async () => {
    const { slack, press, textOf } = await open();
    const steps = [{ text: 'Type `/stuck`' }, { text: 'Approve' }];
    const status = [{ label: 'postgres-0', value: 'Running', tone: 'good' }];
    slack.guide({
      steps,
      actions: [
        { label: 'Mend', run: () => slack.guide({ steps: [{ ...steps[0], done: true }, steps[1]], status }) },
        { label: 'Break', run: () => Promise.reject(new Error('Already broken')) },
      ],
    });
    await textOf('#guide [aria-current]').toBe('Type /stuck');

    await press('Mend');
    await textOf('#guide [aria-current], #guide dd').toBe('Approve|Running');
    await press('Break');
    await textOf('#toast').toBe('Already broken');
  });
});

test('only the page itself may drive the stand-in', async () => {
  const slack = await standIn();
  let runs = 0;
  slack.guide({ actions: [{ label: 'Break', run: () => runs++ }] });
  const body = JSON.stringify({ act: 'guide', label: 'Break', user: USERS.noRole });
  const status = async (path, options) => {
    const response = await request(slack.url + path, options);
    await response.body.dump();
    return response.statusCode;
  };
  const act = (headers) => status('/act', { method: 'POST', headers, body });
  const rebound = `site.example:${new URL(slack.url).port}`;

  expect(await act({})).toBe(403);
  expect(await act({ origin: 'http://site.example' })).toBe(403);
  expect(await act({ origin: `http://${rebound}`, host: rebound })).toBe(403);
  expect(await status('/pictures', { headers: { host: rebound } })).toBe(403);
  expect(await status('/routes.ts')).toBe(404);
  expect(runs).toBe(0);
  expect(await act({ origin: slack.url })).toBe(200);
  expect(runs).toBe(1);
});
