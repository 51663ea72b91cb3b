import { extendOutcome } from '../requests/runs.ts';
import type { View } from '../cluster/view.ts';
import { MINUTE, SECOND } from '../model/duration.ts';
import type { Plan, Progress } from '../model/plan.ts';
import { fixById } from '../remediations/index.ts';
import { progressOf } from '../remediations/progress.ts';
import { readCluster, sleep } from './stop.ts';
import type { Journal } from './journal.ts';
import type { Setup } from './setup.ts';

const WAIT_FOR_REPLACEMENTS = 10 * MINUTE;

/** A run that another release began may be of a fix that this one lacks. */
export function progressIn(view: View, plan: Plan): Progress {
  return fixById(plan.fix)?.worked(view, plan) ?? progressOf(view, plan);
}

export function deadlineOf({ fix }: Plan): number {
  return fixById(fix)?.deadline ?? 0;
}

export async function checkProgress(setup: Setup, journal: Journal): Promise<Progress | undefined> {
  const plan = journal.planInForce();
  const progress = await readCluster(setup, (view) => progressIn(view, plan));
  if (progress) await journal.observe(progress);
  return progress;
}

/** Watches until all that was written has had its effect. The deadline starts over whenever something more is done. */
export async function waitForResult(setup: Setup, journal: Journal): Promise<void> {
  const { store, stopping } = setup;
  const blocked = journal.steps('blocked').length;
  let [best, since] = [0, await store.now()];
  for (let looks = 0; ; looks++) {
    const progress = await checkProgress(setup, journal);
    if (!progress || progress.done + blocked >= progress.total || stopping.aborted) return;
    const now = await store.now();
    if (progress.done > best) [best, since] = [progress.done, now];
    if (now - since >= deadlineOf(journal.request.plan)) return;
    await sleep(setup, pauseAfter(looks));
  }
}

/** After a run has ended, goes on telling people as the replacements of its pods start. */
export async function followReplacements(setup: Setup, journal: Journal): Promise<void> {
  const { store, stopping } = setup;
  const plan = journal.planInForce();
  const until = (await store.now()) + WAIT_FOR_REPLACEMENTS;
  for (let looks = 0; journal.progress?.settling && (await store.now()) < until; looks++) {
    await sleep(setup, pauseAfter(looks));
    if (stopping.aborted) return;
    const progress = await readCluster(setup, (view) => progressIn(view, plan));
    // A look that could not read everything takes back nothing that was seen.
    if (!progress?.worked) continue;
    const news = progress.seen.filter((line) => !journal.progress?.seen.includes(line));
    if (news.length === 0) continue;
    const outcome = `${news.join('. ')}.`;
    await journal.record({ action: 'run.observed', outcome }, (tx) => extendOutcome(tx, journal.request, outcome));
    await journal.observe(progress);
  }
}

/** Eager at first, and easier on the API server the longer it takes. */
function pauseAfter(looks: number): number {
  return Math.min(100 + 50 * looks, 5 * SECOND);
}
