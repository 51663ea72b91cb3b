import { Event, PersistentVolumeClaim, Pod, StorageClass } from '../../cluster/kinds.ts';
import { NO_SPACE, type PodRecord } from '../../cluster/records/pods.ts';
import type { ResourceRecord } from '../../cluster/records/resources.ts';
import { ifFound, isFound, lookUpRef, type View } from '../../cluster/view.ts';
import { eventsAbout } from '../../facts/events.ts';
import { isLive, isOnLiveNode, podTrouble, unsettledPods, waitingSince } from '../../facts/pod-states.ts';
import { claimsOf } from '../../facts/volumes.ts';
import { MINUTE } from '../../model/duration.ts';
import { compareText } from '../../model/order.ts';
import { shortName } from '../../model/ref.ts';
import { nameOf } from '../../waits/wait.ts';
import type { PodSymptom, Scanner } from '../scanner.ts';
import { describeCommand, evidence, logsCommand, says } from '../wording.ts';

interface FullSymptom extends PodSymptom {
  readonly error: string;
}

/** These are about the node's own disk. */
const OF_THE_NODE =
  /pull|image|sandbox|containerd|ephemeral|\/var\/lib\/kubelet\/pods\/[^/]+\/(?!volumes\/kubernetes.io~(csi|nfs))/i;

function noSpaceError(view: View, pod: PodRecord): string | undefined {
  const exited = pod.containers.find(({ ready, noSpace }) => !ready && noSpace)?.noSpace;
  const events = [pod, ...claimsOf(view, pod).filter(isFound)]
    .flatMap((each) => eventsAbout(view, each))
    .filter(({ warning }) => warning);
  const operator = pod.owner && ifFound(lookUpRef(view, { ...pod.owner, namespace: pod.namespace }));
  const { phase, message, conditions = [] } = (operator ?? {}) as Partial<ResourceRecord>;
  const said = [...events.map((event) => event.message), phase, message, ...conditions.map((each) => each.message)];
  return exited ?? said.find((text) => text && NO_SPACE.test(text) && !OF_THE_NODE.test(text));
}

/** The claim under the path that the error names. Any other path is not on a claim. */
function claimMeant({ claims }: PodRecord, error: string): string | undefined {
  const path = /^\/[\w./-]+/.exec(NO_SPACE.exec(error)?.[0] ?? '')?.[0];
  const writable = claims.filter(({ readOnly }) => !readOnly);
  if (!path || path.startsWith('/var/lib/kubelet') || writable.some((claim) => !claim.path)) return writable[0]?.name;
  return writable.filter((claim) => path.startsWith(claim.path ?? '')).sort((a, b) => compareText(b.path, a.path))[0]
    ?.name;
}

export const volumeFull: Scanner<FullSymptom> = {
  type: 'volume-full',
  topic: 'volumes',
  reference: {
    when: "A pod with a PVC is down, and its last exit, its events or its operator's status say that there is no space.",
    after: '5m',
    cause: 'The PersistentVolumeClaim',
    severity: 'Critical',
  },
  needs: [Pod],

  find: (scan) =>
    unsettledPods(scan).flatMap((pod) => {
      const error =
        pod.claims.length > 0 &&
        isLive(pod) &&
        !pod.ready &&
        isOnLiveNode(scan.view, pod) &&
        noSpaceError(scan.view, pod);
      const name = error && claimMeant(pod, error);
      if (!error || !name) return [];
      const cause = { kind: PersistentVolumeClaim.name, namespace: pod.namespace, name };
      // A pod that crashes turns ready for a moment on each try.
      return {
        subject: pod,
        cause,
        error,
        severity: 'critical',
        after: 5 * MINUTE,
        since: waitingSince(pod),
        borrowedClock: true,
        basis: [Event],
      };
    }),

  explain({ view }, symptoms) {
    const [{ subject: pod, cause, error, since }] = symptoms;
    const claim = ifFound(view.get(PersistentVolumeClaim, cause.name, cause.namespace));
    const expandable = ifFound(view.get(StorageClass, claim?.storageClass ?? ''))?.expandable;
    return {
      title: `${nameOf(cause)} is full`,
      chain: [
        { text: `${shortName(pod)} is down`, since },
        { text: `its PVC ${cause.name}${claim?.size ? ` (${claim.size})` : ''} has no space left` },
      ],
      explanation: [`${shortName(pod)} ${podTrouble(pod)}. Its ${nameOf(cause)} is full.`, says('The error', error)],
      advice: [
        expandable === false
          ? `The StorageClass ${claim?.storageClass} does not allow expansion. Allow it if the driver supports that, or copy the data to a larger PVC.`
          : 'Make the PVC larger. If an operator owns it, change the size in its resource.',
        'Then find what filled it, such as a long retention or a failing archive.',
      ],
      harm: "Do not delete the PVC, or files such as a database's write-ahead log, to make room: that loses data. A restart frees nothing.",
      evidence: [evidence('Disk error', error)],
      commands: [logsCommand(pod), describeCommand(cause)],
    };
  },
};
