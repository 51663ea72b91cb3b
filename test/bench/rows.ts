export interface Row {
  work: string;
  target: string;
  measured: string;
  baseline: string;
  met: boolean;
}

export function table(rows: Row[]) {
  const lines = rows.map((row) => [row.work, row.target, row.measured, row.baseline, row.met ? 'met' : '**missed**']);
  const head = ['Work', 'Target', 'Measured', 'Baseline', 'Result'];
  return [head, head.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export function percentile(values: readonly number[], share: number) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN;
}

export const median = (values: readonly number[]) => percentile(values, 0.5);

export const whole = (value: number) => Math.round(value).toLocaleString('en');
export const seconds = (ms: number) => `${(ms / 1000).toFixed(Math.abs(ms) < 10_000 ? 2 : 1)} s`;
export const megabytes = (size: number) => `${whole(size)} MB`;
export const times = (ratio: number) => `${ratio.toFixed(2)}×`;

/** Standard output is kept for the tables. */
export const progress = (line: string) => console.error(`  ${line}`);
