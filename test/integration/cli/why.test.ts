import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { deadNode, withBackground } from '../../support/diagnoses.ts';
import { disk, pod } from '../../support/objects.ts';
import { stuckbot } from '../../support/stuckbot.ts';

const folder = mkdtempSync(join(tmpdir(), 'stuckbot-why-'));
afterAll(() => rmSync(folder, { recursive: true }));
const dump = join(folder, 'cluster.json');
const items = withBackground([
  deadNode('a', '20m'),
  disk('data', { on: 'a' }),
  pod('db-0', { node: 'a', claims: ['data'], deleted: '10m' }),
  pod('web-0', { node: 'b' }),
]);
writeFileSync(dump, JSON.stringify({ kind: 'List', items }));
const why = (...args: string[]) => stuckbot(['why', ...args, '--from', dump, '--now', '2026-03-02T12:00:00Z']);

test('what waits exits 1, with its chain and its incident', async () => {
  const { code, stdout } = await why('pod', 'db-0', '-n', 'shop', '--json');
  expect(JSON.parse(stdout)).toMatchObject({
    object: 'Pod/shop/db-0',
    state: 'waiting',
    chain: expect.arrayContaining([expect.objectContaining({ text: expect.stringContaining('a is NotReady') })]),
    incident: { type: 'node-down', cause: 'Node/a' },
  });
  expect(code).toBe(1);
});

test('what is healthy exits 0, with neither', async () => {
  const { code, stdout } = await why('web-0', '--json');
  expect(Object.keys(JSON.parse(stdout)).filter((key) => ['chain', 'incident'].includes(key))).toEqual([]);
  expect(code).toBe(0);
});

test('a typo exits 2, and what was typed stays text', async () => {
  const { code, stdout } = await why('web-\u001b0');
  expect(stdout).toContain('Did you mean Pod/shop/web-0?');
  expect(stdout).not.toContain('\u001b');
  expect(code).toBe(2);
});
