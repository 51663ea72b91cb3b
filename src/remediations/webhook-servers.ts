import { Deployment, Pod } from '../cluster/kinds.ts';
import type { Meta } from '../cluster/records/meta.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import type { WorkloadRecord } from '../cluster/records/workloads.ts';
import { known } from '../cluster/view.ts';
import { webhookInTheWay } from '../diagnosis/cluster/admission.ts';
import { type FailingWebhook, webhooksFor } from '../diagnosis/cluster/webhooks.ts';
import { oncePerScan } from '../diagnosis/engine/context.ts';
import { waitersOn } from '../diagnosis/engine/graph.ts';
import { isCustom, troubledMakersOf } from '../diagnosis/engine/resources.ts';
import { nameOf } from '../diagnosis/engine/vertex.ts';
import { MINUTE } from '../lib/duration.ts';
import { distinct, groupBy } from '../lib/order.ts';
import { byName, compareRefs, formatRef, type Ref } from '../model/ref.ts';
import type { Draft, Suited } from './fix.ts';
import { withhold } from './guard.ts';
import type { PlanContext } from './hooks.ts';
import { unblocking } from './unblocks.ts';
import { CONFIGURATIONS } from './webhooks.ts';

const OLD_CERTIFICATE = /x509: certificate (signed by unknown authority|has expired(?!.* is before ))/;
/** A server that failed sooner than this after its start may never have had the right certificate. */
const SERVED_FOR = 10 * MINUTE;

interface Refusal extends FailingWebhook {
  readonly waiter: Meta;
  readonly error: string;
  readonly since: number;
  readonly isCustom: boolean;
}

/** The calls that fail though their webhook has a ready server, by the workload of that server. */
const failedCalls = oncePerScan((context: PlanContext) => {
  const refusals = CONFIGURATIONS.flatMap((kind) => byName(known(context.view.list(kind))))
    .flatMap((configuration) => waitersOn(context, configuration))
    .flatMap(({ object: waiter, kind, state }): Refusal[] => {
      if (!waiter || !state) return [];
      const blocking = webhookInTheWay(context, waiter, state);
      if (!blocking?.error || blocking.lifted || blocking.server.down) return [];
      return [{ ...blocking, waiter, error: blocking.error, since: state.since ?? 0, isCustom: isCustom(kind) }];
    });
  return groupBy(refusals, ({ server: { workload } }) => (workload ? formatRef(workload) : ''));
});

function refusalsOf(context: PlanContext, workload: Ref): readonly Refusal[] {
  return failedCalls(context).get(formatRef(workload)) ?? [];
}

/** Many servers read their certificate only when they start, and miss that it has been replaced. */
function servesOldCertificate(context: PlanContext, workload: Ref): boolean {
  const [oldest] = refusalsOf(context, workload).toSorted((a, b) => a.since - b.since);
  if (!oldest || !OLD_CERTIFICATE.test(oldest.error)) return false;
  return oldest.server.pods.some(({ ready, readySince = Infinity }) => ready && readySince + SERVED_FOR < oldest.since);
}

/** The servers of a `webhook-failing` incident that a restart may give the current certificate. */
export function serversWithOldCertificate({ subjects }: Suited, context: PlanContext): Ref[] {
  const named = new Set(subjects.map(formatRef));
  const refusals = [...failedCalls(context).values()].flat();
  return distinct(
    refusals.filter(({ configuration }) => named.has(formatRef(configuration))).map(({ server }) => server.workload),
  ).filter((workload) => workload.kind === Deployment.name && servesOldCertificate(context, workload));
}

/** What follows from a restart of a workload that serves a failing webhook. Withholds one that cannot succeed. */
export function webhookRestart(
  context: PlanContext,
  workload: WorkloadRecord,
  pods: readonly PodRecord[],
): Pick<Draft, 'why' | 'unblocks'> {
  const refusals = refusalsOf(context, workload);
  if (refusals.length === 0) return {};
  const { namespace, template } = workload;
  const own = webhooksFor(context, { operation: 'CREATE', kind: Pod, namespace, labels: template.labels }).find(
    ({ server }) => server.workload && compareRefs(server.workload, workload) === 0,
  );
  if (own) withhold(`Calls to the webhook ${own.webhook.name} fail, so it would refuse its own new pods.`);
  if (!servesOldCertificate(context, workload)) return {};
  const [maker] = pods
    .flatMap(({ sources }) => sources.filter(({ kind }) => kind === 'Secret'))
    .flatMap(({ name }) => troubledMakersOf(context, { namespace, name }));
  if (maker) withhold(`${nameOf(maker)} is not ready, so new pods would load the same certificate.`);
  return {
    why: 'It may still serve an old certificate, and new pods load the current one. That does not mend a wrong Secret or caBundle.',
    // The controller of a custom resource may never try again.
    ...unblocking(refusals.filter((each) => !each.isCustom).map(({ waiter }) => waiter)),
  };
}
