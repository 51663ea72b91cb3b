import { Failure } from '../../model/failure.ts';
import type { Topic } from '../../model/incident.ts';
import { limitGarbage, limitYoungGeneration } from '../heap.ts';
import { printable } from '../terminal.ts';
import { asJson } from './json.ts';
import { failIfNothingChecked, narrow } from './report.ts';
import { type ScanSource, scanSource, type SourceReport } from './sources.ts';
import { styleFor } from './style.ts';
import { parseTime } from './time.ts';
import { asTree } from './tree.ts';

/** Any less would cost time and save no more memory. */
const GARBAGE_PERCENT = 50;

export interface ScanOptions extends Omit<ScanSource, 'now'> {
  readonly now?: string;
  readonly json?: boolean;
}

/** Returns the exit code: 1 when something is stuck. A scan that cannot be made is a Failure. */
export async function scan(topic: Topic | undefined, { json, ...source }: ScanOptions): Promise<number> {
  const whole = await readSource(source);
  const report = topic ? narrow(whole, topic) : whole;
  failIfNothingChecked(report);
  await print(json ? asJson(report) : asTree(report, styleFor(process.stdout, process.env)));
  return report.incidents.some(({ severity }) => severity !== 'notice') ? 1 : 0;
}

/** Reads and diagnoses what the options name. */
export async function readSource({ now, ...source }: Omit<ScanOptions, 'json'>): Promise<SourceReport> {
  limitYoungGeneration();
  limitGarbage(GARBAGE_PERCENT);
  try {
    return await scanSource({ ...source, now: now === undefined ? undefined : parseTime(now) });
  } catch (error) {
    // It may quote the name of a file in someone else's archive.
    throw error instanceof Failure ? new Failure(printable(error.message)) : error;
  }
}

/** Resolves once all of it is written, or its reader has gone, as `head` does. */
function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const settle = (error?: NodeJS.ErrnoException | null): void =>
      error && error.code !== 'EPIPE'
        ? reject(new Failure(`The report cannot be written: ${error.message}`))
        : resolve();
    process.stdout.on('error', settle).write(`${text}\n`, settle);
  });
}
