import { Cron } from 'croner';
import { CronJob, Job } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { CronJobRecord, WorkloadRecord } from '../../cluster/records/workloads.ts';
import { ifFound, known, type View } from '../../cluster/view.ts';
import { MINUTE, parseDuration } from '../../lib/duration.ts';
import { groupBy } from '../../lib/order.ts';
import { byName, formatRef } from '../../model/ref.ts';
import { type Context, oncePerRecord, oncePerScan } from '../engine/context.ts';
import { cannotBeCreated, hasCrashed, isLive, runningInitContainer, waitingSince } from '../pods/pods.ts';
import { livePodsOfWorkload } from './workloads.ts';

export function hasEnded(job: WorkloadRecord): boolean {
  return job.conditions.some(({ type, status }) => status === 'True' && (type === 'Complete' || type === 'Failed'));
}

/** When a CronJob was due for the second time since it last started a run, if that has passed. */
export function skippingSince(view: View, cronJob: CronJobRecord): number | undefined {
  const { schedule, timeZone, lastScheduledAt, changedAt = 0, activeJobs, paused, deletedAt } = cronJob;
  if (paused || deletedAt !== undefined || lastScheduledAt === undefined) return undefined;
  // It may have been suspended until that change, and it does not make up for runs that are past their deadline.
  const from = activeJobs.length > 0 ? lastScheduledAt : Math.max(lastScheduledAt, changedAt);
  const second = dueTimes(schedule, timeZone, from)[1];
  return second !== undefined && !view.isFuture(second + MINUTE) ? second : undefined;
}

/** Working out a schedule is slow, and a CronJob asks the same until it runs again. */
const remembered = new Map<string, readonly number[]>();
const MAX_REMEMBERED = 20_000;

function dueTimes(schedule: string, timeZone: string | undefined, from: number): readonly number[] {
  const key = `${schedule} ${timeZone} ${from}`;
  if (remembered.size > MAX_REMEMBERED) remembered.clear();
  const times = remembered.get(key) ?? nextTwo(schedule, timeZone, from);
  remembered.set(key, times);
  return times;
}

function nextTwo(schedule: string, timeZone: string | undefined, from: number): number[] {
  const [, zone = timeZone ?? 'UTC', pattern = ''] = /^(?:(?:CRON_)?TZ=(\S+) +)?(.*)$/s.exec(schedule.trim()) ?? [];
  const every = pattern.startsWith('@every ') && parseDuration(pattern.slice('@every '.length));
  if (every) return [from + every, from + 2 * every];
  try {
    // Kubernetes reads `?` as `*`, and `5/15` as `5-59/15`.
    const cron = new Cron(pattern.replaceAll('?', '*'), { timezone: zone, sloppyRanges: true });
    return cron.nextRuns(2, new Date(from)).map(Number);
  } catch {
    // A schedule that cannot be read says nothing of skipped runs.
    return [];
  }
}

/** The containers that keep a pod running though another, which did its work, has ended well. */
export function lingeringContainers({ containers, phase }: PodRecord): string[] {
  const main = containers.filter(({ init }) => !init);
  const done = phase === 'Running' && main.some(({ state, exitCode }) => state === 'terminated' && exitCode === 0);
  return done ? main.filter(({ state }) => state === 'running').map(({ name }) => name) : [];
}

/** The CronJob that skips its runs for as long as this Job is active. */
export const cronJobBlockedBy = oncePerRecord(
  (context, job: WorkloadRecord): { cronJob: CronJobRecord; since: number } | undefined => {
    const { view } = context;
    if (job.owner?.kind !== CronJob.name || job.paused || hasEnded(job)) return undefined;
    const cronJob = ifFound(view.get(CronJob, job.owner.name, job.namespace));
    const since =
      cronJob?.forbidsOverlap && cronJob.activeJobs.includes(job.name) ? skippingSince(view, cronJob) : undefined;
    return cronJob && since && !isOnUsualRun(context, cronJob) ? { cronJob, since } : undefined;
  },
);

const jobsByOwner = oncePerScan(({ view }) =>
  groupBy(known(view.list(Job)), ({ owner }) => (owner ? formatRef(owner) : '')),
);

export function jobsOf(context: Context, cronJob: CronJobRecord): readonly WorkloadRecord[] {
  return jobsByOwner(context).get(formatRef(cronJob)) ?? [];
}

/** The runs that have failed since the last one that did not, newest first. */
export function failedRunsOf(context: Context, cronJob: CronJobRecord): WorkloadRecord[] {
  const ended = byName(jobsOf(context, cronJob).filter(hasEnded)).sort(
    (a, b) => (b.createdAt ?? 0) - (a.createdAt ?? 0),
  );
  // A run that succeeded may have been deleted since.
  const isOver = (job: WorkloadRecord): boolean =>
    conditionOf(job, 'Failed')?.status !== 'True' || (job.createdAt ?? 0) < (cronJob.lastSucceededAt ?? 0);
  const last = ended.findIndex(isOver);
  return last === -1 ? ended : ended.slice(0, last);
}

/** Whether the active run has taken less than twice as long as the longest completed run that is still kept. */
export function isOnUsualRun(context: Context, cronJob: CronJobRecord): boolean {
  const { forbidsOverlap, activeJobs, lastScheduledAt } = cronJob;
  const jobs = jobsOf(context, cronJob);
  const active = forbidsOverlap && jobs.find((job) => activeJobs.includes(job.name));
  const pods = active ? livePodsOfWorkload(context.view, active) : [];
  // A container that outlasts another may still have work of its own, such as an upload.
  const isStuck = (pod: PodRecord): boolean => cannotEnd(context.view, pod) && lingeringContainers(pod).length === 0;
  if (!active || pods.length === 0 || pods.some(isStuck)) return false;
  const began = active.createdAt ?? lastScheduledAt ?? 0;
  return jobs.some((job) => {
    const { status, since = 0 } = conditionOf(job, 'Complete') ?? {};
    return status === 'True' && context.view.isFuture(began + 2 * (since - (job.createdAt ?? since)));
  });
}

/** A pod of a Job that will never finish as it is: its work has ended, or has not begun after a fair time. */
export function cannotEnd(view: View, pod: PodRecord): boolean {
  const settled = view.isPast((waitingSince(pod) ?? Infinity) + 5 * MINUTE);
  // A pod is Pending while an init container runs, and that container may do most of the work, such as a dump.
  const working = runningInitContainer(pod) && !pod.containers.some(cannotBeCreated);
  const idle =
    (pod.phase === 'Pending' && !working) || lingeringContainers(pod).length > 0 || pod.containers.some(hasCrashed);
  return isLive(pod) && settled && idle;
}
