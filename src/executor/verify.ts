import { contextOf } from '../catalog/context.ts';
import { findFix, fixById } from '../catalog/fixes.ts';
import type { View } from '../cluster/view.ts';
import { LONGEST_RETRY } from '../diagnosis/cluster/webhooks.ts';
import { WORKLOAD_KINDS } from '../diagnosis/workloads/workloads.ts';
import { formatDuration, MINUTE, SECOND } from '../lib/duration.ts';
import type { Plan, Progress } from '../model/plan.ts';
import { CUSTOM_FIX_DEADLINE } from '../remediations/custom.ts';
import { progressOf } from '../remediations/progress.ts';
import { onceSteady } from '../remediations/steady.ts';
import { onceUnblocked } from '../remediations/unblocks.ts';
import { extendOutcome } from '../requests/runs.ts';
import type { Journal } from './journal.ts';
import { throwIfStopped } from './people.ts';
import type { ExecutorSettings, Setup } from './setup.ts';
import { readCluster, RunStopped, sleep, throwIfShuttingDown, throwShutdown } from './stop.ts';

const WAIT_FOR_REPLACEMENTS = 10 * MINUTE;

/** A run that another release began may use a fix that this one does not have. */
export function progressIn(view: View, plan: Plan, settings: Pick<ExecutorSettings, 'customFixes'> = {}): Progress {
  const own = findFix(plan.fix, settings, view.kinds)?.worked(view, plan) ?? progressOf(view, plan);
  return onceSteady(view, plan, onceUnblocked(contextOf(view, {}), plan, own));
}

export function deadlineOf({ fix, unblocks = [] }: Plan): number {
  // A workload whose pods were refused goes on only when its controller tries again.
  const awaitsRetry = unblocks.some(({ kind }) => WORKLOAD_KINDS.some(({ name }) => name === kind));
  return Math.max(fixById(fix)?.deadline ?? CUSTOM_FIX_DEADLINE, awaitsRetry ? LONGEST_RETRY + 3 * MINUTE : 0);
}

type Judge = (view: View) => Progress;

export async function checkProgress(setup: Setup, journal: Journal, judge?: Judge): Promise<Progress | undefined> {
  const plan = journal.planInForce();
  const progress = await readCluster(setup, judge ?? ((view) => progressIn(view, plan, setup.settings)));
  if (progress) await journal.observe(progress);
  return progress;
}

interface Retries {
  readonly pendingRetries: number;
  retryBlocked(): Promise<void>;
}

/** Waits until every step has had its effect, and retries blocked ones. Any progress restarts the deadline. */
export async function waitForResult(
  setup: Setup,
  journal: Journal,
  retries?: Retries,
  checkMayGoOn?: () => Promise<void>,
): Promise<void> {
  const { store, stopping } = setup;
  let [best, since] = [0, await store.now()];
  for (let polls = 0; ; polls++) {
    await checkMayGoOn?.();
    await retries?.retryBlocked();
    const progress = await checkProgress(setup, journal);
    const pendingRetries = retries?.pendingRetries ?? 0;
    const blockedForGood = journal.steps('blocked').length - pendingRetries;
    if (progress && progress.done + blockedForGood >= progress.total) return;
    if (stopping.aborted && pendingRetries > 0) throwShutdown();
    if (!progress || stopping.aborted) return;
    const now = await store.now();
    const reached = progress.done + journal.steps('written').length;
    if (reached > best) [best, since] = [reached, now];
    if (now - since >= deadlineOf(journal.request.plan)) return;
    await sleep(setup, backoff(polls));
  }
}

/** Waits between two steps until those that are written have had their effect. Stops the run if they do not. */
export async function waitToGoOn(setup: Setup, journal: Journal, condition: string): Promise<void> {
  const { store } = setup;
  const written = { ...journal.request.plan, steps: journal.steps('written', 'blocked'), displaces: [] };
  const judge = fixById(written.fix)?.mayGoOn ?? progressOf;
  const deadline = deadlineOf(written);
  const began = await store.now();
  for (let polls = 0; ; polls++) {
    throwIfShuttingDown(setup);
    await throwIfStopped(store.db, journal.request);
    const { worked, pending } =
      (await checkProgress(setup, journal, (view) => judge(view, written))) ?? throwShutdown();
    if (worked) return;
    if ((await store.now()) - began >= deadline) {
      const missed = `stuckbot waited until ${condition}, and did not see that within ${formatDuration(deadline)}`;
      throw new RunStopped(`${[missed, ...pending].join('. ')}.`);
    }
    await sleep(setup, backoff(polls));
  }
}

/** After a run has ended, reports the replacements of its pods as they start. */
export async function followReplacements(setup: Setup, journal: Journal): Promise<void> {
  const { store, stopping } = setup;
  const plan = journal.planInForce();
  const until = (await store.now()) + WAIT_FOR_REPLACEMENTS;
  for (let polls = 0; journal.progress?.settling && (await store.now()) < until; polls++) {
    await sleep(setup, backoff(polls));
    if (stopping.aborted) return;
    const progress = await readCluster(setup, (view) => progressIn(view, plan, setup.settings));
    // A failed read must not undo what was already seen.
    if (!progress?.worked) continue;
    const news = progress.seen.filter((line) => !journal.progress?.seen.includes(line));
    if (news.length === 0) continue;
    const outcome = `${news.join('. ')}.`;
    await journal.record({ action: 'run.observed', outcome }, (tx) => extendOutcome(tx, journal.request, outcome));
    await journal.observe(progress);
  }
}

/** Polls often at first, and less often later. */
function backoff(polls: number): number {
  return Math.min(100 + 50 * polls, 5 * SECOND);
}
