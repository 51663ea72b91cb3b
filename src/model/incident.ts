import { hash } from 'node:crypto';
import { count, listed } from '../lib/words.ts';
import type { Change, Impact } from './impact.ts';
import type { Plan, Withheld } from './plan.ts';
import { formatRef, type Ref } from './ref.ts';

/** Worst first. */
export const SEVERITIES = ['critical', 'warning', 'notice'] as const;
export type Severity = (typeof SEVERITIES)[number];

export const TOPICS = ['nodes', 'volumes', 'pods', 'namespaces', 'cluster'] as const;
export type Topic = (typeof TOPICS)[number];

/** The type of an incident that is only an alert from Alertmanager. */
export const ALERT_FIRING = 'alert-firing';

/** One link of the chain from what hurts to its root. */
export interface Link {
  readonly text: string;
  /** Drawn after the text as "since 11:46", in the reader's time zone. */
  readonly since?: number;
}

/** Something that the cluster said, word for word: a driver's error, a finalizer, a provider id. */
export interface Evidence {
  readonly label: string;
  readonly text: string;
}

/**
 * One root cause and all that waits on it. Times are milliseconds since the epoch, on the cluster's clock.
 * Its text is plain, with no markup, age or time of day, so it changes only when the facts do.
 */
export interface Incident {
  readonly id: string;
  readonly cluster: string;
  readonly type: string;
  /** A stable word for what is wrong at its root, where there is a finer one than its type. */
  readonly reason?: string;
  /** Its type's topic first, then those of what it holds up: a dead node with a disk is also under `volumes`. */
  readonly topics: readonly Topic[];
  readonly severity: Severity;
  readonly since: number;
  readonly title: string;
  readonly cause: Ref;
  /** What hurts most comes first. */
  readonly affected: readonly Ref[];
  /** Its workloads, those that are down first. */
  readonly impact?: readonly Impact[];
  /** What was done to its objects in the hour before it began, newest first. */
  readonly changes?: readonly Change[];
  /** The alerts from Alertmanager that it accounts for, the worst first. */
  readonly alerts?: readonly { readonly name: string; readonly object: Ref }[];
  readonly chain: readonly Link[];
  readonly explanation: string;
  readonly evidence: readonly Evidence[];
  readonly advice: string;
  /** The popular fix that would do harm, and why. */
  readonly harm?: string;
  /** The warnings about data of the findings that it absorbed. `advice` begins with them too. */
  readonly precaution?: string;
  /** Read-only commands that show more, quoted for a shell. */
  readonly commands: readonly string[];
  /** One of its containers, or a driver that it waits for, has a log that some role may read. */
  readonly hasLog?: true;
  readonly fixes: readonly Plan[];
  readonly withheld: readonly Withheld[];
  /** Ids that its absorbed findings would have had. An open incident with one of them is superseded by this one. */
  readonly absorbed: readonly string[];
  /** The read kinds that it rests on. It cannot resolve while one of them is unread. */
  readonly basis: readonly string[];
  readonly ownership?: Ownership;
}

type Labels = Readonly<Record<string, string>>;

/** The labels and annotations that routes and silences go by. */
export interface Ownership {
  /** Of the cause, with those of its namespace. */
  readonly labels: Labels;
  /** Of each namespace that it touches. */
  readonly namespaces: Readonly<Record<string, Labels>>;
  /** The nodes whose drain it blocks. */
  readonly drains: readonly { readonly name: string; readonly labels: Labels }[];
  /** From a `stuckbot/runbook` annotation. */
  readonly runbook?: string;
}

export function incidentId(cluster: string, type: string, cause: Ref): string {
  return hash('sha256', `${cluster}\n${type}\n${formatRef(cause)}`).slice(0, 12);
}

/** Sorts the worst first. */
export function compareSeverity(a: Severity, b: Severity): number {
  return SEVERITIES.indexOf(a) - SEVERITIES.indexOf(b);
}

export function namespacesOf({ cause, affected }: Pick<Incident, 'cause' | 'affected'>): string[] {
  const names = [cause, ...affected].map((ref) => (ref.kind === 'Namespace' ? ref.name : ref.namespace));
  return [...new Set(names.filter((name) => name !== undefined))].sort();
}

export function reasonOf({ reason, type }: Pick<Incident, 'reason' | 'type'>): string {
  return reason ?? type;
}

/** Such as "40 alerts: KubeNodeNotReady and KubePodNotReady". */
export function alertsSentence({ alerts = [] }: Pick<Incident, 'alerts'>): string | undefined {
  if (alerts.length === 0) return undefined;
  return `${count(alerts.length, 'alert')}: ${listed([...new Set(alerts.map(({ name }) => name))], 4)}`;
}
