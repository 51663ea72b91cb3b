// Compiles the source into dist/, beside the files that it reads at run time.
import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, rmSync } from 'node:fs';

rmSync('dist', { recursive: true, force: true });
const { status } = spawnSync('tsc', { stdio: 'inherit', shell: true });
cpSync('sandbox', 'dist/sandbox', { recursive: true, filter: (path) => !path.endsWith('.ts') });
if (status !== 0) process.exit(status ?? 1);
for (const bin of ['main', 'kubectl-stuck']) chmodSync(`dist/src/cli/${bin}.js`, 0o755);
