import { createHash } from 'node:crypto';
import type { Cluster } from '../cluster/cluster.ts';

/** An incident that people really had. Each has nodes and a namespace of its own, so that they can run together. */
export interface Scenario {
  readonly id: string;
  /** For a button. */
  readonly label: string;
  readonly story: string;
  /** The type of the incident that stuckbot should alert on. */
  readonly incident: string;
  /** Sets the scene and breaks it. Resolves once the cluster is stuck. */
  start(cluster: Cluster): Promise<void>;
  /** Whether the fix has had its effect. Absent where stuckbot has no fix. */
  recovered?(cluster: Cluster): Promise<boolean>;
}

export interface NodeScenario extends Scenario {
  /** The node that gets stuck. */
  readonly node: string;
}

/** Adds nodes that look like EC2 instances, and that `inPool` keeps a workload on. */
export async function addPool({ kubelets }: Cluster, pool: string, size: number): Promise<void> {
  const add = (name: string): Promise<void> =>
    kubelets.addNode(name, { labels: { pool }, providerID: `aws:///eu-west-1a/${instanceOf(name)}` });
  await Promise.all(Array.from({ length: size }, (_, index) => add(`${pool}-${index + 1}`)));
}

export function inPool(pool: string): object {
  return { nodeSelector: { pool } };
}

export function instanceOf(node: string): string {
  return `i-0${createHash('sha256').update(node).digest('hex').slice(0, 16)}`;
}
