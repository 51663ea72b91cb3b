import type { Identity } from '../executor/setup.ts';
import type { Config } from './schema.ts';

/** Each mapped person as one cluster knows them, by Slack user id. */
export function identitiesOn({ identities }: Config, cluster: string): Record<string, Identity> {
  return Object.fromEntries(
    Object.entries(identities).map(([id, { clusters = {}, ...identity }]) => [
      id,
      new Map(Object.entries(clusters)).get(cluster) ?? identity,
    ]),
  );
}
