import { readAuditKey } from '../../audit/key.ts';
import { adoptCluster } from '../../incidents/cluster-names.ts';
import { storeLocation } from '../../store/location.ts';
import { openStore } from '../../store/store.ts';
import { reading } from '../store/reading.ts';

export async function adopt(cluster: string, uid: string): Promise<void> {
  // Reading first means that no store is made where there is none.
  await reading((store) => store.now());
  const store = await openStore(storeLocation(), { auditKey: readAuditKey() });
  const user = process.env.USER || 'unknown';
  const by = { id: `terminal:${user}`, name: `${user} (terminal)` };
  const changed = await store.transaction((tx) => adoptCluster(tx, { cluster, uid }, by)).finally(() => store.close());
  console.log(
    changed
      ? `${cluster} is now the cluster with the uid ${uid}. A running bot starts to scan it within a minute.`
      : `${cluster} is already the cluster with the uid ${uid}.`,
  );
}
