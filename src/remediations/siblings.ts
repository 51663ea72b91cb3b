import { podsInNamespace, podsOfOwner } from '../cluster/indexes.ts';
import { ControlPlaneLease, LeaderLease, PodDisruptionBudget, ReplicaSet } from '../cluster/kinds.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { ifFound, known, type View } from '../cluster/view.ts';
import { isLive } from '../diagnosis/pods/pods.ts';
import { faultOf, isHung } from '../diagnosis/workloads/faults.ts';
import { selectedBy } from '../diagnosis/workloads/label-search.ts';
import { MINUTE } from '../lib/duration.ts';
import { byName, formatRef, type Ref } from '../model/ref.ts';
import type { PlanContext } from './hooks.ts';
import type { Gain } from './plugins.ts';

/** A pod that has only just turned unready may be about to serve again. */
export const UNREADY_FOR = 10 * MINUTE;

/** Why a new pod may do better than an unready one with no data, whose ReplicaSet has a pod that works. */
export function siblingGain(context: PlanContext, pod: PodRecord): Gain | undefined {
  const { view } = context;
  const { owner, claims, readySince = Infinity, createdAt = 0 } = pod;
  if (owner?.kind !== ReplicaSet.name || claims.length > 0 || view.isFuture(readySince + UNREADY_FOR)) return undefined;
  if (faultOf(context, pod)?.reason !== 'readiness-probe') return undefined;
  const siblings = known(view.find(podsOfOwner, formatRef(owner)));
  // An older pod may work only because it started with a config or a dependency that has since changed.
  const isProof = (other: PodRecord): boolean =>
    isHung(context, pod) || ((other.createdAt ?? 0) > createdAt - MINUTE && !leads(view, other));
  const [working] = byName(siblings.filter((other) => other.ready && isLive(other) && isProof(other)));
  return working && { benefit: `It serves nothing, while ${working.name} works with the same template.` };
}

/** The others of a pod that holds a Lease may be unready by design. Its identity is its name, often with a suffix. */
function leads(view: View, { name, namespace }: PodRecord): boolean {
  return [LeaderLease, ControlPlaneLease]
    .flatMap((kind) => known(view.list(kind)))
    .some((lease) => lease.namespace === namespace && lease.holder?.startsWith(name));
}

/** The unready pods, on any node, that leave a PDB no disruption to allow. */
export function podsUsingUp(context: PlanContext, ref: Ref): PodRecord[] {
  const { view } = context;
  const budget =
    ref.kind === PodDisruptionBudget.name && ifFound(view.get(PodDisruptionBudget, ref.name, ref.namespace));
  // One that needs every pod allows none when they are all ready either.
  if (!budget || budget.allowed !== 0 || (budget.expected > 0 && budget.needed >= budget.expected)) return [];
  const pods = selectedBy(view, known(view.find(podsInNamespace, budget.namespace ?? '')), budget.selector ?? []);
  return byName(pods.filter((pod) => siblingGain(context, pod)));
}
