import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Speaks the fence agents' protocol for one machine, whose power is a file. It needs no other program. */
const SCRIPT = `#!/bin/sh
while IFS== read -r key value; do [ "$key" = action ] && action=$value; done
case $action in
  off) echo off > "$0.off"; echo 'Success: Powered OFF' ;;
  on) : > "$0.off" ;;
  status) if [ -s "$0.off" ]; then echo 'Status: OFF'; exit 2; else echo 'Status: ON'; fi ;;
  *) exit 1 ;;
esac
`;

/** Writes a stand-in for a fence agent into a folder, and gives its path. */
export async function writeFenceAgent(folder: string): Promise<string> {
  const path = join(folder, 'fence_demo');
  await writeFile(path, SCRIPT, { mode: 0o755 });
  return path;
}
