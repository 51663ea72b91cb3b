import type { Kind } from '../cluster/kind.ts';
import { Deployment, PersistentVolumeClaim, StatefulSet } from '../cluster/kinds.ts';
import type { Condition, Meta } from '../cluster/records/meta.ts';
import type { ResourceRecord } from '../cluster/records/resources.ts';
import { known } from '../cluster/view.ts';
import { oncePerScan } from '../facts/context.ts';
import { isLive, unsettledPods } from '../facts/pod-states.ts';
import { WORKLOAD_KINDS } from '../facts/workloads.ts';
import { HOUR } from '../model/duration.ts';
import { byName, distinct, groupBy } from '../model/order.ts';
import { shortName } from '../model/ref.ts';
import { nameOf, type WaitRule } from './wait.ts';

/** Reasons that say that a controller is still at work, and not that it has failed. */
const AT_WORK = /Progressing|Creating|Provisioning|InProgress|Reconciling/;

function complaintOf({ conditions, paused }: ResourceRecord): Condition | undefined {
  if (paused) return undefined;
  return (
    conditions.find(({ type, status }) => type === 'Stalled' && status === 'True') ??
    conditions.find(({ type, status }) => type === 'Ready' && status === 'False')
  );
}

/** What may keep a custom resource from being ready, by namespace. */
const unsettled = oncePerScan((context) => {
  const { view } = context;
  const pods = unsettledPods(context).filter((pod) => isLive(pod) && !pod.ready);
  const claims = known(view.list(PersistentVolumeClaim)).filter(({ phase }) => phase !== 'Bound');
  const resources = view.kinds
    .filter(({ generic }) => generic)
    .flatMap((kind) => known(view.list(kind as Kind<ResourceRecord>)).filter(complaintOf));
  const workloads = [Deployment, StatefulSet].flatMap((kind) =>
    known(view.list(kind)).filter(({ ready, wanted }) => ready < wanted),
  );
  const all = byName<Meta>([...pods, ...claims, ...workloads, ...resources]);
  return {
    byOwner: groupBy(all, ({ owner }) => `${owner?.kind}/${owner?.name}`),
    byName: groupBy(all, ({ name }) => name),
  };
});

/** For a kind that stuckbot has no code for. */
export const resourceRule: WaitRule<ResourceRecord> = {
  wait(_, resource) {
    const complaint = complaintOf(resource);
    if (!complaint) return undefined;
    const error = distinct([complaint.reason, complaint.message]).join(': ');
    const usualTime = AT_WORK.test(complaint.reason ?? '') ? HOUR : undefined;
    return {
      state: complaint.type === 'Stalled' ? 'is Stalled' : 'is not Ready',
      since: complaint.since ?? resource.createdAt,
      error,
      usualTime,
    };
  },

  /** It waits on what it owns, on its namesakes, and on what its own message names. */
  edges(context, resource) {
    const complaint = complaintOf(resource);
    if (!complaint) return [];
    const { byOwner, byName: named } = unsettled(context);
    const owned = byOwner.get(`${resource.kind}/${resource.name}`) ?? [];
    const namesakes = (named.get(resource.name) ?? []).filter(({ kind }) =>
      WORKLOAD_KINDS.some(({ name }) => name === kind),
    );
    const nearby = [...owned, ...namesakes].filter(
      ({ namespace }) => !resource.namespace || namespace === resource.namespace,
    );
    const mentioned = (complaint.message?.match(/[\w.-]+\/[\w.-]+(?![\w./-])/g) ?? []).flatMap((text) =>
      (named.get(text.split('/')[1] ?? '') ?? []).filter((each) => shortName(each) === text),
    );
    return distinct([...nearby, ...mentioned])
      .filter((on) => on !== resource)
      .map((on) => ({ on, reason: `waits for ${nameOf(on)}`, since: complaint.since }));
  },
};
