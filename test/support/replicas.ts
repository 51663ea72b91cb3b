import { fork } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';

/** Starts replica.mjs, which runs the built code. `ask` takes one of its commands at a time. */
export async function startReplica() {
  const child = fork(new URL('replica.mjs', import.meta.url), { execArgv: [] });
  const exited = once(child, 'exit');
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(kill);
  async function ask(...command: unknown[]) {
    child.send(command);
    const [answer] = await Promise.race([once(child, 'message'), exited.then(() => [{ error: 'The replica ended.' }])]);
    if (answer.error) throw new Error(answer.error);
    return answer.result;
  }
  await ask('ready');
  return { ask, kill, freeze: () => child.kill('SIGSTOP') };
}
