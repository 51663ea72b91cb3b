import { Lease } from '../cluster/kinds.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import { ifFound } from '../cluster/view.ts';
import { askIntegrations, type Context } from './context.ts';
import { SHUTDOWN_TAINT } from './down-nodes.ts';
import type { PowerOffReport } from './hooks.ts';
import { isReady, readiness, readinessSince } from './nodes.ts';

const UNREACHABLE_TAINT = 'node.kubernetes.io/unreachable';

/** A report in the cluster that a node's machine is off, and that is newer than the node's last heartbeat. */
export function proofOfPowerOff(context: Context, node: NodeRecord): PowerOffReport | undefined {
  if (readiness(node) !== 'Unknown') return undefined;
  const heartbeat = ifFound(context.view.get(Lease, node.name, Lease.only))?.renewedAt ?? readinessSince(node);
  const ifNewer = (report: PowerOffReport | undefined): PowerOffReport | undefined =>
    report && heartbeat !== undefined && report.at >= heartbeat ? report : undefined;
  return (
    ifNewer(cloudReport(node)) ?? askIntegrations(context, (each) => ifNewer(each.reportsOff?.(context.view, node)))
  );
}

/**
 * Kubernetes gives the shutdown taint no time. Taints are appended, though, so one that follows the unreachable taint
 * was added after Ready turned Unknown. One that comes before it may be left from an earlier shutdown.
 */
function cloudReport(node: NodeRecord): PowerOffReport | undefined {
  const keys = node.taints.map(({ key }) => key);
  const position = keys.indexOf(SHUTDOWN_TAINT);
  if (position < 0) return undefined;
  const at =
    node.taints[position]?.addedAt ?? (position > keys.indexOf(UNREACHABLE_TAINT) ? readinessSince(node) : undefined);
  return at === undefined ? undefined : { by: 'its cloud provider', field: SHUTDOWN_TAINT, at };
}

/** Whether stuckbot powered the node off, and the node has not been back since. Someone may have started it, so it is no proof. */
export function wasLeftOff({ power }: Context, node: NodeRecord): boolean {
  const offAt = power?.poweredOff.get(node.uid);
  return offAt !== undefined && !isReady(node) && (readinessSince(node) ?? 0) <= offAt;
}
