import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { loadConfig, parseConfig } from '../../../src/config/load.ts';
import { testFolder } from '../../support/live.ts';
import { stuckbot } from '../../support/stuckbot.ts';

async function init(args: string[] = [], folder = testFolder()) {
  return { ...(await stuckbot(['init', ...args], {}, folder.path)), path: join(folder.path, 'stuckbot.yaml') };
}

test('writes a config that is valid with its examples on or off, and that points editors at the schema', async () => {
  const { code, path } = await init(['--channel', 'C0123ABCD']);
  const text = readFileSync(path, 'utf8');

  expect(code).toBe(0);
  expect(loadConfig(path)).toMatchObject({ slack: { channel: 'C0123ABCD' }, roles: [] });
  const uncommented = text.replaceAll(/^# (?=\w+:| )/gm, '');
  expect(parseConfig(uncommented, path)).toMatchObject({
    roles: [{ name: 'oncall' }],
    dryRun: true,
    http: { port: 8080 },
  });
  expect(text).toContain('$schema=stuckbot.schema.json\n');
  const schema = resolve(path, '..', /\$schema=(.*)/.exec(text)![1]!);
  expect(JSON.parse(readFileSync(schema, 'utf8')).required).toEqual(['slack']);
});

test('with no channel, it leaves a gap that is named, and links to the manifest', async () => {
  const { stdout, path } = await init();

  expect(() => loadConfig(path)).toThrow(/stuckbot.yaml:6: slack.channel needs an id/);
  const link = new URL(/https:\S+/.exec(stdout)![0]);
  expect(JSON.parse(link.searchParams.get('manifest_json')!)).toEqual(parse(readFileSync('manifest.yml', 'utf8')));
  expect(stdout).toMatch(/Put that channel's id.*stuckbot doctor/s);
});

test('makes an audit key that only its owner reads, and never replaces it', async () => {
  const folder = testFolder();
  const { stdout, path } = await init([], folder);
  const file = /export STUCKBOT_AUDIT_KEY_FILE=(.*)/.exec(stdout)![1];
  const key = readFileSync(file, 'utf8');

  expect(key).toMatch(/^[0-9a-f]{64}\n$/);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(stdout).not.toContain(key.trim());
  rmSync(path);
  expect(await init([], folder)).toMatchObject({ code: 0 });
  expect(readFileSync(file, 'utf8')).toBe(key);
});

test('never overwrites', async () => {
  const folder = testFolder();
  folder.write('stuckbot.yaml', 'mine');
  const { code, stderr, path } = await init([], folder);

  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining('exists, and was left as it is') });
  expect(readFileSync(path, 'utf8')).toBe('mine');
});

test.each(['#incidents', 'C0123ABCD\ndryRun: true', 'xoxb-1-secret'])('refuses the channel %j', async (channel) => {
  const { code, stderr, path } = await init(['--channel', channel]);

  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(/^stuckbot: --channel .*About tab\n$/) });
  expect(stderr).not.toContain('secret');
  expect(existsSync(path)).toBe(false);
});
