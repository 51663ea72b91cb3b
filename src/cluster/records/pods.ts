import { type Fields, NONE } from './fields.ts';
import { conditionStatus, type Meta } from './meta.ts';
import { type PodVolumes, readPodVolumes } from './pod-volumes.ts';
import { readEqualities, readNodeTerms, type Selector } from './selectors.ts';
import { share } from './share.ts';

export interface Toleration {
  readonly key?: string;
  readonly operator: string;
  readonly value?: string;
  readonly effect?: string;
  readonly seconds?: number;
}

export interface Container {
  readonly name: string;
  readonly image: string;
  readonly init: boolean;
  /** `unknown` when the kubelet has reported nothing about it. */
  readonly state: 'running' | 'waiting' | 'terminated' | 'unknown';
  readonly ready: boolean;
  /** Why it waits, or why it ended. */
  readonly reason?: string;
  readonly message?: string;
  readonly exitCode?: number;
  /** Why its previous run ended, such as `OOMKilled`. */
  readonly lastReason?: string;
}

interface Placement {
  readonly nodeSelector: Selector;
  /** Required node affinity. */
  readonly terms: readonly Selector[];
}

export interface PodRecord extends Meta, PodVolumes {
  readonly nodeName?: string;
  readonly phase: string;
  /** Why the pod as a whole ended, such as `Evicted`. */
  readonly reason?: string;
  readonly message?: string;
  readonly ready: boolean;
  /** When `ready` last changed. */
  readonly readySince?: number;
  /** When it was given a node, or else when the scheduler first failed to. */
  readonly scheduledAt?: number;
  /** When its init containers were done. */
  readonly initializedAt?: number;
  /** Whether its volumes are mounted and its network is up. Kubelets before 1.29 do not say. */
  readonly sandboxReady?: boolean;
  /** The scheduler's reason for not placing it. */
  readonly unschedulable?: string;
  /** Scheduling gates hold it back on purpose. */
  readonly gated: boolean;
  /** Its `DisruptionTarget` condition. */
  readonly disruption?: { readonly reason?: string; readonly message?: string; readonly since?: number };
  /** `deletionGracePeriodSeconds`. */
  readonly graceSeconds?: number;
  readonly containers: readonly Container[];

  readonly mirror: boolean;
  readonly tolerations: readonly Toleration[];
  readonly placement: Placement;
}

const ANYWHERE: Placement = { nodeSelector: NONE, terms: NONE };

export function readPod(object: Fields, { name }: Meta): Omit<PodRecord, keyof Meta> {
  const metadata = object.at('metadata');
  const spec = object.at('spec');
  const status = object.at('status');
  const { claims, sources, inline, emptyDir } = readPodVolumes(spec, name);
  const conditions = status.list('conditions');
  const condition = (type: string): Fields | undefined => conditions.find((each) => each.text('type') === type);
  const ready = condition('Ready');
  const scheduled = condition('PodScheduled');
  const initialized = condition('Initialized');
  const sandbox = condition('PodReadyToStartContainers');
  const disruption = condition('DisruptionTarget');
  return {
    nodeName: spec.word('nodeName'),
    phase: status.word('phase') ?? 'Pending',
    reason: status.word('reason'),
    message: status.message('message'),
    ready: isTrue(ready),
    readySince: ready?.time('lastTransitionTime'),
    scheduledAt: scheduled?.time('lastTransitionTime') ?? status.time('startTime'),
    initializedAt: isTrue(initialized) ? initialized?.time('lastTransitionTime') : undefined,
    sandboxReady: sandbox && isTrue(sandbox),
    unschedulable: isTrue(scheduled) ? undefined : scheduled?.message('message'),
    gated: spec.list('schedulingGates').length > 0,
    disruption: disruption && isTrue(disruption) ? readDisruption(disruption) : undefined,
    graceSeconds: metadata.number('deletionGracePeriodSeconds'),
    containers: readContainers(spec, status),
    claims,
    sources,
    inline,
    emptyDir,
    mirror: metadata.at('annotations').has('kubernetes.io/config.mirror'),
    tolerations: share(spec.each('tolerations', readToleration)),
    placement: readPlacement(spec),
  };
}

function isTrue(condition: Fields | undefined): boolean {
  return condition !== undefined && conditionStatus(condition) === 'True';
}

function readDisruption(condition: Fields): PodRecord['disruption'] {
  return {
    reason: condition.word('reason'),
    message: condition.message('message'),
    since: condition.time('lastTransitionTime'),
  };
}

function readContainers(spec: Fields, status: Fields): readonly Container[] {
  const read = (specKey: string, statusKey: string): Container[] => {
    const statuses = status.list(statusKey);
    const declared = spec.list(specKey);
    return (declared.length > 0 ? declared : statuses).map((container) => {
      const name = container.text('name');
      const reported = statuses.find((each) => each.text('name') === name);
      return readContainer(container, reported, specKey === 'initContainers');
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

function readContainer(container: Fields, reported: Fields | undefined, init: boolean): Container {
  const states = reported?.at('state');
  const state = STATES.find((each) => states?.has(each));
  const detail = state && states?.at(state);
  return {
    name: container.text('name') ?? '',
    image: container.text('image') ?? '',
    init,
    state: state ?? 'unknown',
    ready: reported?.flag('ready') ?? false,
    reason: detail?.text('reason'),
    // A terminated container's message is its own output, which may hold anything.
    message: state === 'waiting' ? detail?.message('message') : undefined,
    exitCode: detail?.number('exitCode'),
    lastReason: reported?.at('lastState').at('terminated').text('reason'),
  };
}

function readToleration(toleration: Fields): Toleration {
  return {
    key: toleration.text('key'),
    operator: toleration.text('operator') ?? 'Equal',
    value: toleration.text('value'),
    effect: toleration.text('effect'),
    seconds: toleration.number('tolerationSeconds'),
  };
}

function readPlacement(spec: Fields): Placement {
  if (!spec.has('nodeSelector') && !spec.has('affinity')) return ANYWHERE;
  const required = spec.at('affinity').at('nodeAffinity').at('requiredDuringSchedulingIgnoredDuringExecution');
  return share({ nodeSelector: readEqualities(spec, 'nodeSelector'), terms: readNodeTerms(required) });
}
