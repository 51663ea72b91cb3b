import type { Meta } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { distinct } from '../../lib/order.ts';
import { count, listed } from '../../lib/words.ts';
import type { Evidence } from '../../model/incident.ts';
import { kubectl } from '../../model/kubectl.ts';
import { type Ref, shortName } from '../../model/ref.ts';
import { hasCrashed } from '../pods/pods.ts';
import { meaningOf } from './statements.ts';
import { nameOf } from './vertex.ts';

const MAX_QUOTE = 600;

/** Such as `AADSTS700016` or `InvalidVolume.NotFound`: what people search for. */
const ERROR_CODE =
  /\b[A-Z]{2,20}\d{3,10}\b|\b(?:[A-Z][a-z]{1,20}){1,6}\.?(?:NotFound|Exceeded|Denied|Failed|Error|Exception|InUse|Operation)\b/g;

/** On one line. A long error loses its middle, but not its error codes. */
function oneLine(text: string): string {
  const line = text.replaceAll(/\s+/g, ' ').trim();
  if (line.length <= MAX_QUOTE) return line;
  const [head, tail] = [line.slice(0, MAX_QUOTE / 2), line.slice(-MAX_QUOTE / 2)];
  const codes = distinct(line.match(ERROR_CODE) ?? []).filter((code) => !head.includes(code) && !tail.includes(code));
  return [head, ...codes.slice(0, 5), tail].join(' ... ');
}

/** What the cluster said, word for word. With a label it is evidence too. */
export interface Quote {
  readonly speaker: string;
  readonly text: string;
  readonly label?: string;
}

export function says(speaker: string, text: string | undefined, label?: string): Quote | undefined {
  return text?.trim() ? { speaker, text: text.trim(), label } : undefined;
}

export function sentenceOf({ speaker, text }: Quote): string {
  return `${speaker} says: "${oneLine(text).replace(/\.$/, '')}".`;
}

export function evidence(label: string, text: string | undefined): Evidence | undefined {
  return text?.trim() ? { label, text: text.trim() } : undefined;
}

/** `shop/a, shop/b and 4 more`, in the order given. */
export function names(refs: readonly Ref[], most = 4): string {
  return listed(distinct(refs.map(shortName)), most);
}

/** Picks the wording that agrees with how many there are. */
export function oneOrMany(items: readonly unknown[], one: string, many: string): string {
  return items.length === 1 ? one : many;
}

/** `the finalizer a`, or `the finalizers a and b`. */
export function finalizersOf({ finalizers }: Pick<Meta, 'finalizers'>): string {
  return `the ${oneOrMany(finalizers, 'finalizer', 'finalizers')} ${listed(finalizers, 6)}`;
}

export function describeCommand({ kind, name, namespace }: Ref): string {
  return kubectl('describe', kind.toLowerCase(), name, ...(namespace ? ['-n', namespace] : []));
}

export function podsOnNodeCommand(node: string): string {
  return kubectl('get', 'pods', '-A', '-o', 'wide', '--field-selector', `spec.nodeName=${node}`);
}

const WEBHOOK_CALL_ERRORS: readonly (readonly [RegExp, string])[] = [
  [
    /certificate has expired/,
    "Renew the webhook's certificate, and restart its server if it does not load the new one. If the certificate is not yet valid, check the clocks.",
  ],
  [
    /x509|tls: /,
    "The caBundle in its configuration does not match the webhook's certificate. Check whatever issues that certificate and injects the caBundle.",
  ],
  [
    /deadline exceeded|timeout (exceeded|awaiting)|i\/o timeout/i,
    "Check that the API server can reach the port of the webhook's pods: a firewall, a security group or a NetworkPolicy often blocks it. Then check that they are not overloaded.",
  ],
];

/** What to do about a call to a webhook that fails though its server may be running. */
export function webhookCallAdvice(error = ''): string | undefined {
  return meaningOf(WEBHOOK_CALL_ERRORS, error);
}

/** What to say of an error in which an admission webhook refuses or fails a write. */
export function webhookAdvice(error: string | undefined): string | undefined {
  if (error?.includes('conversion webhook')) {
    return 'A conversion webhook does not answer, so Kubernetes cannot read those objects. Bring its Service back until they are gone. If its software was uninstalled, back those objects up, and set the conversion strategy of their CRD to None: that can drop fields.';
  }
  const [, webhook] = /webhook \\?"([^"\\]+)/.exec(error ?? '') ?? [];
  if (!webhook) return undefined;
  return error?.includes('denied the request')
    ? `The admission webhook ${webhook} refuses the change on purpose. Meet the rule that it names, or ask its owner.`
    : `The admission webhook ${webhook} fails, and that stops the change. ${webhookCallAdvice(error) ?? 'Bring its server back.'} If its software was uninstalled, delete its webhook configuration.`;
}

export function logsCommand(pod: PodRecord): string {
  const container =
    pod.containers.find(hasCrashed) ?? pod.containers.find(({ ready, state }) => !ready && state === 'running');
  const previous = container?.reason === 'CrashLoopBackOff' ? ['--previous'] : [];
  return kubectl(
    'logs',
    pod.name,
    '-n',
    pod.namespace ?? '',
    ...(container ? ['-c', container.name] : []),
    ...previous,
  );
}

/** Logs where the pod has any, and else its events. */
export function inspectCommand(pod: PodRecord): string {
  return pod.containers.some((each) => hasCrashed(each) || each.state === 'running')
    ? logsCommand(pod)
    : describeCommand(pod);
}

/** The name of the one object, or else how many there are. */
export function nameOrCount(refs: readonly Ref[], noun: string): string {
  const [only] = refs;
  return only && refs.length === 1 ? nameOf(only) : count(refs.length, noun);
}

export const DELETE_PVC_HARM =
  'Do not delete the PVC to start again: with reclaim policy Delete, that destroys the data.';
export const ROLLBACK_HARM =
  'Do not roll back or restart workloads, or delete their running pods. The fault is not in them, and a pod that goes may not come back.';

/** How to let a new PVC of the same name bind a Released PV. Follows a comma or "Then". */
export function rebindAdvice(volume: string): string {
  return `remove only the uid and resourceVersion from the claimRef of ${volume}. Keep its name and namespace, or any other PVC can take the disk.`;
}
