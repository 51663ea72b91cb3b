import { Event, Node, Pod, VolumeAttachment } from '../../cluster/kinds.ts';
import type { MachineRecord } from '../../cluster/records/machines.ts';
import type { Condition } from '../../cluster/records/meta.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import { earliest } from '../../lib/order.ts';
import type { Ref } from '../../model/ref.ts';
import { type Arrival, arrivals } from '../../scheduling/arrivals.ts';
import { type Context, oncePerScan } from '../engine/context.ts';
import { failing, type KindRule, nameOf, type Scan, waiting } from '../engine/vertex.ts';
import { excuseOf, isDown, isFlapping, recentOutages } from './down-nodes.ts';
import { drainOf } from './drains.ts';
import { cordonedSince, machineDeletions, machineKinds, taintSince } from './node-activity.ts';
import { isReady, pressuresOn, readinessSince } from './nodes.ts';
import { rejectionLoopsOn } from './rejections.ts';
import { temporaryTaintOf } from './temporary-taints.ts';

const EXCUSES = {
  parked: { rule: 'parked-node', text: 'is shut down by its cloud, and holds no volume and no workload' },
  joining: { rule: 'joining-node', text: 'is new, and still joining the cluster' },
  replaced: { rule: 'replaced-node', text: 'is being replaced, and holds no volume' },
} as const;

const badStatuses = oncePerScan(
  ({ integrations }) =>
    new Map([
      ['NetworkUnavailable', 'True'],
      ...integrations.flatMap(({ badConditions = {} }) => Object.entries(badConditions)),
    ]),
);

/** The conditions of a Ready node that are known to be bad. */
export function badConditionsOn(context: Context, node: NodeRecord): Condition[] {
  return isReady(node) ? node.conditions.filter(({ type, status }) => badStatuses(context).get(type) === status) : [];
}

export const failedUpdates = oncePerScan(
  ({ view, integrations }: Scan) =>
    new Map(integrations.flatMap((each) => each.failedUpdates?.(view) ?? []).map((update) => [update.cause, update])),
);

/** For a node, or for the pool that it is updated with. */
export const updateRule: KindRule = {
  state(scan, object) {
    const update = failedUpdates(scan).get(object);
    return update && failing('cannot be updated', update.since);
  },
};

export const nodeRule: KindRule<NodeRecord> = {
  reads: (scan) => [Pod, VolumeAttachment, Event, ...machineKinds(scan).map(({ kind }) => kind)],

  state(scan, node) {
    if (isDown(scan, node)) return waiting('is NotReady', readinessSince(node));
    const [condition] = [...pressuresOn(node), ...badConditionsOn(scan, node)];
    if (condition) return failing(`has ${condition.type}`, condition.since);
    const [loop] = rejectionLoopsOn(scan, node);
    if (loop) return failing('rejects new pods', loop.since);
    if (isFlapping(scan, node)) return failing('keeps going NotReady', earliest(recentOutages(scan, node)));
    const drain = drainOf(scan, node);
    if (drain?.blocked.length) return waiting(`is ${drain.activity.text}`, drain.activity.since ?? cordonedSince(node));
    if (!isReady(node)) return undefined;
    const { taint } = temporaryTaintOf(scan, node) ?? {};
    if (taint) return waiting(`is Ready, and has the taint ${taint.key}`, taintSince(taint));
    return node.cordoned && !drain && waiting('is Ready, and cordoned', cordonedSince(node));
  },

  status: (_, node) =>
    isReady(node)
      ? { text: node.cordoned ? 'is Ready, and cordoned' : 'is Ready' }
      : { health: 'waiting', text: 'is NotReady' },

  expected(scan, node) {
    const excuse = excuseOf(scan, node);
    return excuse && EXCUSES[excuse];
  },
};

export const arrivalOf = oncePerScan(
  (scan) => new Map<Ref, Arrival>(arrivals(scan).map((arrival) => [arrival.machine, arrival])),
);
const deletionOf = oncePerScan(
  (scan) =>
    new Map(
      machineDeletions(scan).flatMap((deletion) =>
        [deletion.cause, ...deletion.others].map((each) => [each, deletion] as const),
      ),
    ),
);

export const machineRule: KindRule<MachineRecord> = {
  reads: () => [Node, Pod],
  state: (scan, machine) =>
    arrivalOf(scan).get(machine)?.isPool === false && waiting('has no node yet', machine.createdAt),

  /** A Machine and its Node are one problem. */
  edges(scan, machine) {
    const subject = deletionOf(scan).get(machine)?.subject;
    return subject && subject !== machine
      ? [{ on: subject, reason: `it goes with ${nameOf(subject)}`, since: machine.deletedAt }]
      : [];
  },
};
