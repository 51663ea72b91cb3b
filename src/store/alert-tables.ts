import type { Severity } from '../model/incident.ts';
import type { IncidentStatus } from '../model/occurrence.ts';
import type { PageState } from '../model/page.ts';
import type { News } from '../model/tracked.ts';

export interface AlertTables {
  incidents: IncidentRow;
  occurrences: OccurrenceRow;
  /** The workloads that each occurrence left down or degraded. */
  occurrence_workloads: { occurrence_id: string; workload: string };
  /** What happened to an incident or, with no incident, to a cluster. */
  moments: { id: string; incident_id: string | null; cluster: string; at: number; data: string };
  messages: MessageRow;
  pages: PageRow;
  silences: SilenceRow;
  open_views: OpenViewRow;
  clusters: ClusterRow;
  /** Each kube-system uid that was seen under a cluster name. Only the one that owns the name is scanned and fixed. */
  cluster_uids: { cluster: string; uid: string; owns_name: number; seen_at: number };
  /** Single facts to remember, such as the day of the last digest. */
  marks: { name: string; value: string };
}

export interface IncidentRow {
  id: string;
  cluster: string;
  type: string;
  cause: string;
  title: string;
  /** After its route's override. */
  severity: Severity;
  status: IncidentStatus;
  channel: string;
  mention: string | null;
  runbook: string | null;
  /** The pagers that its routes name, each with its delay. */
  escalations: string | null;
  /** The other channels that get its alert, each with whom to mention there. */
  copies: string | null;
  /** What a silence can match besides names: part of its `Ownership`. */
  labels: string | null;
  /** The silence that covers it now. It is for display: decisions read the silences themselves. */
  silence_id: string | null;
  /** How many times in a row it has returned soon after it closed. */
  recurrences: number;
  opened_at: number;
  /** While it is open but no longer seen. */
  clear_since: number | null;
  closed_at: number | null;
  superseded_by: string | null;
  /** The change that has not been announced yet. */
  news: News | null;
  told_at: number | null;
  summary_id: string | null;
  reminded_at: number | null;
  acked_by: string | null;
  acked_at: number | null;
  /** 0 when the person who acknowledged it has no role that covers it. */
  ack_stops_reminder: number;
  /** Who asked whom to take it over, until that person accepts. */
  handoff: string | null;
  snoozed_by: string | null;
  snoozed_until: number | null;
  /** 1 for "until it changes". */
  snooze_ends_on_change: number;
  /** When its evidence was last saved to the timeline. */
  noted_at: number;
  /** A hash of what a person would call a change. */
  gist: string;
  /** A hash of all its facts. */
  fingerprint: string;
  // The next five repeat parts of `facts`, so that a scan or a search need not parse them all.
  topics: string;
  namespaces: string;
  basis: string;
  offered: string;
  objects: string;
  facts: string;
}

/** `Occurrence` describes the columns. */
export interface OccurrenceRow {
  id: string;
  incident_id: string;
  number: number;
  cluster: string;
  type: string;
  cause: string;
  status: IncidentStatus;
  severity: Severity;
  title: string;
  channel: string;
  namespaces: string;
  impact: string;
  changes: string;
  began_at: number;
  opened_at: number;
  ended_at: number | null;
  recovered_at: number | null;
  down_for: number;
  down_since: number | null;
  acked_by: string | null;
  acked_at: number | null;
  fix_request_id: string | null;
  note: string | null;
  thread: string | null;
}

export type MessageKind = 'incident' | 'summary' | 'moment' | 'request' | 'outcome' | 'break-glass';

/** A Slack message. It is due while `wanted` is ahead of `sent`, and is rendered from the latest state when it is sent. */
export interface MessageRow {
  id: string;
  kind: MessageKind;
  subject: string;
  /** The leader of this cluster delivers it. */
  cluster: string;
  /** Set for a reply in that incident's thread. */
  incident_id: string | null;
  /** Null means its thread's channel, or the default one. */
  channel: string | null;
  ts: string | null;
  /** For a copy of an alert, the channel that its route names. A copy is kept current, but gets no replies. */
  copied_to: string | null;
  /** The lowest goes first. */
  priority: number;
  wanted: number;
  sent: number;
  /** A hash of what Slack last got. */
  shown: string | null;
  created_at: number;
  /** Since when it has been due. */
  wanted_at: number;
}

/** An alert at one pager. It is due while `state` differs from `delivered`, and goes once its end is delivered. */
export interface PageRow {
  pager: string;
  dedup_key: string;
  /** The holder of this lease keeps it current, and delivers it. */
  lease: string;
  /** The id of an incident, or of a cluster's outage. */
  subject: string;
  state: PageState;
  delivered: PageState | null;
  alert: string;
  /** Of the facts that `alert` was written from. */
  fingerprint: string;
  created_at: number;
  /** When `state` last changed. */
  changed_at: number;
}

export interface SilenceRow {
  id: string;
  scope: string;
  reason: string;
  actor: string;
  created_at: number;
  /** For one that recurs, the start of its current or next window. */
  starts_at: number;
  /** Lifting a silence moves its end. */
  ends_at: number;
  recurrence: string | null;
  /** 1 once the audit log has its end. */
  end_recorded: number;
}

/** A Home tab or a modal that someone may be looking at. */
export interface OpenViewRow {
  view_id: string;
  user_id: string;
  subject: string;
  /** With this, Slack refuses an update if someone else has changed the view since. */
  slack_hash: string;
  /** A hash of what Slack last got. */
  shown: string;
  opened_at: number;
}

export interface ClusterRow {
  name: string;
  scanned_at: number;
  next_scan_at: number;
  blind_since: number | null;
  /** The last problem with reading this cluster that was announced. */
  told: 'partial' | 'blind' | 'recovering' | 'unwatched' | null;
  /** When that last changed. */
  told_at: number | null;
  /** Its leader's settings, for replicas that take a click without having the cluster in their own config. */
  approvals: string;
  dry_run: number;
  unread: string;
  held_nodes: string;
  waiting: string;
  failing: string;
  memory: string;
}
