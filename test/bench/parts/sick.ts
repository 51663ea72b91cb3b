import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { SICKNESSES } from '../faults.ts';
import { writeDump } from '../fleet.ts';
import { type Command, measure, program, STUCKBOT } from '../processes.ts';
import { megabytes, progress, type Row, seconds, times, whole } from '../rows.ts';
import type { Stage } from '../stage.ts';
import { TERMINATING } from './dump.ts';

/** `scan --from` on each unhealthy cluster, against jq and against itself at a tenth of the size. */
export async function sick({ folder }: Stage): Promise<Row[]> {
  const path = join(folder, 'sick.json');
  const filter: Command = { words: [await program('jq'), '--raw-output', TERMINATING, path] };
  const rows: Row[] = [];
  for (const [name, sickness] of Object.entries(SICKNESSES)) {
    progress(`Scanning "${name}" at 100 and at 1,000 nodes`);
    let types: string[] = [];
    const scan: Command = {
      words: [...STUCKBOT, 'scan', '--json', '--from', path],
      exitCode: 1,
      check(json) {
        types = JSON.parse(json).incidents.map(({ type }) => type);
        assert.ok(types.includes(sickness.finds), `"${name}" gave only ${[...new Set(types)].join(', ')}`);
      },
    };
    await writeDump(100, path, sickness);
    const small = await measure(scan);
    await writeDump(1000, path, sickness);
    const [large, jq] = [await measure(scan), await measure(filter)];
    rows.push({
      work: `\`scan --from\`, ${name} (${megabytes(statSync(path).size / 1e6)}, ${whole(types.length)} incidents)`,
      target: 'no slower than jq, and 12× the time of 100 nodes',
      measured: `${times(large.ms / jq.ms)} and ${times(large.ms / small.ms)}: ${seconds(large.ms)}, ${megabytes(large.peak)}`,
      baseline: `one jq filter: ${seconds(jq.ms)}; 100 nodes: ${seconds(small.ms)}`,
      met: large.ms <= jq.ms && large.ms <= 12 * small.ms,
    });
  }
  return rows;
}
