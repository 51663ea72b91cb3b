import { index } from '../cluster/kind.ts';
import { customKind, defineKind } from '../cluster/kinds.ts';
import { type MachineRecord, readMachine } from '../cluster/records/machines.ts';
import { conditionOf } from '../cluster/records/meta.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import { readResources, type Resources } from '../cluster/records/pod-placement.ts';
import { readRequirement } from '../cluster/records/selectors.ts';
import { ifFound, type View } from '../cluster/view.ts';
import { startupTaint } from '../facts/temporary-taints.ts';
import { nodeFinalizer } from '../remediations/finalizers.ts';
import type { Integration } from './integration.ts';

const DO_NOT_DISRUPT = ['karpenter.sh/do-not-disrupt', 'karpenter.sh/do-not-evict'];

const NodeClaim = defineKind<MachineRecord>(
  'NodeClaim',
  'nodeclaims.karpenter.sh',
  (object) => ({ ...readMachine(object), requirements: object.at('spec').each('requirements', readRequirement) }),
  {
    custom: true,
    namespaced: false,
  },
);

interface NodePoolRecord extends MachineRecord {
  readonly limits: Resources;
  /** What its nodes add up to. */
  readonly used: Resources;
}

const NodePool = customKind<NodePoolRecord>(
  'NodePool',
  'nodepools.karpenter.sh',
  (object) => ({
    ...readMachine(object),
    limits: readResources(object.at('spec'), 'limits'),
    used: readResources(object.at('status'), 'resources'),
  }),
  { namespaced: false },
);

/** A drained node still counts against its pool's limits. */
function canAddNodeLike(view: View, { labels, allocatable }: NodeRecord): boolean {
  const name = labels['karpenter.sh/nodepool'];
  const pool = name && ifFound(view.get(NodePool, name));
  if (!pool || pool.deletedAt !== undefined || conditionOf(pool, 'Ready')?.status === 'False') return false;
  return Object.entries(pool.limits).every(
    ([resource, limit]) =>
      (pool.used[resource] ?? 0) + (resource === 'nodes' ? 1 : (allocatable[resource] ?? 0)) <= limit,
  );
}

export const karpenter: Integration = {
  name: 'Karpenter',
  annotations: { Pod: DO_NOT_DISRUPT },
  machines: [
    {
      kind: NodeClaim,
      byNode: index(NodeClaim, ({ nodeName }) => nodeName),
      namedBy: ({ owner }) => (owner?.kind === NodeClaim.name ? { name: owner.name } : undefined),
      advice: "Read Karpenter's log for it, and check in the provider's console whether the instance still exists.",
    },
  ],
  removalTaints: ['karpenter.sh/disrupted', 'karpenter.sh/disruption'],
  leavesTolerantPods: true,
  kinds: [NodePool],
  nodePools: NodePool,
  canAddNodeLike,
  temporaryTaints: [startupTaint('karpenter.sh/unregistered', 'Karpenter')],
  doNotDisrupt: DO_NOT_DISRUPT,
  finalizers: [
    {
      name: 'karpenter.sh/termination',
      does: () => 'drains the node and terminates its instance',
    },
  ],
  removableFinalizers: [nodeFinalizer('karpenter.sh/termination', [NodeClaim.name])],
};
