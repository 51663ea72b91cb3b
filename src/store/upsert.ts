import { type RawBuilder, sql } from 'kysely';

/** For `doUpdateSet`: takes the columns that these rows have, all the same ones, from the row that was to be inserted. */
export function fromExcluded([row = {}]: readonly object[]): Record<string, RawBuilder<never>> {
  return Object.fromEntries(Object.keys(row).map((column) => [column, sql.ref<never>(`excluded.${column}`)]));
}
