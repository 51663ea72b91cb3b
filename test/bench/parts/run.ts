import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../../src/lib/duration.ts';
import { until } from '../../../sandbox/until.ts';
import type { Slack } from '../../../sandbox/slack/start.ts';
import { plainText } from '../../support/on-call.ts';
import { CHANNELS, USERS } from '../../../sandbox/slack/workspace.ts';
import { hostName, isDead, nodeAt, podsOn, range } from '../fleet.ts';
import { memoryOf } from '../processes.ts';
import { Replay } from '../replay.ts';
import { megabytes, percentile, progress, type Row, seconds, times, whole } from '../rows.ts';
import { type Stage, startOnCall } from '../stage.ts';
import { atRate, keepAsking, renewLeases, rollOut } from '../traffic.ts';

const NODES = Number(process.env.BENCH_NODES ?? 5000);
/** How long it is left to itself, after the load and after each relist. */
const CALM = Number(process.env.BENCH_SECONDS ?? 30) * SECOND;
const INTERVAL = 15 * SECOND;
const PRESSURE_AFTER = 10 * MINUTE;
const HOSTS = range(NODES);
const DEAD = HOSTS.filter(isDead);
const DOOMED = HOSTS.filter((host) => host % 10 === 5);
const FILLING = [10, 11];

/** `stuckbot run` on the largest cluster, under constant change and constant commands. */
export async function run(stage: Stage): Promise<Row[]> {
  progress(`Recording the lists of ${whole(NODES)} nodes. A loopback server replays them: it is no real API server`);
  const replay = new Replay(NODES);
  const kubeconfig = join(stage.folder, 'kubeconfig');
  await replay.listen(kubeconfig);
  stage.defer(() => replay.stop());
  const scan = { schedule: `*/${INTERVAL / SECOND} * * * * *`, resolveAfter: '1s' };
  // In the flooded default channel, a full disk would only join a summary.
  const routes = [{ types: ['node-pressure'], channel: CHANNELS.platform }];
  const { slack, bot } = await startOnCall(stage, kubeconfig, { scan, routes });
  const pid = bot.child.pid!;
  const socketsOpened = () => slack.calls('apps.connections.open').length;
  const socketsAtStart = socketsOpened();
  const asking = keepAsking(slack);
  stage.defer(asking.stop);

  progress('Loading');
  const loadTime = await until('the first load', () => replay.loadTime);
  await untilOpen(bot.url, { 'node-down': DEAD.length });

  progress('Renewing Leases');
  const stopRenewing = renewLeases(replay, HOSTS);
  stage.defer(stopRenewing);
  // The first scans start clocks, and so are full ones.
  await sleep(3 * INTERVAL);
  const quiet = await watchCalm(bot, replay);
  stopRenewing();

  progress('Changing 500 pods a second');
  stage.defer(
    rollOut(
      replay,
      HOSTS.filter((host) => !DOOMED.includes(host)),
      500,
    ),
  );
  // Long enough to take in a scan that catches up with them.
  const before = await watchCalm(bot, replay, Math.max(CALM, MINUTE));
  const delays = await fillDisks(replay, slack);
  await untilOpen(bot.url, { 'node-down': DEAD.length, 'node-pressure': FILLING.length });

  const relist = async () => {
    progress('Listing again, with every object changed');
    replay.expire();
    await until('the relist', () => replay.loadTime);
    // The recording has no full disks, so this shows that it was taken in.
    await untilOpen(bot.url, { 'node-down': DEAD.length });
    return watchCalm(bot, replay);
  };
  const [between, after] = [await relist(), await relist()];
  const lists = quiet.lists + before.lists + between.lists + after.lists;
  const { peak } = memoryOf(pid);
  const incidents = Object.values((await readMetrics(bot.url)).open).reduce((sum, count) => sum + count, 0);
  const answers = await timeWhy(slack);
  const waits = await asking.takeWaits();

  progress(`Losing ${DOOMED.length} more nodes`);
  stage.defer(atRate(100, (turn) => kill(replay, DOOMED[turn]), DOOMED.length));
  await untilOpen(bot.url, { 'node-down': DEAD.length + DOOMED.length });
  await sleep(INTERVAL);
  const stormWaits = await asking.takeWaits();
  const drops = socketsOpened() - socketsAtStart;
  assert.deepEqual(
    slack.violations.filter((line) => !line.includes('not acknowledged')),
    [],
  );

  const slowest = Math.max(...delays);
  const scanRow = (work: string, time: number, share: number): Row => ({
    work,
    target: `no list request, and at most 1/${share} of the load`,
    measured: `1/${Math.floor(loadTime / time)}: ${whole(time)} ms, ${lists} lists`,
    baseline: `first load: ${seconds(loadTime)}`,
    met: lists === 0 && time <= loadTime / share,
  });
  return [
    {
      work: `\`run\`, ${whole(NODES)} nodes (replayed), through two relists and ${whole(after.changes)} changes a second`,
      target: 'at most 512 MB',
      measured: megabytes(peak),
      baseline: 'none',
      met: peak <= 512,
    },
    {
      work: 'The same: memory after the second relist',
      target: 'flat: at most 1.05× that after the first',
      measured: `${times(after.memory / between.memory)}: ${megabytes(after.memory)}`,
      baseline: `after the first: ${megabytes(between.memory)}; after the load: ${megabytes(before.memory)}`,
      met: after.memory <= 1.05 * between.memory,
    },
    scanRow(`A scheduled scan at that size, with ${whole(incidents)} incidents open`, quiet.scanTime, 50),
    scanRow('The same, while pods change', before.scanTime, 10),
    {
      work: '`/stuck why`, from the command to its answer',
      target: 'within 1 s',
      measured: `slowest of ${answers.length}: ${seconds(Math.max(...answers))}`,
      baseline: `median: ${seconds(percentile(answers, 0.5))}`,
      met: Math.max(...answers) <= SECOND,
    },
    ackRow('Slack acks while it loads, scans and relists', waits, drops),
    ackRow(
      `Slack acks while ${DOOMED.length} more nodes die (peak ${megabytes(memoryOf(pid).peak)})`,
      stormWaits,
      drops,
    ),
    {
      work: 'From an overdue state to its message',
      target: 'one scan interval and 2 s',
      measured: `slowest of ${delays.length}: ${seconds(slowest)}`,
      baseline: `scan interval: ${seconds(INTERVAL)}`,
      met: slowest <= INTERVAL + 2 * SECOND,
    },
  ];
}

async function timeWhy(slack: Slack) {
  const waits: number[] = [];
  for (const host of DEAD.slice(0, 10)) {
    const began = performance.now();
    const answer = plainText(await slack.as(USERS.secondOnCall).ask(`/stuck why ledger-${host}-0-0`));
    assert.ok(answer.includes(hostName(host)), `why did not lead to ${hostName(host)}: ${answer}`);
    waits.push(performance.now() - began);
  }
  return waits;
}

function ackRow(work: string, waits: number[], drops: number): Row {
  const [most, slowest] = [percentile(waits, 0.99), Math.max(...waits)];
  return {
    work,
    target: '99 in 100 within 500 ms, and no dropped socket',
    measured: `${whole(most)} ms (slowest of ${whole(waits.length)}: ${whole(slowest)} ms), ${drops} drops`,
    baseline: "Slack's limit: 3,000 ms",
    met: most <= 500 && drops === 0,
  };
}

async function readMetrics(url: string) {
  const text = await (await fetch(`${url}/metrics`, { headers: { connection: 'close' } })).text();
  const value = (name: string) => Number(new RegExp(`^stuckbot_${name}\\{.*\\} (.+)$`, 'm').exec(text)?.[1]);
  const open = [...text.matchAll(/^stuckbot_incidents_open\{.*type="(.+)"\} (\d+)$/gm)];
  return {
    open: Object.fromEntries(open.map(([, type, total]) => [type, Number(total)])),
    unread: value('unread_kinds'),
    scans: value('scan_duration_seconds_count'),
    scanning: value('scan_duration_seconds_sum') * SECOND,
  };
}

/** Waits until so many incidents about nodes are open, by type, with no kind unread. */
async function untilOpen(url: string, expected: Record<string, number>) {
  for (let tries = 1; ; tries++) {
    const { open: all, unread } = await readMetrics(url);
    const open = Object.fromEntries(Object.entries(all).filter(([type]) => type.startsWith('node-')));
    try {
      return assert.deepEqual({ open, unread }, { open: expected, unread: 0 });
    } catch (error) {
      if (tries === 120) throw error;
    }
    await sleep(SECOND / 2);
  }
}

/** Watches the bot for a while: its most memory, its mean scan, its list requests, and the changes sent each second. */
async function watchCalm({ child, url }, replay: Replay, duration = CALM) {
  const start = { ...(await readMetrics(url)), lists: replay.lists, events: replay.events, at: performance.now() };
  let memory = 0;
  while (performance.now() < start.at + duration) {
    memory = Math.max(memory, memoryOf(child.pid).now);
    await sleep(100);
  }
  const changes = ((replay.events - start.events) * SECOND) / (performance.now() - start.at);
  const { scans, scanning } = await readMetrics(url);
  return {
    memory,
    changes,
    lists: replay.lists - start.lists,
    scanTime: (scanning - start.scanning) / (scans - start.scans),
  };
}

/** Gives how late each full disk is posted. Each falls due a second after a scan, the worst that whole seconds allow. */
function fillDisks(replay: Replay, slack: Slack) {
  const nextScan = Math.ceil(Date.now() / INTERVAL) * INTERVAL;
  const delayOf = async (host: number, turn: number) => {
    const due = nextScan + turn * INTERVAL + SECOND;
    replay.send('MODIFIED', nodeAt(host, { fullSince: due - PRESSURE_AFTER }));
    const { ts } = await slack.waitForPost(`${hostName(host)} is under disk pressure`);
    const delay = Number(ts) * SECOND - due;
    assert.ok(delay >= 0, `${hostName(host)} was reported before it was overdue`);
    return delay;
  };
  return Promise.all(FILLING.map(delayOf));
}

function kill(replay: Replay, host: number) {
  for (const object of [nodeAt(host, { dead: true }), ...podsOn(host, true)]) replay.send('MODIFIED', object);
}
