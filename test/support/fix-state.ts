import type { Cluster } from '../../sandbox/cluster/cluster.ts';
import type { Ref } from '../../src/model/ref.ts';

export interface Stuck {
  subject: Ref;
  /** By the cluster's own account. */
  isFixed: () => Promise<boolean>;
}

/** A state in which a fix applies. Each has nodes and a namespace of its own, so that all can share one cluster. */
export interface FixState {
  name: string;
  fix: string;
  /** How much later than now the fix must be judged, for a guard about age. Give it to `tap`. */
  clockAhead?: number;
  setUp(cluster: Cluster): Promise<Stuck>;
}
