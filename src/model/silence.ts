import type { Actor } from './request.ts';

/** What a silence covers. Every part that is set must match, and `*` stands for any text. */
export interface SilenceScope {
  readonly cluster?: string;
  readonly namespace?: string;
  /** An incident type, or a topic such as `nodes`. */
  readonly type?: string;
  /** The kind of the cause. */
  readonly kind?: string;
  /** The name of the cause or, with no `kind`, of its namespace. */
  readonly name?: string;
}

export interface Silence {
  readonly id: string;
  readonly scope: SilenceScope;
  readonly reason: string;
  readonly by: Actor;
  readonly endsAt: number;
}

/** As a person would type it. */
export function formatScope({ cluster, namespace, type, kind, name }: SilenceScope): string {
  const terms = [cluster && `cluster:${cluster}`, namespace && `ns:${namespace}`, type && `type:${type}`];
  return [...terms, kind ? `${kind}/${name}` : name].filter(Boolean).join(' ') || 'everything';
}
