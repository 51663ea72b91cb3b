import type { Config } from './schema.ts';

export type ScanRules = Pick<Config, 'ignore' | 'finalizers'> & Pick<Config['scan'], 'after'>;

/** What the config tells a diagnosis. */
export function scanRules({ scan: { after }, ignore, finalizers }: Config): ScanRules {
  return { after, ignore, finalizers };
}
