import fc from 'fast-check';
import { expect, test } from 'vitest';
import { paragraphsOf } from '../../../sandbox/slack/blocks/mrkdwn.ts';
import { plainText } from '../../../sandbox/slack/blocks/plain-text.ts';
import { sentence } from '../../../src/slack/messages/blocks.ts';
import { bold, clip, code, codeBlock, md } from '../../../src/slack/messages/markup.ts';

const read = (markup) => plainText(sentence(markup));
const inlinesOf = (markup) => paragraphsOf(sentence(markup).blocks[0].text).flatMap(({ elements }) => elements);

test('a command between backticks arrives as code', () => {
  expect(sentence('Check `ceph status`, and wait.').text).toBe('Check `ceph status`, and wait.');
});

test.each([
  'Use * for several names.',
  'rack-7-* and ~/.kube/config',
  '_acme.example arn:aws:iam::1:role/x',
  'a :x: b',
])('"%s" can be copied exactly', (text) => {
  expect(read(text)).toBe(text);
  expect(read(bold(text))).toBe(text);
});

test('a code block keeps its backticks', () => {
  expect(read(codeBlock(['echo `date`'], 100))).toBe('echo `date`');
});

test('ASCII from outside stays ASCII and styles nothing, wherever it is cut', () => {
  const texts = fc
    .array(fc.constantFrom('*', '_', '~', '`', '```', ' ', 'a', '.', ':x:', '&', '<', '(', ')'), { maxLength: 14 })
    .map((parts) => `${parts.join('')}a`.trim());
  const property = fc.property(texts, fc.integer({ min: 2, max: 40 }), (text, limit) => {
    const unquoted = (words: string) => words.replaceAll(/[`']/g, '');
    expect(unquoted(read(text))).toBe(unquoted(text));
    for (const markup of [clip(text, limit), code(text, limit), codeBlock([text], limit)]) {
      const inlines = inlinesOf(md`${markup} END ${markup}`);
      expect(inlines.map((inline) => inline.text).join('')).toMatch(/^[ -~…]*$/);
      expect(inlines.filter(({ style }) => style?.bold || style?.italic || style?.strike)).toEqual([]);
      expect(inlines.find((inline) => inline.text.includes('END')).style).toBeUndefined();
    }
  });
  fc.assert(property, { seed: 20260302, numRuns: 500 });
});
