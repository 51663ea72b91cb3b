import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { AuditEntry } from '../../src/model/audit.ts';
import { openStore, type Store, type StoreOptions } from '../../src/store/store.ts';

export type TestStore = Store & {
  location: string;
  /** What this handle has committed to the audit log. */
  audited: AuditEntry[];
  /** Moves the database's clock, as every handle that this process has on the store sees it. */
  advance(milliseconds: number): void;
};

const offsets = new Map<string, number>();

/** A path for a SQLite store, in a folder that goes when the test ends. */
export function sqliteLocation(): string {
  const folder = mkdtempSync(join(tmpdir(), 'stuckbot-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, 'stuckbot.db');
}

/** A store that is closed when the test ends: by default a new SQLite file. */
export async function testStore(location = sqliteLocation(), options: StoreOptions = {}): Promise<TestStore> {
  const audited: AuditEntry[] = [];
  const clockOffset = () => offsets.get(location) ?? 0;
  const store = await openStore(location, { onAudit: (entry) => audited.push(entry), clockOffset, ...options });
  onTestFinished(() => store.close());
  const advance = (milliseconds: number) => void offsets.set(location, clockOffset() + milliseconds);
  return Object.assign(store, { location, audited, advance });
}
