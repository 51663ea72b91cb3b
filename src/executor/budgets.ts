import { nodeChanges } from '../requests/node-changes.ts';
import { liveRequests } from '../requests/read.ts';
import { recentRuns } from '../requests/runs.ts';
import { formatDuration, MINUTE } from '../model/duration.ts';
import type { Step } from '../model/plan.ts';
import type { FixRequest } from '../model/request.ts';
import { count } from '../model/words.ts';
import { RunStopped } from './stop.ts';
import type { Setup } from './setup.ts';

interface Budget {
  readonly limit: number;
  readonly window: number;
  /** When each unit was spent, oldest first. */
  readonly spent: readonly number[];
}

export function isCordon(step: Step): boolean {
  return step.verb === 'patch' && step.change === 'cordon';
}

/** The bot and a terminal share no turn, so each could cordon one of the last two nodes. Call it before the guards. */
export async function checkNoOtherCordon({ store }: Setup, { cluster, runner, plan }: FixRequest): Promise<void> {
  if (!plan.steps.some(isCordon)) return;
  const other = (await liveRequests(store.db))
    .filter((each) => each.cluster === cluster && each.runner !== runner && each.state === 'running')
    .find((each) => each.written === 0 && each.plan.steps.some(isCordon));
  if (!other) return;
  throw new RunStopped(`${other.requester.name} has just started "${other.plan.title}". Ask again in a moment.`);
}

/** Limits how many risky fixes run in a short time. `nodes` is the cluster's size, given when the run cordons a node. */
export async function checkBudgets({ store, settings }: Setup, request: FixRequest, nodes?: number): Promise<void> {
  const { cluster, budgets } = settings;
  const now = await store.now();
  if (request.plan.risk === 'high') {
    const { highRiskRuns: limit, highRiskWindow: window } = budgets;
    const spent = (await recentRuns(store.db, cluster, now - window))
      .filter(({ id, plan }) => id !== request.id && plan.risk === 'high')
      .map(({ startedAt = now }) => startedAt)
      .sort((a, b) => a - b);
    throwIfSpent(
      { limit, window, spent },
      now,
      `${cluster} allows ${count(limit, 'high-risk fix', 'high-risk fixes')}`,
    );
  }
  if (nodes !== undefined) {
    const limit = Math.max(1, Math.floor(nodes * budgets.cordonShare));
    const window = budgets.cordonWindow;
    const spent = (await nodeChanges(store.db, { cluster, since: now - window }))
      .filter(({ type }) => type === 'cordon')
      .map(({ at }) => at);
    throwIfSpent({ limit, window, spent }, now, `${cluster} allows ${count(limit, 'cordon')}`);
  }
}

function throwIfSpent({ limit, window, spent }: Budget, now: number, allowance: string): void {
  if (spent.length < limit) return;
  const nextFree = spent[spent.length - limit];
  const wait = nextFree && formatDuration(Math.max(1, Math.ceil((nextFree + window - now) / MINUTE)) * MINUTE);
  const advice = wait ? `, and that is used up. Ask again in ${wait}` : '';
  throw new RunStopped(`${allowance} in ${formatDuration(window)}${advice}.`);
}
