import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shellQuote } from '../../../src/model/kubectl.ts';

test('a shell reads any quoted text back as one unchanged word', () => {
  const awkward = fc.string({ unit: fc.constantFrom(...`ab '"\\$\`;|&*?~#!(){}<>=\n-é`.split('')) });
  const words = fc.sample(awkward, { seed: 7, numRuns: 300 });
  const printed = execFileSync('sh', ['-c', `printf '%s\\0' ${words.map(shellQuote).join(' ')}`], { encoding: 'utf8' });
  expect(printed.split('\0').slice(0, -1)).toEqual(words);
});
