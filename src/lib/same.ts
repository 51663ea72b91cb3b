type Data = Readonly<Record<string, unknown>>;

/**
 * Compares what JSON could hold, several times faster than `isDeepStrictEqual`. The order of keys counts, since it shows
 * when the value is printed.
 */
export function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a) || Array.isArray(b))
    return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  const keys = Object.keys(b);
  let at = 0;
  for (const key in a) if (key !== keys[at++] || !isSame((a as Data)[key], (b as Data)[key])) return false;
  return at === keys.length;
}
