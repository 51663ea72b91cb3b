import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** All the TypeScript of the program as one text, for tests that hold a list against it. */
export function sourceText(wanted: (path: string) => boolean = () => true) {
  return ['src', 'handlers', 'sandbox']
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, String(name))))
    .filter((path) => path.endsWith('.ts') && wanted(path))
    .map((path) => readFileSync(path, 'utf8'))
    .join('\n');
}
