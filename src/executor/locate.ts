import { kindWithId } from '../catalog/catalog.ts';
import type { Kind } from '../cluster/kind.ts';
import { customKindOf } from '../cluster/kinds.ts';
import type { ApiClient } from '../cluster/live/client.ts';
import { atServedVersion } from '../cluster/live/discovery.ts';
import { pathOf } from '../cluster/live/paths.ts';
import type { Target } from '../model/plan.ts';

export function kindOf(target: Target): Kind {
  return customKindOf(target) ?? kindWithId(target.kind);
}

/** Where a target is. Only for a custom resource does it ask the API server. */
export function locate(client: ApiClient, target: Target): Promise<{ apiVersion: string; path: string }> {
  const kind = kindOf(target);
  return atServedVersion(client, kind, async (version) => ({
    apiVersion: kind.group ? `${kind.group}/${version}` : version,
    path: pathOf(kind, { ...target, version }),
  }));
}
