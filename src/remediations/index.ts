import type { Fix } from './fix.ts';
import { cordonNode } from './fixes/cordon-node.ts';
import { deleteAttachment } from './fixes/delete-attachment.ts';
import { deleteFinishedPods } from './fixes/delete-finished-pods.ts';
import { drainNode } from './fixes/drain-node.ts';
import { fenceNode } from './fixes/fence-node.ts';
import { forceDeletePod } from './fixes/force-delete-pod.ts';
import { removeFinalizer } from './fixes/remove-finalizer.ts';
import { retainVolume } from './fixes/retain-volume.ts';
import { uncordonNode } from './fixes/uncordon-node.ts';
import { unfenceNode } from './fixes/unfence-node.ts';

export const FIXES = [
  fenceNode,
  unfenceNode,
  cordonNode,
  uncordonNode,
  drainNode,
  deleteAttachment,
  removeFinalizer,
  retainVolume,
  deleteFinishedPods,
  forceDeletePod,
] as const;

export type FixId = (typeof FIXES)[number]['id'];

export const FIX_IDS: readonly FixId[] = FIXES.map(({ id }) => id);

/** Gives nothing for a fix of another release. */
export function fixById(id: string): Fix | undefined {
  return FIXES.find((fix) => fix.id === id);
}
