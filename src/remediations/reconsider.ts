import { stepMeaning } from '../model/digest.ts';
import { lastHeartbeat, type Plan, RISKS, type Step } from '../model/plan.ts';
import { formatRef, shortName } from '../model/ref.ts';
import type { Fix } from './fix.ts';
import { GuardFailed, named } from './guard.ts';
import type { PlanContext } from './hooks.ts';
import { planFix } from './plan.ts';

export type Recheck =
  /** Its steps are among the approved ones, with operations for the objects as they are now. */
  | { readonly plan: Plan }
  /** `needless` when nothing is unsafe, and nothing is left to do. */
  | { readonly reason: string; readonly needless: boolean };

/**
 * Plans an approved fix again, for the targets of its steps alone. Targets that are gone or done drop out. Any danger
 * that the approvers were not shown refuses it.
 */
export function reconsider(context: PlanContext, fix: Fix | undefined, approved: Plan): Recheck {
  if (!fix)
    return {
      reason: `This release of stuckbot has no fix named ${approved.fix}, nor has its config.`,
      needless: false,
    };
  const uids = new Set(approved.steps.map(({ target }) => target.uid));
  const plan = planFix(context, { fix, subject: approved.subject }, ({ uid }) => uids.has(uid));
  if (!plan) return { reason: 'What it would change is already done, or gone.', needless: true };
  if (plan instanceof GuardFailed) return { reason: plan.message, needless: plan.circumstances.needless ?? false };
  const reason =
    newStep(approved, plan) ??
    newWork(approved, plan) ??
    newConfirmation(approved, plan) ??
    newHeartbeat(approved, plan) ??
    newCost(approved, plan) ??
    newDanger(approved, plan);
  return reason ? { reason, needless: false } : { plan };
}

function newStep(approved: Plan, plan: Plan): string | undefined {
  const meanings = new Set(approved.steps.map(stepMeaning));
  const step = plan.steps.find((each) => !meanings.has(stepMeaning(each)));
  if (!step) return undefined;
  const isNamesake = ({ target }: Step): boolean =>
    formatRef(target) === formatRef(step.target) && target.uid !== step.target.uid;
  return approved.steps.some(isNamesake)
    ? `${shortName(step.target)} has been replaced by a new ${step.target.kind} of the same name.`
    : `It would now take a step that nobody approved: ${step.text}.`;
}

export function newWork(approved: Plan, { interrupts = [] }: Plan): string | undefined {
  const confirmed = new Set(approved.interrupts?.map(({ uid }) => uid));
  const pods = interrupts.filter(({ uid }) => !confirmed.has(uid));
  return pods.length > 0 ? `It would now interrupt the work in ${named(pods)}, which nobody confirmed.` : undefined;
}

function newConfirmation({ vouch: given, proof }: Plan, { vouch: needed }: Plan): string | undefined {
  if (!needed) return undefined;
  if (proof) return `There is no longer any proof that ${needed.statement}, and nobody has confirmed it.`;
  if (given?.name === needed.name && given.providerId === needed.providerId) return undefined;
  return `${needed.name} is not the machine that was confirmed.`;
}

function newCost(approved: Plan, plan: Plan): string | undefined {
  const shown = new Set(costsOf(approved));
  const cost = costsOf(plan).find((each) => !shown.has(each));
  return cost && `${cost} Nobody approved that.`;
}

/** What only a person can weigh, a sentence each. */
function costsOf({ harms = [], needsPerson }: Plan): string[] {
  return [...harms.map((harm) => `It would now have this cost: ${harm}.`), ...(needsPerson?.split(/(?<=\.) /) ?? [])];
}

function newHeartbeat(approved: Plan, plan: Plan): string | undefined {
  const lastSeen = lastHeartbeat(plan);
  if (!(plan.vouch ?? plan.proof) || lastSeen === lastHeartbeat(approved)) return undefined;
  const name = plan.vouch?.name ?? plan.subject.name;
  return lastSeen === undefined
    ? `The Lease of ${name} can no longer be read, so it may have come back since this fix was requested.`
    : `${name} has renewed its Lease since this fix was requested, so its machine has been running.`;
}

export function newDanger(approved: Plan, plan: Plan): string | undefined {
  const shown = new Set(approved.endangered.map(({ volume }) => volume));
  const claims = plan.endangered.filter(({ volume }) => !shown.has(volume)).map(({ claim }) => claim);
  if (claims.length > 0) return `It would now destroy the data of ${named(claims)}, which nobody approved.`;
  if (plan.loss && !approved.loss) return `${plan.loss} Nobody approved that.`;
  if (RISKS.indexOf(plan.risk) <= RISKS.indexOf(approved.risk)) return undefined;
  return `It is now ${plan.risk} risk, and was approved as ${approved.risk} risk.`;
}
