import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { managedFolder } from '../../sandbox/child-process.ts';
import { startSlack } from '../../sandbox/slack/start.ts';
import { parseDuration } from '../../src/lib/duration.ts';
import { BMC_PASSWORD, startBmc } from '../support/bmc.ts';
import { CHANNELS, ON_CALL_ROLE, plainText } from '../support/on-call.ts';
import { installation, runBot } from '../support/stuckbot.ts';
import { type Lab, waitFor } from './lab.ts';

/** The built program on a new store, with a BMC for each guest. All of it ends with the test. */
export async function startLabBot(lab: Lab, config: object = {}) {
  const slack = await startSlack({ ackWithin: 30_000 });
  const bmcs = new Map(await Promise.all(lab.guests.map(async (guest) => [guest, await startBmc(guest)] as const)));
  const agent = await timedAgent([...bmcs.values()][0]!.rule().agent);
  const setup = installation({
    slack: { channel: CHANNELS.incidents },
    scan: {
      schedule: '*/2 * * * * *',
      after: { 'node-down': '1s', 'network-failing': '1s', 'workload-failing': '1s' },
      resolveAfter: '4s',
    },
    roles: [ON_CALL_ROLE],
    // Two seconds is the agent's own default.
    power: [...bmcs].map(([{ name }, bmc]) => ({ ...bmc.rule({ power_wait: '2' }), nodes: [name], agent: agent.path })),
    ...config,
  });
  const env = { ...setup.env, ...slack.env, KUBECONFIG: lab.plane.kubeconfig, PATH: process.env.PATH, BMC_PASSWORD };
  let bot = await runBot(env);
  const transcript = () => slack.posts().map(plainText).join('\n\n');
  onTestFinished(async ({ task }) => {
    await bot.stop('SIGKILL');
    await slack.stop();
    setup.remove();
    if (task.result?.state === 'fail' || process.env.LAB_TRANSCRIPT) console.log(transcript());
    expect(slack.violations).toEqual([]);
    expect(transcript() + bot.output.stdout).not.toContain(BMC_PASSWORD);
  });

  const audit = () => bot.log().flatMap((line) => line.audit ?? []);
  const post = (words: RegExp) =>
    waitFor(`a message like ${words}`, () => slack.posts().find((each) => words.test(plainText(each))));

  return {
    slack,
    bmcs,
    post,
    transcript,
    audit,
    output: () => bot.output.stdout,
    kill: () => bot.stop('SIGKILL'),
    restart: async () => {
      bot = await runBot(env);
    },

    /** The outcome of a request, whichever it is, so that a wrong one fails at once. */
    outcomeOf: async (title: string) => plainText(await post(new RegExp(`^.*: ${title}\\n[^]*request [0-9a-f]{12}`))),

    /** Seconds from the end of the delay until the taint was recorded, and how many of them the agent ran. */
    timeToTaint: async (delay: string) => {
      const entries = audit();
      const from = Date.parse(entries.find(({ action }) => action === 'request.created').at) + parseDuration(delay)!;
      const to = Date.parse(entries.find(({ details }) => details?.type === 'add-taint').at);
      const calls = (await agent.calls()).filter(([start, end]) => start >= from && end <= to);
      return { total: (to - from) / 1000, agent: calls.reduce((sum, [start, end]) => sum + end - start, 0) / 1000 };
    },
  };
}

/** Runs the real agent, and notes when each call began and ended. */
async function timedAgent(program: string) {
  const folder = await managedFolder('stuckbot-agent-');
  onTestFinished(() => folder.remove());
  const [path, times] = [join(folder.path, 'fence_ipmilan'), join(folder.path, 'times')];
  const script = `#!/bin/sh
start=$(date +%s%3N)
"${program}"
code=$?
echo "$start $(date +%s%3N)" >> "${times}"
exit $code
`;
  await writeFile(path, script, { mode: 0o755 });
  const calls = async () =>
    (await readFile(times, 'utf8'))
      .trim()
      .split('\n')
      .map((line) => line.split(' ').map(Number) as [number, number]);
  return { path, calls };
}
