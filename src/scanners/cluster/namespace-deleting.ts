import { APIService, Namespace } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { ApiServiceRecord, NamespaceRecord } from '../../cluster/records/namespaces.ts';
import { known } from '../../cluster/view.ts';
import { remainsOf } from '../../facts/deletion.ts';
import { MINUTE } from '../../model/duration.ts';
import { byName, distinct } from '../../model/order.ts';
import { count } from '../../model/words.ts';
import type { Scanner, Story, Symptom } from '../scanner.ts';
import {
  conditionText,
  describeCommand,
  evidence,
  finalizersOf,
  names,
  oneOrMany,
  says,
  webhookAdvice,
} from '../wording.ts';

interface NamespaceSymptom extends Symptom {
  readonly subject: NamespaceRecord;
  readonly api?: ApiServiceRecord;
}

const HARM =
  "Do not clear the namespace's finalizer. What is left in it would stay in etcd, out of sight, and whatever it stands for outside the cluster would never be cleaned up.";

function complaintsOf({ conditions }: NamespaceRecord): string[] {
  return distinct(conditions.filter(({ status }) => status === 'True').map(({ message }) => message));
}

function brokenApi(unavailable: readonly ApiServiceRecord[], namespace: NamespaceRecord): ApiServiceRecord | undefined {
  // Before Kubernetes 1.16 a namespace did not say what held it.
  if (namespace.conditions.length === 0) return unavailable[0];
  const discovery = conditionOf(namespace, 'NamespaceDeletionDiscoveryFailure');
  if (discovery?.status !== 'True') return undefined;
  const groupVersions: string[] = discovery.message?.match(/[\w.-]+\/v\w+/g) ?? [];
  const isNamed = ({ name }: ApiServiceRecord): boolean =>
    groupVersions.includes(name.replace(/^([^.]+)\.(.+)$/, '$2/$1'));
  return groupVersions.length > 0 ? unavailable.find(isNamed) : unavailable[0];
}

function ofApi(api: ApiServiceRecord, namespaces: readonly NamespaceRecord[], since: number | undefined): Story {
  const error = conditionText(conditionOf(api, 'Available'));
  const complaints = namespaces.slice(0, 1).flatMap(complaintsOf);
  return {
    title: `The API ${api.name} is down and holds ${count(namespaces.length, 'deleted namespace')}`,
    chain: [
      { text: `${names(namespaces, 2)} cannot finish deleting`, since },
      { text: `Kubernetes must ask every API what is left in ${oneOrMany(namespaces, 'it', 'them')}` },
      { text: `the APIService ${api.name} is unavailable` },
    ],
    explanation: [
      `${names(namespaces)} cannot finish deleting while the APIService ${api.name} is unavailable, since Kubernetes cannot list what that API may still hold.`,
      says('The APIService', error),
      ...complaints.map((complaint) => says('The namespace', complaint)),
    ],
    advice: [
      `Bring back ${api.service ? `the service ${api.service}` : 'what serves it'}. If that was uninstalled for good, delete the APIService ${api.name}. The deletion then finishes by itself.`,
    ],
    harm: HARM,
    evidence: [evidence('APIService', error), ...complaints.map((complaint) => evidence('Namespace', complaint))],
    commands: [describeCommand(api)],
  };
}

export const namespaceDeleting: Scanner<NamespaceSymptom> = {
  type: 'namespace-deleting',
  topic: 'namespaces',
  reference: {
    when: 'A namespace is Terminating, with no deeper cause. It names what remains and what holds it.',
    after: '10m',
    cause: 'The unavailable APIService, else the Namespace',
    severity: 'Warning',
  },
  needs: [Namespace],

  find({ view }) {
    const unavailable = byName(
      known(view.list(APIService)).filter((api) => conditionOf(api, 'Available')?.status === 'False'),
    );
    return known(view.list(Namespace))
      .filter(({ deletedAt }) => deletedAt !== undefined)
      .map((namespace) => {
        const api = brokenApi(unavailable, namespace);
        return {
          subject: namespace,
          cause: api ?? namespace,
          api,
          severity: 'warning',
          after: 10 * MINUTE,
          since: namespace.deletedAt,
          basis: api ? [APIService] : [],
        };
      });
  },

  explain({ view }, symptoms) {
    const [{ subject: namespace, api, since }] = symptoms;
    if (api) return ofApi(api, byName(symptoms.map(({ subject }) => subject)), since);
    const complaints = complaintsOf(namespace);
    const remains = remainsOf(view, namespace);
    // `kubernetes` is the namespace controller's own, and goes once the contents have.
    const finalizers = [...namespace.finalizers, ...namespace.specFinalizers.filter((name) => name !== 'kubernetes')];
    const ownFault = finalizers.length > 0 && complaints.length === 0;
    return {
      title: `The namespace ${namespace.name} cannot finish deleting`,
      chain: [
        { text: `${namespace.name} cannot finish deleting`, since },
        { text: ownFault ? `held by ${finalizersOf({ finalizers })}` : 'something in it has not gone' },
      ],
      explanation: [
        `The namespace ${namespace.name} is Terminating, and does not go.`,
        ...complaints.map((complaint, index) => says(index === 0 ? 'It' : 'It also', complaint)),
        remains.length > 0 && `Still there: ${names(remains)}.`,
        finalizers.length > 0 && `The namespace itself has ${finalizersOf({ finalizers })}.`,
      ],
      advice: [
        webhookAdvice(complaints.join('\n')) ??
          'Find the controller behind each finalizer, and get it running so that it can clean up. If it was uninstalled first, install it again for that.',
      ],
      harm: HARM,
      evidence: complaints.map((complaint) => evidence('Namespace', complaint)),
      commands: [describeCommand(namespace)],
      affected: remains,
    };
  },
};
