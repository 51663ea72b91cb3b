import { expect, test } from 'vitest';
import { node, object } from '../../support/objects.ts';
import {
  deadWithDisk,
  healthy,
  isTold,
  ON_CALL_ROLE,
  onCall,
  opens,
  plainText,
  USERS,
  warning,
} from '../../support/on-call.ts';

const database = object('StatefulSet', 'db', {}, { spec: { replicas: 1 }, status: { replicas: 1, readyReplicas: 0 } });
const dead = (name: string) => [healthy(), database, deadWithDisk(name)];
const well = [healthy(), node('worker-2')];

test('the resolved alert keeps the outage, and the next alert for that workload recalls it', async () => {
  const { slack, first, nobody, channel, becomes, pass, delivered } = await onCall(dead('worker-2'));
  const [alert] = slack.messages();
  expect(plainText(await first.ask('/stuck'))).toContain('shop/db is down (0 of 1)');
  await pass('16m');
  expect(slack.messages().at(-1)!.text).toMatch(/^shop\/db is down \(0 of 1\).*Reminder/);
  expect(await isTold(nobody, () => nobody.choose(alert!, 'snooze', 'Note…'))).toContain('no role');
  expect(await isTold(first, () => first.choose(alert!, 'snooze', 'Note…'))).toContain('Add a note');
  await first.submit({ note: 'The PSU failed <!channel>' });
  await becomes(well);
  await pass('3m');
  expect(channel()[0]).toMatch(/Resolved.*critical.*shop\/db was down \(0 of 1\).*Lasted \d+m.*The PSU failed/s);
  const document = plainText(await opens(nobody, slack.messages()[0]!, 'post-mortem'));
  expect(document).toMatch(/# worker-2 is down.*## Impact.*## Notes.*The PSU failed/s);
  expect(document).not.toContain('was refused');

  expect(plainText(await first.ask(`/stuck note worker-2 ${'x'.repeat(501)}`))).toContain('the limit is 500');
  expect(plainText(await first.ask('/stuck note worker-9 Hello'))).toContain('No incident involves');
  await first.ask('/stuck note node worker-2 Replaced the PSU');
  await delivered();
  await becomes([...dead('worker-3'), node('worker-2')]);
  expect(channel()[2]).toMatch(/2nd time in 30 days for shop\/db\. Last time it ended in .*Replaced the PSU Thread/);
  expect(JSON.stringify(slack.messages()[2]!.blocks)).toContain(`/p${alert!.ts.replace('.', '')}`);
  expect(plainText(await nobody.ask('/stuck report 30d'))).toMatch(
    /2 incidents in the last 30d.*node-down: 2.*shop\/db on prod: 2 times/s,
  );
  expect(plainText(await nobody.ask('/stuck report soon'))).toContain('is not an age');
});

test('a handoff counts only once the person who was asked accepts it', async () => {
  const { slack, bot, first, second, nobody, channel, delivered } = await onCall(dead('worker-2'));
  const [alert] = slack.messages();
  const owner = async () => (await bot.store.db.selectFrom('incidents').select('acked_by').executeTakeFirst()).acked_by;
  const hand = async (from, to: string) => plainText(await from.ask(`/stuck hand worker-2 to @${to}`));
  expect(await hand(nobody, 'second.on-call')).toContain('no role');
  expect(await hand(first, 'no.role')).toContain('found no role of');

  await hand(first, 'second.on-call');
  await second.click(await slack.waitForPost('asks you to take over'), 'decline');
  expect((await slack.waitForPost('cannot take this over')).text).toContain(`<@${USERS.firstOnCall}>`);

  await isTold(first, () => first.choose(alert!, 'snooze', 'Hand to…'));
  await first.submit({ person: USERS.secondOnCall });
  await delivered();
  expect(channel()[0]).toContain('waiting for Second on-call to accept');
  expect(await hand(first, 'second.on-call')).toContain('already asked');
  const request = slack.thread(alert!.ts).at(-1)!;
  expect(request.text).toContain(`<@${USERS.secondOnCall}>`);
  expect(await isTold(first, () => first.click(request, 'accept'))).toContain('Only Second on-call');
  expect(await owner()).toBeNull();

  await second.click(request, 'accept');
  await expect.poll(owner).toContain(USERS.secondOnCall);
  await expect.poll(() => plainText(slack.message(request.ts))).not.toContain('Accept');
  expect(await isTold(nobody, () => nobody.click(alert!, 'acknowledge'))).toContain('no role');
  expect(plainText(await first.ask('/stuck export worker-2'))).toMatch(
    /declined to take over.*asked Second on-call to take over.*took over from First on-call/s,
  );
});

test('a team keeps its incident, and its outage, after the workload has left the dead node', async () => {
  const roles = [ON_CALL_ROLE, { name: 'shop', users: [USERS.noRole], namespaces: ['shop'] }];
  const { slack, nobody, channel, becomes } = await onCall(dead('worker-2'), { roles, visibility: 'roles' });
  await becomes(warning);
  expect(channel()[0]).toMatch(/^🟠.*Earlier: shop\/db was down \(0 of 1\)/s);
  expect(plainText(await opens(nobody, slack.messages()[0]!, 'details'))).toContain('worker-2 is down');
  expect(plainText(await nobody.ask('/stuck export shop/db'))).toContain('## Impact');
});

test('someone with no role takes over from nobody, and sees no history outside their roles', async () => {
  const roles = [ON_CALL_ROLE, { name: 'billing', users: [USERS.noRole], namespaces: ['billing'], fixes: [] }];
  const { slack, bot, nobody } = await onCall(dead('worker-2'), { roles, visibility: 'roles' });
  const [alert] = slack.messages();
  const looking = { acked_by: JSON.stringify({ id: 'U0OTHER', name: 'other' }), acked_at: await bot.store.now() };
  await bot.store.transaction(({ db }) => db.updateTable('incidents').set(looking).execute());
  expect(await isTold(nobody, () => nobody.click(alert!, 'acknowledge'))).toContain('no role');
  expect(plainText(await nobody.ask('/stuck report'))).toContain('No incidents within your roles');
  expect(plainText(await nobody.ask('/stuck export worker-2'))).toContain('No incident within your roles');
});
