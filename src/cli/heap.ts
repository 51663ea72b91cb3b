import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

// V8 sizes its heap by the machine's memory, and fixes the limits before any of our code runs. The two settings here
// are read afresh at each collection, so they work on Node 20 and 24 with no flag on the command line.

/** Each half of the young generation doubles until it is past this, at 16 MiB. */
const ENOUGH_YOUNG = 12 * 2 ** 20;

/** Node 24 would let it grow to 128 MB, which is no faster than Node 20's 32 MB. */
export function limitYoungGeneration(): void {
  let wasFull = false;
  new PerformanceObserver(() => {
    const young = getHeapSpaceStatistics().find((space) => space.space_name === 'new_space');
    const isFull = young !== undefined && young.space_used_size + young.space_available_size > ENOUGH_YOUNG;
    // V8 shrinks it in quiet times, and then it must be free to grow again.
    if (isFull !== wasFull) setFlagsFromString(`--semi-space-growth-factor=${isFull ? 1 : 2}`);
    wasFull = isFull;
  }).observe({ type: 'gc' });
}

/** On a large machine, garbage would grow to three times the live data before it is collected. */
export function limitGarbage(percentOfLiveData: number): void {
  setFlagsFromString(`--heap-growing-percent=${percentOfLiveData}`);
}
