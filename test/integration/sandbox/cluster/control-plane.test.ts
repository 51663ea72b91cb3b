import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startControlPlane } from '../../../../sandbox/cluster/control-plane.ts';
import { testFolder } from '../../../support/live.ts';
import { noControlPlane } from '../../../support/programs.ts';

const BUILT = new URL('../../../../dist/sandbox/cluster/control-plane.js', import.meta.url);

describe.skipIf(await noControlPlane())('the control plane', () => {
  it('leaves no process and no file behind when its parent is killed', async () => {
    const { path } = testFolder();
    const script = `await (await import('${BUILT.href}')).startControlPlane(); console.log('ready')`;
    const parent = spawn(process.execPath, ['--input-type=module', '--eval', script], {
      env: { ...process.env, TMPDIR: path },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    onTestFinished(() => void parent.kill());
    const processes = () =>
      execFileSync('ps', ['-A', '-ww', '-o', 'args'], { encoding: 'utf8' })
        .split('\n')
        .filter((line) => line.includes(path));
    await once(parent.stdout, 'data');
    expect(processes().join('\n')).toContain('kube-scheduler');

    parent.kill('SIGKILL');
    await expect.poll(processes).toEqual([]);
    expect(readdirSync(path)).toEqual([]);
  });

  it('says why a program would not start', async () => {
    await expect(startControlPlane({ apiServerFlags: ['--no-such-flag'] })).rejects.toThrow(
      /^kube-apiserver ended while starting: .*no-such-flag/,
    );
  });
});
