import { writesOf } from '../../catalog/fixes.ts';
import type { ApiClient } from '../../cluster/live/client.ts';
import { identitiesOn } from '../../config/identities.ts';
import type { Config } from '../../config/schema.ts';
import { reviewAccess } from '../../executor/access-review.ts';
import { systemClock } from '../../executor/clock.ts';
import type { Identity } from '../../executor/setup.ts';
import { listed } from '../../lib/words.ts';
import { type CheckResult, ok, warn } from './finding.ts';
import { enabledFixes, type RequiredAccess, REVIEW_ACCESS } from './needs.ts';
import { lacking, permissionsOf } from './self-review.ts';

/** Asks the cluster about each mapped person, as the executor does before a fix. */
export async function checkIdentities(client: ApiClient, config: Config, cluster: string): Promise<CheckResult[]> {
  const identities = Object.entries(identitiesOn(config, cluster));
  const needs = enabledFixes(config, cluster).flatMap((fix) =>
    writesOf(fix).map((rule) => ({ rule, purpose: fix.id })),
  );
  if (identities.length === 0 || needs.length === 0) return [];
  // The check of stuckbot's own permissions reports this.
  if ((await lacking(client, [{ rule: REVIEW_ACCESS, purpose: 'identities' }])).length > 0) return [];
  const results: CheckResult[] = [];
  for (const [id, identity] of identities) results.push(await checkIdentity(client, id, identity, needs));
  return results;
}

async function checkIdentity(
  client: ApiClient,
  id: string,
  identity: Identity,
  needs: readonly RequiredAccess[],
): Promise<CheckResult> {
  const setup = { client, clock: systemClock, stopping: new AbortController().signal };
  const reviews = await Promise.all(
    permissionsOf(needs).map(async ({ group, resource: path, verb, purpose }) => {
      const [resource = path, subresource] = path.split('/');
      const review = await reviewAccess(setup, identity, { group, resource, subresource, verb });
      return { ...review, action: `${verb} ${path}`, purpose };
    }),
  );
  const who = `identities: ${id} (${identity.user})`;
  const denied = reviews.filter(({ allowed }) => !allowed);
  if (denied.length === 0) return ok(`${who} may do all that the fixes need.`);
  const all = (key: 'action' | 'purpose'): string => listed([...new Set(denied.map((each) => each[key]))], 10);
  const reason = denied.find((each) => each.reason)?.reason;
  const because = reason ? ` Kubernetes says: "${reason}".` : '';
  return warn(
    `${who} may not ${all('action')} cluster-wide, so ${all('purpose')} can be refused for them.${because} Check their user, groups, uid and extra.`,
  );
}
