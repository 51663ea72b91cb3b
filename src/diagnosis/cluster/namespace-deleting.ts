import { APIService, Namespace } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { ApiServiceRecord, NamespaceRecord } from '../../cluster/records/namespaces.ts';
import { known } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct } from '../../lib/order.ts';
import { count, listed } from '../../lib/words.ts';
import { kubectl } from '../../model/kubectl.ts';
import { byName } from '../../model/ref.ts';
import { oncePerScan } from '../engine/context.ts';
import { scanner, type Story } from '../engine/scanner.ts';
import { conditionText } from '../engine/statements.ts';
import { nameOf } from '../engine/vertex.ts';
import { describeCommand, finalizersOf, names, oneOrMany, says, webhookAdvice } from '../engine/wording.ts';
import { isHeld, remainsOf } from './deletion.ts';
import { aboutFinalizers, firstAtRisk } from './finalizer-advice.ts';

const HARM =
  "Do not clear the namespace's finalizer: its objects would stay in etcd, out of sight, and nothing would clean up after them.";

function complaintsOf({ conditions }: NamespaceRecord): string[] {
  return distinct(conditions.filter(({ status }) => status === 'True').map(({ message }) => message));
}

const unavailableApis = oncePerScan(({ view }) =>
  byName(known(view.list(APIService)).filter((api) => conditionOf(api, 'Available')?.status === 'False')),
);

function brokenApi(unavailable: readonly ApiServiceRecord[], namespace: NamespaceRecord): ApiServiceRecord | undefined {
  // Before Kubernetes 1.16 a namespace did not say what held it.
  if (namespace.conditions.length === 0) return unavailable[0];
  const discovery = conditionOf(namespace, 'NamespaceDeletionDiscoveryFailure');
  if (discovery?.status !== 'True') return undefined;
  const groupVersions: string[] = discovery.message?.match(/(?<![\w.-])[\w.-]+\/v\w+/g) ?? [];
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
      says('The APIService', error, 'APIService'),
      ...complaints.map((complaint) => says('The namespace', complaint, 'Namespace')),
    ],
    advice: [
      `Bring back ${api.service ? `the Service ${api.service}` : 'what serves it'}. If that was uninstalled for good, delete the APIService ${api.name}. The deletion then finishes by itself.`,
    ],
    harm: HARM,
    commands: [describeCommand(api)],
  };
}

export const namespaceDeleting = scanner({
  type: 'namespace-deleting',
  topic: 'namespaces',
  severity: 'warning',
  after: 10 * MINUTE,
  reference: {
    when: 'A namespace is Terminating, with no deeper cause. It names what remains and what holds it.',
    cause: 'The unavailable APIService, else the Namespace',
  },
  kinds: [Namespace],

  classify(scan, namespace) {
    if (namespace.deletedAt === undefined) return undefined;
    const api = brokenApi(unavailableApis(scan), namespace);
    return { cause: api ?? namespace, api };
  },

  explain(scan, roots) {
    const [{ subject: namespace, api, since }] = roots;
    if (api) return ofApi(api, byName(roots.map(({ subject }) => subject)), since);
    const complaints = complaintsOf(namespace);
    const remains = remainsOf(scan, namespace);
    // `kubernetes` is the namespace controller's own, and goes once the contents have.
    const own = [...namespace.finalizers, ...namespace.specFinalizers.filter((name) => name !== 'kubernetes')];
    // Where the objects themselves are unread, the namespace still names their kinds and finalizers.
    const said = complaints.join('\n');
    const kinds = [...said.matchAll(/(?<![\w.-])([\w.-]+) has \d+ resource/g)].map(([, kind = '']) =>
      kind.replace(/\.$/, ''),
    );
    const finalizers = distinct([
      ...[...said.matchAll(/(?<![\w./-])([\w./-]+) in \d+ resource/g)].map(([, name]) => name),
      ...own,
    ]);
    const held = firstAtRisk(scan, remains.filter(isHeld)) ?? remains.find(isHeld);
    const about = aboutFinalizers(scan, held ?? { ...namespace, finalizers });
    const what = held ? nameOf(held) : listed(kinds) || 'it';
    const holders = held?.finalizers ?? finalizers;
    return {
      title: `The namespace ${namespace.name} cannot finish deleting`,
      chain: [
        { text: `${namespace.name} cannot finish deleting`, since },
        {
          text:
            holders.length > 0
              ? `${what} is held by ${listed(holders)}`
              : `Kubernetes has not deleted ${kinds.length > 0 ? what : 'all of its objects'}`,
        },
      ],
      explanation: [
        `The namespace ${namespace.name} is stuck in Terminating.`,
        ...complaints.map((complaint, index) => says(index === 0 ? 'It' : 'It also', complaint, 'Namespace')),
        remains.length > 0 && `Still there: ${listed(remains.map(nameOf), 4)}.`,
        own.length > 0 && `The namespace itself has ${finalizersOf({ finalizers: own })}.`,
        ...about.explanation,
      ],
      advice: [webhookAdvice(said) ?? about.advice],
      harm: about.harm ? `${about.harm} ${HARM}` : HARM,
      commands: [
        describeCommand(namespace),
        ...kinds.slice(0, 2).map((kind) => kubectl('get', kind, '-n', namespace.name)),
      ],
      affected: remains,
    };
  },
});
