import { createHash, createHmac } from 'node:crypto';
import type { AuditEntry } from '../model/audit.ts';
import type { AuditRow, Tables } from '../store/tables.ts';

/** What the first entry has in place of a previous hash. */
export const GENESIS = '0'.repeat(64);

/** The action by which the holder of a key accepts all earlier entries. */
export const SEALED = 'audit.sealed';

/** Stored logs depend on this list and its order. */
const HASHED = [
  'seq',
  'at',
  'action',
  'actor_id',
  'actor_name',
  'actor_role',
  'cluster',
  'objects',
  'why',
  'outcome',
  'incident_id',
  'request_id',
  'details',
  'previous',
] as const;

export const COLUMNS = [...HASHED, 'hash', 'signature'] as const;

export function hashOf(row: Omit<AuditRow, 'hash' | 'signature'>): string {
  return createHash('sha256')
    .update(JSON.stringify(HASHED.map((column) => row[column])))
    .digest('hex');
}

export function signatureOf(hash: string, key: string): string {
  return createHmac('sha256', key).update(hash).digest('hex');
}

/** `seq:hash`, as `verify --head` takes it. */
export function formatHead({ seq, hash }: Pick<AuditRow, 'seq' | 'hash'>): string {
  return `${seq}:${hash}`;
}

export function lastPart(object: string): string {
  return object.slice(object.lastIndexOf('/') + 1);
}

/** The rows by which an entry is found from its objects. */
export function indexRowsOf(seq: number, objects: readonly string[]): Tables['audit_objects'][] {
  const distinct = new Set(objects.map((object) => object.toLowerCase()));
  return [...distinct].map((object) => ({ seq, object, name: lastPart(object) }));
}

export function entryOf(row: AuditRow): AuditEntry {
  return {
    seq: row.seq,
    at: new Date(row.at).toISOString(),
    action: row.action,
    actor:
      row.actor_id === null
        ? undefined
        : { id: row.actor_id, name: row.actor_name ?? '', role: row.actor_role ?? undefined },
    cluster: row.cluster ?? undefined,
    objects: JSON.parse(row.objects),
    why: row.why ?? undefined,
    outcome: row.outcome ?? undefined,
    incidentId: row.incident_id ?? undefined,
    requestId: row.request_id ?? undefined,
    details: row.details === null ? undefined : JSON.parse(row.details),
    previous: row.previous,
    hash: row.hash,
    signature: row.signature ?? undefined,
  };
}
