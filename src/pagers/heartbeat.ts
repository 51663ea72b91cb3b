import { Alert } from '../cluster/records/alerts.ts';
import { type ClusterState, readClusters } from '../incidents/clusters.ts';
import type { Store } from '../store/store.ts';
import type { Endpoint } from './endpoint.ts';

/** Calls a dead man's switch each time that every one of `clusters` has had a new scan that read it all. */
export class Heartbeat {
  readonly #store: Store;
  readonly #clusters: readonly string[];
  readonly #endpoint: Endpoint;
  #lastBeat: number;

  /** Scans from before `startedAt` do not count, or a bot in a crash loop would look alive. */
  constructor(store: Store, clusters: readonly string[], endpoint: Endpoint, startedAt: number) {
    this.#store = store;
    this.#clusters = clusters;
    this.#endpoint = endpoint;
    this.#lastBeat = startedAt;
  }

  async beatIfScanned(): Promise<void> {
    const now = await this.#store.now();
    // After a failover, the store's clock may be behind the times that it holds.
    this.#lastBeat = Math.min(this.#lastBeat, now);
    const scanned = (await readClusters(this.#store.db, now)).filter(
      ({ name, scannedAt }) => this.#clusters.includes(name) && scannedAt > this.#lastBeat && scannedAt <= now,
    );
    if (scanned.length < this.#clusters.length || scanned.some(isBlind)) return;
    this.#lastBeat = Math.max(...scanned.map(({ scannedAt }) => scannedAt));
    await this.#endpoint.request();
  }
}

/** Without Alertmanager stuckbot still watches the cluster, and says by itself what it lacks. */
function isBlind({ unread }: ClusterState): boolean {
  return unread.some(({ kind }) => kind !== Alert.name);
}
