import { expect, onTestFinished, test, vi } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../../src/lib/duration.ts';
import { Authorizer } from '../../../src/permissions/authorizer.ts';
import { SlackDirectory } from '../../../src/slack/directory.ts';
import { isStep } from '../../support/executor.ts';
import { lease, node } from '../../support/objects.ts';
import { role } from '../../support/people.ts';
import { SCENES } from '../remediations/scenes.ts';
import { orphans, rigWith } from './rig.ts';

const BUSY = { status: 429, headers: { 'retry-after': '1' }, body: 'Too many requests, please try again later.' };
const never = () => new Promise<never>(() => undefined);
const fenceRig = () => rigWith(...Object.values(SCENES.fence.parts));

test('no fence is written when the node renews its Lease while another read is slow', async () => {
  const rig = await fenceRig();
  const fence = await rig.approved('fence-node', 'w1');
  let slowReads = 1;
  rig.api.intercept = async (request, forward) => {
    if (request.path.includes('/pods?') && slowReads-- > 0) {
      await rig.clock.sleep(20 * SECOND);
      rig.api.put(lease('w1', '0s'));
    }
    return forward();
  };
  expect(await rig.ended(fence)).toMatchObject({ state: 'refused', outcome: expect.stringContaining('Lease') });
  expect(rig.api.writes).toEqual([]);
});

test('no fence is written when the node renews its Lease during the dry run', async () => {
  const rig = await fenceRig();
  rig.api.intercept = (request, forward) => {
    if (request.method === 'PATCH') rig.api.put(lease('w1', '0s'));
    return forward();
  };
  expect(await rig.run('fence-node', 'w1')).toMatchObject({
    state: 'refused',
    outcome: expect.stringContaining('Lease'),
  });
  expect(rig.api.writes).toEqual([]);
});

test('the Lease is the last thing that is read before a fence', async () => {
  const rig = await fenceRig();
  await rig.approved('fence-node', 'w1');
  await rig.until(() => rig.api.writes.length);
  expect(rig.api.requests[rig.api.requests.findIndex(isStep) - 1].path).toMatch(/leases\/w1$/);
});

test.each([
  ['the guards', '/pods?', 11],
  ['the Lease', '/leases/', 3],
])('nothing is written when reading %s is always too slow to trust', async (_, path, seconds) => {
  const rig = await fenceRig();
  const fence = await rig.approved('fence-node', 'w1');
  rig.api.intercept = async (request, forward) => {
    const answer = forward();
    if (request.path.includes(path)) await rig.clock.sleep(seconds * SECOND);
    return answer;
  };
  expect((await rig.ended(fence)).outcome).toMatch(/out of date.*Nothing was changed/);
  expect(rig.api.writes).toEqual([]);
});

test('a write that never arrived ends the run, and is not sent again', async () => {
  const rig = await rigWith(orphans(3));
  rig.atStep(2, () => Promise.reject(new Error('no answer came in 10s')));
  const request = await rig.run('delete-attachment', 'gone');
  expect(request).toMatchObject({ state: 'failed', written: 1 });
  expect(request.outcome).toMatch(
    /no answer came.*Written, 1 of 3 steps: ".*000.*"\. ".*001.*" may have been written.*not sent again.*Not done: ".*002.*"/,
  );
  expect(rig.api.writes).toHaveLength(1);
});

/** A leader freezes with its fence on the way, and a successor takes over. */
async function frozenFence() {
  const rig = await fenceRig();
  let land;
  rig.atStep(1, (forward) => ((land = forward), never()));
  const fence = await rig.approved('fence-node', 'w1');
  await rig.until(() => land);
  await rig.start();
  return { ...rig, fence, land };
}

test('a fence that lands after its run was reported corrects the outcome and the log, even after a restart', async () => {
  const rig = await frozenFence();
  const reported = await rig.ended(rig.fence);
  expect(reported).toMatchObject({ state: 'interrupted', written: 0 });
  expect(reported.outcome).toContain('may have been written');
  expect(reported.outcome).not.toContain('Nothing was changed');
  await rig.stop();
  await rig.start();

  rig.land();
  await rig.wait(20 * SECOND);

  const corrected = await rig.read(rig.fence);
  expect(corrected).toMatchObject({ written: 1, outcome: expect.stringContaining('Node w1 is fenced') });
  expect(corrected.outcome).not.toContain('may have been written');
  expect(rig.actions(rig.fence)).toEqual(expect.arrayContaining(['step.unconfirmed', 'step.written', 'node.changed']));

  rig.api.objects = rig.api.objects.filter(({ kind }) => kind !== 'Pod' && kind !== 'VolumeAttachment');
  await rig.wait(20 * SECOND);
  expect((await rig.read(rig.fence)).state).toBe('succeeded');
  expect(rig.actions(rig.fence).at(-1)).toBe('request.succeeded');
  expect(rig.api.writes).toEqual(['PATCH w1']);
});

test('a fence whose Node was deleted before the successor looked may have been written', async () => {
  const rig = await frozenFence();
  rig.land();
  rig.api.remove('Node', 'w1');
  expect((await rig.ended(rig.fence)).outcome).toMatch(/may have been written.*no longer exists/);
});

test('a second request that makes the same change is not taken for the lost write', async () => {
  const rig = await frozenFence();
  await rig.ended(rig.fence);
  await rig.run('fence-node', 'w1');
  expect(await rig.read(rig.fence)).toMatchObject({ state: 'interrupted', written: 0 });
});

test('a change that is made hours later is not taken for the lost write', async () => {
  const rig = await frozenFence();
  await rig.ended(rig.fence);
  rig.store.advance(2 * HOUR);
  rig.api.put(node('w1', { silent: '20m', fenced: '1s' }));
  await rig.wait(MINUTE);
  expect(await rig.read(rig.fence)).toMatchObject({ state: 'interrupted', written: 0 });
});

test('a successor reports a run that was lost before its first write arrived, and replays nothing', async () => {
  const rig = await rigWith(orphans(2));
  rig.atStep(1, never);
  const asked = await rig.approved('delete-attachment', 'gone');
  await rig.until(() => rig.api.requests.some(isStep));
  await rig.start();
  const outcome = expect.stringMatching(/not sent again.*Not done/);
  expect(await rig.ended(asked)).toMatchObject({ state: 'interrupted', written: 0, outcome });
  expect(rig.api.writes).toEqual([]);
  expect(rig.actions(asked).at(-1)).toBe('request.interrupted');
});

test('a large plan waits out throttling, and reports progress in one message', async () => {
  const rig = await rigWith(orphans(120));
  let writes = 0;
  rig.api.intercept = (request, forward) => (request.method === 'DELETE' && ++writes % 40 === 0 ? BUSY : forward());
  const asked = await rig.approved('delete-attachment', 'gone');
  const progress = async () => (await rig.read(asked)).progress;

  await rig.until(async () => /^Trying step \d+ of 120 as a dry run$/.test((await progress())?.pending.join()));
  await rig.until(async () => (await progress())?.done);
  expect((await progress())!.done).toBeLessThan(120);

  expect(await rig.ended(asked)).toMatchObject({
    state: 'succeeded',
    written: 120,
    outcome: '120 attachments are gone.',
  });
  expect(rig.api.writes).toEqual(asked.plan.steps.map(({ target }) => `DELETE ${target.name}`));
  const messages = await rig.store.db.selectFrom('messages').select('kind').where('subject', '=', asked.id).execute();
  expect(messages.map(({ kind }) => kind).sort()).toEqual(['outcome', 'request']);
});

test('stopping does not wait for an API server that is silent', async () => {
  const rig = await rigWith(node('w1'), node('w2'));
  const asked = await rig.approved('cordon-node', 'w1');
  rig.api.intercept = never;
  await rig.wait(SECOND);
  await rig.stop();
  expect(await rig.read(asked)).toMatchObject({ state: 'refused', outcome: expect.stringContaining('shut down') });
});

test('a run that has begun finishes though Slack has been down for an hour', async () => {
  const rig = await rigWith(node('w1'), orphans(2));
  const users = { info: vi.fn(async () => ({ user: { team_id: 'T1' } })) };
  const authorizer = new Authorizer([role()], new SlackDirectory({ users }, async () => ({ teamId: 'T1' })));
  vi.spyOn(rig.authorizer, 'recheck').mockImplementation((...args) => authorizer.recheck(...args));
  rig.atStep(1, (forward) => {
    users.info.mockRejectedValue(new Error('Slack is down'));
    const now = performance.now.bind(performance);
    const later = vi.spyOn(performance, 'now').mockImplementation(() => now() + HOUR);
    onTestFinished(() => later.mockRestore());
    return forward();
  });

  expect(await rig.run('delete-attachment', 'gone')).toMatchObject({ state: 'succeeded', written: 2 });
});
