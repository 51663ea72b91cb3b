import { Failure } from '../../model/failure.ts';
import type { Kind } from '../kind.ts';
import { type Reading, Snapshot } from '../snapshot.ts';
import type { View } from '../view.ts';
import type { ApiClient } from './client.ts';
import { readDeletionBlockers, readGroup } from './generic-kinds.ts';
import { type OnSkipped, readKind } from './list.ts';
import { checkConnection } from './check-connection.ts';

/**
 * Lists `kinds` and those of `groups` side by side, and then whatever blocks a deletion. A kind that fails is unread; a
 * Failure means that nothing could be read.
 */
export async function readOnce(
  client: ApiClient,
  kinds: readonly Kind[],
  onSkipped?: OnSkipped,
  groups: readonly string[] = [],
): Promise<View> {
  await checkConnection(client);
  const read = (kind: Kind): Promise<Reading> => readKind(client, kind, { onSkipped });
  const parts = await Promise.all([
    Promise.all(kinds.map(async (kind) => [kind, await read(kind)] as const)),
    ...groups.map((group) => readGroup(client, group, kinds, read)),
  ]);
  const readings = parts.flat();
  const view = new Snapshot(readings, client.now());
  if (readings.some(([, reading]) => reading?.state === 'read'))
    return new Snapshot([...readings, ...(await readDeletionBlockers(client, view, { onSkipped }))], client.now());
  const reason = view.unread()[0]?.reason ?? '';
  if (!reason.startsWith('forbidden')) throw new Failure(reason);
  throw new Failure(
    `Nothing may be read with ${client.origin} (${reason}). Bind it to a ClusterRole that may get, list and watch nodes, pods and volumes.`,
  );
}
