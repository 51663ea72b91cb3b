import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import type { VolumeRecord } from '../cluster/records/storage.ts';
import { isFound } from '../cluster/view.ts';
import { type Context, oncePerRecord } from '../diagnosis/engine/context.ts';
import { claimsOf, volumeLabel, volumeOf } from '../diagnosis/volumes/volumes.ts';
import { distinct } from '../lib/order.ts';
import { SchedulingState } from './cluster-state.ts';
import { nodeSuitsVolume, placeOf } from './constraints.ts';
import { hasDevicesFor } from './devices.ts';
import { type Obstacle, obstaclesFor, ownObstacles } from './fit.ts';
import { obstacleText } from './obstacle-text.ts';
import { mainObstacle } from './unschedulable.ts';
import { isFull } from './volume-placement.ts';

export interface Unplaced {
  readonly reason: Obstacle['reason'] | 'no-node' | 'volume-affinity' | 'volume-limit' | 'resource-claim';
  /** The end of a sentence about the pod. */
  readonly text: string;
}

/** The volumes that follow a pod. An ephemeral one is made anew wherever the pod lands. */
export const volumesOf = oncePerRecord(({ view }, pod: PodRecord): VolumeRecord[] =>
  claimsOf(view, pod)
    .filter((_, position) => !pod.claims[position]?.ephemeral)
    .map((claim) => volumeOf(view, claim))
    .filter(isFound),
);

/** Most volumes share one of a few places, and a simulation asks about each node many times. */
const answersByPlace = oncePerRecord<string, Map<NodeRecord, boolean>>(() => new Map());

const nodesReaching = oncePerRecord((context, volume: VolumeRecord) => {
  const answers = answersByPlace(context, JSON.stringify(placeOf(volume)));
  return (node: NodeRecord): boolean => {
    if (!answers.has(node)) answers.set(node, nodeSuitsVolume(node, volume));
    return answers.get(node) === true;
  };
});

/** The same for pods that demand the same of a node, whatever they demand of other pods. */
export function demandsOf(context: Context, pod: PodRecord): unknown[] {
  const { nodeSelector, terms, requests, hostPorts } = pod.placement;
  return [nodeSelector, terms, requests, hostPorts, pod.tolerations, volumesOf(context, pod).map(placeOf)];
}

/** Gives, for any node, whether it meets those demands now. No eviction from another node can change that. */
export function meetsDemands(context: Context, pod: PodRecord): (node: NodeRecord) => boolean {
  const state = new SchedulingState(context);
  const reachable = volumesOf(context, pod).map((volume) => nodesReaching(context, volume));
  return (node) => reachable.every((reaches) => reaches(node)) && ownObstacles(state, pod, node).length === 0;
}

/** Gives, for any node, whether the scheduler could place a new pod there, with its volumes and devices. */
export function fitsIn(state: SchedulingState, pod: PodRecord): (node: NodeRecord) => boolean {
  const { context, view } = state;
  const obstaclesOn = obstaclesFor(context, pod, state);
  const volumes = volumesOf(context, pod);
  const reachable = volumes.map((volume) => nodesReaching(context, volume));
  const arriving = (node: NodeRecord): VolumeRecord[] =>
    distinct([...state.placedOn(node).flatMap((other) => volumesOf(context, other)), ...volumes]);
  return (node) =>
    reachable.every((reaches) => reaches(node)) &&
    obstaclesOn(node).length === 0 &&
    volumes.every((volume) => !isFull(view, node, volume, arriving(node))) &&
    hasDevicesFor(state, pod, node);
}

/** Why a new pod fits on none of these nodes. */
export function whyUnplaced(state: SchedulingState, pod: PodRecord, nodes: readonly NodeRecord[]): Unplaced {
  const volumes = volumesOf(state.context, pod);
  const label = (volume?: VolumeRecord): string => volumeLabel(undefined, volume);
  if (nodes.length === 0) return { reason: 'no-node', text: 'no other node is Ready' };
  const reachable = nodes.filter((node) => volumes.every((volume) => nodeSuitsVolume(node, volume)));
  const confining = volumes.find((volume) => nodes.some((node) => !nodeSuitsVolume(node, volume)));
  if (reachable.length === 0) {
    return { reason: 'volume-affinity', text: `no other Ready node can reach its ${label(confining)}` };
  }
  const obstaclesOn = obstaclesFor(state.context, pod, state);
  const candidates = reachable.map((node) => ({ node, obstacles: obstaclesOn(node) }));
  const open = candidates.filter(({ obstacles }) => obstacles.length === 0);
  if (open.length > 0 && !open.some(({ node }) => hasDevicesFor(state, pod, node))) {
    return { reason: 'resource-claim', text: 'no ResourceSlice shows a free device there for its ResourceClaims' };
  }
  const main = mainObstacle(pod, candidates);
  if (!main.obstacle || open.length > 0) {
    return { reason: 'volume-limit', text: 'the nodes that suit it can attach no more volumes' };
  }
  const text = obstacleText(state, pod, main);
  return {
    reason: main.obstacle.reason,
    text: confining ? `${text}. Its ${label(confining)} rules out the other nodes` : text,
  };
}
