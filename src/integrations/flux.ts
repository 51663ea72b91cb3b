import { podsInNamespace } from '../cluster/indexes.ts';
import { DaemonSet, Deployment, Job, StatefulSet } from '../cluster/kinds.ts';
import { conditionOf, type Meta } from '../cluster/records/meta.ts';
import type { ResourceRecord } from '../cluster/records/resources.ts';
import { ifFound, type View } from '../cluster/view.ts';
import { recoveredWebhookOf } from '../diagnosis/cluster/admission.ts';
import { nameOf } from '../diagnosis/engine/vertex.ts';
import { hasRunningContainer } from '../diagnosis/pods/pods.ts';
import { isRollingOut } from '../diagnosis/workloads/workloads.ts';
import { byName } from '../model/ref.ts';
import { DEPLOYED_KINDS } from '../remediations/drift.ts';
import { read, withhold } from '../remediations/guard.ts';
import { NOW, type Nudge, type PlanContext } from '../remediations/hooks.ts';
import { isResourceReady, TRANSIENT, unlessAsked } from '../remediations/nudges.ts';
import {
  HelmRelease,
  Kustomization,
  kustomizationOf,
  OPT_OUTS,
  releaseOf,
  type ReleaseRecord,
  SOURCES,
  SYNC_KINDS,
} from './flux-drift.ts';
import type { Integration } from './integration.ts';

/** Each controller uses it for its own kinds. */
const FINALIZER = 'finalizers.fluxcd.io';
const SUSPEND = 'set suspend: true in its spec';

const isActive = (object: Meta): boolean => !(object as ResourceRecord).paused;

const isStalled = (resource: ResourceRecord): boolean => conditionOf(resource, 'Stalled')?.status === 'True';

function prunes(object: Meta): boolean {
  const { deletionPolicy = 'MirrorPrune', prune = true } = object as ResourceRecord;
  return isActive(object) && (deletionPolicy === 'MirrorPrune' ? prune : deletionPolicy !== 'Orphan');
}

/** Helm's own words for pods that were not ready in time. */
const WAITED =
  /deadline exceeded|timed out waiting|timeout waiting|stalled resources: \[(Deployment|StatefulSet|DaemonSet)/;

const RELEASE = /for release ([\w-]+)\/([\w.-]+)/;

/** A hook's Job runs on after Helm's timeout, and need not be named after its release. */
function runningHookOf(view: View, { namespace: own = '' }: Meta, error: string): Meta | undefined {
  if (!/(pre|post)-(install|upgrade|rollback)/.test(error)) return undefined;
  const [, namespace = own] = RELEASE.exec(error) ?? [];
  const isScheduled = ({ owner }: Meta): boolean =>
    ifFound(view.get(Job, owner?.name ?? '', namespace))?.owner?.kind === 'CronJob';
  const pods = read(view.find(podsInNamespace, namespace), `The pods in ${namespace}`);
  return byName(pods.filter((pod) => pod.owner?.kind === 'Job' && hasRunningContainer(pod) && !isScheduled(pod)))[0];
}

function unreadyWorkloadOf(view: View, { name, namespace: own }: Meta, error: string): Meta | undefined {
  const [, namespace = own, release = name] = RELEASE.exec(error) ?? [];
  const isOwn = ({ labels, ...workload }: Meta): boolean =>
    workload.namespace === namespace &&
    (labels['helm.toolkit.fluxcd.io/name'] === name || `${workload.name}-`.startsWith(`${release}-`));
  const workloads = [Deployment, StatefulSet, DaemonSet].flatMap((kind) => read(view.list(kind), `The ${kind.name}s`));
  return byName(workloads.filter((each) => isOwn(each) && (each.ready < each.wanted || isRollingOut(each))))[0];
}

function canPass(context: PlanContext, release: Meta, error: string): boolean {
  return TRANSIENT.test(error) || WAITED.test(error) || recoveredWebhookOf(context, release) !== undefined;
}

/** The same as `flux reconcile helmrelease --reset`. Flux's other kinds keep trying by themselves. */
const resetRelease: Nudge<ReleaseRecord> = {
  kind: HelmRelease,
  label: 'Retry release',
  risk: 'medium',
  does: 'Resets the retries of a stalled HelmRelease, so that Flux runs Helm again.',
  annotate: { 'reconcile.fluxcd.io/requestedAt': NOW, 'reconcile.fluxcd.io/resetAt': NOW },

  check(context, release) {
    const { stopped, deletedAt, uninstalls } = release;
    const [stalled, released, remediated] = ['Stalled', 'Released', 'Remediated'].map((type) =>
      conditionOf(release, type),
    );
    if (stalled?.status !== 'True' || stalled.reason !== 'RetriesExceeded' || stopped || deletedAt !== undefined)
      return undefined;
    if (uninstalls)
      withhold('If the next try failed too, Flux would uninstall the release, with the PVCs of its chart.');
    const error = released?.message ?? conditionOf(release, 'Ready')?.message ?? '';
    const hook = runningHookOf(context.view, release, error);
    if (hook)
      withhold(
        `${nameOf(hook)} still runs, and may be the hook that timed out. Helm would delete it, even in a migration.`,
      );
    const unready = unreadyWorkloadOf(context.view, release, error);
    if (unready) withhold(`${nameOf(unready)} is not ready, so Helm would wait for it in vain again.`);
    const doubt = !canPass(context, release, error)
      ? 'Helm would fail in the same way.'
      : remediated?.status === 'True' &&
        WAITED.test(error) &&
        !error.includes('webhook') &&
        'Flux took this version out again because it did not come up, and would put it back.';
    return {
      why: doubt
        ? unlessAsked(context, doubt)
        : 'Its error can pass, no workload of it is unready now, and Flux has given up.',
      warnings: ["The chart's hooks run again, such as a database migration."],
    };
  },

  hasWorked: isResourceReady,
};

export const flux: Integration = {
  name: 'Flux',
  kinds: SOURCES,
  operated: [Kustomization, HelmRelease].map((kind) => ({
    kind,
    matters: isStalled,
    hasGivenUp: isStalled,
    harm: `Do not delete the ${kind.name}: Flux can then remove all that it has installed.`,
  })),
  retries: [resetRelease],
  annotations: Object.fromEntries(
    [...DEPLOYED_KINDS, Kustomization.id, HelmRelease.id].map((kind) => [kind, OPT_OUTS]),
  ),
  syncKinds: SYNC_KINDS,
  deployerOf: (view, object) => kustomizationOf(view, object) ?? releaseOf(view, object),
  finalizers: [
    {
      name: FINALIZER,
      on: ['Kustomization'],
      controller: /^kustomize-controller$/,
      does: (object) => `${prunes(object) ? 'deletes' : 'leaves'} what the Kustomization has applied`,
      destroys: prunes,
      toKeep: SUSPEND,
    },
    {
      name: FINALIZER,
      on: ['HelmRelease'],
      controller: /^helm-controller$/,
      does: (object) => (isActive(object) ? 'uninstalls the release' : 'leaves the release, which is suspended'),
      destroys: isActive,
      toKeep: SUSPEND,
    },
    {
      name: FINALIZER,
      on: ['GitRepository', 'OCIRepository', 'HelmRepository', 'HelmChart', 'Bucket'],
      controller: /^source-controller$/,
      does: () => 'deletes only its cached artifact',
    },
    {
      // A namespace names the finalizer of what is left in it, and not the kind.
      name: FINALIZER,
      on: ['Namespace'],
      does: () => "can delete what a Kustomization has applied, and uninstall a HelmRelease's release",
      destroys: () => true,
    },
    { name: FINALIZER, does: () => "is removed by Flux's controller for that kind" },
  ],
};
