import { Lease } from '../cluster/kinds.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import { ifFound } from '../cluster/view.ts';
import type { Confirmation } from '../model/plan.ts';
import type { PlanContext } from './hooks.ts';
import { howToCheck } from './how-to-check.ts';

export const LEASES = 'kube-node-lease';

/** A person's word about the machine behind a node. The node's next heartbeat voids it. */
export function machineConfirmation(
  context: PlanContext,
  { name, providerId }: NodeRecord,
  statement: string,
): Confirmation {
  const lastSeen = ifFound(context.view.get(Lease, name, LEASES))?.renewedAt;
  return { statement, name, providerId, howToCheck: howToCheck(context, providerId), lastSeen };
}

/** For a node whose Machine or host is gone from the cluster, so that kubectl has nothing to show about it. */
export function removalConfirmation(context: PlanContext, node: NodeRecord): Confirmation {
  const asked = machineConfirmation(context, node, `the machine of ${node.name} is gone`);
  return asked.howToCheck.includes('\nkubectl ') ? { ...asked, howToCheck: howToCheck(context, undefined) } : asked;
}
