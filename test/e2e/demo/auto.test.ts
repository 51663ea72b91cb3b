import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { styleFor } from '../../../src/cli/scan/style.ts';
import { startDemo } from '../../../sandbox/demo/demo.ts';
import { Narrator } from '../../../sandbox/demo/narrator.ts';
import { RECORDED } from '../../../sandbox/demo/stage.ts';
import { playStory } from '../../../sandbox/demo/story.ts';
import { SCENARIOS } from '../../../sandbox/scenarios/index.ts';
import { USERS } from '../../support/on-call.ts';
import { noControlPlane } from '../../support/programs.ts';
import { stuckbot } from '../../support/stuckbot.ts';
import { NO_PROGRAMS, processesNaming, scratchFolder, visit, WITH_PROGRAMS } from './visit.ts';

const inOrder = (...parts: string[]) => new RegExp(parts.join('.*'), 's');

describe.skipIf(await noControlPlane())('with a control plane', () => {
  test('with no terminal it plays the story, and the cluster recovers', { timeout: 300_000 }, async () => {
    const demo = visit(['--scenario', 'slow-pull'], WITH_PROGRAMS);
    const { code, stdout, stderr } = await demo.ended;
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).toMatch(
      inOrder(
        'worker-2 is down',
        'metal-3 is deleted',
        'media-1 is slow to pull',
        'open incidents about nodes',
        'You have no role',
        'Approval needed: Fence worker-2',
        'Succeeded: Fence worker-2',
        'Succeeded: Remove metal3.io/capbm',
        'asked by automatic policy 1',
        'Succeeded: Fence rack-1',
        'request.approved +Second on-call',
        'The cluster recovered',
        'postgres-0: Running on worker-[13]',
        'metal-3: Deleted',
        'rack-1: NotReady, fenced',
      ),
    );
    expect(demo.traces()).toEqual([]);
  });

  test('a SIGTERM while it starts is no success, and leaves nothing', async () => {
    const demo = visit(['--auto'], WITH_PROGRAMS);
    await expect.poll(() => demo.traces().join()).toContain('kube-apiserver');
    expect(await demo.stop('SIGTERM')).toMatchObject({ code: 143, stderr: '' });
    await expect.poll(demo.traces).toEqual([]);
  });
});

describe('with no control plane', () => {
  test('it says how to get one, and rehearses the story on a recording', async () => {
    const demo = visit([], NO_PROGRAMS);
    const { code, stdout, stderr } = await demo.ended;
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).toMatch(
      inOrder(
        'No control plane can be had',
        'install micromamba',
        'worker-2 is down',
        'You have no role',
        'Dry run passed: Fence worker-2',
        'Nothing ran against a cluster',
        'Dry run passed: Remove metal3.io/capbm',
        'request.rehearsed',
      ),
    );
    expect(stdout).not.toMatch(/Succeeded|recovered|cannot see/);
    expect(demo.traces()).toEqual([]);
  });

  test('a story whose fix is refused fails, and says why', async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const name of ['PATH', 'XDG_CACHE_HOME', 'STUCKBOT_K8S_BIN']) vi.stubEnv(name, '/nonexistent');
    const narrator = new Narrator(styleFor({}, {}), () => undefined);
    const demo = await startDemo(RECORDED, narrator);
    onTestFinished(() => demo.stop());
    await demo.slack.as(USERS.secondOnCall).ask('/stuck pause');
    await expect(playStory(demo, narrator)).rejects.toThrow(/did not play through.*paused/);
  });

  test('Ctrl-C during the installation leaves no half of it', async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'micromamba'), '#!/bin/sh\ncommand -p sleep 600\n', { mode: 0o755 });
    const demo = visit([], { PATH: folder, XDG_CACHE_HOME: folder });
    await expect.poll(() => processesNaming(folder).join()).toContain('conda-forge');
    expect(await demo.stop('SIGINT')).toMatchObject({ code: 130, stdout: expect.stringContaining('Installing') });
    const cached = () => readdirSync(join(folder, 'stuckbot')).filter((name) => !name.endsWith('.lock'));
    await expect.poll(() => [...demo.traces(), ...processesNaming(folder), ...cached()]).toEqual([]);
  });

  test('a scenario that is unknown, or was not recorded, gets one line', async () => {
    expect(await visit(['--scenario', 'slow'], NO_PROGRAMS).ended).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^stuckbot: there is no scenario "slow". Choose from .*slow-pull.*\n$/),
    });
    expect(await visit(['--scenario', 'slow-pull'], NO_PROGRAMS).ended).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^stuckbot: the scenario slow-pull needs a control plane.*micromamba.*\n$/),
    });
  });
});

test('the help names every scenario that can be added', async () => {
  const { stdout } = await stuckbot(['demo', '--help']);
  for (const { id } of SCENARIOS.filter((scenario) => !RECORDED.includes(scenario))) expect(stdout).toContain(id);
});
