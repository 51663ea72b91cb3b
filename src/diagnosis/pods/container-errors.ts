import type { PodRecord } from '../../cluster/records/pods.ts';
import type { View } from '../../cluster/view.ts';
import { errorsOf, meaningOf } from '../engine/statements.ts';
import { cannotBeCreated, hasCrashed, sandboxSetupError } from './pods.ts';

const NAME_TAKEN = /name .*is (reserved|already in use)/;
const STALE_MOUNT = /stale (NFS )?file handle|transport endpoint is not connected/i;

/** The pod is not at fault, so all that fail in one of these ways on a node share a cause. */
const OF_THE_NODE: typeof MEANINGS = [
  [
    NAME_TAKEN,
    "Cordon the node and move the pods that wait, then check whether its disk is slow or throttled: an earlier try still hangs in the container runtime. A mount that hangs does the same, and the runtime's log shows which.",
  ],
  [
    /no space left on device/i,
    "Free space or inodes on the disk of the node's container runtime. If it has both, a kernel limit is used up, such as that on cgroups or keys: drain and reboot the node.",
  ],
];

/** What well-known errors of the kubelet and the container runtime mean. The first match wins. */
const MEANINGS: readonly (readonly [RegExp, string])[] = [
  [
    /runAsNonRoot/,
    "The pod demands a user that is not root, and the image names no such user by number. Set runAsUser in the pod's securityContext, or use an image that has one.",
  ],
  [
    /executable file not found|no command specified/,
    "The container's command is not in its image. Correct the command or the image.",
  ],
  [
    STALE_MOUNT,
    'Replace the pod, so that its volume is mounted again: the mount went stale when its server or FUSE process went away. If the new pod fails too, move every pod that uses this volume off the node, since they can share one mount.',
  ],
  [
    /exec format error/,
    "Use an image that is built for the node's CPU architecture, or keep the pod on nodes that match it with the label kubernetes.io/arch.",
  ],
  [
    /subPath/,
    'The kubelet cannot prepare a subPath of a volume. Check that the path is right, and that the volume is still mounted and writable.',
  ],
];

/** What to do about a container of the pod that cannot be created, where its error is well known. */
export function containerAdvice(pod: PodRecord | undefined): string | undefined {
  return meaningOf([...OF_THE_NODE, ...MEANINGS], pod?.containers.find(cannotBeCreated)?.message);
}

/** What to do about the node, where it is the node that cannot create a container of the pod. */
export function runtimeFaultOf(pod: PodRecord | undefined): string | undefined {
  return meaningOf(OF_THE_NODE, pod?.containers.find(cannotBeCreated)?.message);
}

/** The runtime's error for a container that it created and could not start. That shows as a crash. */
function startErrorOf(view: View, pod: PodRecord): string | undefined {
  const failed = pod.containers.some(
    ({ ready, reason, lastReason }) => !ready && [reason, lastReason].includes('StartError'),
  );
  return failed ? errorsOf(view, pod, /^Failed$/)[0] : undefined;
}

/** What to do about a container that the runtime could not start. */
export function startAdvice(error: string | undefined): string | undefined {
  return meaningOf(MEANINGS, error);
}

/** The kubelet keeps these for as long as the pod exists, however often it tries the container. */
const OF_THIS_POD: typeof MEANINGS = [
  [STALE_MOUNT, 'A new pod mounts the volume again, which a restart of its container does not.'],
  [NAME_TAKEN, "A new pod's containers get new names, so the earlier try is no longer in their way."],
];

/** The init containers that check what a service mesh's CNI plugin should have set up, and the name of that plugin. */
const MESH_CHECKS = new Map([
  ['istio-validation', 'istio-cni'],
  ['linkerd-network-validator', 'linkerd-cni'],
]);

/** The CNI plugin that has not set up this pod's sandbox. It gets no second try while the pod exists. */
export function missedMeshPluginOf({ containers }: PodRecord): string | undefined {
  const failed = containers.find((each) => each.init && !each.ready && (hasCrashed(each) || each.restarts));
  return failed && MESH_CHECKS.get(failed.name);
}

/** Why a new pod could start the container that this one cannot. */
export function whyNewPodHelps(view: View, pod: PodRecord): string | undefined {
  const mesh = missedMeshPluginOf(pod);
  if (mesh) return `A new pod gets its network set up by ${mesh}, which was not ready in time for this one.`;
  if (NAME_TAKEN.test(sandboxSetupError(view, pod) ?? ''))
    return "A new pod's sandbox gets a new name, so the earlier try is no longer in its way.";
  return meaningOf(OF_THIS_POD, pod.containers.find(cannotBeCreated)?.message, startErrorOf(view, pod));
}

export function staleMountErrorOf(view: View, pod: PodRecord): string | undefined {
  const errors = [pod.containers.find(cannotBeCreated)?.message, startErrorOf(view, pod)];
  return errors.find((error = '') => STALE_MOUNT.test(error));
}
