import { podsInNamespace, replicaSetsOfOwner } from '../../cluster/indexes.ts';
import { Deployment, Event, Job, Pod, ReplicaSet } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { BudgetRecord, CronJobRecord, WorkloadRecord } from '../../cluster/records/workloads.ts';
import { isRead, known, type View } from '../../cluster/view.ts';
import { DAY } from '../../lib/duration.ts';
import { compareTimes, earliest } from '../../lib/order.ts';
import { count } from '../../lib/words.ts';
import { byName, formatRef } from '../../model/ref.ts';
import { CONTROLLER_MANAGER, isSilent, silentComponents } from '../cluster/control-plane.ts';
import { oncePerRecord } from '../engine/context.ts';
import { eventsAbout } from '../engine/statements.ts';
import {
  type Edge,
  edgeToPod,
  type Expectation,
  failing,
  type KindRule,
  type Scan,
  type State,
  type Status,
  waiting,
} from '../engine/vertex.ts';
import { isFinished, isLive, isTerminating, waitingSince } from '../pods/pods.ts';
import { jobStuckOn } from '../pods/states.ts';
import { failedRunsOf, hasEnded, isOnUsualRun, jobsOf, skippingSince } from './jobs.ts';
import { selectedBy } from './label-search.ts';
import {
  isRollingOut,
  livePodsOfWorkload,
  podsOfWorkload,
  ROLLOUT_PATIENCE,
  stallOf,
  statefulSetStuckOn,
  unreadyPodsOf,
} from './workloads.ts';

/** A workload that has made fewer pods than it wants. */
export interface Shortfall {
  readonly since?: number;
  /** Why the API server refuses the next one. */
  readonly refusal?: string;
}

function mayBeShort(workload: WorkloadRecord): boolean {
  const { kind, created = 0, wanted } = workload;
  return kind === Job.name || created < wanted || conditionOf(workload, 'ReplicaFailure') !== undefined;
}

function isShort(view: View, workload: WorkloadRecord): boolean {
  const { kind, created, wanted, deletedAt } = workload;
  if (deletedAt !== undefined) return false;
  if (kind === Job.name)
    return !workload.paused && !hasEnded(workload) && livePodsOfWorkload(view, workload).length === 0;
  if (conditionOf(workload, 'ReplicaFailure')?.status === 'True')
    return (created ?? 0) < wanted || kind === Deployment.name || created === undefined;
  return (
    kind !== Deployment.name &&
    created !== undefined &&
    created < wanted &&
    livePodsOfWorkload(view, workload).length < wanted
  );
}

/** Why the API server refused the workload's latest try, and since when it has. */
function refusalOf(view: View, workload: WorkloadRecord): Shortfall | undefined {
  const failure = conditionOf(workload, 'ReplicaFailure');
  if (failure?.status === 'True' && failure.message) return { refusal: failure.message, since: failure.since };
  const events = eventsAbout(view, workload);
  const lastMade = events.find(({ reason }) => reason === 'SuccessfulCreate')?.lastAt ?? 0;
  const refusals = events.filter(({ reason, lastAt = 1 }) => reason === 'FailedCreate' && lastAt >= lastMade);
  return refusals[0] && { refusal: refusals[0].message, since: earliest(refusals.map(({ firstAt }) => firstAt)) };
}

export const shortfallOf = oncePerRecord(({ view }, workload: WorkloadRecord): Shortfall | undefined => {
  const { kind, created, createdAt, stateful } = workload;
  if (!isShort(view, workload)) return undefined;
  // A Deployment only repeats what its ReplicaSet says.
  const sets = kind === Deployment.name ? known(view.find(replicaSetsOfOwner, formatRef(workload))) : [];
  if (sets.some((set) => isShort(view, set) && refusalOf(view, set))) return undefined;
  const refused = refusalOf(view, workload);
  if (refused) return refused;
  // A Job that has had pods is between two tries, or about to be marked as ended.
  if (kind === Job.name) return created === 0 ? { since: createdAt } : undefined;
  const isNew = !created && view.isFuture((createdAt ?? 0) + DAY);
  return { since: isNew ? createdAt : stateful && earliest(unreadyPodsOf(view, workload).map(waitingSince)) };
}, mayBeShort);

function state(scan: Scan, workload: WorkloadRecord): State | undefined {
  const { kind, created = 0, wanted, unobserved } = workload;
  const shortfall = shortfallOf(scan, workload);
  if (shortfall) {
    const text = kind === Job.name ? 'has no pod' : `has made ${created} of ${count(wanted, 'pod')}`;
    return waiting(text, shortfall.since, shortfall.refusal ? undefined : ROLLOUT_PATIENCE);
  }
  const stall = stallOf(scan, workload);
  if (stall) return waiting('has a rollout that has stalled', stall.since);
  const failure = kind === Job.name ? conditionOf(workload, 'Failed') : undefined;
  if (failure?.status === 'True') return failing('has failed', failure.since);
  const since = unobserved && silentComponents(scan).find(({ component }) => component === CONTROLLER_MANAGER)?.since;
  return since ? waiting('was changed, and nothing has acted on it', since) : undefined;
}

function status({ view }: Scan, workload: WorkloadRecord): Status {
  const { kind, ready, wanted } = workload;
  const pods = podsOfWorkload(view, workload);
  if (kind !== Job.name) {
    // A pod that has ended has been replaced, or else the count shows that it has not.
    const parts = known(pods).filter((pod) => !isFinished(pod) || isTerminating(pod));
    return {
      health: ready < wanted ? 'waiting' : undefined,
      text: `has ${ready} of ${count(wanted, 'pod')} ready`,
      parts,
    };
  }
  if (conditionOf(workload, 'Failed')?.status === 'True')
    return { text: 'has ended', parts: known(pods).filter(isFinished) };
  if (hasEnded(workload)) return { text: 'has completed' };
  return pods === 'unread'
    ? { health: 'unread', text: 'has pods that were not read' }
    : { text: 'is running', parts: pods.filter((pod) => !isFinished(pod)) };
}

function expected(scan: Scan, workload: WorkloadRecord): Expectation | undefined {
  const held = (text: string): Expectation => ({ rule: 'held-by-owner', text, ownOnly: true });
  const { kind, paused, wanted, strategy, stateful, deletedAt } = workload;
  if (deletedAt !== undefined) return undefined;
  if (kind === Job.name)
    return paused && !hasEnded(workload)
      ? { rule: 'queued', text: 'is suspended, as while it waits in a queue' }
      : undefined;
  if (paused) return held('is paused');
  if (wanted === 0) return kind === Deployment.name || stateful ? held('is scaled to zero') : undefined;
  if (!isRollingOut(workload) || shortfallOf(scan, workload) || stallOf(scan, workload)) return undefined;
  if (strategy === 'OnDelete') return held('updates a pod only when someone deletes it (OnDelete)');
  return stateful?.partition ? held(`updates only the pods from ordinal ${stateful.partition} (partition)`) : undefined;
}

/** Old pods matter only when no new one is trying to start, as under the Recreate strategy. */
function edgesToPods(scan: Scan, workload: WorkloadRecord): Edge[] {
  const { view } = scan;
  const unready = unreadyPodsOf(view, workload);
  // These wait on the workload instead, which makes it the root.
  if (unready.some((pod) => statefulSetStuckOn(view, pod) ?? jobStuckOn(scan, pod))) return [];
  const old = (): PodRecord[] =>
    byName(
      known(podsOfWorkload(view, workload)).filter(
        (pod) => isTerminating(pod) && (!isFinished(pod) || workload.stateful),
      ),
    );
  return (unready.length > 0 ? unready : old()).map(edgeToPod);
}

export const workloadRule: KindRule<WorkloadRecord> = {
  reads: () => [Pod, ReplicaSet, Event],
  state,
  status,
  expected,
  edges(scan, workload) {
    const { view } = scan;
    const shortfall = shortfallOf(scan, workload);
    if (shortfall?.refusal) return [];
    const sets = workload.kind === Deployment.name ? known(view.find(replicaSetsOfOwner, formatRef(workload))) : [];
    const short = byName(sets.filter((set) => shortfallOf(scan, set))).map((on) => ({
      on,
      reason: 'its new pods cannot be created',
      since: shortfallOf(scan, on)?.since,
    }));
    const unserved = (shortfall ?? workload.unobserved) && isSilent(scan, CONTROLLER_MANAGER);
    if (unserved) return [{ on: CONTROLLER_MANAGER, reason: 'waits for the controller manager' }];
    // A ReplicaSet makes its pods whether or not the others are ready.
    return workload.kind === ReplicaSet.name && shortfall ? [] : [...short, ...edgesToPods(scan, workload)];
  },
};

export const cronJobRule: KindRule<CronJobRecord> = {
  reads: () => [Job, Pod],
  state(scan, cronJob) {
    const since = skippingSince(scan.view, cronJob);
    const [job] = cronJob.forbidsOverlap ? cronJob.activeJobs : [];
    const text = job ? `skips its runs, because Job ${job} is still active` : 'has not started its last two runs';
    if (since !== undefined) return waiting(text, since);
    const first = failedRunsOf(scan, cronJob).at(-1);
    return first && failing('failed on its last run', conditionOf(first, 'Failed')?.since);
  },
  status(scan, cronJob) {
    if (!isRead(scan.view, Job)) return { health: 'unread', text: 'has Jobs that were not read' };
    const jobs = jobsOf(scan, cronJob).toSorted((a, b) => compareTimes(a.createdAt, b.createdAt));
    const lastEnded = jobs.findLast(hasEnded);
    return { text: 'keeps its schedule', parts: jobs.filter((job) => job === lastEnded || !hasEnded(job)) };
  },
  expected(scan, cronJob) {
    if (cronJob.paused) return { rule: 'held-by-owner', text: 'is suspended', ownOnly: true };
    return skippingSince(scan.view, cronJob) !== undefined && isOnUsualRun(scan, cronJob)
      ? { rule: 'queued', text: 'skips its runs until the active one ends, and earlier runs took about as long' }
      : undefined;
  },
  edges(scan, cronJob) {
    const { activeJobs, forbidsOverlap, namespace } = cronJob;
    const since = skippingSince(scan.view, cronJob);
    if (since === undefined) return [];
    if (isSilent(scan, CONTROLLER_MANAGER))
      return [{ on: CONTROLLER_MANAGER, reason: 'waits for the controller manager', since }];
    return (forbidsOverlap ? activeJobs : []).map((name) => ({
      on: { kind: Job.name, namespace, name },
      reason: 'its runs may not overlap (concurrencyPolicy: Forbid)',
      since,
    }));
  },
};

export const budgetRule: KindRule<BudgetRecord> = {
  status({ view }, { selector, namespace = '', healthy, needed, allowed = 0 }) {
    const text = `allows ${count(allowed, 'disruption')}, with ${count(healthy, 'pod')} healthy and ${needed} required`;
    const pods = selector ? selectedBy(view, known(view.find(podsInNamespace, namespace)), selector) : [];
    return healthy < needed ? { health: 'waiting', text, parts: pods.filter(isLive) } : { text };
  },
};
