import type {
  V1Container,
  V1ContainerStatus,
  V1Pod,
  V1PodCondition,
  V1PodSpec,
  V1PodStatus,
} from '@kubernetes/client-node';
import { MINUTE } from '../../lib/duration.ts';
import { readStoragePlugin, type StoragePlugin } from './csi-plugins.ts';
import { Fields } from './fields.ts';
import { conditionStatus, type Meta } from './meta.ts';
import { noSpaceIn } from './no-space.ts';
import {
  type Placement,
  readPlacement,
  readResizing,
  readResourceClaims,
  readTolerations,
  type Resources,
  type Toleration,
} from './pod-placement.ts';
import { type PodVolumes, readPodVolumes } from './pod-volumes.ts';
import { type Port, type Probes, readPorts, readProbes } from './probes.ts';
import { share } from './share.ts';

/** The kubelet forgets a container's failures once it has run this long. */
export const STABLE_RUN = 10 * MINUTE;

/** A count or a time is kept only where it can matter, so that healthy replicas share one list of containers. */
export interface Container {
  readonly name: string;
  readonly image: string;
  /** It asks the registry at each start, even for an image that its node has. */
  readonly alwaysPulls: boolean;
  readonly init: boolean;
  /** An init container that runs for as long as the pod does. */
  readonly sidecar?: true;
  /** It was added by `kubectl debug`. */
  readonly ephemeral?: true;
  readonly memoryLimit?: string;
  readonly ports: readonly Port[];
  readonly probes: Probes;
  /** Only for one that runs, and is unready, has `restarts`, or is an init container but no sidecar. */
  readonly startedAt?: number;
  /** Absent if it never restarted, or if its last run was stable. */
  readonly restarts?: { readonly count: number; readonly lastRun?: number; readonly endedAt?: number };
  /** `unknown` when the kubelet has reported nothing about it. */
  readonly state: 'running' | 'waiting' | 'terminated' | 'unknown';
  readonly ready: boolean;
  /** Why it waits, or why it ended. */
  readonly reason?: string;
  readonly message?: string;
  readonly exitCode?: number;
  /** Why its previous run ended, such as `OOMKilled`. */
  readonly lastReason?: string;
  readonly lastExitCode?: number;
  /** The words in its last output, if any, that say that a disk is full. */
  readonly noSpace?: string;
}

export interface PodRecord extends Meta, PodVolumes {
  readonly nodeName?: string;
  readonly phase: string;
  /** It has a node and no status, as in a backup. An API server always gives a phase. */
  readonly lacksStatus?: true;
  /** Why the pod as a whole ended, such as `Evicted`. */
  readonly reason?: string;
  readonly message?: string;
  readonly ready: boolean;
  /** When `ready` last changed. */
  readonly readySince?: number;
  /** When it was given a node, or else when the scheduler first failed to. */
  readonly scheduledAt?: number;
  /** When its init containers were done. Only while it is not ready. */
  readonly initializedAt?: number;
  /** Whether its volumes are mounted and its network is up. Kubelets before 1.29 do not say. */
  readonly sandboxReady?: boolean;
  /** The scheduler's reason for not placing it. */
  readonly unschedulable?: string;
  /** Its scheduling gates. The scheduler does not look at it until they are all removed. */
  readonly gates: readonly string[];
  /** Its first readiness gate that is not met, while its containers are ready. */
  readonly unmetGate?: { readonly name: string; readonly message?: string };
  /** Whether the scheduler has placed it, or said why not. */
  readonly answered: boolean;
  /** Its `DisruptionTarget` condition. */
  readonly disruption?: { readonly reason?: string; readonly message?: string; readonly since?: number };
  /** `deletionGracePeriodSeconds`. */
  readonly graceSeconds?: number;
  readonly containers: readonly Container[];

  readonly mirror: boolean;
  readonly tolerations: readonly Toleration[];
  readonly placement: Placement;
  /** What it takes up of its node, while a resize makes that differ from its requests. */
  readonly resizing?: Resources;
  readonly resourceClaims: readonly string[];
  readonly serviceAccount: string;
  readonly storagePlugin?: StoragePlugin;
}

export function readPod(object: Fields<V1Pod>, { name }: Meta): Omit<PodRecord, keyof Meta> {
  const metadata = object.at('metadata');
  const spec = object.at('spec');
  const status = object.at('status');
  const { claims, mounts, sources, inline, emptyDir } = readPodVolumes(spec, name);
  const conditions = status.list('conditions');
  const types = conditions.map((each) => each.text('type'));
  const condition: ConditionOf = (type) => conditions.find((_, at) => types[at] === type);
  const ready = condition('Ready');
  const scheduled = condition('PodScheduled');
  const sandbox = condition('PodReadyToStartContainers');
  const usual = {
    nodeName: spec.word('nodeName'),
    phase: status.word('phase') ?? 'Pending',
    ready: isTrue(ready),
    readySince: ready?.time('lastTransitionTime'),
    scheduledAt: scheduled?.time('lastTransitionTime') ?? status.time('startTime'),
    sandboxReady: sandbox && isTrue(sandbox),
    gates: spec.each('schedulingGates', (gate) => gate.word('name') ?? ''),
    answered: spec.has('nodeName') || (scheduled !== undefined && scheduled.text('reason') !== 'SchedulingGated'),
    containers: readContainers(spec, status),
    claims,
    mounts,
    sources,
    inline,
    emptyDir,
    mirror: metadata.at('annotations').has('kubernetes.io/config.mirror'),
    tolerations: readTolerations(spec),
    placement: readPlacement(spec),
    resourceClaims: readResourceClaims(spec, status),
    serviceAccount: spec.word('serviceAccountName') ?? 'default',
  };
  const rare = readRareFields(object, condition);
  // A field takes room even where it is undefined, and pods are half of all records.
  return Object.values(rare).every((value) => value === undefined) ? usual : Object.assign(usual, rare);
}

type ConditionOf = (type: string) => Fields<V1PodCondition> | undefined;

/** A pod that runs well seldom has any of them. */
function readRareFields(object: Fields<V1Pod>, condition: ConditionOf): Partial<PodRecord> {
  const spec = object.at('spec');
  const status = object.at('status');
  const scheduled = condition('PodScheduled');
  const initialized = condition('Initialized');
  const disruption = condition('DisruptionTarget');
  return {
    lacksStatus: (spec.has('nodeName') && !status.has('phase') && !status.has('conditions')) || undefined,
    reason: status.word('reason'),
    message: status.message('message'),
    initializedAt:
      isTrue(initialized) && !isTrue(condition('Ready')) ? initialized?.time('lastTransitionTime') : undefined,
    unschedulable: isTrue(scheduled) ? undefined : scheduled?.message('message'),
    unmetGate: isTrue(condition('ContainersReady')) ? readUnmetGate(spec, condition) : undefined,
    disruption: disruption && isTrue(disruption) ? readDisruption(disruption) : undefined,
    graceSeconds: object.at('metadata').number('deletionGracePeriodSeconds'),
    resizing: readResizing(spec, status),
    storagePlugin: readStoragePlugin(spec),
  };
}

function isTrue(condition: Fields<V1PodCondition> | undefined): boolean {
  return condition !== undefined && conditionStatus(condition) === 'True';
}

function readUnmetGate(spec: Fields<V1PodSpec>, condition: ConditionOf): PodRecord['unmetGate'] {
  const name = spec
    .each('readinessGates', (gate) => gate.word('conditionType') ?? '')
    .find((type) => !isTrue(condition(type)));
  return name ? { name, message: condition(name)?.message('message') } : undefined;
}

function readDisruption(condition: Fields<V1PodCondition>): PodRecord['disruption'] {
  return {
    reason: condition.word('reason'),
    message: condition.message('message'),
    since: condition.time('lastTransitionTime'),
  };
}

function readContainers(spec: Fields<V1PodSpec>, status: Fields<V1PodStatus>): readonly Container[] {
  const read = (
    specKey: Extract<keyof V1PodSpec, `${string}ontainers`>,
    statusKey: Extract<keyof V1PodStatus, `${string}ontainerStatuses`>,
  ): Container[] => {
    const statuses = status.list(statusKey);
    const declared = spec.list(specKey);
    return (declared.length > 0 ? declared : statuses).map((container: Fields) => {
      const name = container.text('name');
      const reported = statuses.find((each) => each.text('name') === name);
      const record = readContainer(container, reported, specKey === 'initContainers');
      return specKey === 'ephemeralContainers' ? { ...record, ephemeral: true } : record;
    });
  };
  return share(
    read('initContainers', 'initContainerStatuses').concat(
      read('containers', 'containerStatuses'),
      read('ephemeralContainers', 'ephemeralContainerStatuses'),
    ),
  );
}

const STATES = ['running', 'waiting', 'terminated'] as const;

/** For a container of which the kubelet has reported nothing. */
const UNREPORTED = new Fields<V1ContainerStatus>(undefined);

function readContainer(
  container: Fields<V1Container>,
  report: Fields<V1ContainerStatus> | undefined,
  init: boolean,
): Container {
  const reported = report ?? UNREPORTED;
  const states = reported.at('state');
  const state = STATES.find((each) => states.has(each));
  const detail = state && states.at(state);
  const last = reported.at('lastState').at('terminated');
  const sidecar = (init && container.text('restartPolicy') === 'Always') || undefined;
  const ready = reported.flag('ready') ?? false;
  const restarts = readRestarts(reported);
  const isSettled = ready && !restarts && (!init || sidecar);
  // One literal, since V8 is slow to add fields after a spread.
  return {
    name: container.text('name') ?? '',
    image: container.text('image') ?? '',
    alwaysPulls: container.text('imagePullPolicy') === 'Always',
    init,
    sidecar,
    memoryLimit: container.at('resources').at('limits').text('memory'),
    ports: readPorts(container),
    probes: readProbes(container),
    startedAt: isSettled ? undefined : states.at('running').time('startedAt'),
    restarts,
    state: state ?? 'unknown',
    ready,
    reason: detail?.text('reason'),
    // A terminated container's message is its own output, which may hold anything.
    message: state === 'waiting' ? detail?.message('message') : undefined,
    exitCode: detail?.number('exitCode'),
    lastReason: last.text('reason'),
    lastExitCode: last.number('exitCode'),
    noSpace: (state === 'terminated' ? detail : last)?.part('message', noSpaceIn),
  };
}

function readRestarts(reported: Fields<V1ContainerStatus>): Container['restarts'] {
  const count = reported.number('restartCount');
  if (!count) return undefined;
  const last = reported.at('lastState').at('terminated');
  const [startedAt, endedAt] = [last.time('startedAt'), last.time('finishedAt')];
  const lastRun = startedAt && endedAt && endedAt - startedAt;
  return (lastRun ?? 0) < STABLE_RUN ? { count, lastRun, endedAt } : undefined;
}
