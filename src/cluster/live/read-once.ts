import { Failure } from '../../model/failure.ts';
import type { Kind } from '../kind.ts';
import { Snapshot } from '../snapshot.ts';
import type { View } from '../view.ts';
import type { ApiClient } from './client.ts';
import { type OnOdd, readKind } from './list.ts';
import { reach } from './reach.ts';

/** Lists every kind, side by side. A kind that fails is unread; a Failure means that nothing could be read. */
export async function readOnce(client: ApiClient, kinds: readonly Kind[], onOdd?: OnOdd): Promise<View> {
  await reach(client);
  const readings = await Promise.all(
    kinds.map(async (kind) => [kind, await readKind(client, kind, { onOdd })] as const),
  );
  const view = new Snapshot(readings, client.now());
  if (readings.some(([, { state }]) => state === 'read')) return view;
  const reason = view.unread()[0]?.reason ?? '';
  if (!reason.startsWith('forbidden')) throw new Failure(reason);
  throw new Failure(
    `Nothing may be read with ${client.origin} (${reason}). Bind it to a ClusterRole that may get, list and watch nodes, pods and volumes.`,
  );
}
