import { loadavg } from 'node:os';
import { afterAll, beforeAll, expect } from 'vitest';
import { noIpmi } from '../support/bmc.ts';
import type { Guest } from './guest.ts';
import { type Lab, startLab } from './lab.ts';

/** One lab serves every situation, since a boot takes a minute. */
export let lab: Lab;
const results: Record<string, object> = {};

beforeAll(async () => {
  if (noIpmi()) throw new Error('The lab cannot run without a BMC.');
  lab = await startLab();
});

afterAll(async () => {
  await lab?.stop();
  console.table(results);
});

export async function measure(situation: string, start: number, timing?: object) {
  const disk = await lab.checkDisk();
  const writers = lab.ledger.writersSince(start);
  const result = { handovers: writers.length - 1, ...disk, ...timing, load: Math.round(loadavg()[0]!) };
  results[situation] = result;
  console.log(situation, JSON.stringify(result));
  return { writers, ...disk };
}

/** Only these nodes wrote, one after the other, and the disk holds all that was acknowledged. */
export async function expectSafe(situation: string, start: number, writers: Guest[], timing?: object) {
  expect(await measure(situation, start, timing)).toMatchObject({
    writers: writers.map(({ name }) => name),
    lost: 0,
    usedTwice: 0,
    e2fsck: 0,
  });
}

/** No node is left cordoned or tainted. */
export async function expectInService() {
  const specs = () => Promise.all(lab.guests.map(async (guest) => (await lab.nodeOf(guest)).spec));
  await expect.poll(specs).toEqual([{}, {}]);
}
