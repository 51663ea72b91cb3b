/** Figures for a set of incidents. Times are in milliseconds. */
export interface Totals {
  readonly incidents: number;
  readonly critical: number;
  readonly open: number;
  readonly acknowledged: number;
  /** Added up over incidents: the time in which each had a workload with no ready pod. */
  readonly timeDown: number;
  /** Medians, from when an incident opened. Absent when there is nothing to measure. */
  readonly timeToAcknowledge?: number;
  readonly timeToResolve?: number;
}

export type Breakdown = readonly (Totals & { readonly name: string })[];

/** The incidents that opened in a period, and how they were handled. Each list has the most common first. */
export interface Report {
  readonly since: number;
  readonly until: number;
  readonly totals: Totals;
  readonly byType: Breakdown;
  readonly byCluster: Breakdown;
  /** A team is the channel that its route names. */
  readonly byTeam: Breakdown;
  /** Causes, and workloads, that were in more than one. */
  readonly repeats: readonly { readonly cluster: string; readonly object: string; readonly times: number }[];
  readonly fixes: readonly { readonly fix: string; readonly runs: number; readonly worked: number }[];
}

export const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'] as const;
export type Weekday = (typeof WEEKDAYS)[number];
