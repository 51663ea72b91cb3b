import { messageOf } from '../../model/failure.ts';
import { type Message, sentence } from './blocks.ts';
import { md } from './markup.ts';

const PROBLEMS: readonly (readonly [RegExp, string])[] = [
  [/locked/i, 'is locked by another process'],
  [/read-?only/i, 'is read-only'],
  [/disk is full|no space left/i, 'has a full disk'],
  [/disk I\/O/i, 'cannot write to its disk, which may be full'],
];

/** Fixed words only, since the error can hold the store's path, host or user name. */
export function storeProblem(error: unknown, storeLabel: string): string {
  const text = messageOf(error).replaceAll(storeLabel, '');
  return PROBLEMS.find(([pattern]) => pattern.test(text))?.[1] ?? 'cannot be used';
}

export function storeDownMessage(problem: string): Message {
  return sentence(
    md`⚠️ *stuckbot's database ${problem}.*\nUntil that is fixed, stuckbot reports no new incident and runs no fix. What it shows may be out of date. Its log has the full error.`,
  );
}

export const STORE_BACK = sentence(md`✅ *stuckbot's database works again.* Alerts and fixes continue.`);
