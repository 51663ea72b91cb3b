import { record } from '../audit/log.ts';
import { readEntries } from '../audit/read.ts';
import type { Change, Step } from '../model/plan.ts';
import { formatRef } from '../model/ref.ts';
import type { FixRequest } from '../model/request.ts';
import type { Db, Tx } from '../store/store.ts';

const ACTION = 'node.changed';

/** Something that stuckbot wrote to a node. It may have been undone since. */
export interface NodeChange {
  readonly cluster: string;
  readonly name: string;
  readonly uid: string;
  /** A fence is `add-taint`. */
  readonly type: Change['type'];
  /** On the database's clock. */
  readonly at: number;
  readonly requestId: string;
}

/** Call it for every written step. Those on nodes get an entry of their own, which is quick to find among the rest. */
export async function recordNodeChange(tx: Tx, request: FixRequest, step: Step): Promise<void> {
  if (step.verb !== 'patch' || step.target.kind !== 'Node') return;
  const { id: requestId, cluster, incidentId, requester: actor } = request;
  const details = { name: step.target.name, uid: step.target.uid, type: step.change.type };
  const objects = [formatRef(step.target)];
  await record(tx, { action: ACTION, actor, cluster, incidentId, requestId, objects, outcome: step.text, details });
}

/** Oldest first. */
export async function nodeChanges(db: Db, filter: { cluster?: string; since?: number } = {}): Promise<NodeChange[]> {
  const changes: NodeChange[] = [];
  for await (const { cluster = '', requestId = '', at, details } of readEntries(db, { ...filter, action: ACTION })) {
    const { name, uid, type } = details as Pick<NodeChange, 'name' | 'uid' | 'type'>;
    changes.push({ cluster, name, uid, type, at: Date.parse(at), requestId });
  }
  return changes;
}
