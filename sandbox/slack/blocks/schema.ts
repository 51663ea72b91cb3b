// The part of Block Kit that the bot uses, with Slack's limits. Like Slack, it refuses unknown properties.
import { z } from 'zod';

const chars = (most: number): z.ZodString => z.string().min(1).max(most);
const flag = z.boolean().optional();
const id = chars(255).optional();

const plainText = z.strictObject({ type: z.literal('plain_text'), text: z.string(), emoji: flag });
const mrkdwn = z.strictObject({ type: z.literal('mrkdwn'), text: z.string(), verbatim: flag });
export type Text = z.infer<typeof plainText | typeof mrkdwn>;

const plain = (most: number): typeof plainText => plainText.extend({ text: chars(most) });
const text = (most: number): z.ZodType<Text> =>
  z.discriminatedUnion('type', [plain(most), mrkdwn.extend({ text: chars(most) })]);

const style = z.enum(['primary', 'danger']).optional();
const confirm = z
  .strictObject({ title: plain(100), text: text(300), confirm: plain(30), deny: plain(30), style })
  .partial({ title: true, confirm: true, deny: true })
  .optional();

const option = z.strictObject({ text: plain(75), value: chars(150), description: plain(75).optional() });
const checkbox = option.extend({ text: text(75), description: text(75).optional() });
export type Option = z.infer<typeof checkbox>;

const button = z.strictObject({
  type: z.literal('button'),
  action_id: id,
  text: plain(75),
  value: chars(2000).optional(),
  url: z.url().max(3000).optional(),
  accessibility_label: chars(75).optional(),
  style,
  confirm,
});
const overflow = z.strictObject({
  type: z.literal('overflow'),
  action_id: id,
  options: z.array(option).min(1).max(5),
  confirm,
});
const select = z.strictObject({
  type: z.literal('static_select'),
  action_id: id,
  placeholder: plain(150).optional(),
  options: z.array(option).min(1).max(100),
  initial_option: option.optional(),
  focus_on_load: flag,
  confirm,
});
const checkboxes = z.strictObject({
  type: z.literal('checkboxes'),
  action_id: id,
  options: z.array(checkbox).min(1).max(10),
  initial_options: z.array(checkbox).min(1).optional(),
  focus_on_load: flag,
});
const textInput = z.strictObject({
  type: z.literal('plain_text_input'),
  action_id: id,
  placeholder: plain(150).optional(),
  initial_value: z.string().max(3000).optional(),
  multiline: flag,
  min_length: z.int().min(0).max(3000).optional(),
  max_length: z.int().min(1).max(3000).optional(),
  focus_on_load: flag,
});

const usersSelect = z.strictObject({ type: z.literal('users_select'), action_id: id });

const control = z.discriminatedUnion('type', [button, overflow, select]);
export type Control = z.infer<typeof control>;

const inlineStyle = z.strictObject({ bold: flag, italic: flag, strike: flag, code: flag });
export type InlineStyle = z.infer<typeof inlineStyle>;
const styled = z.strictObject({ style: inlineStyle.optional() });
const word = z.string().min(1);

const inline = z.discriminatedUnion('type', [
  styled.extend({ type: z.literal('text'), text: word }),
  styled.extend({ type: z.literal('user'), user_id: word }),
  styled.extend({ type: z.literal('usergroup'), usergroup_id: word }),
  styled.extend({ type: z.literal('channel'), channel_id: word }),
  styled.extend({ type: z.literal('broadcast'), range: z.enum(['here', 'channel', 'everyone']) }),
  styled.extend({ type: z.literal('link'), url: word, text: word.optional() }),
  styled.extend({ type: z.literal('emoji'), name: word, unicode: word.optional() }),
  styled.extend({
    type: z.literal('date'),
    timestamp: z.int(),
    format: word,
    url: word.optional(),
    fallback: word.optional(),
  }),
]);
export type Inline = z.infer<typeof inline>;

const paragraph = z.strictObject({
  type: z.enum(['rich_text_section', 'rich_text_preformatted', 'rich_text_quote']),
  elements: z.array(inline),
  border: z.literal([0, 1]).optional(),
});
export type Paragraph = z.infer<typeof paragraph>;

const identified = z.strictObject({ block_id: id });
const input = identified.extend({
  type: z.literal('input'),
  label: plain(2000),
  hint: plain(2000).optional(),
  optional: flag,
  element: z.discriminatedUnion('type', [textInput, checkboxes, select, usersSelect]),
});
export type InputBlock = z.infer<typeof input>;

const block = z.discriminatedUnion('type', [
  identified.extend({ type: z.literal('header'), text: plain(150) }),
  identified.extend({ type: z.literal('divider') }),
  identified.extend({ type: z.literal('context'), elements: z.array(text(3000)).min(1).max(10) }),
  identified.extend({ type: z.literal('actions'), elements: z.array(control).min(1).max(25) }),
  identified.extend({ type: z.literal('rich_text'), elements: z.array(paragraph).min(1) }),
  identified
    .extend({
      type: z.literal('section'),
      text: text(3000).optional(),
      fields: z.array(text(2000)).min(1).max(10).optional(),
      accessory: control.optional(),
      expand: flag,
    })
    .refine((section) => section.text ?? section.fields, 'must have text or fields'),
  input,
]);
export type Block = z.infer<typeof block>;

export const messageSchema = z.object({ text: z.string().optional(), blocks: z.array(block).max(50).optional() });

const anyView = z.strictObject({
  blocks: z.array(block).max(100),
  callback_id: z.string().max(255).optional(),
  private_metadata: z.string().max(3000).optional(),
});

export const viewSchema = z.discriminatedUnion('type', [
  anyView.extend({ type: z.literal('home') }),
  anyView
    .extend({
      type: z.literal('modal'),
      title: plain(24),
      submit: plain(24).optional(),
      close: plain(24).optional(),
      clear_on_close: flag,
      notify_on_close: flag,
    })
    .refine(
      (modal) => modal.submit ?? modal.blocks.every(({ type }) => type !== 'input'),
      'must define submit to use an input block',
    ),
]);
export type ViewContent = z.infer<typeof viewSchema>;

/** A message or a view, as a bot sends it or as the stand-in keeps it. */
export interface Surface {
  type?: string;
  text?: string;
  blocks?: readonly object[];
  title?: Text;
  submit?: Text;
  parse?: string;
  link_names?: boolean;
}
