import type { Diagnosis } from '../model/diagnosis.ts';
import { postAnnouncement } from '../store/announcements.ts';
import { readMark, setMark } from '../store/marks.ts';
import type { Tx } from '../store/store.ts';

/** Announces each forbidden optional kind once. It is announced again only if it is granted and then taken away. */
export async function announceMissingAccess(tx: Tx, { cluster, unread }: Diagnosis): Promise<void> {
  // An API server that is starting forbids everything for a moment.
  if (unread.some(({ optional }) => !optional)) return;
  const kinds = unread.filter(({ reason }) => reason.startsWith('forbidden')).map(({ kind }) => kind);
  const mark = `missing-access:${cluster}`;
  const announced = (await readMark(tx.db, mark)) ?? '';
  if (announced === kinds.join()) return;
  await setMark(tx, mark, kinds.join());
  if (kinds.some((kind) => !announced.split(',').includes(kind)))
    await postAnnouncement(tx, { kind: 'missing-access', cluster, kinds }, { cluster });
}
