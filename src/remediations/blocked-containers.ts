import type { PodRecord } from '../cluster/records/pods.ts';
import { isWellKnownSidecar } from '../cluster/records/sidecars.ts';
import { isFound } from '../cluster/view.ts';
import { networkPluginsOn } from '../diagnosis/nodes/network-plugins.ts';
import { missedMeshPluginOf, staleMountErrorOf, whyNewPodHelps } from '../diagnosis/pods/container-errors.ts';
import { driverFaultOf } from '../diagnosis/volumes/drivers.ts';
import { claimsOf, livePodsOf } from '../diagnosis/volumes/volumes.ts';
import { MINUTE } from '../lib/duration.ts';
import { distinct } from '../lib/order.ts';
import { shortName } from '../model/ref.ts';
import { volumesOf } from '../scheduling/placement.ts';
import { named, withhold } from './guard.ts';
import type { PlanContext } from './hooks.ts';
import type { Gain } from './plugins.ts';

/** What a new pod does for one that a stale mount, a reserved name or its sandbox keeps from starting. */
export function containerGain(context: PlanContext, pod: PodRecord): Gain | undefined {
  const { view } = context;
  const { nodeName } = pod;
  const benefit = whyNewPodHelps(view, pod);
  if (!benefit) return undefined;
  if (mainContainerRuns(pod)) withhold(`Another container of ${shortName(pod)} still runs, and may be serving.`);
  checkMeshPlugin(context, pod);
  const down = volumesOf(context, pod).find(({ driver }) =>
    driverFaultOf(context, { driver, operation: 'mount', nodeName }),
  );
  if (down)
    withhold(`The storage driver ${down.driver} is down on ${nodeName}, so the pod could not unmount its volume.`);
  const stale = staleMountErrorOf(view, pod);
  if (!stale) return { benefit };
  checkNotOfTheHost(context, pod, stale);
  const sharers = distinct(
    claimsOf(view, pod)
      .filter(isFound)
      .flatMap((claim) => livePodsOf(view, claim)),
  ).filter((other) => other.nodeName === nodeName && other.uid !== pod.uid);
  if (sharers.length === 0) return { benefit };
  return {
    benefit: `A new pod may get the same stale mount while ${nodeName} also has the volume for ${named(sharers)}.`,
    mitigation: true,
  };
}

/** A plugin with no readiness probe is Ready a moment before it has written its CNI config. */
const INSTALLS_WITHIN = 2 * MINUTE;

function checkMeshPlugin(context: PlanContext, pod: PodRecord): void {
  const mesh = missedMeshPluginOf(pod);
  if (!mesh) return;
  const { nodeName = '', scheduledAt = Infinity } = pod;
  const plugin = networkPluginsOn(context, nodeName).find(({ owner }) => owner?.name.includes(mesh));
  if (!plugin?.ready) withhold(`${mesh} has no ready pod on ${nodeName}, so a new pod there would fail too.`);
  if ((plugin.readySince ?? 0) + INSTALLS_WITHIN < scheduledAt) {
    withhold(`${shortName(plugin)} was ready before ${shortName(pod)} started, so it could miss a new pod too.`);
  }
}

/** Where the kubelet mounts a pod's volumes. A plugin has a hostPath above it. */
const POD_VOLUME = /\/pods\/[^/]+\/volumes\//;

function checkNotOfTheHost(context: PlanContext, pod: PodRecord, error: string): void {
  const paths = distinct([...pod.inline, ...volumesOf(context, pod)].map(({ hostPath }) => hostPath));
  const path = POD_VOLUME.test(error) ? undefined : paths.find((each) => each !== '/' && error.includes(each));
  if (path)
    withhold(
      `The stale mount is in the hostPath ${path}, which a new pod would get too. Mount it again on ${pod.nodeName}.`,
    );
}

export function mainContainerRuns({ containers }: PodRecord): boolean {
  const main = containers.filter(({ init }) => !init);
  return main.some((each) => each.state === 'running' && !isWellKnownSidecar(each, main));
}
