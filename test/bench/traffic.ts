import { MINUTE, SECOND } from '../../src/lib/duration.ts';
import type { Slack } from '../../sandbox/slack/start.ts';
import { USERS } from '../../sandbox/slack/workspace.ts';
import { hostName, isDead, SERVICES_PER_NODE, serviceOn } from './fleet.ts';
import { lease, pod } from './objects.ts';
import type { Replay } from './replay.ts';

const MAX_LOAD = 15 * MINUTE;

/** Does `work` at a steady rate, catching up after a delay, until the function that it returns is called. */
export function atRate(perSecond: number, work: (turn: number) => void, most = (perSecond * MAX_LOAD) / SECOND) {
  const began = performance.now();
  let turn = 0;
  const timer = setInterval(() => {
    const due = Math.min(most, ((performance.now() - began) / SECOND) * perSecond);
    while (turn < due) work(turn++);
    if (turn >= most) clearInterval(timer);
  }, 10);
  return () => clearInterval(timer);
}

/** An endless rollout: a new pod is added and gets ready, then an old one is deleted and goes. That is four changes. */
export function rollOut(replay: Replay, hosts: number[], changesPerSecond: number) {
  const living = hosts.filter((host) => !isDead(host));
  return atRate(changesPerSecond / 4, (turn) => {
    const [host, round] = [living[turn % living.length], Math.floor(turn / living.length)];
    const [slot, release] = [round % SERVICES_PER_NODE, Math.floor(round / SERVICES_PER_NODE)];
    const [old, next] = [serviceOn(host, slot, release), serviceOn(host, slot, release + 1)];
    replay.send('ADDED', pod({ ...next, unreadySince: Date.now() }));
    replay.send('MODIFIED', pod(next));
    replay.send('MODIFIED', pod({ ...old, deletedAt: Date.now() }));
    replay.send('DELETED', pod(old));
  });
}

/** Each living node renews its Lease every ten seconds. */
export function renewLeases(replay: Replay, hosts: number[]) {
  const living = hosts.filter((host) => !isDead(host));
  return atRate(living.length / 10, (turn) => {
    const renewed = lease(hostName(living[turn % living.length]), {});
    replay.send('MODIFIED', { ...renewed, spec: { ...renewed.spec, renewTime: new Date().toISOString() } });
  });
}

/** Types `/stuck` five times a second, without waiting for answers. One that is never acknowledged takes for ever. */
export function keepAsking(slack: Slack) {
  const person = slack.as(USERS.firstOnCall);
  const asked: Promise<number>[] = [];
  const ask = async () => {
    const began = performance.now();
    const { problem } = await person.command('/stuck');
    return problem ? Number.POSITIVE_INFINITY : performance.now() - began;
  };
  const stop = atRate(5, () => asked.push(ask()));
  /** Gives the waits for an acknowledgement since it was last called. */
  const takeWaits = () => Promise.all(asked.splice(0));
  return { stop, takeWaits };
}
