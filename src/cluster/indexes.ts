import type { Kind } from './kinds.ts';
import type { Records } from './records/index.ts';

/** The narrowest list request that holds every match. */
export interface Scope {
  readonly namespace?: string;
  readonly fieldSelector?: string;
}

export interface Index<K extends Kind> {
  readonly kind: K;
  keys(record: Records[K]): readonly string[];
  scope(key: string): Scope;
}

const index = <K extends Kind>(kind: K, keys: Index<K>['keys'], scope: Index<K>['scope'] = () => ({})): Index<K> => ({
  kind,
  keys,
  scope,
});

export const INDEXES = {
  podsInNamespace: index(
    'Pod',
    (pod) => [pod.namespace ?? ''],
    (namespace) => ({ namespace }),
  ),
};

export type IndexName = keyof typeof INDEXES;
export type Indexed<I extends IndexName> = Records[(typeof INDEXES)[I]['kind']];
