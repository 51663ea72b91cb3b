import { Pod } from '../../cluster/kinds.ts';
import type { Container, PodRecord } from '../../cluster/records/pods.ts';
import { ifFound, type View } from '../../cluster/view.ts';
import { eventsAbout } from '../../facts/events.ts';
import { isLive, isOnLiveNode, unsettledPods, waitingSince } from '../../facts/pod-states.ts';
import { isRollingOut } from '../../facts/rollouts.ts';
import { workloadOf, workloadRecord } from '../../facts/workloads.ts';
import { MINUTE } from '../../model/duration.ts';
import { distinct, groupBy, latest } from '../../model/order.ts';
import { shortName } from '../../model/ref.ts';
import { listed } from '../../model/words.ts';
import type { PodSymptom, Scanner } from '../scanner.ts';
import { shareCause } from '../shared-cause.ts';
import { describeCommand, evidence, names, says } from '../wording.ts';

const PULL_FAILURES = new Set([
  'ErrImagePull',
  'ImagePullBackOff',
  'ErrImageNeverPull',
  'InvalidImageName',
  'ImageInspectError',
  'RegistryUnavailable',
  'SignatureValidationFailed',
]);

/** The first match wins. */
const FAULTS: readonly (readonly [RegExp, reason: string | undefined, advice: string])[] = [
  [
    /toomanyrequests|too many requests|rate limit/i,
    'registry-rate-limit',
    'The registry limits the rate of pulls. Pull with credentials, or through a mirror.',
  ],
  [
    /no match for platform|no matching manifest/i,
    'image-not-found',
    "The image was not built for this node's architecture.",
  ],
  [/no space left/i, undefined, "The node's disk is too full for the image."],
  [
    /x509|tls:|HTTP response to HTTPS/i,
    'registry-unreachable',
    "The node does not trust the registry's certificate, or the registry has no TLS.",
  ],
  [
    /no such host|dial tcp|timeout|timed out|deadline exceeded|connection (refused|reset)|unreachable|server misbehaving|\b50[234]\b|\bEOF\b/i,
    'registry-unreachable',
    "Check the registry's name, and that the nodes can resolve and reach it.",
  ],
  [
    /unauthorized|denied|forbidden|authoriz|credentials|authentication/i,
    'registry-denied',
    "Check the image's name, and the pod's imagePullSecrets or the node's access to the registry.",
  ],
  [
    /not ?found|manifest unknown|does not exist|invalid reference|InvalidImageName/i,
    'image-not-found',
    'The registry has no such image or tag. Push it, or correct the reference.',
  ],
];

interface ImageSymptom extends PodSymptom {
  readonly image: string;
  readonly error?: string;
  readonly advice?: string;
}

function registryOf(image: string): string {
  const [host = '', ...path] = image.split('/');
  return path.length > 0 && /[.:]|^localhost$/.test(host) ? host : 'docker.io';
}

function errorOf(view: View, pod: PodRecord, { image, message, reason }: Container): string | undefined {
  const failure = eventsAbout(view, pod).find((event) => event.message.includes(`Failed to pull image "${image}"`));
  return failure?.message ?? message ?? reason;
}

/** Whether anyone is short of a pod for it. */
function hurts(view: View, pod: PodRecord): boolean {
  const ref = workloadOf(view, pod);
  const workload = ref && ifFound(workloadRecord(view, ref));
  if (!workload) return ref !== undefined;
  return workload.ready < workload.wanted || (workload.created ?? 0) > workload.ready || isRollingOut(workload);
}

export const imagePullFailing: Scanner<ImageSymptom> = {
  type: 'image-pull-failing',
  topic: 'pods',
  reference: {
    when: 'Pods cannot pull an image.',
    after: '10m',
    cause: '`Image/<reference>`; `Registry/<host>` for several of its images',
    severity: 'Warning if a workload is short of ready pods or its rollout waits, else notice',
    reasons: distinct(FAULTS.map(([, reason]) => reason)),
  },
  needs: [Pod],

  find: (scan) =>
    unsettledPods(scan)
      .filter((pod) => isLive(pod) && isOnLiveNode(scan.view, pod))
      .flatMap((pod) => {
        const failing = pod.containers.filter(
          ({ state, reason }) => state === 'waiting' && PULL_FAILURES.has(reason ?? ''),
        );
        return [...groupBy(failing, ({ image }) => image)].map(([image, [container]]) => {
          const error = errorOf(scan.view, pod, container);
          // The name of an image or the path of a URL can hold any word.
          const words = error?.replaceAll(/\\?"[^\s"]{0,500}"|https?:\/\/\S+/g, '') ?? '';
          const [, reason, advice] = FAULTS.find(([pattern]) => pattern.test(words)) ?? [];
          return {
            subject: pod,
            cause: { kind: 'Image', name: image },
            image,
            error,
            reason,
            advice,
            severity: hurts(scan.view, pod) ? 'warning' : 'notice',
            after: 10 * MINUTE,
            since: latest([waitingSince(pod), container.init ? undefined : pod.initializedAt]),
          };
        });
      }),

  regroup: (roots) =>
    shareCause(roots, {
      key: ({ image, reason }) => `${registryOf(image)} ${reason}`,
      // Two wrong tags are two mistakes.
      cause: (group) =>
        group[0].reason?.startsWith('registry') || distinct(group.map(({ image }) => image)).length > 2
          ? { kind: 'Registry', name: registryOf(group[0].image) }
          : undefined,
      fewest: 2,
    }),

  explain({ view }, symptoms) {
    const { subject: pod, cause, image, error, advice, since } = symptoms.find((each) => each.advice) ?? symptoms[0];
    const images = distinct(symptoms.map((each) => each.image));
    const workload = workloadOf(view, pod);
    const needsDelete: Record<string, string> = {
      StatefulSet:
        'If you change the template, delete the pod afterwards: a StatefulSet does not replace a pod that is not ready.',
      Job: "A Job's image cannot be changed: to use another, create the Job again.",
    };
    return {
      title:
        images.length > 1
          ? `${images.length} images cannot be pulled from ${cause.name}`
          : `The image ${image} cannot be pulled`,
      chain: [{ text: `${shortName(pod)} cannot start`, since }, { text: `its image ${image} cannot be pulled` }],
      explanation: [
        `${names(symptoms.map(({ subject }) => subject))} cannot pull ${listed(images)}.`,
        says('The kubelet', error),
      ],
      advice: [
        advice ?? "Check the image's name and tag, the pod's imagePullPolicy, and its access to the registry.",
        needsDelete[workload?.kind ?? ''],
      ],
      harm: 'Do not delete the pods that still run, or drain their nodes: their replacements may need the same pull.',
      evidence: [evidence('Pull error', error)],
      commands: [describeCommand(pod)],
    };
  },
};
