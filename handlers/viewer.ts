import { type Filter, incidentsHandledBy } from '../src/incidents/incidents.ts';
import { concerns } from '../src/permissions/visibility.ts';
import type { Deps } from './deps.ts';

/** The incidents within a person's roles, and those that they are working on. */
export async function ownIncidents({ store, authorizer }: Deps, userId: string): Promise<Filter> {
  const [roles, handled] = await Promise.all([
    authorizer.rolesOf({ id: userId }),
    incidentsHandledBy(store.db, userId),
  ]);
  return (incident) => handled.has(incident.id) || concerns(roles, incident);
}
