import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

// Each script waits for its standard input to close. The kernel closes it however this process ends, even by kill -9.
const KILL_ON_CLOSE = 'exec 3<&0; (read _ <&3; kill -s KILL 0) & exec "$@" </dev/null 3<&-';
const REMOVE_ON_CLOSE = 'read _; command -p rm -rf "$1" || { command -p sleep 1; command -p rm -rf "$1"; }';

/** A program, in a process group of its own, that cannot outlive this process. */
export class ManagedProcess {
  readonly name: string;
  /** Its exit code; null if it was killed or never started. */
  readonly exited: Promise<number | null>;
  running = true;
  readonly #child: ChildProcess;
  readonly #logFile: string;

  constructor(program: string, args: readonly string[], logFile: string) {
    this.name = basename(program);
    this.#logFile = logFile;
    const log = openSync(logFile, 'a');
    this.#child = spawn('/bin/sh', ['-c', KILL_ON_CLOSE, 'sh', program, ...args], {
      detached: true,
      stdio: ['pipe', log, log],
    });
    closeSync(log);
    this.exited = ending(this.#child).finally(() => {
      this.running = false;
    });
  }

  /** At once: after SIGTERM an API server would wait a minute for its watches. */
  async kill(): Promise<void> {
    this.#child.kill('SIGKILL');
    await this.exited;
  }

  lastWords(): string {
    return readFileSync(this.#logFile, 'utf8').trim().split('\n').slice(-2).join(' ').slice(-400);
  }
}

export interface LeashedFolder {
  readonly path: string;
  remove(): Promise<void>;
  /** Lets it outlive this process after all. */
  keep(): Promise<void>;
}

/** A temporary folder that cannot outlive this process. */
export async function managedFolder(prefix: string, parent = tmpdir()): Promise<LeashedFolder> {
  const path = await mkdtemp(join(parent, prefix));
  const sweeper = spawn('/bin/sh', ['-c', REMOVE_ON_CLOSE, 'sh', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const swept = ending(sweeper);
  return {
    path,
    async remove() {
      sweeper.stdin.end();
      await swept;
    },
    async keep() {
      sweeper.kill('SIGKILL');
      await swept;
    },
  };
}

function ending(child: ChildProcess): Promise<number | null> {
  return new Promise((resolve) => {
    child.on('exit', resolve);
    child.on('error', () => resolve(null));
  });
}
