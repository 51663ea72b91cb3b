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
  /** Labels of the cause, or of its namespace. */
  readonly labels?: Readonly<Record<string, string>>;
}

export interface Silence {
  readonly id: string;
  readonly scope: SilenceScope;
  readonly reason: string;
  readonly by: Actor;
  /** For one that recurs, the start of its current or next window. */
  readonly startsAt: number;
  readonly endsAt: number;
  readonly recurrence?: Recurrence;
}

export interface Schedule {
  /** Five fields, with one value for the minute. */
  readonly cron: string;
  readonly timezone: string;
}

export interface Recurrence extends Schedule {
  /** Of each window. */
  readonly duration: number;
}

/** When it next stops holding alerts back. */
export function windowEnd({ startsAt, endsAt, recurrence }: Silence): number {
  return recurrence ? Math.min(endsAt, startsAt + recurrence.duration) : endsAt;
}

/** As a person would type it. */
export function formatScope({ cluster, namespace, type, kind, name, labels = {} }: SilenceScope): string {
  const terms = [cluster && `cluster:${cluster}`, namespace && `ns:${namespace}`, type && `type:${type}`];
  const labelled = Object.entries(labels).map(([key, value]) => `label:${key}=${value}`);
  return [...terms, ...labelled, kind ? `${kind}/${name}` : name].filter(Boolean).join(' ') || 'everything';
}
