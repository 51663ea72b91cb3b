import { Pod } from '../../cluster/kinds.ts';
import type { Container, PodRecord } from '../../cluster/records/pods.ts';
import { eventsAbout } from '../../facts/events.ts';
import { isLive, isOnLiveNode, unsettledPods, waitingSince } from '../../facts/pod-states.ts';
import { MINUTE } from '../../model/duration.ts';
import { groupBy, latest } from '../../model/order.ts';
import { shortName } from '../../model/ref.ts';
import type { Scanner, Symptom } from '../scanner.ts';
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

const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/toomanyrequests|rate limit/i, 'The registry limits the rate of pulls. Pull with credentials, or through a mirror.'],
  [/no match for platform/i, "The image was not built for this node's architecture."],
  [
    /unauthorized|denied|forbidden|authoriz|credentials/i,
    "Check the image's name, and the pod's imagePullSecrets or the node's access to the registry.",
  ],
  [/not ?found|manifest unknown/i, 'The registry has no such image or tag. Push it, or correct the reference.'],
  [/x509|certificate/i, "The node does not trust the registry's certificate."],
  [/no space left/i, "The node's disk is too full for the image."],
  [/timeout|no such host|refused|unreachable/i, 'Check that the nodes can resolve and reach the registry.'],
];

interface ImageSymptom extends Symptom {
  readonly subject: PodRecord;
  readonly container: Container;
}

export const imagePullFailing: Scanner<ImageSymptom> = {
  type: 'image-pull-failing',
  topic: 'pods',
  reference: {
    when: 'Pods cannot pull an image.',
    after: '10m',
    cause: '`Image/<reference>`',
    severity: 'Notice',
  },
  needs: [Pod],

  find: (scan) =>
    unsettledPods(scan)
      .filter((pod) => isLive(pod) && isOnLiveNode(scan.view, pod))
      .flatMap((pod) => {
        const failing = pod.containers.filter(
          ({ state, reason }) => state === 'waiting' && PULL_FAILURES.has(reason ?? ''),
        );
        return [...groupBy(failing, ({ image }) => image)].map(([name, [container]]) => ({
          subject: pod,
          cause: { kind: 'Image', name },
          container,
          severity: 'notice',
          after: 10 * MINUTE,
          since: latest([waitingSince(pod), container.init ? undefined : pod.initializedAt]),
        }));
      }),

  explain({ view }, symptoms) {
    const [{ subject: pod, cause: image, container, since }] = symptoms;
    const pods = symptoms.map(({ subject }) => subject);
    const failure = pods
      .slice(0, 10)
      .flatMap((each) => eventsAbout(view, each))
      .find(({ message }) => message.startsWith(`Failed to pull image "${image.name}"`));
    const error = failure?.message ?? container.message;
    return {
      title: `The image ${image.name} cannot be pulled`,
      chain: [{ text: `${shortName(pod)} cannot start`, since }, { text: `its image ${image.name} cannot be pulled` }],
      explanation: [`${names(pods)} cannot pull ${image.name}.`, says('The kubelet', error ?? container.reason)],
      advice: [
        ADVICE.find(([pattern]) => pattern.test(error ?? ''))?.[1] ??
          "Check the image's name and tag, the pod's imagePullPolicy, and its access to the registry.",
        'The kubelet keeps retrying, so there is no need to delete the pods.',
      ],
      evidence: [evidence('Pull error', error)],
      commands: [describeCommand(pod)],
    };
  },
};
