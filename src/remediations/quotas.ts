import { index } from '../cluster/kind.ts';
import { ResourceQuota } from '../cluster/kinds.ts';
import type { Resources } from '../cluster/records/pod-placement.ts';
import { known, type View } from '../cluster/view.ts';
import { formatQuantity } from '../model/quantity.ts';
import { sorted, withhold } from './guard.ts';

const quotasInNamespace = index(
  ResourceQuota,
  (quota) => quota.namespace,
  (namespace) => ({ namespace }),
);

/**
 * Withholds a fix that needs more than a ResourceQuota has left. A quota that is unread or scoped is left to the API
 * server, which enforces it anyway.
 */
export function checkQuota(view: View, namespace: string, needs: Resources, purpose: string): void {
  const quotas = sorted(known(view.find(quotasInNamespace, namespace))).filter(({ scoped }) => !scoped);
  for (const { name, hard, used } of quotas) {
    for (const [resource, amount] of Object.entries(needs)) {
      const left = Math.max(0, (hard[resource] ?? Number.POSITIVE_INFINITY) - (used[resource] ?? 0));
      // Differences of fractions of a core are not exact.
      if (amount <= left + 1e-6) continue;
      const format = (value: number): string => formatQuantity(resource.replace('requests.', ''), value);
      withhold(
        `ResourceQuota ${name} has ${format(left)} of ${resource} left, and ${purpose} needs ${format(amount)}. Raise the quota first.`,
      );
    }
  }
}
