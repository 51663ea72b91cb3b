import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

// V8 sizes its heap by the machine's memory, and fixes the limits before any of our code runs. The two settings here
// are read afresh at each collection, so they work on Node 20 and 24 with no flag on the command line.

/** Each half of the young generation doubles until it is past this, at 16 MiB. Node 24's 64 MiB is no faster. */
const ENOUGH_YOUNG = 12 * 2 ** 20;

/** For a command that soon ends. Any tighter would cost time and save no more memory. */
export function tuneHeapForSpeed(): void {
  limitYoungGeneration(() => ENOUGH_YOUNG);
  limitGarbage(50);
}

/** For a pod, which is killed for its peak. Call it before loading the rest of the code, which would grow the heap. */
export function tuneHeapForSize(): void {
  limitYoungGeneration((oldGeneration) => Math.min(ENOUGH_YOUNG, oldGeneration / 32));
  limitGarbage(15);
}

function limitYoungGeneration(enough: (oldGeneration: number) => number): void {
  let wasFull = false;
  const check = (): void => {
    const spaces = getHeapSpaceStatistics();
    const [young, old] = ['new_space', 'old_space'].map((name) => spaces.find((space) => space.space_name === name));
    if (!young || !old) return;
    const isFull = young.space_used_size + young.space_available_size > enough(old.space_used_size);
    // V8 shrinks it in quiet times, and then it must be free to grow again.
    if (isFull !== wasFull) setFlagsFromString(`--semi-space-growth-factor=${isFull ? 1 : 2}`);
    wasFull = isFull;
  };
  check();
  new PerformanceObserver(check).observe({ type: 'gc' });
}

/** On a large machine, garbage would grow to three times the live data before it is collected. */
function limitGarbage(percentOfLiveData: number): void {
  setFlagsFromString(`--heap-growing-percent=${percentOfLiveData}`);
}
