import type { Db, Tx } from './store.ts';

export async function readMark(db: Db, name: string): Promise<string | undefined> {
  return (await db.selectFrom('marks').select('value').where('name', '=', name).executeTakeFirst())?.value;
}

export async function setMark(tx: Tx, name: string, value: string): Promise<void> {
  await tx.db
    .insertInto('marks')
    .values({ name, value })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ value }))
    .execute();
}
