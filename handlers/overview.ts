// A store that takes no writes still shows its last scan. These functions keep that from reading as an all-clear.
import type { HomeView } from '@slack/types';
import { type ClusterState, readClusters } from '../src/incidents/clusters.ts';
import { type Handover, readHandover } from '../src/incidents/handover.ts';
import { storeDownMessage } from '../src/slack/messages/store.ts';
import type { Deps } from './deps.ts';

export async function currentClusters(deps: Deps): Promise<ClusterState[]> {
  const clusters = await readClusters(deps.store.db, await deps.store.now());
  return (await deps.storeProblem()) ? clusters.map((cluster) => ({ ...cluster, unwatched: true })) : clusters;
}

export async function currentHandover(deps: Deps, maxIncidents: number): Promise<Handover> {
  const [handover, clusters] = await Promise.all([readHandover(deps.store, maxIncidents), currentClusters(deps)]);
  return { ...handover, clusters };
}

export async function withStoreWarning<T extends Pick<HomeView, 'blocks'>>(deps: Deps, answer: Promise<T>): Promise<T> {
  const [problem, drawn] = await Promise.all([deps.storeProblem(), answer]);
  return problem ? { ...drawn, blocks: [...storeDownMessage(problem).blocks, ...drawn.blocks] } : drawn;
}
