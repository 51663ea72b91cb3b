import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { firstFormatStore } from '../../support/first-format.ts';
import { stuckbot } from '../../support/stuckbot.ts';

test("the first release's store is listed, exported and summed up, and is left as it was", async () => {
  const location = firstFormatStore('first-format-fenced.sql');
  const before = readFileSync(location);
  const run = (line: string) => stuckbot(line.split(' '), { STUCKBOT_DATABASE: location });

  const listed = JSON.parse((await run('incident list --json --severity critical --cluster prod')).stdout);
  expect(listed).toMatchObject([{ occurrence: 'e1277fad2a0a.1', title: 'worker-2 is down and holds 1 volume' }]);
  expect((await run('incident export e1277fad2a0a')).stdout).toMatch(
    /kubectl taint.*Second on-call \(oncall\) approved "Fence worker-2".*wrote to the cluster: Add the out-of-service taint/s,
  );
  expect(JSON.parse((await run('report --since 2020-01-01 --json')).stdout)).toMatchObject({
    incidents: 2,
    critical: 1,
    fixes: [{ fix: 'fence-node', runs: 1, worked: 1 }],
  });
  expect((await run('report --since soon')).stderr).toContain('--since "soon" is not a time');
  expect(readFileSync(location).equals(before)).toBe(true);
});
