import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { findPrograms } from '../../../sandbox/programs.ts';
import { testFolder } from '../../support/live.ts';
import { programsOrSkip } from '../../support/programs.ts';

const TOOL = { id: 'tool-1', programs: ['tool'], packages: ['tool=1'] };
const quiet = () => undefined;

/** A machine whose PATH has only this script, under the name of an installer. */
function machine(installer?: string) {
  const [bin, cache] = [testFolder(), testFolder()];
  if (installer) bin.write('mamba', `#!/bin/sh\necho "$@" >>"${bin.path}/calls"\n${installer}`, 0o755);
  const calls = () => readFileSync(join(bin.path, 'calls'), 'utf8').trim().split('\n');
  return { bin, cache, calls, env: { PATH: bin.path, XDG_CACHE_HOME: cache.path } };
}
const INSTALLS = 'mkdir -p "$4/bin" && touch "$4/bin/tool" && chmod +x "$4/bin/tool"';

describe('finding programs', () => {
  afterEach(() => void vi.unstubAllEnvs());

  it('prefers STUCKBOT_K8S_BIN to PATH, and passes over what cannot be run', async () => {
    const { bin, env } = machine();
    const [chosen, useless] = [testFolder(), testFolder()];
    const onPath = bin.write('tool', '', 0o755);
    symlinkSync(onPath, join(chosen.path, 'tool'));
    useless.write('tool', '', 0o644);
    const find = (folder: string) => findPrograms(TOOL, quiet, { ...env, STUCKBOT_K8S_BIN: folder });
    expect(await find(chosen.path)).toEqual({ tool: join(chosen.path, 'tool') });
    expect(await find(useless.path)).toEqual({ tool: onPath });
  });

  it('installs once for all who ask together, past the lock of a dead process', async () => {
    const { cache, calls, env } = machine(INSTALLS);
    mkdirSync(join(cache.path, 'stuckbot'));
    cache.write('stuckbot/tool-1.lock', String(spawnSync('true').pid));
    const said: string[] = [];
    const first = await findPrograms(TOOL, (line) => said.push(line), env);
    expect(first).toEqual({ tool: join(cache.path, 'stuckbot/tool-1/bin/tool') });
    expect(said[0]).toContain('Installing tool=1 from conda-forge');

    await Promise.all([1, 2, 3].map(() => findPrograms({ ...TOOL, id: 'tool-2' }, quiet, env)));
    expect(calls()).toEqual(Array(2).fill(expect.stringMatching(/--override-channels --channel conda-forge tool=1$/)));
  });

  it('keeps nothing of an installation that failed', async () => {
    const { cache, env } = machine(`${INSTALLS}; echo "no network" >&2; exit 1`);
    await expect(findPrograms(TOOL, quiet, env)).rejects.toThrow('could not install tool=1 (no network)');
    expect(readdirSync(join(cache.path, 'stuckbot'))).toEqual([]);
  });

  it('skips tests that cannot have theirs, with a notice, but fails under CI', async () => {
    for (const [name, value] of Object.entries({ ...machine().env, CI: '' })) vi.stubEnv(name, value);
    const notice = vi.spyOn(process.stderr, 'write').mockReturnValueOnce(true);
    expect(await programsOrSkip(TOOL)).toBeUndefined();
    expect(notice).toHaveBeenCalledWith(expect.stringMatching(/Cannot find tool\. .* install micromamba/));
    vi.stubEnv('CI', 'true');
    await expect(programsOrSkip(TOOL)).rejects.toThrow('cannot be skipped in CI');
  });
});
