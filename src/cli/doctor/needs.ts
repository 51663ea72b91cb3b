import { CATALOG } from '../../catalog/catalog.ts';
import { fixesWith, writesOf } from '../../catalog/fixes.ts';
import type { Kind } from '../../cluster/kind.ts';
import type { Config } from '../../config/schema.ts';
import { matchesGlob } from '../../lib/glob.ts';
import { hasFix, type Role } from '../../permissions/roles.ts';
import type { Fix, Rule, Write } from '../../remediations/fix.ts';

// What stuckbot needs of a cluster. `doctor` asks for just this, and the chart's RBAC is generated from it.

export const LEAVE_EVENTS: Rule = { apiGroups: [''], resources: ['events'], verbs: ['create'] };
export const REVIEW_ACCESS: Rule = {
  apiGroups: ['authorization.k8s.io'],
  resources: ['subjectaccessreviews'],
  verbs: ['create'],
};

const READ_LOGS: Rule = { apiGroups: [''], resources: ['pods/log'], verbs: ['get'] };

export interface RequiredAccess {
  readonly rule: Rule;
  /** The only namespace in which it is needed. */
  readonly namespace?: string;
  readonly purpose: string;
}

export const READS: readonly (RequiredAccess & { readonly kind: Kind })[] = CATALOG.kinds.map((kind) => {
  const { group, plural, only } = kind;
  const rule = { apiGroups: [group], resources: [plural], verbs: ['get', 'list', 'watch'] };
  return { kind, rule, namespace: only, purpose: 'scans' };
});

type Grant = Pick<Role, 'fixes' | 'clusters' | 'namespaces'>;

function isOn(cluster: string, { clusters = ['*'] }: Grant): boolean {
  return clusters.some((each) => matchesGlob(each, cluster));
}

function grantsOn({ roles, automatic }: Config, cluster: string): Grant[] {
  return [...roles, ...automatic].filter((grant) => isOn(cluster, grant));
}

function fixesOf(config: Config, grants: readonly Grant[]): Fix[] {
  return fixesWith(config, CATALOG.kinds).filter(({ id }) => grants.some((grant) => hasFix(grant, id)));
}

/** The fixes that some role has on a cluster. */
export function enabledFixes(config: Config, cluster: string): Fix[] {
  return fixesOf(config, grantsOn(config, cluster));
}

export const ruleOf = ({ apiGroups, resources, verbs }: Rule): Rule => ({ apiGroups, resources, verbs });

export function isNamespaced({ apiGroups, resources }: Rule): boolean {
  const plurals = resources.map((resource) => resource.split('/')[0]);
  // A kind of `watch.groups` counts as namespaced, as in the chart.
  return !CATALOG.kinds.some(
    ({ group, plural, namespaced }) => !namespaced && apiGroups.includes(group) && plurals.includes(plural),
  );
}

/** Where a role needs a write. `undefined` is the whole cluster, which is all that RBAC has for a pattern. */
function placesOf(write: Write, { namespaces }: Grant): readonly (string | undefined)[] {
  if (!namespaces || write.forNamespaces) return [undefined];
  if (!isNamespaced(write)) return [];
  return namespaces.some((each) => each.includes('*')) ? [undefined] : namespaces;
}

export function writesFor(config: Config, cluster: string): RequiredAccess[] {
  if (enabledFixes(config, cluster).length === 0) return [];
  const writes = grantsOn(config, cluster).flatMap((grant) =>
    fixesOf(config, [grant]).flatMap((fix) =>
      writesOf(fix).flatMap((write) =>
        placesOf(write, grant).map((namespace) => ({ rule: ruleOf(write), namespace, purpose: fix.id })),
      ),
    ),
  );
  return [...writes, { rule: LEAVE_EVENTS, purpose: 'the Event that a fix leaves' }, ...reviewsFor(config)];
}

/** RBAC has no patterns, so one such as `shop-*` is granted nothing. */
export function logReadsFor(config: Config, cluster: string): RequiredAccess[] {
  const named = config.roles
    .filter((role) => role.logs && isOn(cluster, role))
    .flatMap(({ namespaces = ['*'] }) => namespaces);
  if (named.length === 0) return [];
  const places = named.includes('*') ? [undefined] : named.filter((each) => !each.includes('*'));
  return [...places.map((namespace) => ({ rule: READ_LOGS, namespace, purpose: 'logs' })), ...reviewsFor(config)];
}

function reviewsFor({ identities }: Config): RequiredAccess[] {
  return Object.keys(identities).length > 0 ? [{ rule: REVIEW_ACCESS, purpose: 'identities' }] : [];
}
