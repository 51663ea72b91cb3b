import { setTimeout as sleep } from 'node:timers/promises';
import type { KubernetesObject } from '@kubernetes/client-node';
import type { ApiClient } from '../../src/cluster/live/client.ts';
import { fetchPage } from '../../src/cluster/live/page.ts';
import { pathOf } from '../../src/cluster/live/paths.ts';
import { watch } from '../../src/cluster/live/watch.ts';
import { MINUTE } from '../../src/lib/duration.ts';
import { shortName } from '../../src/model/ref.ts';

/** An object as the API server sends it. */
export type Stored<T extends KubernetesObject> = T & { metadata: { name: string; uid: string } };

/** The whole objects of one kind, kept current for the stand-ins. */
export class Mirror<T extends KubernetesObject> {
  #objects = new Map<string, Stored<T>>();

  constructor(client: ApiClient, kind: string, signal: AbortSignal) {
    void this.#follow(client, pathOf(kind), signal);
  }

  get(name: string, namespace?: string): Stored<T> | undefined {
    return this.#objects.get(shortName({ name, namespace }));
  }

  all(): Stored<T>[] {
    return [...this.#objects.values()];
  }

  async #follow(client: ApiClient, path: string, signal: AbortSignal): Promise<void> {
    // A failure means that the API server is restarting, or has stopped for good.
    while (!signal.aborted) await this.#listAndWatch(client, path, signal).catch(() => sleep(250));
  }

  async #listAndWatch(client: ApiClient, path: string, signal: AbortSignal): Promise<void> {
    const items: unknown[] = [];
    const metadata = await fetchPage(client, path, { signal }, (batch) => items.push(...batch));
    this.#objects = new Map((items as Stored<T>[]).map((object) => [shortName(object.metadata), object]));
    await watch(
      client,
      { path, resourceVersion: metadata.resourceVersion },
      {
        lifetime: 5 * MINUTE,
        patience: MINUTE,
        signal,
        onEvent: ({ type, object }) => {
          if (type === 'DELETED') this.#objects.delete(shortName(object.metadata));
          else if (type !== 'BOOKMARK') this.#objects.set(shortName(object.metadata), object as Stored<T>);
        },
      },
    );
  }
}
