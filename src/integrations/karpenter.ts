import { index } from '../cluster/kind.ts';
import { customKind, defineKind } from '../cluster/kinds.ts';
import { type MachineRecord, readMachine } from '../cluster/records/machines.ts';
import { readRequirement } from '../cluster/records/selectors.ts';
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

const NodePool = customKind<MachineRecord>('NodePool', 'nodepools.karpenter.sh', readMachine, { namespaced: false });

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
