import { alertFiring } from '../diagnosis/alerts/alert-firing.ts';
import { controlPlaneDown } from '../diagnosis/cluster/control-plane-down.ts';
import { loadBalancerPending } from '../diagnosis/cluster/load-balancer-pending.ts';
import { namespaceDeleting } from '../diagnosis/cluster/namespace-deleting.ts';
import { objectDeleting } from '../diagnosis/cluster/object-deleting.ts';
import { stillWaiting } from '../diagnosis/cluster/still-waiting.ts';
import { webhookFailing } from '../diagnosis/cluster/webhook-failing.ts';
import type { Scanner } from '../diagnosis/engine/scanner.ts';
import { drainBlocked } from '../diagnosis/nodes/drain-blocked.ts';
import { machineDeleting } from '../diagnosis/nodes/machine-deleting.ts';
import { massOutage } from '../diagnosis/nodes/mass-outage.ts';
import { networkFailing } from '../diagnosis/nodes/network-failing.ts';
import { nodeDeleting } from '../diagnosis/nodes/node-deleting.ts';
import { nodeDown } from '../diagnosis/nodes/node-down.ts';
import { nodeFlapping } from '../diagnosis/nodes/node-flapping.ts';
import { nodeLeftCordoned } from '../diagnosis/nodes/node-left-cordoned.ts';
import { nodeLeftTainted } from '../diagnosis/nodes/node-left-tainted.ts';
import { nodeNotArriving } from '../diagnosis/nodes/node-not-arriving.ts';
import { nodePressure } from '../diagnosis/nodes/node-pressure.ts';
import { nodeUnhealthy } from '../diagnosis/nodes/node-unhealthy.ts';
import { nodeUpdateStuck } from '../diagnosis/nodes/node-update-stuck.ts';
import { configMissing } from '../diagnosis/pods/config-missing.ts';
import { evictedPods } from '../diagnosis/pods/evicted-pods.ts';
import { imagePullFailing } from '../diagnosis/pods/image-pull-failing.ts';
import { podDeleting } from '../diagnosis/pods/pod-deleting.ts';
import { podUnschedulable } from '../diagnosis/pods/pod-unschedulable.ts';
import { slowStart } from '../diagnosis/pods/slow-start.ts';
import { attachFailing } from '../diagnosis/volumes/attach-failing.ts';
import { attachmentOrphaned } from '../diagnosis/volumes/attachment-orphaned.ts';
import { backendUnhealthy } from '../diagnosis/volumes/backend-unhealthy.ts';
import { claimDeleting } from '../diagnosis/volumes/claim-deleting.ts';
import { claimLost } from '../diagnosis/volumes/claim-lost.ts';
import { claimMissing } from '../diagnosis/volumes/claim-missing.ts';
import { claimPending } from '../diagnosis/volumes/claim-pending.ts';
import { detachFailing } from '../diagnosis/volumes/detach-failing.ts';
import { driverDown } from '../diagnosis/volumes/driver-down.ts';
import { mountFailing } from '../diagnosis/volumes/mount-failing.ts';
import { resizeStuck } from '../diagnosis/volumes/resize-stuck.ts';
import { snapshotStuck } from '../diagnosis/volumes/snapshot-stuck.ts';
import { volumeContended } from '../diagnosis/volumes/volume-contended.ts';
import { volumeDeleting } from '../diagnosis/volumes/volume-deleting.ts';
import { volumeFull } from '../diagnosis/volumes/volume-full.ts';
import { volumeUnschedulable } from '../diagnosis/volumes/volume-unschedulable.ts';
import { cronJobBlocked } from '../diagnosis/workloads/cronjob-blocked.ts';
import { podsRefused } from '../diagnosis/workloads/pods-refused.ts';
import { rolloutStalled } from '../diagnosis/workloads/rollout-stalled.ts';
import { workloadFailing } from '../diagnosis/workloads/workload-failing.ts';

/** Where one object or one Node fits two types, the earlier in this list wins. */
export const SCANNERS: readonly Scanner[] = [
  massOutage,
  nodeDown,
  attachmentOrphaned,
  detachFailing,
  volumeContended,
  attachFailing,
  claimLost,
  claimPending,
  volumeUnschedulable,
  mountFailing,
  drainBlocked,
  machineDeleting,
  nodeDeleting,
  nodeFlapping,
  nodePressure,
  nodeUnhealthy,
  // It comes before the others that break circles, since a bypass opens any circle that it is on.
  webhookFailing,
  networkFailing,
  nodeNotArriving,
  nodeUpdateStuck,
  nodeLeftCordoned,
  nodeLeftTainted,
  driverDown,
  backendUnhealthy,
  claimMissing,
  claimDeleting,
  volumeFull,
  volumeDeleting,
  snapshotStuck,
  resizeStuck,
  podDeleting,
  evictedPods,
  podsRefused,
  podUnschedulable,
  configMissing,
  slowStart,
  imagePullFailing,
  rolloutStalled,
  cronJobBlocked,
  controlPlaneDown,
  loadBalancerPending,
  namespaceDeleting,
  objectDeleting,
  workloadFailing,
  stillWaiting,
  alertFiring,
];

export const INCIDENT_TYPES: string[] = SCANNERS.map(({ type }) => type);
