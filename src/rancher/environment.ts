import type { Inventory, RancherKind, Resource } from './resources.ts';

const REMOVED = new Set(['removed', 'purging', 'purged']);
const DISCONNECTED = new Set(['reconnecting', 'disconnecting', 'disconnected', ...REMOVED]);
const DETACHED = new Set(['detached', 'inactive']);

export const isDetached = (volume: Resource): boolean => DETACHED.has(volume.state);
export const isTransitioning = ({ transitioning }: Resource): boolean => transitioning !== 'no';

/** v1 keeps `state: active` for a dead host, where v2-beta writes the agent's state over it. */
export function disconnectedState({ state, agentState }: Resource): string | undefined {
  return REMOVED.has(state) ? undefined : [agentState, state].find((value) => value && DISCONNECTED.has(value));
}

/** An inventory, with the links between its resources. */
export class RancherEnvironment {
  readonly hosts: readonly Resource[];
  readonly volumes: readonly Resource[];
  readonly containers: readonly Resource[];
  readonly #hostsById: ReadonlyMap<string, Resource>;
  readonly #hostsComplete: boolean;
  readonly #users = new Map<Resource, Set<Resource>>();

  constructor(inventory: Inventory) {
    const all = (kind: RancherKind): Resource[] => {
      const listing = inventory[kind];
      return typeof listing === 'string' ? [] : listing.resources.toSorted((a, b) => (a.id < b.id ? -1 : 1));
    };
    this.hosts = all('Host');
    this.volumes = all('Volume');
    this.containers = all('Container').filter(({ state }) => !REMOVED.has(state));
    this.#hostsById = new Map(this.hosts.map((host) => [host.id, host]));
    this.#hostsComplete = typeof inventory.Host !== 'string' && inventory.Host.complete;
    this.#link();
  }

  usersOf(volume: Resource): Resource[] {
    return [...(this.#users.get(volume) ?? [])];
  }

  /** A shared volume, and any volume on v1, names no host, and is wherever its containers are. */
  hostIdsOf(volume: Resource): string[] {
    if (volume.hostId) return [volume.hostId];
    return [...new Set(this.usersOf(volume).flatMap(({ hostId }) => hostId ?? []))].sort();
  }

  /** Needs proof: Rancher says so, or its host is missing from a complete list of the same environment. */
  isHostRemoved(volume: Resource): boolean {
    if (/Agent \[\d+\] is removed/.test(volume.message ?? '')) return true;
    const { environment = volume.environment } = this.hosts[0] ?? {};
    const wouldBeListed = this.#hostsComplete && environment === (volume.environment ?? environment);
    const ids = this.hostIdsOf(volume);
    const isGone = (id: string): boolean => {
      const host = this.#hostsById.get(id);
      return host ? REMOVED.has(host.state) || REMOVED.has(host.agentState ?? '') : wouldBeListed;
    };
    return ids.length > 0 && ids.every(isGone);
  }

  #link(): void {
    const containers = new Map(this.containers.map((container) => [container.id, container]));
    const volumes = new Map<string, Resource>();
    for (const volume of this.volumes) {
      this.#users.set(volume, new Set(volume.mounts.flatMap((id) => containers.get(id) ?? [])));
      volumes.set(volume.id, volume);
      // Every host may have a local volume of one name, so only a shared one is known by it.
      const isShared = volume.driver && volume.driver !== 'local' && !REMOVED.has(volume.state);
      if (volume.name && isShared) volumes.set(volume.name, volume);
    }
    for (const container of this.containers) {
      for (const volume of container.mounts.flatMap((mount) => volumes.get(mount) ?? [])) {
        this.#users.get(volume)?.add(container);
      }
    }
  }
}
