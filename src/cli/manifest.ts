import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { parse } from 'yaml';

export interface Manifest {
  readonly oauth_config: { readonly scopes: { readonly bot: readonly string[] } };
}

/** The Slack app's definition, which ships with the package. */
export function readManifest(): Manifest {
  return parse(readFileSync(createRequire(import.meta.url).resolve('stuckbot/manifest.yml'), 'utf8'));
}
