import { expect, onTestFinished, test, vi } from 'vitest';
import { MINUTE, SECOND } from '../../../src/lib/duration.ts';
import { SlackDirectory } from '../../../src/slack/directory.ts';

/** A directory that has looked up one group, for an approval, and has never listed them all. */
async function afterApproval() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const slack = { silent: false, users: ['U1'] };
  const answer = (body) => (slack.silent ? new Promise(() => undefined) : Promise.resolve(body));
  const usergroups = {
    list: () => answer({ usergroups: [{ id: 'S1', users: slack.users }] }),
    users: { list: () => answer({ users: slack.users }) },
  };
  const directory = new SlackDirectory({ usergroups }, async () => ({ teamId: 'T1' }));
  await directory.members('S1');
  const membersWithin = async (wait: number, freshness = 'recent') => {
    let members;
    void directory.members('S1', freshness).then((found) => (members = found));
    await vi.advanceTimersByTimeAsync(wait);
    return members;
  };
  return { slack, membersWithin };
}

test('a recent answer about a group needs nothing from a silent Slack', async () => {
  const { slack, membersWithin } = await afterApproval();
  slack.silent = true;
  expect(await membersWithin(0)).toEqual(['U1']);
});

test('an older answer waits for a silent Slack once, not at every step of a fix', async () => {
  const { slack, membersWithin } = await afterApproval();
  slack.silent = true;
  vi.advanceTimersByTime(MINUTE);
  expect(await membersWithin(2 * SECOND)).toEqual(['U1']);
  expect(await membersWithin(0)).toEqual(['U1']);
});

test('an older answer is replaced while Slack answers, and one that is too old is never used', async () => {
  const { slack, membersWithin } = await afterApproval();
  slack.users = ['U2'];
  vi.advanceTimersByTime(MINUTE);
  expect(await membersWithin(0)).toEqual(['U2']);
  slack.silent = true;
  vi.advanceTimersByTime(16 * MINUTE);
  expect(await membersWithin(MINUTE)).toBeUndefined();
});

test('a fix that is under way outlasts a silent Slack, and still hears that a role was taken away', async () => {
  const { slack, membersWithin } = await afterApproval();
  slack.users = ['U2'];
  vi.advanceTimersByTime(MINUTE);
  expect(await membersWithin(0, 'last-known')).toEqual(['U2']);
  slack.silent = true;
  vi.advanceTimersByTime(60 * MINUTE);
  expect(await membersWithin(2 * SECOND, 'last-known')).toEqual(['U2']);
});
