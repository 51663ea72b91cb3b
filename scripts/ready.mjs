// Lets `npm test`, `npm run demo` and `npm run bench` work alone on a fresh clone. Installing also builds.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const command = existsSync('node_modules/.bin/tsc') ? 'npm run --silent build' : 'npm ci --include=dev';
process.exit(spawnSync(command, { stdio: 'inherit', shell: true }).status ?? 1);
