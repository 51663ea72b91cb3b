export type StorageStep = 'create' | 'delete' | 'attach' | 'detach' | 'resize' | 'snapshot';

/** What advice calls the parts of a failed call. */
export interface CallNames {
  readonly driver: string;
  readonly disk: string;
  readonly node: string;
  readonly storageClass: string;
}

/** What an error means. It fits one that has any of its `codes`, or its `words`. */
export interface Meaning {
  /** By default, all. */
  readonly steps?: readonly StorageStep[];
  /** gRPC codes. */
  readonly codes?: readonly string[];
  readonly words?: RegExp;
  /** Where the fault is, if the error alone shows that. */
  readonly blames?: 'volume' | 'node' | 'driver';
  /** `never`: no retry of the same call will succeed. `maybe`: it often ends by itself. */
  readonly ends?: 'never' | 'maybe';
  advice(names: CallNames): string;
}

/** A sidecar fails with these before it calls the driver. */
const SIDECAR_ERRORS: readonly Meaning[] = [
  {
    words: /marked for deletion/,
    blames: 'volume',
    advice: () =>
      "Set the PV's reclaim policy to Retain, then create it again for the same disk, with a claimRef that names its PVC. It was deleted, and a deleted PV is never attached.",
  },
  {
    words: /\bsecrets? \S+ (not found|does not exist)/i,
    blames: 'volume',
    advice: ({ driver }) =>
      `Create the Secret that the error names, and its namespace if that is gone too. Without it, no call reaches ${driver}.`,
  },
  {
    words: /is forbidden: User/,
    blames: 'driver',
    advice: ({ driver }) => `Give the service account of ${driver} the RBAC right that the error names.`,
  },
  {
    words: /does not contain driver|not found in the list of registered CSI drivers|no topology key found on CSINode/,
    blames: 'node',
    advice: ({ driver, node }) =>
      `Get the node plugin of ${driver} running on ${node}: the driver is not registered there. Check that it tolerates the node's taints and uses the kubelet's directory.`,
  },
  {
    steps: ['create'],
    words: /is less than the size \d+ for the source/,
    advice: () => 'Create the PVC again, with a request at least as large as its source. It holds no data yet.',
  },
  {
    steps: ['snapshot'],
    words: /default snapshot class|volumesnapshotclass\S* \S+ not found/i,
    advice: ({ driver }) =>
      `Create the VolumeSnapshotClass that the snapshot names. If it names none, make exactly one class of ${driver} the default.`,
  },
];

const OFFLINE_RESIZE = ({ disk }: CallNames): string =>
  `Stop the pods that use ${disk}: scale their workload to 0, and scale it up again once the disk has grown. It can grow only offline, so this costs an outage.`;

/** A driver logs in, and reads its Secret, as it starts. These say that the login was good once. */
export const LAPSED_LOGIN =
  /NotAuthenticated|session is not authenticated|but got 401|ExpiredToken|(session|token)\b[^.:]{0,40}\bexpired/i;

/** Drivers pass most of their provider's errors on as `Internal`, so the provider's own code says more. */
const PROVIDER_ERRORS: readonly Meaning[] = [
  {
    steps: ['create', 'delete', 'attach', 'detach', 'resize', 'snapshot'],
    words: LAPSED_LOGIN,
    blames: 'driver',
    advice: ({ driver }) =>
      `Restart the controller of ${driver}, so that it logs in again: its session or token is no longer valid. If a new pod fails too, renew the credentials in its Secret.`,
  },
  {
    steps: ['resize'],
    words: /VolumeModificationRateExceeded/,
    ends: 'maybe',
    advice: ({ disk }) =>
      `Free some space on ${disk} if it is nearly full, and wait as long as the error says: AWS limits how often a disk may change. Kubernetes keeps retrying.`,
  },
  {
    steps: ['resize'],
    words: /Only Disk CachingType/,
    ends: 'never',
    advice: (names) =>
      `${OFFLINE_RESIZE(names)} Azure allows no host caching on a disk this large, so it must then be attached with caching None. Or lower the request to 4095Gi or less.`,
  },
  {
    steps: ['resize'],
    words: /ChangeDiskSizeWhileAttachedNotAllowed|only supports offline expansion/,
    ends: 'never',
    advice: OFFLINE_RESIZE,
  },
  {
    steps: ['attach'],
    words: /status must be available|current status is (reserved|attaching|detaching|error)/,
    blames: 'volume',
    advice: ({ disk }) =>
      `In OpenStack, check that no server has ${disk} mounted, then delete its leftover attachment or set its state back to available. Cinder attaches it in no other state.`,
  },
  {
    steps: ['attach'],
    words: /to be attached but was attaching|stuck in attaching/,
    blames: 'node',
    advice: ({ node, driver }) =>
      `Move the pod to another node: cordon ${node}, and delete the pod. An EBS volume often stays attaching when its machine has no slot left, since network interfaces take slots too. If so, lower the attach limit of ${driver}.`,
  },
  {
    steps: ['attach'],
    words: /disk type cannot be used by|ZoneMismatch/,
    blames: 'volume',
    advice: ({ disk, node }) =>
      `Give the pod a node selector for a machine type and zone that can take ${disk}, and create the pod again. It can never attach to ${node}.`,
  },
  {
    words: /rate.?(limit|exceeded)|throttl|RequestLimitExceeded|TooManyRequests/i,
    ends: 'maybe',
    advice: ({ driver }) =>
      `Pause whatever else makes many calls to the provider of ${driver}, such as a large rollout. The provider limits the rate of calls, so retries by hand only add to the wait.`,
  },
];

const FULL_NODE = /AttachmentLimitExceeded|maximum number of (data )?disks|too many (disks|volumes)/i;
const IN_USE = /VolumeInUse|RESOURCE_IN_USE|is in use|already (attached|being used)|currently attached/i;

/** By the codes that the CSI specification gives each call, and the words of drivers that use other codes. */
const SPECIFIED_ERRORS: readonly Meaning[] = [
  {
    codes: ['PermissionDenied', 'Unauthenticated'],
    words: /unauthori[sz]ed|not authori[sz]ed|AccessDenied|AuthorizationFailed|AADSTS\d|credentials/i,
    steps: ['create', 'attach', 'detach', 'resize', 'snapshot'],
    blames: 'driver',
    ends: 'never',
    advice: ({ driver }) =>
      `Give ${driver} the permission that the error names, or renew its credentials: the storage system refuses it. An encrypted disk also needs the right to use its key.`,
  },
  {
    steps: ['attach'],
    codes: ['ResourceExhausted'],
    words: FULL_NODE,
    blames: 'node',
    advice: ({ node, driver }) =>
      `Move the pod to another node: cordon ${node}, and delete the pod. The machine has as many disks as it can take, so lower the attach limit of ${driver} too.`,
  },
  {
    words: /quota/i,
    advice: ({ driver }) =>
      `Raise the quota that the error names, or delete what you no longer need in the storage system of ${driver}: that quota is used up.`,
  },
  {
    steps: ['attach'],
    codes: ['FailedPrecondition'],
    words: IN_USE,
    blames: 'volume',
    advice: ({ disk }) =>
      `In the storage system, find the machine that ${disk} is attached to, and detach it only once nothing there has it mounted.`,
  },
  {
    steps: ['attach'],
    codes: ['AlreadyExists', 'InvalidArgument'],
    blames: 'volume',
    advice: ({ disk, node }) =>
      `Correct what the error names in the PV of ${disk}, such as its access mode or its handle. If it is already attached to ${node} in another mode, stop the pod that uses it so.`,
  },
  {
    steps: ['attach'],
    codes: ['NotFound'],
    advice: ({ driver, node, disk }) =>
      `Check that ${driver} can see both the machine of ${node} and ${disk} in the storage system. If the machine was made again, restart the driver's node plugin there, so that it registers the new id.`,
  },
  {
    steps: ['detach'],
    codes: ['NotFound'],
    advice: ({ disk, node }) =>
      `Check in the storage system that ${disk} is not attached to ${node}, and only then remove the VolumeAttachment's finalizer. The driver cannot find one of the two, so retries will not help.`,
  },
  {
    steps: ['delete'],
    codes: ['FailedPrecondition', 'PermissionDenied'],
    words: IN_USE,
    advice: ({ disk }) =>
      `If ${disk} should go, remove what the error says keeps it in the storage system: a protection, a missing permission, an attachment or a snapshot. To keep it, set the PV's reclaim policy to Retain.`,
  },
  {
    steps: ['create'],
    codes: ['InvalidArgument'],
    advice: ({ storageClass }) =>
      `Create ${storageClass} again with the parameter that the error names corrected: a class cannot be edited. If the error names the PVC's access mode, size or source, create the PVC again. The next try can be 10 minutes away.`,
  },
  {
    steps: ['create'],
    codes: ['OutOfRange'],
    advice: ({ storageClass }) => `Create the PVC again with a size that ${storageClass} allows. It holds no data yet.`,
  },
  {
    steps: ['create'],
    codes: ['AlreadyExists'],
    advice: () =>
      'Create the PVC again, so that its disk gets a new name: a different disk has this one. The PVC holds no data yet.',
  },
  {
    steps: ['create'],
    codes: ['NotFound'],
    advice: ({ storageClass }) =>
      `Check that what the error names exists in the storage system: the PVC's source, or a pool or key of ${storageClass}. A PVC that is created again without its source is empty.`,
  },
  {
    steps: ['resize'],
    codes: ['FailedPrecondition'],
    ends: 'never',
    advice: OFFLINE_RESIZE,
  },
  {
    steps: ['resize'],
    codes: ['NotFound'],
    ends: 'never',
    advice: ({ disk }) =>
      `Check in the storage system that the disk of ${disk} still exists, and back its data up while its pod runs.`,
  },
  {
    steps: ['create', 'resize', 'snapshot'],
    codes: ['ResourceExhausted'],
    words: /insufficient (free )?(space|capacity)|not enough (free )?space|no space|out of space|\bfree\b.*\bneeded/i,
    advice: ({ driver }) =>
      `Free or add space in the storage system of ${driver}, in the pool or zone that the error names.`,
  },
  {
    codes: ['Unimplemented'],
    blames: 'driver',
    ends: 'never',
    advice: ({ driver }) => `Upgrade ${driver}, or turn this feature on in it: it does not implement the call.`,
  },
];

/** The GCE driver repeats the code of an earlier failure with these words, and not what that failure was. */
export const BACK_OFF = /due to backoff condition/;

/** These follow any failure or any slow call, so every other error says more. */
const UNANSWERED: readonly Meaning[] = [
  {
    codes: ['Unavailable'],
    ends: 'maybe',
    advice: ({ driver }) => `Check that the storage system of ${driver} is up, and that its controller can reach it.`,
  },
  {
    steps: ['attach'],
    codes: ['DeadlineExceeded'],
    ends: 'maybe',
    advice: ({ node, driver }) =>
      `Move the pod to another node: cordon ${node}, and delete the pod. Then have that machine looked at in the storage system. If the pod cannot move, or times out again, restart the controller of ${driver}.`,
  },
  {
    steps: ['create', 'delete', 'resize', 'snapshot'],
    codes: ['DeadlineExceeded'],
    ends: 'maybe',
    advice: ({ driver }) =>
      `Check that the storage system of ${driver} is up, and that its controller can reach it: the calls time out. If it is, restart that controller, which does not touch mounted disks.`,
  },
  {
    codes: ['Aborted'],
    words: /already exists.*operation|operation.*already exists/i,
    ends: 'maybe',
    advice: ({ driver }) =>
      `Restart the pod of ${driver} that has this call: an earlier call for the volume still hangs inside it. Its log has the first error.`,
  },
  {
    words: /timed out waiting for external-attacher/,
    ends: 'maybe',
    advice: ({ driver }) =>
      `Check that the controller of ${driver} and its csi-attacher are running, and restart them if they are: nothing answers. Check too that the PV has the driver's exact name.`,
  },
];

/** For each error, the first that fits counts. */
export const MEANINGS = [...SIDECAR_ERRORS, ...PROVIDER_ERRORS, ...SPECIFIED_ERRORS, ...UNANSWERED];
