import { HOUR } from '../model/duration.ts';
import type { Integration } from './integration.ts';

const TAINT = 'ToBeDeletedByClusterAutoscaler';

export const clusterAutoscaler: Integration = {
  name: 'the cluster autoscaler',
  removalTaints: [TAINT],
  temporaryTaints: [
    {
      key: TAINT,
      after: HOUR,
      title: 'is marked for removal by the cluster autoscaler, but stays',
      meaning: 'The cluster autoscaler began to remove the node, and has neither finished nor cancelled that.',
      advice: "Read the autoscaler's log for this node. It clears its own stale taints when it restarts.",
      harm: 'Do not remove the taint by hand: pods would land on a machine that the autoscaler may still terminate.',
    },
  ],
};
