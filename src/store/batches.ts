/** Splits rows for a statement each, since both databases limit a statement's parameters to some tens of thousands. */
export function* batches<T>(items: readonly T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
