import { fixById } from '../catalog/fixes.ts';
import type { Diagnosis } from '../model/diagnosis.ts';
import type { Incident } from '../model/incident.ts';
import type { Plan } from '../model/plan.ts';
import { type Role, rolesCovering } from './roles.ts';

/** Withholds each opt-in fix that no role names for its place, so that the alert says how to get it. */
export function withholdUnnamed(diagnosis: Diagnosis, roles: readonly Role[]): Diagnosis {
  const { cluster } = diagnosis;
  const isUnnamed = (plan: Plan): boolean =>
    fixById(plan.fix)?.optIn !== undefined && rolesCovering(roles, { act: 'fix', cluster, plan }).length === 0;
  const incidents = diagnosis.incidents.map((incident): Incident => {
    const unnamed = incident.fixes.filter(isUnnamed).map(({ fix, subject }) => ({
      fix,
      subject,
      reason: `It would suit this incident. To get its button, add ${fix} to a role's fixes: "*" leaves it out.`,
    }));
    if (unnamed.length === 0) return incident;
    const fixes = incident.fixes.filter((plan) => !isUnnamed(plan));
    return { ...incident, fixes, withheld: [...unnamed, ...incident.withheld] };
  });
  return { ...diagnosis, incidents };
}
