import type { NodeRecord } from '../cluster/records/index.ts';
import { ifFound, type View } from '../cluster/view.ts';
import type { Vouch } from '../model/plan.ts';
import { howToCheck } from './how-to-check.ts';

export const LEASES = 'kube-node-lease';

/** A person's word about the machine behind a node. The node's next heartbeat voids it. */
export function vouchForMachine(view: View, { name, providerId }: NodeRecord, statement: string): Vouch {
  const lastSeen = ifFound(view.get('Lease', name, LEASES))?.renewedAt;
  return { statement, name, providerId, howToCheck: howToCheck(providerId), lastSeen };
}
