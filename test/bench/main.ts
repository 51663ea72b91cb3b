import { cpus, loadavg, totalmem } from 'node:os';
import { messageOf } from '../../src/lib/failure.ts';
import { managedFolder } from '../../sandbox/child-process.ts';
import { alerts } from './parts/alerts.ts';
import { dump } from './parts/dump.ts';
import { fence } from './parts/fence.ts';
import { live } from './parts/live.ts';
import { orphans } from './parts/orphans.ts';
import { run } from './parts/run.ts';
import { sick } from './parts/sick.ts';
import { type Row, seconds, table, whole } from './rows.ts';
import type { Stage } from './stage.ts';

type Part = (stage: Stage) => Promise<Row[]>;

const PARTS: Record<string, Part> = { dump, sick, live, alerts, run, fence, orphans };

async function perform(part: Part) {
  const folder = await managedFolder('stuckbot-bench-');
  const cleanUps: (() => unknown)[] = [() => folder.remove()];
  try {
    return await part({ folder: folder.path, defer: (cleanUp) => cleanUps.unshift(cleanUp) });
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = names.find((name) => !Object.hasOwn(PARTS, name));
if (unknown !== undefined || process.platform !== 'linux') {
  const parts = Object.keys(PARTS).join(', ');
  console.error(unknown === undefined ? 'The benchmark needs Linux.' : `"${unknown}" is not a part. Try ${parts}.`);
  process.exit(2);
}

const machine = `${cpus().length} cores (${cpus()[0]?.model}), ${whole(totalmem() / 2 ** 30)} GB`;
console.log(`Node ${process.version} on ${machine}. Load average before the run: ${loadavg()[0].toFixed(1)}.`);
for (const name of names) {
  console.log(`\n### ${name}\n`);
  const began = performance.now();
  try {
    console.log(table(await perform(PARTS[name])));
  } catch (error) {
    console.log(`**Failed:** ${messageOf(error)}`);
    process.exitCode = 1;
  }
  console.log(`\nThis part took ${seconds(performance.now() - began)}.`);
}
