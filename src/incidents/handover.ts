import type { FixRequest } from '../model/request.ts';
import type { Silence } from '../model/silence.ts';
import type { Hold } from '../model/timeline.ts';
import { type Pause, readPauses } from '../requests/pause.ts';
import { liveRequests } from '../requests/read.ts';
import type { Store } from '../store/store.ts';
import { type ClusterState, readClusters } from './clusters.ts';
import { readHolds } from './holds.ts';
import { type Filter, type ListPage, readPage } from './incidents.ts';
import { readSilences } from './silences.ts';

/** All that someone coming on call needs to know. */
export interface Handover {
  readonly open: ListPage;
  readonly requests: readonly FixRequest[];
  readonly holds: readonly Hold[];
  readonly silences: readonly Silence[];
  readonly pauses: readonly Pause[];
  readonly clusters: readonly ClusterState[];
  /** It holds only what is within the reader's roles. */
  readonly limited?: boolean;
}

export async function readHandover(store: Store, mostIncidents: number, filter?: Filter): Promise<Handover> {
  const { db } = store;
  const now = await store.now();
  const [open, requests, holds, silences, pauses, clusters] = await Promise.all([
    readPage(db, { filter }, 0, mostIncidents),
    liveRequests(db),
    readHolds(db),
    readSilences(db, now),
    readPauses(db),
    readClusters(db, now),
  ]);
  return { open, requests, holds, silences, pauses, clusters };
}
