import { kindWithId } from '../catalog/catalog.ts';
import type { ApiClient } from '../cluster/live/client.ts';
import { atServedVersion } from '../cluster/live/discovery.ts';
import { pathOf } from '../cluster/live/paths.ts';
import type { Target } from '../model/plan.ts';

/** Where a target of any kind in the catalog is. Only for a custom resource does it ask the API server. */
export function locate(client: ApiClient, target: Target): Promise<{ apiVersion: string; path: string }> {
  const kind = kindWithId(target.kind);
  return atServedVersion(client, kind, async (version) => ({
    apiVersion: kind.group ? `${kind.group}/${version}` : version,
    path: pathOf(kind, { ...target, version }),
  }));
}
