import { describe, expect, test } from 'vitest';
import { CATALOG } from '../../../src/catalog/catalog.ts';
import { readClusters } from '../../../src/incidents/clusters.ts';
import { reportUnwatched } from '../../../src/incidents/housekeeping.ts';
import { deployment } from '../../support/diagnoses.ts';
import { attachment, pod } from '../../support/objects.ts';
import { critical, healthy, onCall, plainText, warning, well } from '../../support/on-call.ts';

describe('a bot that may not read the optional kinds', () => {
  const OPTIONAL = CATALOG.kinds.filter(({ optional }) => optional).map(({ id }) => id);

  test('says once that more could be checked, is not blind, and resolves incidents', async () => {
    const { bot, channel, first, becomes, pass } = await onCall(critical);
    await becomes(critical, OPTIONAL);
    await pass('5m');
    await becomes(well, OPTIONAL);
    await pass('3m');
    expect(channel()).toEqual([
      expect.stringContaining('Resolved'),
      expect.stringMatching(/could check more on prod.*CronJob.*stuckbot doctor/s),
    ]);
    expect(await readClusters(bot.store.db, 0)).toMatchObject([{ blindSince: undefined, unread: [] }]);
    expect(plainText(await first.ask('/stuck'))).not.toMatch(/cannot (see|read)/);
  });

  test('does not repeat it after an outage, but does when a granted kind is taken away', async () => {
    const { channel, becomes } = await onCall(well);
    const notices = () => channel().filter((text) => text.includes('could check more'));
    await becomes(well, ['CronJob', 'Service']);
    await becomes(well, ['Node']);
    await becomes(well, ['CronJob', 'Service']);
    await becomes(well, ['CronJob']);
    expect(notices()).toHaveLength(1);
    await becomes(well, ['CronJob', 'Service']);
    expect(notices()).toHaveLength(2);
  });

  test.each([
    ['CronJob', 'CronJob'],
    ['ControlPlaneLease', 'ControlPlaneLease'],
    ['Database', 'Namespace'],
  ])('keeps an incident open that depends on %s while %s is unread', async (kind, unread) => {
    const { bot, channel, becomes, pass } = await onCall(critical);
    await bot.store.transaction((tx) =>
      tx.db
        .updateTable('incidents')
        .set({ basis: `["${kind}"]` })
        .execute(),
    );
    await becomes(well, [unread]);
    await pass('5m');
    expect(channel()[0]).not.toContain('Resolved');
    await becomes(well);
    await pass('3m');
    expect(channel()[0]).toContain('Resolved');
  });
});

describe('a bot that cannot see', () => {
  test('says so once, resolves nothing, and says once that it can again', async () => {
    const { channel, first, becomes, pass } = await onCall(critical);
    await becomes(
      [],
      CATALOG.kinds.map(({ id }) => id),
    );
    expect(channel()).toHaveLength(1);
    await pass('5m');
    await pass('5m');
    expect(channel()).toEqual([expect.stringMatching(/^🔴 worker-2/), expect.stringContaining('cannot see prod')]);
    expect(plainText(await first.ask('/stuck namespaces'))).toContain('cannot see everything');
    await becomes(critical);
    await pass('1m');
    expect(channel().slice(2)).toEqual([expect.stringContaining('can see prod again')]);
  });

  test('says that it can again, though one kind was never readable', async () => {
    const { channel, becomes, pass } = await onCall(well);
    await becomes(well, ['APIService']);
    await pass('1m');
    await pass('1h');
    await becomes(
      [],
      CATALOG.kinds.map(({ id }) => id),
    );
    await becomes(well, ['APIService']);
    await pass('2m');
    await pass('2m');
    expect(channel()).toEqual([
      expect.stringContaining('cannot see part of prod'),
      expect.stringContaining('cannot see prod'),
      expect.stringMatching(/can see prod again.*APIService/),
    ]);
  });

  test('resolves an incident that names objects of a kind which it never could read', async () => {
    const { channel, becomes, pass } = await onCall(well);
    await becomes(
      [...warning, deployment(), pod('web-0', { node: 'worker-2', deleted: '9m', owner: 'ReplicaSet/web-new' })],
      ['Deployment'],
    );
    await becomes(well, ['Deployment']);
    await pass('3m');
    expect(channel()[0]).toContain('Resolved: worker-2');
  });

  test('says so when its own scans cannot be made', async () => {
    const { bot, channel, delivered } = await onCall(well);
    await bot.store.transaction(async (tx) => {
      await tx.db.updateTable('clusters').set({ next_scan_at: 0, scanned_at: 0 }).execute();
      await reportUnwatched(tx, ['prod']);
    });
    await delivered();
    expect(channel()).toEqual([expect.stringContaining('No replica has scanned it')]);
  });

  test('does not take an incident for milder because a kind is unread', async () => {
    const { slack, becomes } = await onCall(critical);
    await becomes(critical, ['Pod', 'VolumeAttachment']);
    expect(slack.calls('chat.update')).toEqual([]);
  });

  test('takes a fix back while its guard cannot read, and does not call its return news', async () => {
    const orphan = [healthy(), attachment('data', 'gone')];
    const { slack, becomes } = await onCall(orphan, { scan: { schedule: '0 0 0 1 1 *', after: { default: '0s' } } });
    const offered = () => JSON.stringify(slack.posts()).includes('fix:delete-attachment');
    await becomes(orphan, ['Pod']);
    expect(offered()).toBe(false);
    await becomes(orphan);
    expect([offered(), slack.posts().length]).toEqual([true, 1]);
  });

  test('still resolves what does not rest on the unread kind', async () => {
    const { channel, becomes, pass } = await onCall(critical);
    await becomes(well, ['APIService']);
    await pass('3m');
    expect(channel()).toEqual([
      expect.stringContaining('Resolved'),
      expect.stringContaining('cannot see part of prod'),
    ]);
  });

  test("is reported by another replica when a cluster's own has died, and is forgotten after a week", async () => {
    const { bot, channel, world, delivered } = await onCall(warning, { digest: { at: '23:59' } });
    const look = async () => {
      await bot.store.transaction(async (tx) => {
        await tx.db.updateTable('clusters').set({ next_scan_at: 0 }).execute();
        await reportUnwatched(tx, []);
      });
      await delivered();
    };
    await look();
    await look();
    expect(channel().slice(1)).toEqual([expect.stringContaining('No replica has scanned it')]);
    world.passed += 8 * 24 * 3_600_000;
    await look();
    expect(channel()[0]).toContain('closed because its cluster is not scanned');
  });
});
