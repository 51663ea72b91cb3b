/** Splits rows for a statement each, since both databases limit a statement's parameters to some tens of thousands. */
export function* batches<T>(items: Iterable<T>, size = 500): Generator<T[]> {
  const batch: T[] = [];
  for (const item of items) if (batch.push(item) === size) yield batch.splice(0);
  if (batch.length > 0) yield batch;
}
