import { isDeepStrictEqual } from 'node:util';
import type { Config } from './schema.ts';

/** Read again at each use. Every other key, and so any new one, needs a restart. */
const RELOADABLE = ['routes', 'roles', 'visibility', 'ignore', 'scan', 'digest', 'retention'] as const;
/** These limit what roles may do. A role that was added together with `dryRun` must not start without it. */
const LIMITS_ON_ROLES = ['dryRun', 'approvals', 'identities', 'budgets', 'clusters', 'power'] as const;

export interface Reload {
  /** What to run with from now on. */
  readonly config: Config;
  readonly applied: readonly string[];
  readonly needsRestart: readonly string[];
}

/** Takes from `next` what can change safely while the bot runs, and names the rest. */
export function planReload(running: Config, next: Config): Reload {
  const keys = Object.keys({ ...running, ...next }) as (keyof Config)[];
  const differences = (a: Config, b: Config): (keyof Config)[] =>
    keys.filter((key) => !isDeepStrictEqual(a[key], b[key]));
  const changed = differences(running, next);
  const waits = {
    roles: LIMITS_ON_ROLES.some((key) => changed.includes(key)),
    routes: next.routes.some(({ page = [] }) => page.some((name) => !Object.hasOwn(running.pagers, name))),
  } as Partial<Record<keyof Config, boolean>>;
  const taken = Object.fromEntries(RELOADABLE.filter((key) => !waits[key]).map((key) => [key, next[key]]));
  const config = { ...running, ...taken, scan: { ...next.scan, schedule: running.scan.schedule } };
  const needsRestart = differences(config, next).map((key) => (key === 'scan' ? 'scan.schedule' : key));
  return { config, applied: differences(running, config), needsRestart };
}
