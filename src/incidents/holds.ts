import type { Hold } from '../model/timeline.ts';
import { nodeChanges } from '../requests/node-changes.ts';
import type { Db } from '../store/store.ts';
import { readHeldNodes } from './clusters.ts';

const WAYS = [
  { how: 'fenced', done: 'add-taint', undone: 'remove-taint' },
  { how: 'cordoned', done: 'cordon', undone: 'uncordon' },
] as const;

/** Nodes that stuckbot fenced or cordoned, and that still were at the last scan. */
export async function readHolds(db: Db): Promise<Hold[]> {
  const held = await readHeldNodes(db);
  const changes = held.length > 0 ? await nodeChanges(db) : [];
  return held.flatMap((node) =>
    WAYS.flatMap(({ how, done, undone }): Hold[] => {
      const last = changes.findLast(
        ({ cluster, uid, type }) => uid === node.uid && cluster === node.cluster && (type === done || type === undone),
      );
      return node[how] && last?.type === done
        ? [{ cluster: node.cluster, node: node.name, how, since: last.at, ready: node.ready }]
        : [];
    }),
  );
}
