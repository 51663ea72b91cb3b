import { record } from '../audit/log.ts';
import type { Step } from '../model/plan.ts';
import { formatRef } from '../model/ref.ts';
import type { FixRequest } from '../model/request.ts';
import type { Db, Tx } from '../store/store.ts';

/** Something that stuckbot wrote to a node. It may have been undone since. */
export interface NodeChange {
  readonly cluster: string;
  readonly name: string;
  readonly uid: string;
  /** A fence is `add-taint`. */
  readonly type: string;
  /** On the database's clock. */
  readonly at: number;
  readonly requestId: string;
}

/** Call it for every written step. It keeps the patches of nodes, for held nodes and the cordon budget. */
export async function recordNodeChange(tx: Tx, request: FixRequest, step: Step): Promise<void> {
  if (step.verb !== 'patch' || step.target.kind !== 'Node') return;
  const { id: requestId, cluster, incidentId, requester: actor } = request;
  const details = { name: step.target.name, uid: step.target.uid, type: step.change };
  const objects = [formatRef(step.target)];
  const about = { actor, cluster, incidentId, requestId, objects };
  const { seq } = await record(tx, { action: 'node.changed', ...about, outcome: step.text, details });
  await tx.db
    .insertInto('node_changes')
    .values({ seq, cluster, ...details, at: tx.now, request_id: requestId })
    .execute();
}

/** Oldest first. */
export function nodeChanges(db: Db, filter: { cluster?: string; since?: number } = {}): Promise<NodeChange[]> {
  const changes = db
    .selectFrom('node_changes')
    .select(['cluster', 'name', 'uid', 'type', 'at', 'request_id as requestId'])
    .where('at', '>=', filter.since ?? 0)
    .orderBy('seq');
  return (filter.cluster === undefined ? changes : changes.where('cluster', '=', filter.cluster)).execute();
}
