import type { Plan, Step } from '../model/plan.ts';
import type { FixRequest } from '../model/request.ts';
import type { ShownIncident, TrackedIncident } from '../model/tracked.ts';
import { findRequests } from '../requests/read.ts';
import type { Db } from '../store/engine.ts';
import { offerKey } from './rows.ts';

/** The fixes that ran to their end since the incident last opened, oldest first. */
export function readTried(db: Db, { facts, openedAt }: TrackedIncident): Promise<FixRequest[]> {
  return findRequests(db, (all) =>
    all
      .where('incident_id', '=', facts.id)
      .where('state', 'in', ['succeeded', 'unverified'])
      .where('requested_at', '>=', openedAt),
  );
}

/** Whether a plan would do again what a request has done. */
export function repeats(plan: Plan, { plan: earlier }: FixRequest): boolean {
  if (plan.fix !== earlier.fix) return restartsAgain(plan, earlier);
  // A pod that was there before the earlier fix is no successor, and has had no try of its own.
  const wasThere = plan.steps.some(({ target }) => earlier.successor?.except.includes(target.uid));
  if (plan.successor && earlier.successor && !wasThere) return offerKey(plan) === offerKey(earlier);
  const written = new Set(earlier.steps.map(actionOf));
  return plan.steps.every((step) => written.has(actionOf(step)));
}

/** A plugin's pod, after all of its pods were restarted for what still waits. */
function restartsAgain({ fix, unblocks = [] }: Plan, earlier: Plan): boolean {
  const waited = new Set(earlier.unblocks?.map(({ uid }) => uid));
  return fix === 'replace-pod' && earlier.fix === 'restart-workload' && unblocks.some(({ uid }) => waited.has(uid));
}

/** A second retry or restart writes other values than the first, so steps are compared as people read them. */
function actionOf({ target, text }: Step): string {
  return `${target.uid} ${text}`;
}

/** The last fix that the incident has outlasted: its effect was not seen, or the last scan would offer it again. */
export function lastInVain({ facts, tried = [] }: ShownIncident): FixRequest | undefined {
  return tried.findLast((each) => each.state === 'unverified' || facts.fixes.some((plan) => repeats(plan, each)));
}
