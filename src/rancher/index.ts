import type { Diagnose, Diagnosis } from '../model/diagnosis.ts';
import { type RancherAccess, RancherApi } from './api.ts';
import { diagnose } from './diagnose.ts';
import { CHECKS } from './findings.ts';

export { SavedRancher } from './saved.ts';

export const RANCHER_CHECKS = Object.entries(CHECKS).map(([type, { topic }]) => ({ type, topic }));
export const RANCHER_TYPES: string[] = Object.keys(CHECKS);

/** Whether too little was read to look for any of Rancher's incident types. */
export function isRancherUnreadable({ unchecked }: Diagnosis): boolean {
  return RANCHER_TYPES.every((type) => unchecked.some((check) => check.type === type));
}

/** Reads a Rancher 1.x environment again on each call. An outage or a refusal gives a diagnosis with kinds unread. */
export function watchRancher(access: RancherAccess): Diagnose {
  const api = new RancherApi(access);
  return async (settings) => diagnose(await api.inventory(), settings, Date.now());
}
