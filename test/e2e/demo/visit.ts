import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { launch } from '../../support/stuckbot.ts';

const { PATH, HOME, XDG_CACHE_HOME, STUCKBOT_K8S_BIN } = process.env;

export const WITH_PROGRAMS = { PATH, HOME, XDG_CACHE_HOME, STUCKBOT_K8S_BIN };
export const NO_PROGRAMS = { PATH: '/nonexistent' };
export const IN_A_TERMINAL = { NODE_OPTIONS: '--import=data:text/javascript,process.stdout.isTTY=true', NO_COLOR: '1' };

/** Each of these would break the demo if it were used. */
const THE_USERS_OWN = {
  KUBECONFIG: '/nonexistent/kubeconfig',
  SLACK_BOT_TOKEN: 'not-a-token',
  SLACK_SIGNING_SECRET: 'not-a-secret',
  SLACK_API_URL: 'not an address',
  STUCKBOT_CONFIG: '/nonexistent/stuckbot.yaml',
  STUCKBOT_DATABASE: '/nonexistent/stuckbot.db',
  STUCKBOT_AUDIT_KEY: 'short',
  HTTPS_PROXY: 'ftp://127.0.0.1',
  HTTP_PROXY: 'ftp://127.0.0.1',
};

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'stuckbot-visit-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function processesNaming(folder: string) {
  const all = execFileSync('ps', ['-Aww', '-o', 'args'], { encoding: 'utf8' });
  return all.split('\n').filter((line) => line.includes(folder));
}

/** `stuckbot demo`, run in an empty folder that is its TMPDIR too, so that all that it leaves can be seen. */
export function visit(args: string[], env: Record<string, string | undefined>) {
  const folder = join(scratchFolder(), 'tmp');
  mkdirSync(folder);
  const demo = launch(['demo', ...args], { ...THE_USERS_OWN, ...env, TMPDIR: folder }, folder);
  onTestFinished(async () => {
    await demo.stop('SIGKILL');
  });
  return {
    ...demo,
    folder,
    traces: () => [...readdirSync(folder), ...processesNaming(folder)],
    async prints(words: RegExp) {
      const printed = () => (demo.child.exitCode === null && !words.test(demo.output.stdout) ? '' : demo.output);
      await expect.poll(printed, { timeout: 200_000 }).toBeTruthy();
      expect(demo.output).toEqual({ stdout: expect.stringMatching(words), stderr: '' });
      return words.exec(demo.output.stdout)!;
    },
  };
}
