import type { Ending } from '../requests/runs.ts';
import { known } from '../cluster/view.ts';
import type { Step } from '../model/plan.ts';
import { count } from '../model/words.ts';
import { checkAccess } from './access-review.ts';
import { checkBudgets, cordons } from './budgets.ts';
import { resolveUnanswered } from './unanswered.ts';
import { RunStopped } from './stop.ts';
import { recordIntent } from './intent.ts';
import type { Journal } from './journal.ts';
import { GuardChecker } from './guard-checker.ts';
import { checkPeople } from './people.ts';
import { type Blocked, reportStopped, reportInterrupted, reportDryRun, reportVerified } from './report.ts';
import type { Setup } from './setup.ts';
import { checkProgress, waitForResult } from './verify.ts';
import { throwIfPaused, Writer } from './writer.ts';

/** Takes a claimed request through every stage. Rejects when it loses the store or the lease, and sends no more. */
export async function run(setup: Setup, journal: Journal): Promise<Ending> {
  const { request } = journal;
  const guardChecker = new GuardChecker(setup, journal);
  const writer = new Writer(setup, journal, guardChecker);
  try {
    await checkPeople(setup, request);
    await checkAccess(setup, request);
    const { plan = request.plan, found: nodes } = await guardChecker.check((view, fresh) =>
      cordons(fresh) ? known(view.list('Node')).length : undefined,
    );
    await throwIfPaused(setup.store.db);
    await checkBudgets(setup, request, nodes);
    await recordIntent(setup, journal, plan);
    const blocked = await rehearse(journal, writer, plan.steps);
    if (journal.dryRun) return reportDryRun(journal, blocked);
    for (const step of plan.steps) await writer.write(step);
  } catch (error) {
    if (!(error instanceof RunStopped)) throw error;
    if (journal.steps('written').length > 0) await checkProgress(setup, journal);
    return reportStopped(journal, error);
  }
  return verify(setup, journal);
}

/** Finds out what a run did before its process was lost. It only reads: no step is ever sent again. */
export async function recoverInterrupted(setup: Setup, journal: Journal): Promise<Ending> {
  for (const step of journal.steps('sending')) await resolveUnanswered(setup, journal, step);
  const begun = journal.steps('written').length > 0;
  if (begun && journal.steps(undefined, 'unwritten', 'unconfirmed').length === 0) {
    const ending = await verify(setup, journal);
    return {
      ...ending,
      outcome: `stuckbot was interrupted after its last step, and then looked again. ${ending.outcome}`,
    };
  }
  if (begun) await checkProgress(setup, journal);
  return reportInterrupted(journal);
}

async function rehearse(journal: Journal, writer: Writer, steps: readonly Step[]): Promise<Blocked[]> {
  const blocked: Blocked[] = [];
  for (const [done, step] of steps.entries()) {
    await journal.preparing(`Trying step ${done + 1} of ${steps.length} as a dry run`);
    const why = await writer.rehearse(step);
    if (why) blocked.push({ ...step, why });
  }
  const outcome = `The API server would accept ${count(journal.planInForce().steps.length - blocked.length, 'step')}.`;
  await journal.record({ action: 'run.dry-run', outcome, details: { blocked } });
  return blocked;
}

async function verify(setup: Setup, journal: Journal): Promise<Ending> {
  await waitForResult(setup, journal);
  return reportVerified(journal, setup.stopping.aborted);
}
