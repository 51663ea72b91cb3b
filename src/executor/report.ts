import type { Ending } from '../requests/runs.ts';
import { formatDuration } from '../model/duration.ts';
import type { Step } from '../model/plan.ts';
import { shortName } from '../model/ref.ts';
import { count, listed } from '../model/words.ts';
import type { RunStopped } from './stop.ts';
import type { Journal } from './journal.ts';
import { deadlineOf } from './verify.ts';

const UNCHANGED = 'Nothing was changed';
const MAX_BLOCKED = 3;

export type Blocked = Step & { readonly why?: string };

/** For a run that took every step and then watched. */
export function reportVerified(journal: Journal, cutShort: boolean): Ending {
  const { progress, request } = journal;
  const { seen = [], pending = [] } = progress ?? {};
  const skipped = describeSkipped(journal);
  if (progress?.worked) return ending(journal, 'succeeded', [...seen, ...skipped]);
  const blocked = journal.steps('blocked');
  if (blocked.length > 0) {
    const lines = [...describeBlocked(blocked, 'was not'), 'stuckbot never overrides a budget'];
    return ending(journal, 'failed', [...lines, ...seen, ...skipped]);
  }
  const why = cutShort
    ? 'stuckbot was shut down before it saw the result'
    : `the rest did not follow within ${formatDuration(deadlineOf(request.plan))}`;
  return ending(journal, 'unverified', [`Every step was written, but ${why}`, ...seen, ...pending, ...skipped]);
}

export function reportDryRun(journal: Journal, blocked: readonly Blocked[]): Ending {
  const passed = journal.planInForce().steps.length - blocked.length;
  return ending(journal, 'rehearsed', [
    `This was a dry run: every check passed, and the API server would accept ${count(passed, 'step')}`,
    ...describeBlocked(blocked, 'would not be'),
    ...describeSkipped(journal),
    UNCHANGED,
  ]);
}

export function reportStopped(journal: Journal, halt: RunStopped): Ending {
  return ending(journal, stateAfter(journal, halt), [halt.message, ...describeSteps(journal)]);
}

function stateAfter(journal: Journal, { cause }: RunStopped): Ending['state'] {
  if (cause === 'write') return 'failed';
  if (journal.steps('written').length === 0) return 'refused';
  return cause === 'cancelled' ? 'interrupted' : 'failed';
}

export function reportInterrupted(journal: Journal): Ending {
  const lost = 'stuckbot was stopped, or lost its database, during this run';
  return ending(journal, 'interrupted', [
    lost,
    ...describeSteps(journal),
    'Ask for the fix again if it is still needed',
  ]);
}

/** What was and was not done, by a run that did not get through its steps. */
function describeSteps(journal: Journal): string[] {
  const written = journal.steps('written');
  const doubts = journal.steps('unconfirmed').map(({ text, why }) => `"${text}" was not sent again: ${why}`);
  if (written.length + doubts.length === 0) return [UNCHANGED];
  const undone = journal.steps(undefined, 'unwritten');
  const texts = (steps: readonly Step[]): string => listed(steps.map(({ text }) => `"${text}"`));
  const total = count(journal.request.plan.steps.length, 'step');
  return [
    ...(written.length > 0 ? [`Written, ${written.length} of ${total}: ${texts(written)}`] : []),
    ...doubts,
    ...(undone.length > 0 ? [`Not done: ${texts(undone)}`] : []),
    ...describeBlocked(journal.steps('blocked'), 'was not'),
    ...(journal.progress?.seen ?? []),
    ...describeSkipped(journal),
  ];
}

function describeBlocked(blocked: readonly Blocked[], wasNot: string): string[] {
  const more = blocked.length - MAX_BLOCKED;
  return [
    ...blocked.slice(0, MAX_BLOCKED).map(({ target, why }) => `${shortName(target)} ${wasNot} evicted: ${why}`),
    ...(more > 0 ? [`Budgets hold ${count(more, 'more pod')}`] : []),
  ];
}

function describeSkipped(journal: Journal): string[] {
  const { length } = journal.steps('skipped');
  return length > 0 ? [`${count(length, 'step was', 'steps were')} no longer needed`] : [];
}

function ending(journal: Journal, state: Ending['state'], sentences: readonly string[]): Ending {
  const outcome = sentences.map((sentence) => (/[.!?]"?$/.test(sentence) ? sentence : `${sentence}.`)).join(' ');
  return { state, outcome, written: journal.steps('written').length, progress: journal.progress };
}
