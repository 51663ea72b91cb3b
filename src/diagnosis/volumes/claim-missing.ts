import { PersistentVolume, Pod } from '../../cluster/kinds.ts';
import { known } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { kubectl } from '../../model/kubectl.ts';
import { byName, shortName } from '../../model/ref.ts';
import { scanner } from '../engine/scanner.ts';
import { errorsOf } from '../engine/statements.ts';
import { nameOf } from '../engine/vertex.ts';
import { describeCommand, names, rebindAdvice, says } from '../engine/wording.ts';
import { waitingSince } from '../pods/pods.ts';
import { missingClaimsOf, statefulSetThatMakes } from './volumes.ts';

export const claimMissing = scanner({
  type: 'claim-missing',
  topic: 'volumes',
  severity: 'warning',
  after: 5 * MINUTE,
  reference: {
    when: 'A pod names a PVC that does not exist.',
    cause: 'The missing PersistentVolumeClaim',
  },
  kinds: [Pod],

  classify: ({ view }, pod) => missingClaimsOf(view, pod).map((cause) => ({ cause, since: waitingSince(pod) }))[0],

  explain({ view }, roots) {
    const [{ subject: pod, cause, since }] = roots;
    const set = statefulSetThatMakes(view, pod, cause);
    const [left] = byName(
      known(view.list(PersistentVolume)).filter(({ claim }) => claim && shortName(claim) === shortName(cause)),
    );
    const [error] = [...errorsOf(view, pod, /FailedBinding/), ...errorsOf(view, pod)];
    return {
      title: `${nameOf(cause)} does not exist`,
      chain: [{ text: `${shortName(pod)} cannot start`, since }, { text: `its PVC ${cause.name} does not exist` }],
      explanation: [
        `${names(roots.map(({ subject }) => subject))} cannot start, because ${nameOf(cause)} does not exist.`,
        left && `Its old PV ${left.name} is still there (${left.phase}, reclaim policy ${left.reclaimPolicy}).`,
        says('Kubernetes', error, 'Event'),
      ],
      advice: [
        left &&
          `To keep the old data, ${left.reclaimPolicy === 'Retain' ? '' : `set the reclaim policy of ${left.name} to Retain at once. Then `}${rebindAdvice(left.name)} Then create the PVC with that volumeName.`,
        set
          ? `${left ? 'Otherwise, delete' : 'Delete'} the Pending pod ${pod.name}. Its StatefulSet then creates the pod and a new, empty PVC.`
          : "Create the PVC, or correct the name in the pod's template. If it should have been created, look for a ResourceQuota or policy that refused it.",
      ],
      harm: set && "Do not delete the StatefulSet or its other PVCs: they hold the other members' data.",
      commands: [describeCommand(pod), kubectl('get', 'pvc,resourcequota', '-n', pod.namespace ?? '')],
    };
  },
});
