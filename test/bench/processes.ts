import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { findPrograms } from '../../sandbox/programs.ts';
import { median } from './rows.ts';

const PACKAGES = { jq: 'jq', kubectl: 'kubernetes-client=1.34', time: 'time' };
const MAX_RUN = 300_000;

export const STUCKBOT = [process.execPath, 'dist/src/cli/main.js'];

export async function program(name: keyof typeof PACKAGES) {
  return (await findPrograms({ id: name, programs: [name], packages: [PACKAGES[name]] }))[name];
}

export interface Command {
  words: string[];
  /** All that it sees, so that it never reads the user's kubeconfig or NODE_OPTIONS. */
  env?: Record<string, string>;
  exitCode?: number;
  /** Throws on a wrong answer. */
  check?: (output: string) => void;
}

/** Runs it under GNU time, which has the peak resident size from the kernel. */
export async function measure({ words, env = {}, exitCode = 0, check }: Command) {
  const time = await program('time');
  const began = performance.now();
  const child = spawn(time, ['--format=%M', ...words], { env, timeout: MAX_RUN });
  const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  const ms = performance.now() - began;
  assert.equal(code, exitCode, `${words.join(' ')} ended with ${code}: ${errors}`);
  check?.(output);
  return { ms, peak: Number(errors.trim().split('\n').at(-1)) / 1024 };
}

/** The median time and memory of each. They take turns, so that a busy spell of the machine slows them all. */
export async function race(rounds: number, commands: Command[]) {
  const runs = commands.map(() => [] as { ms: number; peak: number }[]);
  for (let round = 0; round < rounds; round++) {
    for (const [index, command] of commands.entries()) runs[index].push(await measure(command));
  }
  return runs.map((each) => ({ ms: median(each.map(({ ms }) => ms)), peak: median(each.map(({ peak }) => peak)) }));
}

/** The resident size of a running process, now and at its peak, in MB. */
export function memoryOf(pid: number) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const read = (field: string) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
  return { now: read('VmRSS'), peak: read('VmHWM') };
}
