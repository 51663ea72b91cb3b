import type { View } from '../cluster/view.ts';
import type { Memory } from '../model/diagnosis.ts';

/** What scanners look at. */
export interface Scan {
  readonly view: View;
  /** By node, the recent times at which the bot saw it go NotReady. */
  readonly outages: Memory['outages'];
}

/** Works something out once for each scan, however many scanners ask. */
export function oncePerScan<T>(compute: (scan: Scan) => T): (scan: Scan) => T {
  const results = new WeakMap<Scan, T>();
  return (scan) => {
    if (!results.has(scan)) results.set(scan, compute(scan));
    return results.get(scan) as T;
  };
}

/** Like `oncePerScan`, for each record that is asked about. */
export function oncePerRecord<R extends object, T>(
  compute: (scan: Scan, record: R) => T,
): (scan: Scan, record: R) => T {
  const resultsOf = oncePerScan(() => new Map<R, T>());
  return (scan, record) => {
    const results = resultsOf(scan);
    if (!results.has(record)) results.set(record, compute(scan, record));
    return results.get(record) as T;
  };
}
