import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Credentials } from '../../../../../src/cluster/live/access/credentials.ts';

describe('keeping a credential', () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  const counting = (lifetime?: number) => {
    let issued = 0;
    return new Credentials(async () => ({ authorization: `${++issued}`, renewAt: lifetime && Date.now() + lifetime }));
  };

  it('renews it when its time has come, and not before', async () => {
    const credentials = counting(60_000);
    await credentials.current();
    vi.advanceTimersByTime(59_000);
    expect((await credentials.current()).authorization).toBe('1');
    vi.advanceTimersByTime(1000);
    expect((await credentials.current()).authorization).toBe('2');
  });

  it('renews at once on a refusal, but not in a tight loop', async () => {
    const credentials = counting();
    credentials.refused(await credentials.current());
    credentials.refused(await credentials.current());
    expect((await credentials.current()).authorization).toBe('2');
    vi.advanceTimersByTime(5000);
    expect((await credentials.current()).authorization).toBe('3');
  });

  it('ignores a late refusal of the one before', async () => {
    const credentials = counting();
    const old = await credentials.current();
    credentials.refused(old);
    await credentials.current();
    vi.advanceTimersByTime(5000);
    credentials.refused(old);
    vi.advanceTimersByTime(5000);
    expect((await credentials.current()).authorization).toBe('2');
  });

  it('tries again some time after a failure', async () => {
    const fetch = vi.fn().mockRejectedValueOnce(new Error('offline')).mockResolvedValue({ authorization: 'back' });
    const credentials = new Credentials(fetch);
    await expect(credentials.current()).rejects.toThrow('offline');
    await expect(credentials.current()).rejects.toThrow('offline');
    vi.advanceTimersByTime(5000);
    expect((await credentials.current()).authorization).toBe('back');
  });
});
