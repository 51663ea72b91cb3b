import { openSource, type Surroundings } from '../../bot/sources.ts';
import type { ApiClient } from '../../cluster/live/client.ts';
import { atServedVersion, Unserved } from '../../cluster/live/discovery.ts';
import { discoverKinds } from '../../cluster/live/generic-kinds.ts';
import { powerAccess } from '../../config/power.ts';
import type { ClusterConfig, Config } from '../../config/schema.ts';
import { listed } from '../../lib/words.ts';
import { attempt, type CheckResult, compareClock, fail, ok, warn } from './finding.ts';
import { checkIdentities } from './identities.ts';
import { checkClusterUid } from './identity.ts';
import { enabledFixes, logReadsFor, READS, type RequiredAccess, writesFor } from './needs.ts';
import { checkOperators } from './operators.ts';
import { checkAlerts } from './pagers.ts';
import { checkPower } from './power.ts';
import { lacking, type MissingPermission } from './self-review.ts';

export async function checkCluster(
  cluster: Partial<ClusterConfig>,
  config: Config,
  around: Surroundings,
): Promise<CheckResult[]> {
  const source = await openSource(cluster, around);
  const { name, client } = source;
  try {
    await source.check();
    if (!client) return [ok('Its Rancher API answers, and can be read.')];
    return [
      ok(`${client.server} answers to ${client.origin}. Messages call it ${name}.`),
      await checkClusterUid(client, name, around.env),
      compareClock('the API server', client.now()),
      ...(await attempt(() => checkReads(client))),
      ...(await attempt(() => Promise.all(config.watch.groups.map((group) => checkWatchedGroup(client, group))))),
      ...(await attempt(() => checkOperators(client, config.watch.groups))),
      ...(await attempt(() => checkAlerts(config, name, around.env))),
      ...(await attempt(() => checkRoles(client, config, name))),
      ...(await attempt(() => checkIdentities(client, config, name))),
      ...(await attempt(() => checkPower(client, powerAccess(config, name, around.env)))),
    ];
  } finally {
    client?.close();
  }
}

async function checkReads(client: ApiClient): Promise<CheckResult[]> {
  const reads = await servedReads(client);
  const needed = reads.filter(({ kind }) => !kind.optional);
  const optional = reads.filter(({ kind }) => kind.optional);
  return [
    ...(await checkNeeds(client, needed, 'It may read all that scans need.')),
    ...(await lacking(client, optional)).map((gap) =>
      warn(`More could be checked if it could ${listed(gap.verbs, 5)} ${gap.resource}. ${howToGrant(gap)}`),
    ),
  ];
}

async function checkWatchedGroup(client: ApiClient, group: string): Promise<CheckResult> {
  const resources = (await discoverKinds(client, group, [])).map(({ plural }) => plural);
  if (resources.length === 0) return warn(`watch.groups has ${group}, but this cluster has no such API group.`);
  const verbs = ['list', 'watch'];
  const gaps = await lacking(client, [{ rule: { apiGroups: [group], resources, verbs }, purpose: 'watch.groups' }]);
  if (gaps.length === 0) return ok(`It may read the API group ${group}.`);
  const denied = listed(
    gaps.map(({ resource }) => resource),
    5,
  );
  return warn(`It may not read ${denied}, for watch.groups. ${howToGrant({ group, resource: '"*"', verbs })}`);
}

/** A custom resource that the cluster does not have needs no permission. */
async function servedReads(client: ApiClient): Promise<typeof READS> {
  const served = await Promise.all(
    READS.map(
      async ({ kind }) =>
        !kind.custom ||
        atServedVersion(client, kind, () => Promise.resolve(true)).catch((error) => !(error instanceof Unserved)),
    ),
  );
  return READS.filter((_, at) => served[at]);
}

async function checkRoles(client: ApiClient, config: Config, name: string): Promise<CheckResult[]> {
  const fixes = enabledFixes(config, name).map(({ id }) => id);
  const logs = logReadsFor(config, name);
  const allowed = [
    fixes.length > 0 && `It may write all that is needed for ${listed(fixes, fixes.length)}.`,
    logs.some(({ purpose }) => purpose === 'logs') && 'It may read logs in each namespace that a role with logs names.',
  ].filter(Boolean);
  const hasNone = fixes.length === 0 && config.roles.some((role) => role.fixes.length > 0);
  return [
    ...(allowed.length > 0 ? await checkNeeds(client, [...writesFor(config, name), ...logs], allowed.join(' ')) : []),
    ...(hasNone ? [warn(`No role has fixes on ${name}. If one should, add ${name} to its clusters.`)] : []),
  ];
}

async function checkNeeds(
  client: ApiClient,
  needs: readonly RequiredAccess[],
  allIsWell: string,
): Promise<CheckResult[]> {
  const gaps = await lacking(client, needs);
  if (gaps.length === 0) return [ok(allIsWell)];
  return gaps.map((gap) =>
    fail(`It may not ${listed(gap.verbs, 5)} ${gap.resource}, for ${listed(gap.purposes, 10)}. ${howToGrant(gap)}`),
  );
}

function howToGrant({ group, resource, namespace, verbs }: Omit<MissingPermission, 'purposes'>): string {
  const rule = `{ apiGroups: ["${group}"], resources: [${resource}], verbs: [${verbs.join(', ')}] }`;
  return `Add to ${namespace ? `a Role in ${namespace}` : 'its ClusterRole'}: ${rule}`;
}
