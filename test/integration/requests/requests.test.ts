import { describe, expect, test } from 'vitest';
import { approve, reject } from '../../../src/requests/answer.ts';
import { authorize } from '../../../src/requests/authorize.ts';
import { expireRequests, REQUEST_LIFE } from '../../../src/requests/expire.ts';
import { pause, readPauses, resume } from '../../../src/requests/pause.ts';
import { liveRequests, readRequest, requestsOfIncident } from '../../../src/requests/read.ts';
import { requestFix } from '../../../src/requests/request.ts';
import { claimNext, finishRun, noteProgress, recentRuns, runningRequests } from '../../../src/requests/runs.ts';
import { prune, reportUnwatched } from '../../../src/incidents/housekeeping.ts';
import { MINUTE } from '../../../src/lib/duration.ts';
import { acquireLease, LeaseLost, releaseLease } from '../../../src/store/leases.ts';
import { latestMessage } from '../../../src/store/outbox.ts';
import { deletePod, FIRST, gateOf, NO_ROLE, planFor, role, SECOND, THIRD } from '../../support/people.ts';
import { databases, startPostgres } from '../../support/postgres.ts';
import { testStore } from '../../support/stores.ts';

describe.each(databases(await startPostgres()))('on $name', ({ newLocation }) => {
  async function setUp(roles = [role()]) {
    const store = await testStore(await newLocation());
    const deps = { store, authorizer: gateOf(roles) };
    const action = { actorId: FIRST, cluster: 'prod', incidentId: 'i1', plan: planFor(), needed: 2, why: 'It is down' };
    const ask = (overrides = {}) => requestFix(deps, { ...action, ...overrides });
    const asked = async (overrides = {}) => (await ask(overrides)).request!;
    return { store, deps, ask, asked, actions: () => store.audited.map(({ action }) => action) };
  }

  describe('a request', () => {
    test('waits for a second person, and records both', async () => {
      const { store, deps, asked } = await setUp();
      const request = await asked();
      expect(request).toMatchObject({ state: 'requested', mayApprove: { users: [SECOND, THIRD] } });
      expect(await liveRequests(store.db)).toEqual([request]);
      expect(await approve(deps, { actorId: SECOND, requestId: request.id })).toMatchObject({
        ok: true,
        request: { state: 'approved', approvers: [{ id: SECOND }] },
      });
      const about = { requestId: request.id, incidentId: 'i1', cluster: 'prod', objects: ['Node/worker-2'] };
      expect(store.audited).toMatchObject([
        { ...about, action: 'request.created', why: 'It is down', actor: { id: FIRST, role: 'oncall' } },
        { ...about, action: 'request.approved', actor: { id: SECOND, name: 'second on-call' } },
      ]);
      expect(await latestMessage(store.db, 'request', request.id)).toMatchObject({ wanted: 2 });
      expect(await latestMessage(store.db, 'outcome', request.id)).toBeUndefined();
    });

    test('is approved at once when one person is enough', async () => {
      const { asked } = await setUp();
      expect(await asked({ needed: 1 })).toMatchObject({ state: 'approved', approvers: [], breakGlass: undefined });
    });

    test('counts each person once, and never its requester', async () => {
      const { deps, asked, actions } = await setUp();
      const { id: requestId } = await asked({ needed: 3 });
      const click = (actorId) => approve(deps, { actorId, requestId });
      expect(await click(FIRST)).toMatchObject({ code: 'self-approval', ask: { users: [SECOND, THIRD] } });
      expect(await click(SECOND)).toMatchObject({ ok: true, request: { state: 'requested' } });
      expect(await click(SECOND)).toMatchObject({ code: 'repeat', ask: { users: [THIRD] } });
      expect(await click(THIRD)).toMatchObject({ ok: true, request: { state: 'approved' } });
      expect(actions().join(' ')).toBe(
        'request.created attempt.refused request.agreed attempt.refused request.approved',
      );
    });

    test('is made once and approved once, however many click', async () => {
      const { deps, ask, actions } = await setUp();
      const made = await Promise.all(Array.from({ length: 10 }, () => ask()));
      expect(made.filter(({ ok }) => ok)).toHaveLength(1);
      const requestId = made[0].request!.id;
      await Promise.all([SECOND, SECOND, THIRD, THIRD].map((actorId) => approve(deps, { actorId, requestId })));
      expect(actions().filter((action) => action !== 'attempt.refused')).toEqual([
        'request.created',
        'request.approved',
      ]);
    });

    test('cannot be made, approved or rejected with no role, and each try is recorded', async () => {
      const { store, deps, ask, asked } = await setUp();
      expect(await ask({ actorId: NO_ROLE })).toMatchObject({ code: 'denied', ask: { users: [FIRST, SECOND, THIRD] } });
      const request = await asked();
      expect(await approve(deps, { actorId: NO_ROLE, requestId: request.id })).toMatchObject({ code: 'denied' });
      expect(await reject(deps, { actorId: NO_ROLE, requestId: request.id })).toMatchObject({ code: 'denied' });
      expect(await authorize(deps, NO_ROLE, { act: 'silence', namespaces: ['shop'] })).toMatchObject({ ok: false });
      expect(await requestsOfIncident(store.db, 'i1')).toEqual([request]);
      const denied = store.audited.filter(
        ({ action, actor }) => action === 'permission.denied' && actor?.id === NO_ROLE,
      );
      expect(denied.flatMap(({ objects }) => objects)).toEqual([...Array(3).fill('Node/worker-2'), 'Namespace/shop']);
    });

    test('needs a vouch when its plan has one', async () => {
      const { store, ask, asked } = await setUp();
      const vouch = { statement: 'worker-2 is powered off', name: 'worker-2', howToCheck: 'Look at its BMC.' };
      const plan = planFor('worker-2', { vouch });
      expect(await ask({ plan })).toMatchObject({ code: 'not-vouched' });
      expect(await ask({ plan, vouched: ' \n' })).toMatchObject({ code: 'not-vouched' });
      expect(await asked({ plan, vouched: 'BMC says off' })).toMatchObject({ vouched: 'BMC says off' });
      expect(store.audited.at(-1)?.details).toMatchObject({ vouch, vouched: 'BMC says off' });
    });

    test('keeps others off its target and its objects until it ends', async () => {
      const { store, deps, ask, asked } = await setUp();
      const steps = Array.from({ length: 2000 }, (_, index) => deletePod(`job-${index}`));
      const first = await asked({ plan: planFor('worker-2', { steps }) });
      const overlapping = planFor('worker-3', { steps: [deletePod('job-1999')] });
      expect(await ask()).toMatchObject({ code: 'busy', request: { id: first.id } });
      expect(await ask({ plan: overlapping })).toMatchObject({ code: 'busy', ask: { users: [] } });
      expect(await ask({ actorId: SECOND })).toMatchObject({ code: 'busy', ask: { users: [FIRST] } });
      const elsewhere = await asked({ cluster: 'staging' });
      const collide = ({ db }) =>
        db.updateTable('requests').set({ cluster: 'prod' }).where('id', '=', elsewhere.id).execute();
      await expect(store.transaction(collide)).rejects.toThrow(/unique/i);
      await reject(deps, { actorId: SECOND, requestId: first.id });
      expect(await ask({ plan: overlapping })).toMatchObject({ ok: true });
      expect(await ask()).toMatchObject({ ok: true });
    });

    test.each([
      [{}, { runner: 'terminal:1' }],
      [{ runner: 'terminal:1' }, {}],
    ])('keeps others off its object where a terminal has another name for the cluster', async (first, second) => {
      const { ask, asked } = await setUp();
      const { id } = await asked(first);
      expect(await ask({ ...second, cluster: 'my-context' })).toMatchObject({ code: 'busy', request: { id } });
    });

    test('can be withdrawn by a requester who has lost their role', async () => {
      const { store, deps, asked } = await setUp();
      const { id: requestId } = await asked({ needed: 1 });
      expect(await reject({ store, authorizer: gateOf([]) }, { actorId: FIRST, requestId })).toMatchObject({
        request: { state: 'rejected', rejectedBy: { id: FIRST } },
      });
      expect(await latestMessage(store.db, 'outcome', requestId)).toBeDefined();
      expect(await approve(deps, { actorId: SECOND, requestId })).toMatchObject({
        reason: 'This request has already ended. first on-call withdrew it. Nothing was changed.',
      });
    });

    test('that is not on record gets an answer', async () => {
      const { deps } = await setUp();
      expect(await approve(deps, { actorId: FIRST, requestId: 'no\0such' })).toMatchObject({ code: 'unknown' });
    });

    test('expires at the click, though no timer ran', async () => {
      const { store, deps, asked, actions } = await setUp();
      const { id: requestId } = await asked();
      store.advance(REQUEST_LIFE);
      expect(await approve(deps, { actorId: SECOND, requestId })).toMatchObject({ code: 'too-late' });
      expect(actions()).toEqual(['request.created', 'request.expired', 'attempt.refused']);
    });

    test('expires once, and not early', async () => {
      const { store, asked } = await setUp();
      await asked();
      store.advance(REQUEST_LIFE - 60_000);
      expect(await expireRequests(store)).toEqual([]);
      store.advance(60_000);
      const expired = await Promise.all([expireRequests(store), expireRequests(store)]);
      expect(expired.flat()).toMatchObject([{ state: 'expired' }]);
    });
  });

  describe('breaking glass', () => {
    test('takes a role that has it, and a reason, and is flagged', async () => {
      const { store, deps, asked } = await setUp([role(), role({ name: 'night', users: [FIRST], breakGlass: true })]);
      const click = { actorId: FIRST, requestId: (await asked()).id };
      expect(await approve(deps, { ...click, breakGlass: '  ' })).toMatchObject({ code: 'no-reason' });
      expect(await approve(deps, { ...click, breakGlass: 'Alone' })).toMatchObject({
        request: { state: 'approved', breakGlass: 'Alone' },
      });
      expect(store.audited.at(-1)).toMatchObject({
        action: 'request.break-glass',
        why: 'Alone',
        actor: { role: 'night' },
      });
    });

    test('works on a request that nobody answered, for its requester only', async () => {
      const { store, deps, asked } = await setUp([role({ breakGlass: true })]);
      const { id: requestId } = await asked({ needed: 3 });
      const click = { requestId, breakGlass: 'Nobody answers' };
      expect(await approve({ store, authorizer: gateOf() }, { ...click, actorId: FIRST })).toMatchObject({
        code: 'denied',
      });
      expect(await approve(deps, { ...click, actorId: SECOND })).toMatchObject({ request: { state: 'requested' } });
      expect(await approve(deps, { ...click, actorId: FIRST })).toMatchObject({
        request: { state: 'approved', breakGlass: 'Nobody answers' },
      });
    });
  });

  describe('a pause', () => {
    const roles = [role({ users: [FIRST, SECOND] }), role({ name: 'shop', users: [THIRD], namespaces: ['shop'] })];

    test('stops requests and approvals, and says who and why', async () => {
      const { deps, ask, asked, actions } = await setUp(roles);
      const { id: requestId } = await asked();
      expect(await pause(deps, { actorId: NO_ROLE })).toMatchObject({ code: 'denied' });
      expect(await pause(deps, { actorId: THIRD, why: 'etcd restore' })).toMatchObject({ changed: true });
      expect(await pause(deps, { actorId: THIRD })).toMatchObject({ changed: false });
      const refusal = { code: 'paused', reason: expect.stringContaining('third on-call (etcd restore)') };
      expect(await ask({ plan: planFor('worker-3') })).toMatchObject(refusal);
      expect(await approve(deps, { actorId: SECOND, requestId })).toMatchObject(refusal);
      const inShop = { actorId: THIRD, plan: planFor('web', { namespaces: ['shop'] }) };
      expect(await ask(inShop)).toMatchObject({ ...refusal, ask: { users: [] } });
      expect(await resume(deps, { actorId: FIRST })).toEqual({ ok: true, changed: true, pauses: [] });
      expect(await approve(deps, { actorId: SECOND, requestId })).toMatchObject({ ok: true });
      expect(actions().filter((action) => action.startsWith('fixes.'))).toEqual(['fixes.paused', 'fixes.resumed']);
    });

    test('is lifted by a narrow role only if it is their own', async () => {
      const { store, deps } = await setUp(roles);
      await pause(deps, { actorId: FIRST });
      await pause(deps, { actorId: THIRD });
      expect(await resume(deps, { actorId: THIRD })).toMatchObject({ changed: true });
      expect(await resume(deps, { actorId: THIRD })).toMatchObject({ code: 'denied', ask: { users: [FIRST, SECOND] } });
      expect(await readPauses(store.db)).toMatchObject([{ by: { id: FIRST } }]);
    });
  });

  describe('a run', () => {
    test('is claimed once, oldest first, and keeps its outcome', async () => {
      const { store, deps, asked } = await setUp();
      const lease = (await acquireLease(store, 'prod', 'a'))!;
      await asked({ plan: planFor('unapproved') });
      await asked({ needed: 1, cluster: 'staging' });
      const first = await asked({ needed: 1 });
      store.advance(1000);
      const second = await asked({ needed: 1, plan: planFor('worker-3') });
      const claims = await Promise.all([claimNext(store, lease, 'prod'), claimNext(store, lease, 'prod')]);
      expect(claims).toMatchObject([first, second].map(({ id }) => ({ id, state: 'running' })));

      await store.transaction((tx) => noteProgress(tx, first, { written: 1 }));
      expect(await reject(deps, { actorId: FIRST, requestId: first.id })).toMatchObject({ code: 'too-late' });
      expect(await runningRequests(store.db, 'prod')).toMatchObject([{ id: first.id, written: 1 }, { id: second.id }]);
      const finish = () => store.transaction((tx) => finishRun(tx, first, { state: 'succeeded', outcome: 'Drained.' }));
      const ended = await finish();
      await expect(finish()).rejects.toThrow('no longer running');
      expect(ended).toMatchObject({ written: 1, outcome: 'Drained.' });

      expect(await claimNext(store, lease, 'prod')).toBeUndefined();
      await store.transaction((tx) => finishRun(tx, second, { state: 'refused', outcome: 'It came back.' }));
      expect(await recentRuns(store.db, 'prod', 0)).toEqual([ended]);
      expect(await recentRuns(store.db, 'prod', await store.now())).toEqual([]);
    });

    test('is claimed only by its runner, and needs no incident', async () => {
      const { store, asked } = await setUp();
      const { id } = await asked({ needed: 1, runner: 'terminal:one', incidentId: undefined });
      const claim = async (name) => claimNext(store, (await acquireLease(store, name, 'a'))!, 'prod');
      expect(await claim('prod')).toBeUndefined();
      expect(await claim('terminal:two')).toBeUndefined();
      expect(await claim('terminal:one')).toMatchObject({ id, state: 'running', incidentId: undefined });
      expect(await runningRequests(store.db, 'prod')).toEqual([]);
      await store.transaction((tx) => prune(tx, 0));
      expect(await latestMessage(store.db, 'request', id)).toMatchObject({ incident_id: null });
    });

    test('ends when nothing leads its cluster any more, but not during a failover', async () => {
      const { store, asked } = await setUp();
      const { id } = await asked({ needed: 1 });
      await claimNext(store, (await acquireLease(store, 'prod', 'a'))!, 'prod');
      const after = async (time) => {
        store.advance(time);
        await store.transaction((tx) => reportUnwatched(tx, []));
        return readRequest(store.db, id);
      };
      expect(await after(2 * MINUTE)).toMatchObject({ state: 'running' });
      expect(await after(4 * MINUTE)).toMatchObject({
        state: 'interrupted',
        outcome: expect.stringContaining('may have been written'),
      });
    });

    test('never starts on a stale approval, or with a lost lease', async () => {
      const { store, asked } = await setUp();
      const lost = (await acquireLease(store, 'prod', 'a'))!;
      await releaseLease(store, lost);
      const { id } = await asked({ needed: 1 });
      await expect(claimNext(store, lost, 'prod')).rejects.toThrow(LeaseLost);
      store.advance(REQUEST_LIFE);
      expect(await claimNext(store, (await acquireLease(store, 'prod', 'b'))!, 'prod')).toBeUndefined();
      expect(await readRequest(store.db, id)).toMatchObject({ state: 'expired' });
    });
  });
});
