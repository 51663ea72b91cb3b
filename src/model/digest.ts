import { createHash } from 'node:crypto';
import type { Plan, Step } from './plan.ts';
import { formatRef } from './ref.ts';

/** What a step does, and to which object. Its operations are left out: they hold list positions and times. */
export function stepMeaning(step: Step): string {
  return JSON.stringify([step.verb, formatRef(step.target), step.target.uid, ...detailsOf(step)]);
}

/** Equal for two plans exactly when a person who approved one has approved the other. */
export function planDigest(cluster: string, { fix, risk, steps, endangered, vouch, dryRun }: Plan): string {
  const meaning = [
    cluster,
    fix,
    risk,
    steps.map(stepMeaning).sort(),
    endangered.map(({ claim, volume }) => JSON.stringify([formatRef(claim), volume])).sort(),
    vouch && [vouch.name, vouch.providerId, vouch.lastSeen],
    ...(dryRun ? ['dry run'] : []),
  ];
  return createHash('sha256').update(JSON.stringify(meaning)).digest('hex');
}

function detailsOf(step: Step): unknown[] {
  if (step.verb === 'evict') return [];
  if (step.verb === 'delete') return [step.gracePeriodSeconds];
  const { change } = step;
  if ('key' in change) return [change.type, change.key];
  return 'finalizer' in change ? [change.type, change.finalizer] : [change.type];
}
