import { describe, expect, test } from 'vitest';
import { pingsAndLinks } from '../../../sandbox/slack/blocks/pings.ts';
import { times } from '../../support/diagnoses.ts';
import { object, pod } from '../../support/objects.ts';
import { CHANNELS, critical, GROUPS, healthy, heldPod, onCall, USERS, warning, well } from '../../support/on-call.ts';

const namespace = (name, options) => object('Namespace', name, options, { status: { phase: 'Active' } });

describe('routes', () => {
  test('send by namespace, mention a group, and override a severity', async () => {
    const routes = [
      { namespaces: ['team-*'], channel: CHANNELS.storage, mention: GROUPS.storage, severity: 'critical' },
      { types: ['pod-deleting'], severity: 'notice' },
    ];
    const { channel } = await onCall([healthy(), heldPod('team-a'), heldPod('lab')], { routes });
    expect(channel(CHANNELS.storage)).toEqual([expect.stringMatching(/^🔴 .*team-a\/old.*@storage-team/)]);
    expect(channel()).toEqual([]);
  });

  test("a dead node reaches whoever runs the cluster and each team that it hurts, and a team's own trouble only them", async () => {
    const routes = [
      { namespaceLabels: { team: 'payments' }, channel: CHANNELS.storage, mention: USERS.noRole },
      { namespaces: ['lab'], channel: CHANNELS.platform },
      { severities: ['critical'], mention: GROUPS.onCall },
    ];
    const shop = namespace('shop', { labels: { team: 'payments' } });
    const objects = [...critical, shop, pod('web-0', { namespace: 'lab', node: 'worker-2' }), heldPod('shop')];
    const { slack, channel, first, becomes, pass } = await onCall(objects, { routes });
    const pings = (id) => slack.messages(id).map((message) => pingsAndLinks(message).pings);
    expect(pings(CHANNELS.incidents)).toEqual([[GROUPS.onCall]]);
    expect(pings(CHANNELS.storage)).toEqual([[USERS.noRole], [USERS.noRole]]);
    await first.click(slack.messages(CHANNELS.platform)[0]!, 'acknowledge');
    await slack.waitForPost('acknowledged this', slack.messages()[0]!.ts);
    await becomes(well);
    await pass('3m');
    expect(channel(CHANNELS.platform)).toEqual([expect.stringContaining('Resolved: worker-2')]);
  });

  test('match a reason, and link to a runbook unless an annotation gives a web address', async () => {
    const annotated = (name, url) => [namespace(name, { annotations: { 'stuckbot/runbook': url } }), heldPod(name)];
    const objects = [healthy(), annotated('a', 'https://a.example/book'), annotated('b', 'javascript:alert(1)')];
    const routes = [
      { reasons: ['no-such-reason'], channel: CHANNELS.storage },
      { reasons: ['*'], runbook: 'https://wiki.example/{namespace}' },
    ];
    const { slack, first } = await onCall(objects, { routes });
    expect(JSON.stringify(slack.messages()).match(/"url":"[^"]*"/g)).toEqual([
      '"url":"https://a.example/book"',
      '"url":"https://wiki.example/b"',
    ]);
    expect(await first.click(slack.messages()[0]!, 'runbook')).toEqual({});
  });

  test('a rise in severity is broadcast', async () => {
    const { channel, becomes } = await onCall(warning);
    await becomes(critical);
    expect(channel()).toEqual([expect.stringMatching(/^🔴/), expect.stringContaining('Now worse (critical)')]);
  });

  test('a severity that swings is broadcast once an hour', async () => {
    const { channel, becomes, pass } = await onCall(warning);
    for (let swing = 0; swing < 3; swing++) {
      await becomes(critical);
      await pass('16m');
      await becomes(warning);
    }
    expect(channel().slice(1)).toEqual([expect.stringContaining('Now worse'), expect.stringContaining('Reminder')]);
    await pass('13m');
    await becomes(critical);
    expect(channel().slice(3)).toEqual([expect.stringContaining('Now worse')]);
  });

  test("an incident that spreads to a team's namespace reaches their channel, once", async () => {
    const { channel, becomes } = await onCall(warning, {
      routes: [{ namespaces: ['shop'], channel: CHANNELS.storage, mention: GROUPS.storage }],
    });
    const spread = [...warning, pod('web-0', { node: 'worker-2' })];
    for (const objects of [spread, warning, spread]) await becomes(objects);
    expect(channel(CHANNELS.storage)).toEqual([expect.stringMatching(/worker-2 is down.*@storage-team/)]);
    expect(channel()).toHaveLength(1);
  });

  test('a rise that changes its route is posted there, and both messages stay current', async () => {
    const { channel, becomes, pass } = await onCall(warning, {
      routes: [{ severities: ['critical'], channel: CHANNELS.platform }],
    });
    await becomes(critical);
    await becomes(well);
    await pass('3m');
    for (const id of [CHANNELS.incidents, CHANNELS.platform])
      expect(channel(id)).toEqual([expect.stringContaining('Resolved: worker-2')]);
  });
});

describe('a flood', () => {
  // Pods that one finalizer holds would be one incident.
  const held = (total: number, namespace = 'shop') =>
    times(total, (index) =>
      pod(`old-${index}`, { namespace, node: 'spare-0', deleted: '1d', finalizers: [`a.io/${namespace}-${index}`] }),
    );

  test('that trickles on is one summary every five minutes, after the first five', async () => {
    const { channel, world, pass } = await onCall(well);
    for (let total = 1; total <= 30; total++) {
      world.objects = [...well, held(total)];
      await pass('31s');
    }
    expect(channel().slice(5)).toEqual(times(3, () => expect.stringContaining('opened together')));
  });

  test('mentions a team whose incident comes after its summary was posted', async () => {
    const { slack, becomes } = await onCall([...well, held(6)], {
      routes: [{ namespaces: ['storage'], mention: GROUPS.storage }],
    });
    await becomes([...well, held(6), held(1, 'storage')]);
    await becomes([...well, held(7), held(2, 'storage')]);
    expect(slack.calls('chat.postMessage')).toHaveLength(2);
    expect(pingsAndLinks(slack.messages()[1]!).pings).toEqual([GROUPS.storage]);
  });
});
