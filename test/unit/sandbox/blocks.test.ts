import { describe, expect, test } from 'vitest';
import { blockKitProblems } from '../../../sandbox/slack/blocks/check.ts';
import { pingsAndLinks } from '../../../sandbox/slack/blocks/pings.ts';
import { plainText } from '../../../sandbox/slack/blocks/plain-text.ts';
import { actions, button, FORM, modal, mrkdwn, option, plain, section } from '../../integration/sandbox/slack/bot.ts';

const x = (length) => 'x'.repeat(length);
const many = (length, make) => Array.from({ length }, (_, index) => make(String(index)));
const message = (...blocks) => ({ text: 'Alert', blocks });
const dividers = (length) => many(length, () => ({ type: 'divider' }));
const control = (element) => message(actions(element));
const confirming = (parts) => control(button('a', { confirm: { title: plain('?'), text: plain('?'), ...parts } }));
const asking = (element) => ({ ...FORM, blocks: [{ type: 'input', label: plain('Why'), element }] });
const rich = (...elements) => ({ type: 'rich_text', elements: [{ type: 'rich_text_section', elements }] });

describe('the checker', () => {
  test.each([
    ['blocks in a message', 50, (n) => message(...dividers(n))],
    ['blocks in a modal', 100, (n) => modal('Plan', dividers(n))],
    ['blocks at Home', 100, (n) => ({ type: 'home', blocks: dividers(n) })],
    ['top-level text', 4000, (n) => ({ text: x(n) })],
    ['section text', 3000, (n) => message(section(x(n)))],
    ['fields', 10, (n) => message({ type: 'section', fields: many(n, mrkdwn).map(({ text }) => plain(text)) })],
    ['field text', 2000, (n) => message({ type: 'section', fields: [mrkdwn(x(n))] })],
    ['header', 150, (n) => message({ type: 'header', text: plain(x(n)) })],
    ['context elements', 10, (n) => message({ type: 'context', elements: many(n, plain) })],
    ['buttons', 25, (n) => message(actions(...many(n, button)))],
    ['block_id', 255, (n) => message(section('a', { block_id: x(n) }))],
    ['action_id', 255, (n) => control(button(x(n), { text: plain('a') }))],
    ['button text', 75, (n) => control(button('a', { text: plain(x(n)) }))],
    ['button value', 2000, (n) => control(button('a', { value: x(n) }))],
    ['confirm title', 100, (n) => confirming({ title: plain(x(n)) })],
    ['confirm text', 300, (n) => confirming({ text: mrkdwn(x(n)) })],
    ['confirm button', 30, (n) => confirming({ confirm: plain(x(n)) })],
    ['overflow options', 5, (n) => control({ type: 'overflow', options: many(n, option) })],
    ['select options', 100, (n) => control({ type: 'static_select', options: many(n, option) })],
    ['option text', 75, (n) => control({ type: 'overflow', options: [{ text: plain(x(n)), value: 'a' }] })],
    ['option value', 150, (n) => control({ type: 'overflow', options: [{ text: plain('a'), value: x(n) }] })],
    ['checkboxes', 10, (n) => asking({ type: 'checkboxes', options: many(n, option) })],
    ['placeholder', 150, (n) => asking({ type: 'plain_text_input', placeholder: plain(x(n)) })],
    ['modal title', 24, (n) => modal(x(n))],
    ['private_metadata', 3000, (n) => modal('Plan', [], { private_metadata: x(n) })],
    ['full sections in a message', 4, (n) => message(...many(n, () => section(x(3000))))],
    ['full sections in a view', 81, (n) => ({ type: 'home', blocks: many(n, () => section(x(3000))) })],
  ])('%s: allows %i and no more', (_, limit, make) => {
    expect(blockKitProblems(make(limit))).toEqual([]);
    expect(blockKitProblems(make(limit + 1))).toHaveLength(1);
  });

  test.each([
    ['an empty message', {}, 'text or blocks'],
    ['empty text', message(section('')), '/blocks/0/text/text'],
    ['empty rich text', message(rich({ type: 'text', text: '' })), '/blocks/0/elements/0/elements/0/text'],
    ['an empty section', message({ type: 'section' }), 'text or fields'],
    ['no buttons', message(actions()), '/blocks/0/elements'],
    ['mrkdwn in a header', message({ type: 'header', text: { type: 'mrkdwn', text: 'a' } }), '/blocks/0/text/type'],
    ['an unknown property', control(button('a', { colour: 'red' })), 'colour'],
    ['a repeated block_id', message(...many(2, (text) => section(text, { block_id: 'b' }))), 'block_id "b"'],
    ['a repeated action_id', message(actions(button('a'), button('a'))), 'action_id "a"'],
    ['a repeated option', control({ type: 'overflow', options: [option('a'), option('a')] }), 'option "a"'],
    [
      'a stray initial option',
      control({ type: 'static_select', options: [option('a')], initial_option: option('b') }),
      '"b" is not an option',
    ],
    ['inputs with no submit', modal('Plan', FORM.blocks), 'submit'],
  ])('refuses %s', (_, surface, detail) => {
    expect(blockKitProblems(surface)).toMatchObject([{ detail: expect.stringContaining(detail) }]);
  });
});

describe('pings and links', () => {
  const inSection = (text) => ({ blocks: [{ type: 'section', text }] });
  const BARE = '@here, see #ops, https://a.example/x or ebs.csi.aws.com';
  const BARE_LINKS = ['https://a.example/x', 'http://ebs.csi.aws.com'];

  test.each([
    [
      'markup, even when verbatim or in code',
      inSection(mrkdwn('<@U1> *<!subteam^S1|x>* `<!channel>` <#C1> ```<https://a.example?a&amp;b|a>```')),
      ['U1', 'S1', 'channel'],
      ['#C1', 'https://a.example?a&b'],
    ],
    ['escaped markup', inSection(mrkdwn('&lt;!channel&gt; &lt;@U1&gt; &amp;lt;@U1&amp;gt;')), [], []],
    ['a date', inSection(mrkdwn('<!date^1700000000^{time}|22:13>')), [], []],
    ['bare words, verbatim', inSection(mrkdwn(BARE)), [], []],
    ['bare words, not verbatim', inSection(mrkdwn(BARE, false)), ['here'], ['#ops', ...BARE_LINKS]],
    ['plain text', inSection(plain(`<!here> ${BARE}`)), [], []],
    ['top-level text', { text: `<@U1> ${BARE}` }, ['U1'], BARE_LINKS],
    ['top-level text, unparsed', { text: `<@U1> ${BARE}`, parse: 'none' }, ['U1'], []],
    ['top-level text, with link_names', { text: BARE, parse: 'none', link_names: true }, ['here'], ['#ops']],
    ['rich text', { blocks: [rich({ type: 'text', text: '<!here>' }, { type: 'user', user_id: 'U1' })] }, ['U1'], []],
    ['a confirmation', confirming({ text: mrkdwn('<!everyone>') }), ['everyone'], []],
    [
      'a link button, and its confirmation',
      control(button('a', { url: 'https://a.example', confirm: { text: mrkdwn('<@U1>') } })),
      ['U1'],
      ['https://a.example'],
    ],
  ])('%s', (_, surface, pings, links) => {
    expect(pingsAndLinks(surface)).toEqual({ pings, links });
  });
});

describe('plain text', () => {
  test.each([
    ['*bold _and italic_* ~gone~ `a*b*`', 'bold and italic gone a*b*'],
    ['snake_case_name 2*3*4 * lone', 'snake_case_name 2*3*4 * lone'],
    ['*see <https://a.example/*a*|the_plan_>*', 'see the_plan_'],
    [
      '<@U0ONCALL1> <!subteam^S0ONCALL1> <#C0INCIDENT> <!date^1^{time}|noon>',
      '@First on-call @on-call #incidents noon',
    ],
    ['a\n  └ b &amp;lt; &lt;c&gt;', 'a\n  └ b &lt; <c>'],
    ['run\n```\nget *pods*\n```\nthen\n> one\n> two\nend', 'run\nget *pods*\nthen\none\ntwo\nend'],
  ])('reads %j', (source, read) => {
    expect(plainText(message(section(source)))).toBe(read);
  });

  test('reads a whole modal', () => {
    const emoji = rich({ type: 'emoji', name: 'red_circle' }, { type: 'emoji', name: 'a', unicode: '1f9ef' });
    const menu = { type: 'overflow', options: [option('a'), option('b')] };
    expect(plainText({ ...FORM, blocks: [emoji, actions(button('Go'), menu), ...FORM.blocks] }).split('\n')).toEqual([
      'Fence',
      '🔴🧯',
      '[ Go ]  [ ⋯ Option a | Option b ]',
      'Reason',
      '____',
      'Vouch',
      '☐ Option off',
      '☐ Option sure',
      '[ Request ]',
    ]);
  });
});
