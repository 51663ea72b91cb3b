import type { V1Node, V1Pod } from '@kubernetes/client-node';
import { pathOf } from '../../src/cluster/live/paths.ts';
import { shortName } from '../../src/model/ref.ts';
import type { Stored } from './mirror.ts';
import { hasEnded, type PodState, shows, statusPatch } from './pod-status.ts';
import type { World } from './world.ts';

export type ImageFault = 'pulls-for-ever' | 'missing' | 'never-ready';

export type PodFault =
  | 'unready'
  | 'evicted'
  | 'completed'
  | 'disk-full'
  /** Once deleted, its containers keep running. */
  | 'will-not-stop'
  /** Once deleted, its containers stop, but the pod is never removed. */
  | 'will-not-leave';

const EVICTED: PodState = {
  is: 'ended',
  phase: 'Failed',
  reason: 'Evicted',
  message: 'The node was low on resource: ephemeral-storage. Threshold quantity: 10Gi, available: 812Mi.',
};

const DISK_FULL: PodState = { is: 'crashing', output: 'write /data/wal: no space left on device' };

/** The part of the kubelet stand-in that starts and stops pods. No container really runs. */
export class PodRunner {
  readonly imageFaults = new Map<string, ImageFault>();
  /** By `namespace/name`. */
  readonly podFaults = new Map<string, PodFault>();
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  /** The pod's CSI volumes that have to be attached, by the names that a Node's status uses. */
  volumesOf(pod: Stored<V1Pod>): string[] {
    return (pod.spec?.volumes ?? []).flatMap(({ persistentVolumeClaim }) => {
      if (!persistentVolumeClaim) return [];
      const claim = this.#world.claims.get(persistentVolumeClaim.claimName, pod.metadata.namespace);
      const csi = this.#world.volumes.get(claim?.spec?.volumeName ?? '')?.spec?.csi;
      return csi ? [`kubernetes.io/csi/${csi.driver}^${csi.volumeHandle}`] : [];
    });
  }

  async sync(pod: Stored<V1Pod>, node: V1Node): Promise<void> {
    const { api } = this.#world;
    const { uid, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    const path = pathOf('Pod', pod.metadata);
    const fault = this.podFaults.get(shortName(pod.metadata));
    if (deletionTimestamp && fault === 'will-not-stop') return;
    if (!hasEnded(pod)) {
      const state = await this.#stateOf(pod, node, fault);
      if (!shows(pod, state)) await api.patch(`${path}/status`, statusPatch(pod, state));
    } else if (deletionTimestamp && deletionGracePeriodSeconds !== 0 && fault !== 'will-not-leave') {
      await api.remove(path, { gracePeriodSeconds: 0, preconditions: { uid } });
    }
  }

  async #stateOf(pod: Stored<V1Pod>, node: V1Node, fault?: PodFault): Promise<PodState> {
    if (fault === 'evicted') return EVICTED;
    if (fault === 'completed' || pod.metadata.deletionTimestamp) return { is: 'ended', phase: 'Succeeded' };
    if (fault === 'disk-full') return DISK_FULL;
    const image = pod.spec?.containers[0]?.image ?? '';
    const obstacle = pod.status?.phase === 'Running' ? undefined : await this.#obstacle(pod, node, image);
    return obstacle ?? { is: 'running', ready: fault !== 'unready' && this.imageFaults.get(image) !== 'never-ready' };
  }

  async #obstacle(pod: Stored<V1Pod>, node: V1Node, image: string): Promise<PodState | undefined> {
    const creating = { is: 'waiting', reason: 'ContainerCreating' } as const;
    if (!this.#canMount(pod, node)) return creating;
    const fault = this.imageFaults.get(image);
    if (fault === 'missing') {
      return { is: 'waiting', reason: 'ImagePullBackOff', message: `Back-off pulling image "${image}": not found` };
    }
    if (fault !== 'pulls-for-ever') return undefined;
    const source = { component: 'kubelet', host: pod.spec?.nodeName };
    await this.#world.report('Pod', pod, {
      type: 'Normal',
      reason: 'Pulling',
      message: `Pulling image "${image}"`,
      source,
    });
    return creating;
  }

  #canMount(pod: Stored<V1Pod>, { status }: V1Node): boolean {
    const { claims, volumes } = this.#world;
    const isBound = (name: string): boolean =>
      Boolean(volumes.get(claims.get(name, pod.metadata.namespace)?.spec?.volumeName ?? ''));
    const isMountable = (volume: string): boolean =>
      Boolean(status?.volumesInUse?.includes(volume) && status.volumesAttached?.some(({ name }) => name === volume));
    const claimNames = (pod.spec?.volumes ?? []).flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []);
    return claimNames.every(isBound) && this.volumesOf(pod).every(isMountable);
  }
}
