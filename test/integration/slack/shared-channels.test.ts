import { pino } from 'pino';
import { expect, test } from 'vitest';
import { slackNotifier } from '../../../src/bot/watchdog/start.ts';
import { CHANNELS, critical, onCall, well } from '../../support/on-call.ts';

const ROUTED = { routes: [{ channel: CHANNELS.storage }] };
const share = ({ workspace }, id: string = CHANNELS.storage) => (workspace.channel(id).shared = true);

test('a shared channel stops the first start, and the error names the way to allow it', async () => {
  await expect(onCall(well, ROUTED, { prepare: share })).rejects.toThrow(
    /routes\[0\]\.channel.*shared with another organisation.*slack\.sharedChannels/,
  );
});

test('a shared channel that the config allows gets its alerts', async () => {
  const slack = { channel: CHANNELS.incidents, sharedChannels: [CHANNELS.storage] };
  const { channel } = await onCall(critical, { ...ROUTED, slack }, { prepare: share });
  expect(channel(CHANNELS.storage)).toEqual([expect.stringContaining('worker-2')]);
});

test("a route's channel that is shared later gets no more cluster data, and the default channel takes over", async () => {
  const { slack, channel, pass, becomes } = await onCall(critical, ROUTED);
  const [alert] = channel(CHANNELS.storage);
  share(slack);
  await pass('2m');
  await becomes(well);

  expect(channel(CHANNELS.storage)).toEqual([alert, expect.stringContaining('does not post alerts here')]);
  expect(channel()).toEqual([expect.stringContaining('worker-2')]);
});

test('a default channel that is shared later is told why it gets no alerts', async () => {
  const { slack, bot, world, channel } = await onCall(well);
  share(slack, CHANNELS.incidents);
  world.objects = critical;
  await bot.tick();
  await slack.waitForPost('slack.sharedChannels');
  await bot.stop();
  expect(channel()).toHaveLength(1);
});

test('the watchdog also keeps its report out of a shared channel', async () => {
  const { slack, env, channel } = await onCall(well);
  share(slack);
  const deployment = { namespace: 'ops', name: 'stuckbot' };
  const config = { ...ROUTED, slack: { channel: CHANNELS.incidents, sharedChannels: [] } };
  const notifier = await slackNotifier({ config, deployment, env, log: pino({ enabled: false }) }, 'prod');
  await notifier.down({ cluster: 'prod', deployment, cause: { is: 'no-pod' } });

  expect(channel(CHANNELS.storage)).toEqual([expect.stringContaining('does not post alerts here')]);
  expect(channel()).toEqual([expect.stringContaining('stuckbot is down')]);
});
