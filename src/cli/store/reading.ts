import { storeLocation } from '../../store/location.ts';
import { openStore, type Store } from '../../store/store.ts';

/** For commands that only read: they neither make a store nor migrate one. */
export async function reading<T>(work: (store: Store) => Promise<T>, location = storeLocation()): Promise<T> {
  const store = await openStore(location, { readOnly: true });
  return work(store).finally(() => store.close());
}
