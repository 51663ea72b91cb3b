import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { record } from '../../../src/audit/log.ts';
import { acquireLease, LEASE_LIFE, LeaseLost, releaseLease, renewLease } from '../../../src/store/leases.ts';
import { databases, startPostgres } from '../../support/postgres.ts';
import { testStore } from '../../support/stores.ts';

describe.each(databases(await startPostgres()))('a lease on $name', ({ newLocation }) => {
  test('has one holder, for as long as it is renewed', async () => {
    const store = await testStore(await newLocation());
    const other = await testStore(store.location);
    const tries = await Promise.all([acquireLease(store, 'prod', 'a'), acquireLease(other, 'prod', 'a')]);
    const held = tries.filter((lease) => lease !== undefined);
    expect(held).toHaveLength(1);
    store.advance(LEASE_LIFE);
    expect(await renewLease(store, held[0])).toBe(true);
    expect(await acquireLease(other, 'prod', 'b')).toBeUndefined();
    expect(await acquireLease(other, 'staging', 'b')).toBeDefined();
  });

  test('passes on when it lapses, and fences off its last holder, even one of the same name', async () => {
    const store = await testStore(await newLocation());
    const first = (await acquireLease(store, 'prod', 'a'))!;
    store.advance(LEASE_LIFE);
    const second = (await acquireLease(store, 'prod', 'a'))!;
    await expect(store.transaction((tx) => record(tx, { action: 'late' }), first)).rejects.toThrow(LeaseLost);
    expect(first.isHeld()).toBe(false);
    expect(await renewLease(store, first)).toBe(false);
    await releaseLease(store, first);
    await store.transaction((tx) => record(tx, { action: 'due' }), second);
    expect(store.audited).toMatchObject([{ seq: 1, action: 'due' }]);
  });

  test('can be taken at once when it is released', async () => {
    const store = await testStore(await newLocation());
    const first = (await acquireLease(store, 'prod', 'a'))!;
    await Promise.all([renewLease(store, first), releaseLease(store, first)]);
    expect(first.isHeld()).toBe(false);
    expect(await renewLease(store, first)).toBe(false);
    expect(await acquireLease(store, 'prod', 'b')).toMatchObject({ token: first.token + 1 });
  });

  test('is doubted by its holder before anyone else can take it', async () => {
    const store = await testStore(await newLocation());
    vi.useFakeTimers({ toFake: ['performance'] });
    onTestFinished(() => void vi.useRealTimers());
    const lease = (await acquireLease(store, 'prod', 'a'))!;
    expect(lease.isHeld()).toBe(true);
    vi.advanceTimersByTime(LEASE_LIFE - 1000);
    expect(lease.isHeld()).toBe(false);
    await renewLease(store, lease);
    expect(lease.isHeld()).toBe(true);
  });
});
