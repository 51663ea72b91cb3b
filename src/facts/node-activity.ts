import { machinesOf } from './machines.ts';
import { taintOf } from './nodes.ts';
import type { NodeRecord, Taint } from '../cluster/records/index.ts';
import type { View } from '../cluster/view.ts';
import { SECOND } from '../model/duration.ts';
import { eventsAbout } from './events.ts';
import { byName, earliest } from '../model/order.ts';

/** Something that is being done to a node on purpose. */
export interface Activity {
  /** Follows "the node is", as in "being removed by Karpenter". */
  readonly text: string;
  readonly since?: number;
}

export const AUTOSCALER_TAINT = 'ToBeDeletedByClusterAutoscaler';

const REMOVAL_TAINTS = new Map([
  [AUTOSCALER_TAINT, 'the cluster autoscaler'],
  ['karpenter.sh/disrupted', 'Karpenter'],
  ['karpenter.sh/disruption', 'Karpenter'],
]);

const DRAIN_TAINT = /^(aws-node-termination-handler\/|cloud\.google\.com\/impending-node-termination$)|\/drain$/;
const MACHINE_CONFIG = 'machineconfiguration.openshift.io/';

/** The cluster autoscaler writes the Unix time as its taint's value. */
export function taintSince({ addedAt, value = '' }: Taint): number | undefined {
  return addedAt ?? (/^\d{10}$/.test(value) ? Number(value) * SECOND : undefined);
}

export function cordonedSince(node: NodeRecord): number | undefined {
  return taintOf(node, 'node.kubernetes.io/unschedulable')?.addedAt;
}

export function removalOf(view: View, node: NodeRecord): Activity | undefined {
  const taint = node.taints.find(({ key, effect }) => REMOVAL_TAINTS.has(key) && effect !== 'PreferNoSchedule');
  const [machine] = byName(machinesOf(view, node).filter(({ deletedAt }) => deletedAt !== undefined));
  const since = earliest([node.deletedAt, machine?.deletedAt, taint && taintSince(taint)]);
  if (taint) return { text: `being removed by ${REMOVAL_TAINTS.get(taint.key)}`, since };
  if (machine) return { text: `being removed with its ${machine.kind} ${machine.name}`, since };
  return since === undefined ? undefined : { text: 'being deleted', since };
}

export function updateOf({ annotations }: NodeRecord): Activity | undefined {
  const [state, current, desired] = ['state', 'currentConfig', 'desiredConfig'].map(
    (name) => annotations[MACHINE_CONFIG + name],
  );
  if (state === 'Working' || (current && desired && current !== desired)) {
    return { text: `being updated by the machine config operator${desired ? ` to ${desired}` : ''}` };
  }
  const kured = annotations['weave.works/kured-reboot-in-progress'];
  if (kured !== undefined)
    return { text: 'being rebooted by kured', since: kured.includes('T') ? Date.parse(kured) || undefined : undefined };
  const flatcar = annotations['flatcar-linux-update.v1.flatcar-linux.net/reboot-in-progress'] === 'true';
  return flatcar ? { text: 'being rebooted for a Flatcar update' } : undefined;
}

/** Why OpenShift has given up on updating the node, if it has. */
export function updateError({ annotations }: NodeRecord): string | undefined {
  return annotations[`${MACHINE_CONFIG}reason`] || undefined;
}

function announcedDrain(view: View, node: NodeRecord): Activity | undefined {
  const taint = node.taints.find(({ key }) => DRAIN_TAINT.test(key));
  if (taint) return { text: `being drained (${taint.key})`, since: taintSince(taint) };
  const asked = node.annotations[`${MACHINE_CONFIG}desiredDrain`];
  const pending = asked?.startsWith('drain') && asked !== node.annotations[`${MACHINE_CONFIG}lastAppliedDrain`];
  const reported = node.cordoned && eventsAbout(view, node).some(({ reason }) => /drain/i.test(reason));
  return pending || reported ? { text: 'being drained' } : undefined;
}

/** A removal, update or drain that the cluster shows to be under way. */
export function activityOf(view: View, node: NodeRecord): Activity | undefined {
  return removalOf(view, node) ?? updateOf(node) ?? announcedDrain(view, node);
}
