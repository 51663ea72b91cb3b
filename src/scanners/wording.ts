import type { Condition, Meta } from '../cluster/records/meta.ts';
import type { ClaimRecord, VolumeRecord } from '../cluster/records/storage.ts';
import type { Evidence } from '../model/incident.ts';
import { shellQuote } from '../model/kubectl.ts';
import { distinct } from '../model/order.ts';
import { type Ref, shortName } from '../model/ref.ts';
import { listed } from '../model/words.ts';

const MAX_QUOTE = 600;

/** On one line. A long error loses its middle, since errors begin with what failed and end with why. */
function oneLine(text: string): string {
  const line = text.replaceAll(/\s+/g, ' ').trim();
  const half = MAX_QUOTE / 2;
  return line.length > MAX_QUOTE ? `${line.slice(0, half)} … ${line.slice(-half)}` : line;
}

/** A sentence that quotes the cluster, or nothing if it said nothing. */
export function says(speaker: string, text: string | undefined): string | undefined {
  return text?.trim() ? `${speaker} says: “${oneLine(text).replace(/\.$/, '')}”.` : undefined;
}

export function evidence(label: string, text: string | undefined): Evidence | undefined {
  return text?.trim() ? { label, text: text.trim() } : undefined;
}

export function conditionText(condition: Condition | undefined): string | undefined {
  return condition && distinct([condition.reason, condition.message]).join(': ');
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

/** `data-postgres-0 (20Gi, ebs.csi.aws.com)`. People know a volume by its claim. */
export function volumeLabel(claim: ClaimRecord | undefined, volume: VolumeRecord | undefined): string {
  const details = distinct([volume?.size ?? claim?.size ?? claim?.requested, volume?.driver]).join(', ');
  const name = claim?.name ?? volume?.name ?? 'unknown';
  return details ? `${name} (${details})` : name;
}

export function kubectl(...words: readonly string[]): string {
  return ['kubectl', ...words].map(shellQuote).join(' ');
}

export function describeCommand({ kind, name, namespace }: Ref): string {
  return kubectl('describe', kind.toLowerCase(), name, ...(namespace ? ['-n', namespace] : []));
}

export function podsOnNodeCommand(node: string): string {
  return kubectl('get', 'pods', '-A', '-o', 'wide', '--field-selector', `spec.nodeName=${node}`);
}

/** What to say of an error in which an admission webhook refuses or fails a write. */
export function webhookAdvice(error: string | undefined): string | undefined {
  if (error?.includes('conversion webhook')) {
    return 'A conversion webhook does not answer, so Kubernetes cannot read those objects. Bring its service back until they are gone.';
  }
  const [, webhook] = /webhook \\?"([^"\\]+)/.exec(error ?? '') ?? [];
  if (!webhook) return undefined;
  return error?.includes('denied the request')
    ? `The admission webhook ${webhook} refuses the change on purpose. Meet the rule that it names, or ask its owner.`
    : `The admission webhook ${webhook} is stopping the change. Bring its service back, or remove its configuration if what it belonged to is uninstalled.`;
}
