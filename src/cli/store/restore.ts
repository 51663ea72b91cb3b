import { createReadStream, createWriteStream, existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { readAuditKey } from '../../audit/key.ts';
import { auditHead, checkAuditKey, record } from '../../audit/log.ts';
import { type VerifiedLog, verifyLog } from '../../audit/verify.ts';
import { Failure, messageOf } from '../../model/failure.ts';
import { count } from '../../model/words.ts';
import { endRestoredRequests } from '../../requests/restored.ts';
import { checkIntegrity, mergeWal, moveDatabase, snapshot } from '../../store/sqlite-file.ts';
import { openStore } from '../../store/store.ts';
import { describeVerification } from '../audit/verification.ts';
import { flush, PIPE, sqliteStorePath, withTemporaryFolder } from './files.ts';
import { reading } from './reading.ts';

/** All the work is done on a copy beside the store, which takes the store's place only at the end. */
export async function restore(file: string): Promise<void> {
  const [named, key] = [sqliteStorePath(), readAuditKey()];
  const path = existsSync(named) ? realpathSync(named) : named;
  if (file === PIPE && process.stdin.isTTY)
    throw new Failure('A backup cannot be read from a terminal. Pipe it in, and run kubectl exec with -i and no -t.');
  try {
    mkdirSync(dirname(path), { recursive: true });
    const lines = await withTemporaryFolder(dirname(path), async (folder) => {
      const [received, restored] = [join(folder, 'received.db'), join(folder, 'restored.db')];
      await receive(file, received);
      const verified = await verifyBackup(received, key);
      const replacedHead = await headOfStoppedStore(path);
      const ended = await recordRestore(received, key, { backupHead: verified.head, replacedHead });
      snapshot(received, restored);
      const kept = await replace(path, restored);
      return [
        `Restored ${path}. Anything that happened after the backup, such as a pause or a silence, is not in it.`,
        ...describeVerification(verified, { key }),
        ...(ended > 0 ? [`Ended ${count(ended, 'open request')}, so that no fix runs twice.`] : []),
        ...(kept ? [`The replaced store is kept as ${kept}.`] : []),
      ];
    });
    console.log(lines.join('\n'));
  } catch (error) {
    throw error instanceof Failure ? error : new Failure(`The backup could not be restored: ${messageOf(error)}.`);
  }
}

async function receive(file: string, copy: string): Promise<void> {
  const save = (from: Readable, to: string): Promise<void> => pipeline(from, createWriteStream(to, { mode: 0o600 }));
  if (file === PIPE) return save(process.stdin, copy);
  await save(createReadStream(file), copy);
  // A store that was copied by hand may have its latest changes there.
  if (existsSync(`${file}-wal`)) await save(createReadStream(`${file}-wal`), `${copy}-wal`);
}

async function verifyBackup(copy: string, key: string | undefined): Promise<VerifiedLog> {
  checkIntegrity(copy, 'The backup');
  const result = await reading(async ({ db }) => {
    if (!key) await checkAuditKey(db, key);
    return verifyLog(db, { key });
  }, copy).catch((error: unknown) => {
    // The temporary file's name would mean nothing to the user.
    const cause = messageOf(error).replace(`The store ${copy}`, 'It').replace(copy, 'It');
    throw new Failure(`The backup cannot be restored. ${cause}`);
  });
  if (result.intact) return result;
  throw new Failure(
    `The backup's audit log fails verification. ${result.problem} If the key has changed since the backup, restore with the key of that time, or with none if it had none.`,
  );
}

/** A store that is missing or damaged has no head. One that is still open is refused. */
async function headOfStoppedStore(path: string): Promise<string | undefined> {
  if (!existsSync(path)) return undefined;
  mergeWal(path);
  return reading(({ db }) => auditHead(db), path).catch(() => undefined);
}

/** Gives the number of requests that it ended. */
async function recordRestore(
  copy: string,
  auditKey: string | undefined,
  details: { backupHead?: string; replacedHead?: string },
): Promise<number> {
  const store = await openStore(copy, { auditKey });
  return store
    .transaction(async (tx) => {
      const outcome = 'The store was restored from a backup. Entries made after the backup are not in this log.';
      await record(tx, { action: 'store.restored', outcome, details });
      await tx.db.updateTable('leases').set({ holder: null }).execute();
      return endRestoredRequests(tx);
    })
    .finally(() => store.close());
}

/** Gives the new name of the replaced store, if there was one. It may hold the only copy of later audit entries. */
async function replace(path: string, restored: string): Promise<string | undefined> {
  const kept = `${path}.replaced-${new Date().toISOString().replaceAll(/[-:.]/g, '')}`;
  await flush(restored);
  moveDatabase(path, kept);
  moveDatabase(restored, path);
  await flush(dirname(path));
  return existsSync(kept) ? kept : undefined;
}
