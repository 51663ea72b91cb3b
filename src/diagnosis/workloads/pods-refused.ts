import { ReplicaSet } from '../../cluster/kinds.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct, groupBy } from '../../lib/order.ts';
import { listed } from '../../lib/words.ts';
import { formatRef, type Ref } from '../../model/ref.ts';
import { type Root, scanner, type Story, WHOLE_CLUSTER } from '../engine/scanner.ts';
import { errorSignature } from '../engine/statements.ts';
import { nameOf } from '../engine/vertex.ts';
import { describeCommand, nameOrCount, says, webhookAdvice } from '../engine/wording.ts';
import { shortfallOf } from './states.ts';
import { WORKLOAD_KINDS } from './workloads.ts';

const QUOTA = /(?:exceeded|failed|status unknown for) quota: ([\w.-]+)/;
const ACCOUNT = /service ?account \\?"([^"\\]+)\\?" not found|looking up service account [\w-]+\/([\w.-]+)/;
/** A label has at most 63 characters, and controller-revision-hash adds up to 11 to a StatefulSet's name. */
const MAX_STATEFULSET_NAME = 52;
const QUOTA_REASONS = [
  [/storage|persistentvolumeclaims/, 'quota-storage'],
  [/cpu/, 'quota-cpu'],
  [/memory/, 'quota-memory'],
  [/pods/, 'quota-pods'],
] as const;

function refuserOf(workload: Ref, error: string): Pick<Root, 'cause' | 'reason'> {
  const { namespace } = workload;
  const quota = QUOTA.exec(error);
  if (quota?.[1]) {
    const asked = error.slice(quota.index + quota[0].length).split(', used:')[0] ?? '';
    return {
      cause: { kind: 'ResourceQuota', namespace, name: quota[1] },
      reason: QUOTA_REASONS.find(([pattern]) => pattern.test(asked))?.[1],
    };
  }
  const account = ACCOUNT.exec(error);
  const name = account?.[1] ?? account?.[2];
  if (name) return { cause: { kind: 'ServiceAccount', namespace, name }, reason: 'service-account-missing' };
  if (/violates PodSecurity|security context constraint|PodSecurityPolicy/i.test(error))
    return { cause: workload, reason: 'pod-security' };
  return { cause: workload, reason: /denied (the )?request/.test(error) ? 'webhook-denied' : undefined };
}

function adviceFor({ cause, reason, error }: Root & { error: string }): Pick<Story, 'advice' | 'harm'> {
  if (cause.kind === 'ResourceQuota') {
    const harm = "Do not delete the quota, or other people's pods or PVCs, to make room.";
    if (error.includes('status unknown'))
      return {
        advice: [
          'The quota is not used up: the controller manager has not counted its use. Check that it runs, and that no APIService is unavailable.',
        ],
        harm,
      };
    return error.includes('must specify')
      ? {
          advice: [
            'The quota is not used up. It demands that every container states those requests and limits. Add them, or give the namespace a LimitRange with defaults.',
          ],
          harm,
        }
      : {
          advice: [`Raise ${nameOf(cause)}, or ask for less. A rolling update needs room for its extra pods too.`],
          harm,
        };
  }
  if (error.includes('insufficient quota to match these scopes'))
    return {
      advice: [
        "Only a namespace with a ResourceQuota for that PriorityClass may use it. Add one, or change the pod's priorityClassName.",
      ],
    };
  if (cause.kind === 'StatefulSet' && cause.name.length > MAX_STATEFULSET_NAME && error.includes('no more than 63'))
    return {
      advice: [
        `Create ${nameOf(cause)} again with a name of at most ${MAX_STATEFULSET_NAME} characters: Kubernetes puts that name and a hash into a label of each pod. Under a new name it gets new, empty PVCs.`,
      ],
    };
  if (reason === 'service-account-missing')
    return { advice: [`Create ${nameOf(cause)}, or correct serviceAccountName in the pod template.`] };
  if (reason === 'pod-security') {
    return {
      advice: [
        "Change the pod's securityContext as the error says, or ask the namespace's owner for a level that allows it.",
      ],
      harm: 'Do not delete the pods that still run: their replacements would be refused too.',
    };
  }
  return {
    advice: [
      webhookAdvice(error) ?? 'Change what the error names, in the pod template or in the rule that refuses it.',
    ],
    harm: 'Do not delete the pods that still run: their replacements would be refused too.',
  };
}

export const podsRefused = scanner({
  type: 'pods-refused',
  topic: 'pods',
  severity: 'warning',
  after: 5 * MINUTE,
  reference: {
    when: 'A workload cannot create its pods or PVCs.',
    cause:
      'The ResourceQuota or missing ServiceAccount; else the workload, or `Cluster/all` for one error in three or more',
    reasons: [
      ...QUOTA_REASONS.map(([, reason]) => reason),
      'service-account-missing',
      'pod-security',
      'webhook-denied',
    ],
  },
  kinds: WORKLOAD_KINDS,

  classify(scan, subject) {
    const error = shortfallOf(scan, subject)?.refusal;
    const { kind, owner } = subject;
    const workload = kind === ReplicaSet.name && owner ? owner : subject;
    return error !== undefined && { ...refuserOf(workload, error), workload, error, borrowedClock: true };
  },

  shares: [
    {
      key: ({ cause, workload, reason, error }) => cause === workload && (reason ?? errorSignature(error)),
      cause: () => WHOLE_CLUSTER,
      fewest: 3,
    },
  ],

  explain(_, roots) {
    const [first] = roots;
    const { cause, workload, subject, error, since } = first;
    const workloads = [
      ...groupBy(
        roots.map((each) => each.workload),
        formatRef,
      ).values(),
    ].map(([each]) => each);
    const who = nameOrCount(workloads, 'workload');
    const refusers: Record<string, string> = {
      ResourceQuota: `${nameOf(cause)} refuses them`,
      ServiceAccount: `${nameOf(cause)} does not exist`,
    };
    const root = refusers[cause.kind] ?? 'the API server refuses them';
    return {
      title: `${who} cannot create pods: ${root}`,
      chain: [{ text: `${nameOf(workload)} has fewer pods than it wants`, since }, { text: root }],
      explanation: [
        `${listed(workloads.map(nameOf))} cannot create pods: ${root}.`,
        says('The API server', error, 'Admission error'),
      ],
      ...adviceFor(first),
      commands: distinct([subject, cause.kind === 'ResourceQuota' ? cause : undefined]).map(describeCommand),
      affected: workloads,
    };
  },
});
