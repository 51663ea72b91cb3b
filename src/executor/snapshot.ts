/** `true` keeps a scalar, or a list of scalars. An object keeps only the fields that it names. */
type Fields = true | { readonly [field: string]: Fields };

const fields = (...names: string[]): Record<string, true> => Object.fromEntries(names.map((name) => [name, true]));

const CONTAINER_STATUS = {
  ...fields('name', 'ready', 'restartCount'),
  state: {
    running: fields('startedAt'),
    waiting: fields('reason'),
    terminated: fields('exitCode', 'reason', 'startedAt', 'finishedAt'),
  },
};

/** Names, states and times only. Any field with free text can hold a credential, and the audit log is never edited. */
const ALLOWED: Fields = {
  ...fields('apiVersion', 'kind'),
  metadata: {
    ...fields('name', 'namespace', 'uid', 'resourceVersion', 'generation', 'creationTimestamp'),
    ...fields('deletionTimestamp', 'deletionGracePeriodSeconds', 'finalizers'),
    ownerReferences: fields('apiVersion', 'kind', 'name', 'uid', 'controller'),
  },
  spec: {
    ...fields('nodeName', 'providerID', 'unschedulable', 'replicas', 'attacher'),
    ...fields('persistentVolumeReclaimPolicy', 'storageClassName', 'accessModes', 'volumeMode', 'volumeName'),
    taints: fields('key', 'value', 'effect', 'timeAdded'),
    containers: fields('name', 'image'),
    volumes: { name: true, persistentVolumeClaim: fields('claimName') },
    template: { spec: { containers: fields('name', 'image') } },
    resources: { requests: fields('storage') },
    capacity: fields('storage'),
    claimRef: fields('namespace', 'name', 'uid'),
    csi: fields('driver'),
    source: fields('persistentVolumeName'),
  },
  status: {
    ...fields('phase', 'reason', 'startTime', 'attached', 'active', 'succeeded', 'failed'),
    conditions: fields('type', 'status', 'reason', 'lastHeartbeatTime', 'lastTransitionTime'),
    containerStatuses: CONTAINER_STATUS,
    initContainerStatuses: CONTAINER_STATUS,
  },
};

/** The part of an API object that may go into the audit log. */
export function snapshotOf(object: unknown): unknown {
  return pick(object, ALLOWED);
}

function pick(value: unknown, allowed: Fields): unknown {
  if (Array.isArray(value)) return value.map((item) => pick(item, allowed));
  const isObject = typeof value === 'object' && value !== null;
  if (allowed === true) return isObject ? undefined : value;
  if (!isObject) return undefined;
  const object = value as Record<string, unknown>;
  return Object.fromEntries(Object.entries(allowed).map(([field, inner]) => [field, pick(object[field], inner)]));
}
