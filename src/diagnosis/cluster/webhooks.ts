import { podsInNamespace } from '../../cluster/indexes.ts';
import type { Kind } from '../../cluster/kind.ts';
import {
  Deployment,
  MutatingWebhookConfiguration,
  Namespace,
  Service,
  StatefulSet,
  ValidatingWebhookConfiguration,
} from '../../cluster/kinds.ts';
import type { Labels } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { ServiceRecord } from '../../cluster/records/services.ts';
import type { Webhook, WebhooksRecord } from '../../cluster/records/webhooks.ts';
import { ifFound, isFound, known, type Lookup, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { earliest } from '../../lib/order.ts';
import { byName, type Ref } from '../../model/ref.ts';
import { matchesLabels } from '../../scheduling/constraints.ts';
import { type Context, oncePerScan } from '../engine/context.ts';
import { isLive } from '../pods/pods.ts';
import { selectedBy } from '../workloads/label-search.ts';
import { workloadOf } from '../workloads/workloads.ts';

/** A webhook that fails closed, and so refuses every request that it cannot answer. */
export interface FailingWebhook {
  readonly configuration: WebhooksRecord;
  readonly webhook: Webhook;
  readonly server: Server;
  readonly lifted?: undefined;
}

/** A webhook that an error still names, though it refuses nothing now. The error stays until the next try. */
export interface LiftedWebhook {
  /** The webhook itself, once no configuration has it. */
  readonly configuration: Ref;
  readonly webhook: Pick<Webhook, 'name' | 'service'>;
  readonly lifted: 'deleted' | 'ignored' | 'ready';
}

export type BlockingWebhook = FailingWebhook | LiftedWebhook;

/** A controller's back-off grows to 1,000 seconds. */
export const LONGEST_RETRY = 17 * MINUTE;

export interface Server {
  readonly service: Lookup<ServiceRecord>;
  readonly pods: readonly PodRecord[];
  readonly workload?: Ref;
  /** Known to have no ready pod. */
  readonly down: boolean;
}

/** A request to the API server that a wait needs. */
export interface Admission {
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE';
  readonly kind: Pick<Kind, 'group' | 'plural'>;
  readonly namespace?: string;
  readonly labels: Labels;
}

export function serverOf(view: View, ref: Ref | undefined): Server {
  const service = ref ? view.get(Service, ref.name, ref.namespace) : 'unread';
  if (!isFound(service) || service.selector.length === 0) return { service, pods: [], down: service === 'absent' };
  const { namespace = '', selector } = service;
  const listing = view.find(podsInNamespace, namespace);
  const pods = byName(selectedBy(view, known(listing), selector).filter(isLive));
  const templated = (): Ref | undefined =>
    byName(
      [Deployment, StatefulSet]
        .flatMap((kind) => known(view.list(kind)))
        .filter((each) => each.namespace === namespace && matchesLabels(selector, each.template.labels)),
    )[0];
  const down = listing !== 'unread' && !pods.some(({ ready }) => ready);
  return { service, pods, workload: pods[0] ? workloadOf(view, pods[0]) : templated(), down };
}

const closedWebhooks = oncePerScan(({ view }): FailingWebhook[] =>
  // Mutating webhooks are called first.
  [MutatingWebhookConfiguration, ValidatingWebhookConfiguration]
    .flatMap((kind) => byName(known(view.list(kind))))
    .flatMap((configuration) =>
      configuration.webhooks
        .filter(({ failsClosed }) => failsClosed)
        .map((webhook) => ({ configuration, webhook, server: serverOf(view, webhook.service) })),
    ),
);

function covers(view: View, webhook: Webhook, { operation, kind, namespace, labels }: Admission): boolean {
  const has = (list: readonly string[], ...wanted: string[]): boolean =>
    list.some((each) => each === '*' || wanted.includes(each));
  const isRuled = webhook.rules.some(
    ({ groups, resources, operations }) =>
      has(groups, kind.group) && has(resources, kind.plural, '*/*') && has(operations, operation),
  );
  const home =
    namespace && (ifFound(view.get(Namespace, namespace))?.labels ?? { 'kubernetes.io/metadata.name': namespace });
  return (
    isRuled &&
    matchesLabels(webhook.objectSelector, labels) &&
    (!home || matchesLabels(webhook.namespaceSelector, home))
  );
}

/** The webhooks that fail closed, and that the API server may call for this request. */
export function webhooksFor(context: Context, admission: Admission): FailingWebhook[] {
  return closedWebhooks(context).filter(({ webhook }) => covers(context.view, webhook, admission));
}

/** The webhooks with no server that the API server may call for this request. */
export function deadWebhooksFor(context: Context, admission: Admission): FailingWebhook[] {
  return closedWebhooks(context).filter(
    ({ webhook, server }) => server.down && covers(context.view, webhook, admission),
  );
}

/** The webhook that an error says could not be called, or else one with no server that the request must pass. */
export function webhookBlocking(
  context: Context,
  admission: Admission | undefined,
  { error = '', since = 0 }: { error?: string; since?: number },
): BlockingWebhook | undefined {
  const { view } = context;
  const dead = admission && deadWebhooksFor(context, admission).find(({ webhook }) => !webhook.conditional);
  const name = webhookCalledIn(error);
  if (!name) return dead;
  const failing = closedWebhooks(context).find(({ webhook }) => webhook.name === name);
  if (!failing) return dead ?? noLongerClosed(context, name);
  const readySince = servingSince(failing.server);
  const isBack = readySince > since && view.isFuture(readySince + LONGEST_RETRY) && NO_SERVER.test(error);
  return isBack ? (dead ?? { ...failing, lifted: 'ready' }) : failing;
}

function servingSince({ pods }: Server): number {
  return earliest(pods.filter(({ ready }) => ready).map((pod) => pod.readySince)) ?? 0;
}

/** Whether the webhook that could not be called at that time has since been mended, ignored or deleted. */
export function hasRecovered(context: Context, error: string, failedAt: number): boolean {
  const name = webhookCalledIn(error);
  const failing = closedWebhooks(context).find(({ webhook }) => webhook.name === name);
  if (!failing) return name !== undefined && noLongerClosed(context, name) !== undefined;
  // A pod is ready a little before its Service sends it requests.
  return servingSince(failing.server) > failedAt - (NO_SERVER.test(error) ? MINUTE : 0);
}

export function webhookCalledIn(error: string): string | undefined {
  return /failed calling (?:admission )?webhook \\?"([^"\\]+)/.exec(error)?.[1];
}

const NO_SERVER = /no endpoints available|service \S+ not found|connection refused/;

const wasFailing = oncePerScan(({ firstSeen = {} }) =>
  Object.keys(firstSeen).some((key) => key.startsWith('webhook-failing ')),
);

function noLongerClosed(context: Context, name: string): LiftedWebhook | undefined {
  const listings = [MutatingWebhookConfiguration, ValidatingWebhookConfiguration].map((kind) =>
    context.view.list(kind),
  );
  if (listings.includes('unread')) return undefined;
  const configuration = listings.flatMap(known).find(({ webhooks }) => webhooks.some((each) => each.name === name));
  // Unless the bot saw it go, it may be a webhook that no list shows, and the error may be new.
  if (!configuration && !wasFailing(context)) return undefined;
  return {
    configuration: configuration ?? { kind: 'Webhook', name },
    webhook: { name },
    lifted: configuration ? 'ignored' : 'deleted',
  };
}
