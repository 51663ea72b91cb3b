import type { Kind } from '../../cluster/kind.ts';
import { MutatingWebhookConfiguration } from '../../cluster/kinds.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import type { Webhook, WebhooksRecord } from '../../cluster/records/webhooks.ts';
import type { View } from '../../cluster/view.ts';
import { webhookInTheWay } from '../../diagnosis/cluster/admission.ts';
import { LONGEST_RETRY, serverOf } from '../../diagnosis/cluster/webhooks.ts';
import { buildGraph, waitersOn } from '../../diagnosis/engine/graph.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { formatDuration, MINUTE } from '../../lib/duration.ts';
import { distinct } from '../../lib/order.ts';
import { atOnce } from '../../lib/pausable.ts';
import { listed } from '../../lib/words.ts';
import type { Step } from '../../model/plan.ts';
import { byName, type Ref } from '../../model/ref.ts';
import type { Fix, Suited } from '../fix.ts';
import { needless, read, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { progressOf } from '../progress.ts';
import { patch } from '../steps.ts';
import { unblocking } from '../unblocks.ts';
import { CONFIGURATIONS, noteBypass, SET_FAILURE_POLICY, setFailurePolicy } from '../webhooks.ts';

/** A configuration can hold many webhooks, so the subject is one of them, by its name. */
export const WEBHOOK = 'Webhook';
const MAX_OFFERED = 3;

interface Entry {
  readonly configuration: WebhooksRecord;
  readonly webhook: Webhook;
}

export const bypassWebhook: Fix = {
  id: 'bypass-webhook',
  takes: [WEBHOOK, ...CONFIGURATIONS.map(({ name }) => name)],
  suits: { 'webhook-failing': webhooksInTheWay },
  relieves: 'webhook-failing',
  reference: {
    risk: 'high',
    does: 'Sets one webhook to `failurePolicy: Ignore`, and notes that in the annotation `stuckbot/bypassed`. The plan says what is not enforced meanwhile.',
    onlyIf:
      'It has no server: its Service is gone, or has no ready pod. The incident that keeps its server down offers it too.',
    workedWhen: 'It fails open, and what it refused has gone on.',
  },
  optIn: 'role',
  leadsAdvice: true,
  rules: [SET_FAILURE_POLICY],
  deadline: LONGEST_RETRY + 3 * MINUTE,

  plan(context, subject) {
    const { view } = context;
    const closed = CONFIGURATIONS.flatMap((kind) => byName(read(view.list(kind), `The ${kind.plural}`)))
      .flatMap((configuration) => configuration.webhooks.map((webhook) => ({ configuration, webhook })))
      .filter(({ webhook }) => webhook.failsClosed);
    const entries = meantBy(view, subject, closed);
    const [first] = entries;
    if (!first) needless(`${subject.name} no longer exists, or no longer fails closed.`);
    const { name } = first.webhook;
    for (const { webhook } of entries) checkHasNoServer(view, webhook);
    const isUninstalled = serverOf(view, first.webhook.service).service === 'absent';
    return {
      risk: 'high',
      label: 'Bypass webhook',
      title: `Bypass the webhook ${name}`,
      summary: `Lets requests pass unchecked while ${name} has no server. Kubernetes can take ${formatDuration(LONGEST_RETRY)} to retry what it refused. stuckbot undoes this once the server is ready.`,
      why: 'It has no server, so failurePolicy: Ignore lets these requests pass. Its rules are not enforced meanwhile.',
      mitigation: true,
      steps: entries.map(bypass),
      ...unblocking(refusedBy(context, entries)),
      warnings: [
        ...distinct(entries.map(notEnforced)),
        ...(isUninstalled
          ? ['Its Service does not exist. If its software was uninstalled, delete its configuration afterwards.']
          : []),
      ],
    };
  },

  worked: progressOf,
};

/** What waits on these configurations, the oldest first, with the webhook that still refuses it. */
function refusalsBy(context: PlanContext, configurations: readonly Ref[]): { waiter: Meta; kind: Kind; by: string }[] {
  return configurations
    .flatMap((configuration) => waitersOn(context, configuration))
    .flatMap(({ object, kind, state }) => {
      const blocking = object && state && webhookInTheWay(context, object, state);
      return kind && blocking && !blocking.lifted ? { waiter: object, kind, by: blocking.webhook.name } : [];
    });
}

function webhooksInTheWay({ subjects }: Suited, context: PlanContext): Ref[] {
  return distinct(refusalsBy(context, subjects).map(({ by }) => by))
    .slice(0, MAX_OFFERED)
    .map((name) => ({ kind: WEBHOOK, name }));
}

function refusedBy(context: PlanContext, entries: readonly Entry[]): Meta[] {
  // A scan has built its graph. A run needs none, and would have to read the whole cluster for it.
  if (context.onRequest && !context.written) atOnce(buildGraph(context));
  const configurations = entries.map(({ configuration }) => configuration);
  return (
    refusalsBy(context, configurations)
      .filter(({ by }) => entries.some(({ webhook }) => webhook.name === by))
      // Of a kind that it does not know, a run can see only that an object is gone.
      .filter(({ waiter, kind }) => !kind.generic || waiter.deletedAt !== undefined)
      .map(({ waiter, kind }) => ({ ...waiter, resource: kind.generic ? kind.id : undefined }))
  );
}

/** A person may name a configuration instead, if that leaves no doubt. */
function meantBy(view: View, { kind, name }: Ref, closed: readonly Entry[]): Entry[] {
  if (kind === WEBHOOK) return closed.filter(({ webhook }) => webhook.name === name);
  if (!CONFIGURATIONS.some((each) => each.name === kind))
    withhold(`Only a webhook can be bypassed, not ${kind} ${name}.`);
  const own = closed.filter(({ configuration }) => configuration.kind === kind && configuration.name === name);
  const dead = own.filter(({ webhook }) => serverOf(view, webhook.service).down);
  if (dead.length > 1) {
    withhold(
      `${name} has several webhooks with no server: ${listed(dead.map(({ webhook }) => webhook.name))}. Name the one that its incident names.`,
    );
  }
  return dead.length > 0 ? dead : own;
}

/** A server that runs may be refusing on purpose, or be slow for some requests only. */
function checkHasNoServer(view: View, { name, service: ref }: Webhook): void {
  if (!ref) withhold(`${name} is called by URL, so stuckbot cannot see whether it has a server.`);
  const { service, pods, down } = serverOf(view, ref);
  read(service, nameOf(ref));
  if (down) return;
  withhold(
    pods.some(({ ready }) => ready)
      ? `The server of ${name} is ready, so a bypass would never be undone by its return. Repair the calls to it instead.`
      : `stuckbot cannot see the pods behind ${nameOf(ref)}, so ${name} may have a server.`,
  );
}

function bypass({ configuration, webhook }: Entry): Step {
  return patch(configuration, {
    change: 'bypass',
    text: `Set failurePolicy: Ignore on ${webhook.name} in ${nameOf(configuration)}`,
    operations: [...setFailurePolicy(configuration, webhook, 'Ignore'), ...noteBypass(configuration, webhook)],
    goal: { text: 'bypassed', has: { webhooks: [{ name: webhook.name, failsClosed: false }] } },
  });
}

function notEnforced({ configuration, webhook }: Entry): string {
  const words = (list: readonly string[], any: string): string =>
    list.some((each) => each.startsWith('*')) ? any : listed(list, 6);
  const requests = webhook.rules.map(
    ({ operations, resources }) =>
      `${words(operations, 'any change').toLowerCase()} of ${words(resources, 'any resource')}`,
  );
  const where = webhook.namespaceSelector.length > 0 ? 'in the namespaces that it selects' : 'in every namespace';
  const effect =
    configuration.kind === MutatingWebhookConfiguration.name
      ? 'What is admitted meanwhile lacks what it would have added, such as a sidecar or credentials, until it is created again.'
      : 'What it would have refused is admitted, and stays.';
  const guardsDeletion = webhook.rules.some(({ operations }) => operations.some((each) => /^(\*|DELETE)$/.test(each)));
  const deletions = guardsDeletion ? ' A deletion that it now holds up goes ahead, and cannot be undone.' : '';
  return `Not enforced meanwhile, ${where}: ${distinct(requests).join('; ')}. ${effect}${deletions}`;
}
