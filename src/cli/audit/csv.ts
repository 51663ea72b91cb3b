import type { AuditEntry } from '../../model/audit.ts';
import { printable } from '../terminal.ts';

const COLUMNS: Record<string, (entry: AuditEntry) => string | number | undefined> = {
  seq: (entry) => entry.seq,
  at: (entry) => entry.at,
  action: (entry) => entry.action,
  actor_id: (entry) => entry.actor?.id,
  actor_name: (entry) => entry.actor?.name,
  actor_role: (entry) => entry.actor?.role,
  cluster: (entry) => entry.cluster,
  objects: (entry) => entry.objects.join(' '),
  why: (entry) => entry.why,
  outcome: (entry) => entry.outcome,
  incident_id: (entry) => entry.incidentId,
  request_id: (entry) => entry.requestId,
  details: (entry) => entry.details && JSON.stringify(entry.details),
  hash: (entry) => entry.hash,
};

/** A spreadsheet holds 32,767 characters in a cell, and may spill the rest into cells that nothing guards. */
const MAX_CELL = 32_000;

/** Where a formula could start: a cell's beginning, or a semicolon, which is the separator in many countries. */
const FORMULA_START = /(?<=^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;

export const CSV_HEADER = `${Object.keys(COLUMNS).join(',')}\r\n`;

export function csvRow(entry: AuditEntry): string {
  return `${Object.values(COLUMNS)
    .map((read) => cell(String(read(entry) ?? '')))
    .join(',')}\r\n`;
}

function cell(value: string): string {
  const text = printable(value).replaceAll(FORMULA_START, "'");
  const fitted = text.length > MAX_CELL ? `${text.slice(0, MAX_CELL)}… (cut; whole in JSON Lines)` : text;
  return /[",;]/.test(fitted) ? `"${fitted.replaceAll('"', '""')}"` : fitted;
}
