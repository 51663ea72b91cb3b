// A process of its own on a store, which does what its parent asks. See replicas.ts.
import { on } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { approve } from '../../dist/src/requests/answer.js';
import { claimNext } from '../../dist/src/requests/runs.js';
import { record } from '../../dist/src/audit/log.js';
import { Authorizer } from '../../dist/src/permissions/authorizer.js';
import { acquireLease } from '../../dist/src/store/leases.js';
import { openStore } from '../../dist/src/store/store.js';

const directory = { person: async (id) => ({ id, name: id, standing: 'member' }) };
let store;
let lease;

const commands = {
  ready: () => true,
  async open(location) {
    store = await openStore(location);
  },
  async append(amount) {
    for (let done = 0; done < amount; done++) await store.transaction((tx) => record(tx, { action: 'test' }), lease);
  },
  async acquire() {
    lease = await acquireLease(store, 'prod', `pid-${process.pid}`);
    return lease !== undefined;
  },
  async approve(users, requestId) {
    const authorizer = new Authorizer([{ name: 'oncall', users, groups: [], fixes: ['*'] }], directory);
    const results = await Promise.all(users.map((actorId) => approve({ store, authorizer }, { actorId, requestId })));
    return results.filter(({ ok }) => ok).length;
  },
  claim: async () => (lease ? (await claimNext(store, lease, 'prod'))?.id : undefined),
  /** Answers from inside a transaction that it never ends. */
  hang: () =>
    new Promise((resolve) => {
      void store.transaction(async (tx) => {
        await record(tx, { action: 'uncommitted' });
        resolve();
        await setTimeout(600_000);
      });
    }),
};

process.on('disconnect', () => process.exit());
for await (const [[command, ...args]] of on(process, 'message')) {
  try {
    process.send({ result: await commands[command](...args) });
  } catch (error) {
    process.send({ error: String(error) });
  }
}
