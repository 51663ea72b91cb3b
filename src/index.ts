import { reportJson } from './cli/scan/json.ts';
import { select } from './cli/scan/report.ts';
import type { ScanResult, Topic } from './cli/scan/result.ts';
import { scanSource } from './cli/scan/sources.ts';
import { parseTime } from './cli/scan/time.ts';

export type { ScanIncident, ScanResult, Severity, Topic } from './cli/scan/result.ts';

/** Each is the flag of `stuckbot scan` with that name. */
export interface ScanOptions {
  /** A dump: a file, a folder or an archive. Without it, the live cluster is read. */
  readonly from?: string;
  readonly now?: Date | string;
  readonly topic?: Topic;
  readonly namespace?: string;
  readonly context?: string;
  readonly kubeconfig?: string;
  readonly config?: string;
  readonly cluster?: string;
}

/** Resolves to what `stuckbot scan --json` prints, and rejects where that exits with 2. */
export async function scan({ now, topic, ...source }: ScanOptions = {}): Promise<ScanResult> {
  const time = now === undefined ? undefined : parseTime(now instanceof Date ? now.toISOString() : now);
  const whole = await scanSource({ ...source, now: time });
  const report = select(whole, whole.scanned.view, { topic, namespace: source.namespace });
  // As in the printed form, no field is undefined and none is shared.
  return JSON.parse(JSON.stringify(reportJson(report)));
}
