import { attachmentsOnNode, nodesByHostname } from '../cluster/indexes.ts';
import { CSINode, Node } from '../cluster/kinds.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import type { VolumeRecord } from '../cluster/records/storage.ts';
import { ifFound, known, type View } from '../cluster/view.ts';
import { type Context, oncePerRecord, oncePerScan } from '../diagnosis/engine/context.ts';
import { isReady } from '../diagnosis/nodes/nodes.ts';
import { schedulerVerdict } from '../diagnosis/pods/pods.ts';
import { needsOf } from '../diagnosis/volumes/volume-needs.ts';
import { distinct } from '../lib/order.ts';
import { byName } from '../model/ref.ts';
import { nodeSuitsPod, nodeSuitsVolume, placeOf, podSelectsNode } from './constraints.ts';

/** Why a pod's volume keeps it from being scheduled. */
export interface Misfit {
  readonly volume: VolumeRecord;
  /** The nodes that can reach the volume. */
  readonly reachable: readonly NodeRecord[];
  /** Those that the pod selects too, if every one of them is down. */
  readonly down: readonly NodeRecord[];
  /** Some nodes suit both, but can attach no more. */
  readonly atLimit: boolean;
}

const VOLUME_VERDICT = /volume node affinity conflict|PersistentVolume's node affinity|no available volume zone/;

/** Replicas and their volumes ask the same few questions of every node, so each is answered once. */
const answers = oncePerScan(() => new Map<string, readonly NodeRecord[]>());

const numbers = oncePerScan(() => new Map<string, number>());

/** Replicas share one copy of such a value, so it is turned into text once for all of them. */
const numberOf = oncePerRecord((context, value: object): number => {
  const [known, text] = [numbers(context), JSON.stringify(value)];
  if (!known.has(text)) known.set(text, known.size);
  return known.get(text) ?? 0;
});

/** A short key, the same for pods with equal placements and tolerations. */
export function wishesOf(context: Context, { placement, tolerations }: PodRecord): string {
  return `${numberOf(context, placement)} ${numberOf(context, tolerations)}`;
}

export function remembered(
  context: Context,
  question: unknown,
  answer: () => readonly NodeRecord[],
): readonly NodeRecord[] {
  const key = JSON.stringify(question);
  const nodes = answers(context).get(key) ?? answer();
  answers(context).set(key, nodes);
  return nodes;
}

/** A local volume names its node, which saves trying every other. */
function candidatesFor(view: View, { terms }: VolumeRecord): readonly NodeRecord[] {
  const hosts = terms.map((term) =>
    term.find(({ key, operator }) => key === 'kubernetes.io/hostname' && operator === 'In'),
  );
  if (hosts.length === 0 || hosts.includes(undefined)) return known(view.list(Node));
  return distinct(
    hosts.flatMap((host) => host?.values ?? []).flatMap((host) => known(view.find(nodesByHostname, host))),
  );
}

/** Whether a node is at its limit of attached volumes, once those that are `arriving` have come too. */
export function isFull(
  view: View,
  node: NodeRecord,
  { driver, name }: VolumeRecord,
  arriving: readonly VolumeRecord[] = [],
): boolean {
  const limit = ifFound(view.get(CSINode, node.name))?.drivers.find((each) => each.name === driver)?.limit;
  if (limit === undefined) return false;
  const others = known(view.find(attachmentsOnNode, node.name)).filter((each) => each.volumeName !== name);
  const more = arriving.filter(
    (each) => each.name !== name && !others.some(({ volumeName }) => volumeName === each.name),
  );
  return [...others, ...more].filter((each) => each.driver === driver).length >= limit;
}

export function awaitsScheduler({ nodeName, gates }: PodRecord): boolean {
  return !nodeName && gates.length === 0;
}

export const misfitOf = oncePerRecord(
  (context, pod: PodRecord): Misfit | undefined => {
    const { view } = context;
    const needs = needsOf(context, pod);
    if (needs.length < pod.claims.length || needs.some(({ claim }) => claim.phase !== 'Bound')) return undefined;
    const volumes = distinct(needs.map(({ volume }) => volume));
    if (volumes.length === 0) return undefined;
    const wishes = wishesOf(context, pod);
    const usable = (node: NodeRecord): boolean => isReady(node) && nodeSuitsPod(node, pod);
    const reachableBy = (volume: VolumeRecord): readonly NodeRecord[] =>
      remembered(context, ['reachable', placeOf(volume)], () =>
        byName(candidatesFor(view, volume).filter((node) => nodeSuitsVolume(node, volume))),
      );
    const fitting = ([first, ...rest]: readonly VolumeRecord[]): readonly NodeRecord[] =>
      remembered(context, ['fitting', wishes, first && [first, ...rest].map(placeOf)], () =>
        (first ? reachableBy(first) : known(view.list(Node))).filter(
          (node) => usable(node) && rest.every((volume) => nodeSuitsVolume(node, volume)),
        ),
      );

    const volume =
      volumes.find((each) => fitting([each]).length === 0) ??
      volumes.find((_, index) => fitting(volumes.slice(0, index + 1)).length === 0);
    if (volume) {
      const reachable = reachableBy(volume);
      // A pod that no node would take even without its volume has another problem.
      if (reachable.length > 0 && fitting([]).length === 0) return undefined;
      const down = remembered(context, ['down', wishes, placeOf(volume)], () => {
        const selected = reachable.filter((node) => podSelectsNode(pod, node));
        return selected.some(isReady) ? [] : selected;
      });
      return { volume, reachable, down, atLimit: false };
    }

    const nodes = fitting(volumes);
    const verdict = schedulerVerdict(view, pod) ?? '';
    // Disks that Kubernetes does not know of can use up slots too, so the scheduler's own count is taken as well.
    const [, refused = 0] = /(\d+) node\(s\) exceed max volume count/.exec(verdict) ?? [];
    const limited =
      volumes.find((each) => nodes.every((node) => isFull(view, node, each))) ??
      (Number(refused) >= nodes.length ? volumes[0] : undefined);
    if (limited) return { volume: limited, reachable: nodes, down: [], atLimit: true };
    // Only the scheduler knows of spare CPU and pod affinity. If it blames the volume, other nodes had room.
    const confining = volumes.find((each) => fitting([each]).length < fitting([]).length);
    const blamed = confining && VOLUME_VERDICT.test(verdict);
    return blamed ? { volume: confining, reachable: reachableBy(confining), down: [], atLimit: false } : undefined;
  },
  (pod) => awaitsScheduler(pod) && pod.claims.length > 0,
);
