// Times the audit commands on a large log, and takes their peak memory. After a build:
//   node test/bench/audit.mjs [entries] [postgres:// URL of an empty database]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { record } from '../../dist/src/audit/log.js';
import { recentEntries } from '../../dist/src/audit/read.js';
import { openStore } from '../../dist/src/store/store.js';

const [entries = 1_000_000, postgres] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'stuckbot-bench-'));
const file = join(folder, 'stuckbot.db');
const auditKey = 'a-key-for-the-benchmark';
const REPORT_PEAK = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";

async function fill() {
  const store = await openStore(file, { auditKey });
  const actor = { id: 'U0ONCALL1', name: 'first on-call', role: 'oncall' };
  for (let made = 0; made < Number(entries); ) {
    await store.transaction(async (tx) => {
      for (const end = Math.min(made + 5000, Number(entries)); made < end; made++) {
        const objects = ['Node/worker-2', `Pod/shop/job-${made}`];
        await record(tx, { action: 'test', actor, cluster: 'prod', objects, why: 'It is down', details: { made } });
      }
    });
  }
  await store.close();
}

async function command(location, args, stall = 0) {
  const started = performance.now();
  const env = { STUCKBOT_DATABASE: location, STUCKBOT_AUDIT_KEY: auditKey };
  const child = spawn(process.execPath, ['--import', REPORT_PEAK, 'dist/src/cli/main.js', ...args], { env });
  const [errors, exited] = [child.stderr.toArray(), once(child, 'exit')];
  await setTimeout(stall);
  child.stdout.resume();
  if ((await exited)[0] !== 0) throw new Error((await errors).join(''));
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  const note = stall ? `, to a reader that stalls for ${stall / 1000} s` : '';
  console.log(`  ${args.join(' ')}${note}: ${seconds} s, ${Math.round(Number((await errors).join('')) / 1024)} MB`);
}

async function measure(location) {
  await command(location, ['audit', 'verify']);
  await command(location, ['audit', 'export']);
  await command(location, ['audit', 'export', '--format', 'csv'], 15_000);
  const store = await openStore(location, { readOnly: true });
  for (const filter of [{ object: 'worker-2' }, { object: 'job-7' }, { object: 'nothing' }, { person: 'nobody' }]) {
    const started = performance.now();
    await recentEntries(store.db, filter, 20);
    console.log(`  latest 20 of ${JSON.stringify(filter)}: ${(performance.now() - started).toFixed(1)} ms`);
  }
  await store.close();
}

try {
  await fill();
  console.log(`SQLite, ${entries} entries`);
  await measure(file);
  if (postgres) {
    console.log('PostgreSQL');
    await command(postgres, ['store', 'copy', file]);
    await measure(postgres);
  }
} finally {
  rmSync(folder, { recursive: true });
}
