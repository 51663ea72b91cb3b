import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { ServerClock } from '../../../src/cluster/live/clock.ts';

describe("the API server's clock", () => {
  beforeEach(() => void vi.useFakeTimers({ toFake: ['Date', 'performance'] }));
  afterEach(() => void vi.useRealTimers());

  const trips = fc.array(fc.tuple(fc.nat(5000), fc.nat(5000)), { minLength: 1 });
  const exchange = (clock: ServerClock, skew: number, [there, back]: [number, number]) => {
    const sentAt = performance.now();
    vi.advanceTimersByTime(there);
    const header = new Date(Date.now() + skew).toUTCString();
    vi.advanceTimersByTime(back);
    clock.observe(header, sentAt);
  };

  it('is exactly ours while they agree, however slow the answers', () => {
    const property = fc.property(trips, (all) => {
      const clock = new ServerClock();
      for (const trip of all) {
        exchange(clock, 0, trip);
        expect(clock.now()).toBe(Date.now());
      }
    });
    fc.assert(property, { seed: 1 });
  });

  it.each([600_000, -600_000])('follows a server that is %i ms off, and then stays put', (skew) => {
    const property = fc.property(trips, (all) => {
      const clock = new ServerClock();
      exchange(clock, skew, [10, 10]);
      const offset = clock.now() - Date.now();
      expect(Math.abs(offset - skew)).toBeLessThan(600);
      for (const trip of all) exchange(clock, skew, trip);
      expect(clock.now() - Date.now()).toBe(offset);
    });
    fc.assert(property, { seed: 1 });
  });

  it('is moved neither by a step of our own clock, nor by a header that is no date', () => {
    const clock = new ServerClock();
    const before = clock.now();
    vi.setSystemTime(Date.now() + 600_000);
    clock.observe('soon', performance.now());
    expect(clock.now()).toBe(before);
  });
});
