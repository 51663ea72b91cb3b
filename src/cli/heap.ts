import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

// V8 sizes its heap by the machine's memory, and fixes the limits before any of our code runs. The settings here are
// read afresh each time, so they work on Node 20 and 24 with no flag on the command line.

const MIB = 2 ** 20;
/** Of each half of the young generation. Node 24's 64 MiB is no faster. */
const MAX_YOUNG = 16 * MIB;
/** A command lets its old generation grow to this before it collects. */
const SMALL_HEAP = 256 * MIB;

/** For a command that soon ends. Nearly all that reaches its old generation stays in use, so collecting is in vain. */
export function tuneHeapForSpeed(): void {
  tune((old) => ({ young: MAX_YOUNG, garbagePercent: Math.max(50, Math.floor(100 * (SMALL_HEAP / old - 1))) }));
}

/** For a pod, which is killed for its peak. Call it before loading the rest of the code, which would grow the heap. */
export function tuneHeapForSize(): void {
  // Optimizing undici's HTTP parser takes 40 MB for a moment, and Slack's answers are small.
  setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
  // The first load would teach V8 to put each record in the old generation, though most updates are dropped at once.
  setFlagsFromString('--no-allocation-site-pretenuring');
  tune((old) => ({ young: Math.min(MAX_YOUNG / 2, old / 32), garbagePercent: 10 }));
}

interface Limits {
  readonly young: number;
  /** Of the live data. On a large machine V8 would wait for 300. */
  readonly garbagePercent: number;
}

function tune(limitsFor: (oldGeneration: number) => Limits): void {
  // With the default of 920, the compiler inlines the readers of fields everywhere, and takes a fifth of a scan's CPU time.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=300');
  let current = '';
  const check = (): void => {
    const spaces = getHeapSpaceStatistics();
    const [young, old] = ['new_space', 'old_space'].map((name) => spaces.find((space) => space.space_name === name));
    if (!young || !old) return;
    const limits = limitsFor(old.space_used_size);
    // V8 shrinks it in quiet times, and then it must be free to grow again.
    const growth = Math.max(1, Math.floor(limits.young / (young.space_used_size + young.space_available_size)));
    const flags = `--semi-space-growth-factor=${growth} --heap-growing-percent=${limits.garbagePercent}`;
    if (flags !== current) setFlagsFromString(flags);
    current = flags;
  };
  check();
  new PerformanceObserver(check).observe({ type: 'gc' });
}
