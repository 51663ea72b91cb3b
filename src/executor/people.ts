import { planDigest } from '../model/digest.ts';
import type { Plan } from '../model/plan.ts';
import { type Actor, actorKind, type FixRequest } from '../model/request.ts';
import { count } from '../model/words.ts';
import { whyOnlyPeople } from '../permissions/policies.ts';
import { RunStopped, throwShutdown, unlessShutDown } from './stop.ts';
import type { Setup } from './setup.ts';

export function peopleOf({ requester, approvers }: FixRequest): Actor[] {
  return [...new Map([requester, ...approvers].map((person) => [person.id, person])).values()];
}

/** A policy needs no approvals, so what it may run is narrower. */
export function checkPolicyMayRun(requester: Actor, plan: Plan): void {
  const reason = actorKind(requester) === 'policy' && whyOnlyPeople(plan);
  if (reason) throw new RunStopped(reason);
}

/** Checks the approvals again: another replica took the clicks, and roles may have changed since. */
export async function checkPeople(setup: Omit<Setup, 'client' | 'power'>, request: FixRequest): Promise<void> {
  const { authorizer, settings } = setup;
  const { cluster, plan, requester, breakGlass } = request;
  if (planDigest(cluster, plan) !== request.digest)
    throw new RunStopped('The stored plan is not the one that was approved.');
  const people = peopleOf(request);
  const needed = settings.approvals[plan.risk];
  checkPolicyMayRun(requester, plan);
  if (actorKind(requester) !== 'policy' && people.length < needed && !breakGlass) {
    const agreed = count(people.length, 'person has', 'people have');
    throw new RunStopped(`A ${plan.risk} risk fix on ${cluster} takes ${needed} people, and only ${agreed} agreed.`);
  }
  await Promise.all(
    people.map(async ({ id, name }) => {
      const act = breakGlass && id === requester.id ? 'break-glass' : 'fix';
      const verdict =
        (await unlessShutDown(setup, authorizer.recheck({ id }, { act, cluster, plan }))) ?? throwShutdown();
      if (!verdict.allowed)
        throw new RunStopped(`The permission of ${name} was checked again, and refused: "${verdict.reason}"`);
    }),
  );
}
