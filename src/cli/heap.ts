import { setFlagsFromString } from 'node:v8';

/**
 * V8 sizes its heap by the machine's memory: on a large one, garbage grows to three times the live data before it is
 * collected. Unlike the heap's limits, this setting is read at each collection, so it works after start-up.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=25');
}
