import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { kubectlText, shellQuote } from '../../../src/model/kubectl.ts';

test('a shell reads any quoted text back as one unchanged word', () => {
  const awkward = fc.string({ unit: fc.constantFrom(...`ab '"\\$\`;|&*?~#!(){}<>=\n-é`.split('')) });
  const words = fc.sample(awkward, { seed: 7, numRuns: 300 });
  const printed = execFileSync('sh', ['-c', `printf '%s\\0' ${words.map(shellQuote).join(' ')}`], { encoding: 'utf8' });
  expect(printed.split('\0').slice(0, -1)).toEqual(words);
});

const node = { kind: 'Node', name: 'worker-2', uid: 'n' };
const pod = { kind: 'Pod', namespace: 'shop', name: 'db-0', uid: 'p' };

test.each([
  [{ verb: 'patch', target: node, change: { type: 'cordon' } }, 'kubectl cordon node/worker-2'],
  [
    { verb: 'patch', target: node, change: { type: 'add-taint', key: 'k' } },
    'kubectl taint node worker-2 k=nodeshutdown:NoExecute',
  ],
  [{ verb: 'delete', target: pod }, 'kubectl delete pod/db-0 -n shop'],
  [{ verb: 'delete', target: pod, gracePeriodSeconds: 0 }, 'kubectl delete pod/db-0 -n shop --grace-period=0 --force'],
  [{ verb: 'delete', target: { ...pod, name: 'a; b' } }, "kubectl delete 'pod/a; b' -n shop"],
])('a step reads as the command that a person would type: %#', (step, text) => {
  expect(kubectlText(step)).toBe(text);
});
