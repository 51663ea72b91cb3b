// Listings come in no particular order, so whatever picks from one or prints one sorts it first.

export function compareText(a = '', b = ''): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Earliest first, and unknown last. */
export function compareTimes(a = Number.MAX_SAFE_INTEGER, b = Number.MAX_SAFE_INTEGER): number {
  return a - b;
}

export function earliest(times: readonly (number | undefined)[]): number | undefined {
  return times.reduce((a, b) => (compareTimes(a, b) <= 0 ? a : b), undefined);
}

export function latest(times: readonly (number | undefined)[]): number | undefined {
  return times.reduce((a, b) => ((a ?? 0) >= (b ?? 0) ? a : b), undefined);
}

export function groupBy<T, K = string>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function distinct<T>(items: readonly (T | undefined)[]): T[] {
  return [...new Set(items)].filter((item) => item !== undefined);
}

/** Not frozen, since V8 optimizes no loop that has met a frozen array. */
export const NONE: readonly never[] = [];

/** As `filter`, but it makes no copy where all pass. */
export function where<T>(items: readonly T[], test: (item: T) => boolean): readonly T[] {
  return items.every(test) ? items : items.filter(test);
}

/** As `flatMap`, but several times faster, and with none of the spare room that a growing array keeps. */
export function gather<T, U>(items: readonly T[], read: (item: T) => readonly U[]): readonly U[] {
  const all: U[] = [];
  for (const item of items) for (const found of read(item)) all.push(found);
  return all.length === 0 ? NONE : all.slice();
}
