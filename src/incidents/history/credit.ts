import type { Db } from '../../store/store.ts';
import type { RequestRow } from '../../store/tables.ts';
import type { SlimRow } from '../rows.ts';

/** The latest fix that may have been written while the incident was open: its own, or else one on its cause. */
export async function latestRun(
  db: Db,
  row: SlimRow,
): Promise<Pick<RequestRow, 'id' | 'fix' | 'requester' | 'written'> | undefined> {
  const unconfirmed = db.selectFrom('unconfirmed_writes').select('request_id');
  const latest = db
    .selectFrom('requests')
    .select(['id', 'fix', 'requester', 'written'])
    .where('started_at', '>=', row.opened_at)
    .where((eb) => eb.or([eb('written', '>', 0), eb('id', 'in', unconfirmed)]))
    .orderBy('started_at', 'desc');
  const onCause = db.selectFrom('run_objects').select('request_id').where('object', '=', row.cause.toLowerCase());
  return (
    (await latest.where('incident_id', '=', row.id).executeTakeFirst()) ??
    (await latest.where('cluster', '=', row.cluster).where('id', 'in', onCause).executeTakeFirst())
  );
}
