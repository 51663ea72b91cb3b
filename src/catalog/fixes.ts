import type { Kind } from '../cluster/kind.ts';
import type { ScanSettings } from '../model/diagnosis.ts';
import { customFix } from '../remediations/custom.ts';
import { mayDrift } from '../remediations/drift.ts';
import type { Fix, Write } from '../remediations/fix.ts';
import { bypassWebhook } from '../remediations/fixes/bypass-webhook.ts';
import { cordonNode } from '../remediations/fixes/cordon-node.ts';
import { deleteAttachment } from '../remediations/fixes/delete-attachment.ts';
import { deleteFinishedPods } from '../remediations/fixes/delete-finished-pods.ts';
import { deleteJob } from '../remediations/fixes/delete-job.ts';
import { drainNode } from '../remediations/fixes/drain-node.ts';
import { evictPod } from '../remediations/fixes/evict-pod.ts';
import { expandClaim } from '../remediations/fixes/expand-claim.ts';
import { fenceNode } from '../remediations/fixes/fence-node.ts';
import { forceDeletePod } from '../remediations/fixes/force-delete-pod.ts';
import { movePod } from '../remediations/fixes/move-pod.ts';
import { overrideBudget } from '../remediations/fixes/override-budget.ts';
import { powerOnNode } from '../remediations/fixes/power-on-node.ts';
import { rebindVolume } from '../remediations/fixes/rebind-volume.ts';
import { rebootNode } from '../remediations/fixes/reboot-node.ts';
import { rebuildReplica } from '../remediations/fixes/rebuild-replica.ts';
import { removeFinalizer } from '../remediations/fixes/remove-finalizer.ts';
import { replacePod } from '../remediations/fixes/replace-pod.ts';
import { restartWorkload } from '../remediations/fixes/restart-workload.ts';
import { restoreWebhook } from '../remediations/fixes/restore-webhook.ts';
import { resumeSync } from '../remediations/fixes/resume-sync.ts';
import { retainVolume } from '../remediations/fixes/retain-volume.ts';
import { retry } from '../remediations/fixes/retry.ts';
import { rollBack } from '../remediations/fixes/roll-back.ts';
import { stopOldRevision } from '../remediations/fixes/stop-old-revision.ts';
import { uncordonNode } from '../remediations/fixes/uncordon-node.ts';
import { unfenceNode } from '../remediations/fixes/unfence-node.ts';
import { pauseRule } from '../remediations/sync.ts';
import { INTEGRATIONS } from './integrations.ts';

/** An incident lists its cures in this order, and then what only limits the damage. */
const REPAIRS: readonly Fix[] = [
  fenceNode,
  powerOnNode,
  rebootNode,
  unfenceNode,
  movePod,
  cordonNode,
  uncordonNode,
  drainNode,
  deleteAttachment,
  removeFinalizer,
  retainVolume,
  expandClaim,
  rebindVolume,
  deleteFinishedPods,
  forceDeletePod,
  replacePod,
  rollBack,
  stopOldRevision,
  restartWorkload,
  evictPod,
  overrideBudget,
  deleteJob,
  retry(INTEGRATIONS.flatMap(({ retries = [] }) => retries)),
  rebuildReplica,
  bypassWebhook,
  restoreWebhook,
];

const SYNC_KINDS = INTEGRATIONS.flatMap(({ syncKinds = [] }) => syncKinds);
const PAUSING = REPAIRS.filter(mayDrift).map(({ id }) => id);

export const FIXES: readonly Fix[] = [...REPAIRS, resumeSync(SYNC_KINDS, PAUSING)];

/** All that a fix may write. One that Argo CD or Flux could undo may also pause them. */
export function writesOf(fix: Fix): readonly Write[] {
  return mayDrift(fix) ? [...fix.rules, ...SYNC_KINDS.map(pauseRule)] : fix.rules;
}

export const FIX_IDS: readonly string[] = FIXES.map(({ id }) => id);

/** Gives nothing for a custom fix, or one of another release. */
export function fixById(id: string): Fix | undefined {
  return FIXES.find((fix) => fix.id === id);
}

/** The built-in fixes, and then the config's. `kinds` are those that are read. */
export function fixesWith({ customFixes = [] }: Pick<ScanSettings, 'customFixes'>, kinds: readonly Kind[]): Fix[] {
  return [...FIXES, ...customFixes.map((declared) => customFix(declared, kinds))];
}

export function findFix(
  id: string,
  settings: Pick<ScanSettings, 'customFixes'>,
  kinds: readonly Kind[],
): Fix | undefined {
  return fixesWith(settings, kinds).find((fix) => fix.id === id);
}

export function fixIdsWith({ customFixes = [] }: Pick<ScanSettings, 'customFixes'>): string[] {
  return [...FIX_IDS, ...customFixes.map(({ id }) => id)];
}
