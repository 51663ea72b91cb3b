import { controlPlaneDown } from '../scanners/cluster/control-plane-down.ts';
import { loadBalancerPending } from '../scanners/cluster/load-balancer-pending.ts';
import { namespaceDeleting } from '../scanners/cluster/namespace-deleting.ts';
import { objectDeleting } from '../scanners/cluster/object-deleting.ts';
import { stillWaiting } from '../scanners/cluster/still-waiting.ts';
import { webhookFailing } from '../scanners/cluster/webhook-failing.ts';
import { drainBlocked } from '../scanners/nodes/drain-blocked.ts';
import { machineDeleting } from '../scanners/nodes/machine-deleting.ts';
import { massOutage } from '../scanners/nodes/mass-outage.ts';
import { networkFailing } from '../scanners/nodes/network-failing.ts';
import { nodeDeleting } from '../scanners/nodes/node-deleting.ts';
import { nodeDown } from '../scanners/nodes/node-down.ts';
import { nodeFlapping } from '../scanners/nodes/node-flapping.ts';
import { nodeLeftCordoned } from '../scanners/nodes/node-left-cordoned.ts';
import { nodeLeftTainted } from '../scanners/nodes/node-left-tainted.ts';
import { nodeNotArriving } from '../scanners/nodes/node-not-arriving.ts';
import { nodePressure } from '../scanners/nodes/node-pressure.ts';
import { nodeUnhealthy } from '../scanners/nodes/node-unhealthy.ts';
import { nodeUpdateStuck } from '../scanners/nodes/node-update-stuck.ts';
import { configMissing } from '../scanners/pods/config-missing.ts';
import { cronJobBlocked } from '../scanners/pods/cronjob-blocked.ts';
import { evictedPods } from '../scanners/pods/evicted-pods.ts';
import { imagePullFailing } from '../scanners/pods/image-pull-failing.ts';
import { podDeleting } from '../scanners/pods/pod-deleting.ts';
import { podUnschedulable } from '../scanners/pods/pod-unschedulable.ts';
import { podsRefused } from '../scanners/pods/pods-refused.ts';
import { rolloutStalled } from '../scanners/pods/rollout-stalled.ts';
import { slowStart } from '../scanners/pods/slow-start.ts';
import type { Scanner } from '../scanners/scanner.ts';
import { attachFailing } from '../scanners/volumes/attach-failing.ts';
import { attachmentOrphaned } from '../scanners/volumes/attachment-orphaned.ts';
import { backendUnhealthy } from '../scanners/volumes/backend-unhealthy.ts';
import { claimDeleting } from '../scanners/volumes/claim-deleting.ts';
import { claimLost } from '../scanners/volumes/claim-lost.ts';
import { claimMissing } from '../scanners/volumes/claim-missing.ts';
import { claimPending } from '../scanners/volumes/claim-pending.ts';
import { detachFailing } from '../scanners/volumes/detach-failing.ts';
import { driverDown } from '../scanners/volumes/driver-down.ts';
import { mountFailing } from '../scanners/volumes/mount-failing.ts';
import { resizeStuck } from '../scanners/volumes/resize-stuck.ts';
import { snapshotStuck } from '../scanners/volumes/snapshot-stuck.ts';
import { volumeContended } from '../scanners/volumes/volume-contended.ts';
import { volumeDeleting } from '../scanners/volumes/volume-deleting.ts';
import { volumeFull } from '../scanners/volumes/volume-full.ts';
import { volumeUnschedulable } from '../scanners/volumes/volume-unschedulable.ts';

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
  webhookFailing,
  loadBalancerPending,
  namespaceDeleting,
  objectDeleting,
  stillWaiting,
];

export const INCIDENT_TYPES: string[] = SCANNERS.map(({ type }) => type);
