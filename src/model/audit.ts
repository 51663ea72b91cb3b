import type { Actor } from './request.ts';

/** Something that happened, as its author tells it to the audit log. */
export interface AuditEvent {
  /** `subject.verb`, such as `request.approved`. */
  readonly action: string;
  /** Absent when the bot acted by itself. */
  readonly actor?: Actor;
  readonly cluster?: string;
  /** Each `Kind/name` or `Kind/namespace/name`. */
  readonly objects?: readonly string[];
  readonly why?: string;
  readonly outcome?: string;
  readonly incidentId?: string;
  readonly requestId?: string;
  /** Anything that JSON can hold. */
  readonly details?: object;
}

export interface AuditEntry extends AuditEvent {
  /** Counts from 1, with no gaps. */
  readonly seq: number;
  /** ISO 8601 in UTC, by the database's clock. */
  readonly at: string;
  readonly objects: readonly string[];
  readonly details?: Readonly<Record<string, unknown>>;
  /** The hash of the entry before it. */
  readonly previous: string;
  readonly hash: string;
  /** The hash, signed with the audit key. */
  readonly signature?: string;
}
