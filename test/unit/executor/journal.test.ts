import { expect, test } from 'vitest';
import { systemClock } from '../../../src/executor/clock.ts';
import { Journal } from '../../../src/executor/journal.ts';
import { readPowerContext } from '../../../src/requests/node-changes.ts';
import { liveRequests } from '../../../src/requests/read.ts';
import { requestFix } from '../../../src/requests/request.ts';
import { FIRST, gateOf, planFor } from '../../support/people.ts';
import { testStore } from '../../support/stores.ts';

const step = { verb: 'power', state: 'off', text: 'Power off w1', target: { kind: 'Node', name: 'w1', uid: 'u1' } };

test.each([
  ['its agent switched off', ['u1'], (journal) => journal.written(step, true)],
  ['was already off', [], (journal) => journal.written(step, false)],
  ['is found off after a crash', [], (journal) => journal.mark([step], 'written')],
])('a machine that %s counts as powered off by stuckbot: %j', async (_, expected, write) => {
  const store = await testStore();
  await requestFix(
    { store, authorizer: gateOf() },
    { actorId: FIRST, cluster: 'prod', plan: planFor('w1'), needed: 1, why: 'It is down' },
  );
  const [request] = await liveRequests(store.db);
  await write(new Journal({ store, clock: systemClock, settings: {} }, request));
  const { poweredOff } = await readPowerContext(store.db, 'prod', { rules: [{}] });
  expect([...poweredOff.keys()]).toEqual(expected);
});
