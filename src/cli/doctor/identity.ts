import { existsSync } from 'node:fs';
import { readClusterUid } from '../../bot/cluster-identity.ts';
import type { ApiClient } from '../../cluster/live/client.ts';
import { readNameOwner } from '../../incidents/cluster-names.ts';
import { adoptCommand } from '../../model/cluster-identity.ts';
import { isPostgres, openEngine, sqlitePath, storeLocation } from '../../store/location.ts';
import { type CheckResult, fail, ok, skip } from './finding.ts';

/** Compares the cluster that answers with the one that the store knows by this name. */
export async function checkClusterUid(client: ApiClient, name: string, env: NodeJS.ProcessEnv): Promise<CheckResult> {
  // The checks of permissions and of the store say why either cannot be read.
  const both = await Promise.all([readClusterUid(client), storedUid(name, env)]).catch(() => undefined);
  if (!both) return skip(`Whether this is the cluster that the store knows as ${name} could not be checked.`);
  const [uid, owner] = both;
  if (owner === undefined)
    return ok(`Its kube-system uid is ${uid}. The next start stores that with the name ${name}.`);
  if (owner === uid) return ok(`It is the cluster that the store knows as ${name}.`);
  return fail(
    `This is a different cluster from the ${name} in the store, so the bot does not scan or fix it. Its kube-system uid is ${uid}, not ${owner}. Correct the context, or give it its own name under "clusters". If ${name} was rebuilt, start the bot and run "${adoptCommand(name, uid)}".`,
  );
}

async function storedUid(name: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const location = storeLocation(env);
  if (!isPostgres(location) && !existsSync(sqlitePath(location))) return undefined;
  const engine = await openEngine(location, true);
  try {
    const upgraded = (await engine.tableNames(engine.db)).includes('cluster_uids');
    return upgraded ? await readNameOwner(engine.db, name) : undefined;
  } finally {
    await engine.close();
  }
}
