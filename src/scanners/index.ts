import { drainBlocked } from './nodes/drain-blocked.ts';
import { machineDeleting } from './nodes/machine-deleting.ts';
import { massOutage } from './nodes/mass-outage.ts';
import { nodeDeleting } from './nodes/node-deleting.ts';
import { nodeDown } from './nodes/node-down.ts';
import { nodeFlapping } from './nodes/node-flapping.ts';
import { nodeLeftCordoned } from './nodes/node-left-cordoned.ts';
import { nodeLeftTainted } from './nodes/node-left-tainted.ts';
import { nodePressure } from './nodes/node-pressure.ts';
import { evictedPods } from './pods/evicted-pods.ts';
import { imagePullFailing } from './pods/image-pull-failing.ts';
import { namespaceDeleting } from './pods/namespace-deleting.ts';
import { podDeleting } from './pods/pod-deleting.ts';
import { rolloutStalled } from './pods/rollout-stalled.ts';
import { slowStart } from './pods/slow-start.ts';
import type { Scanner } from './scanner.ts';
import { attachFailing } from './volumes/attach-failing.ts';
import { attachmentOrphaned } from './volumes/attachment-orphaned.ts';
import { claimDeleting } from './volumes/claim-deleting.ts';
import { claimLost } from './volumes/claim-lost.ts';
import { claimPending } from './volumes/claim-pending.ts';
import { detachFailing } from './volumes/detach-failing.ts';
import { mountFailing } from './volumes/mount-failing.ts';
import { resizeStuck } from './volumes/resize-stuck.ts';
import { volumeContended } from './volumes/volume-contended.ts';
import { volumeDeleting } from './volumes/volume-deleting.ts';
import { volumeUnschedulable } from './volumes/volume-unschedulable.ts';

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
  nodeLeftCordoned,
  nodeLeftTainted,
  claimDeleting,
  volumeDeleting,
  resizeStuck,
  podDeleting,
  evictedPods,
  rolloutStalled,
  slowStart,
  imagePullFailing,
  namespaceDeleting,
];

export const INCIDENT_TYPES: string[] = SCANNERS.map(({ type }) => type);
