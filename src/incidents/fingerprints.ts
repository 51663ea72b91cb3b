import { isDeepStrictEqual } from 'node:util';
import type { Pausable } from '../lib/pausable.ts';
import { isSame } from '../lib/same.ts';
import type { Diagnosis } from '../model/diagnosis.ts';
import type { Incident } from '../model/incident.ts';
import { type Rules, withAffectedKinds } from './lifecycle.ts';
import { place } from './routes.ts';
import { fingerprintOf } from './rows.ts';

/** Works out the fingerprint that each incident of a diagnosis would be stored with, and keeps it for the next scan. */
export class Fingerprints {
  #inputs: unknown;
  #last = new Map<string, { readonly incident: Incident; readonly fingerprint: string }>();

  /** By id. */
  *of({ incidents, unread }: Diagnosis, rules: Rules): Pausable<Map<string, string>> {
    const unreadKinds = new Set(unread.map(({ kind }) => kind));
    const last = isDeepStrictEqual(this.#inputs, [rules, unreadKinds]) ? this.#last : undefined;
    this.#inputs = [rules, unreadKinds];
    this.#last = new Map();
    const compute = (diagnosed: Incident): string => {
      const incident = withAffectedKinds(diagnosed, unreadKinds);
      return fingerprintOf(incident, place(incident, rules));
    };
    for (const incident of incidents) {
      const known = last?.get(incident.id);
      const fingerprint = known && isSame(known.incident, incident) ? known.fingerprint : compute(incident);
      this.#last.set(incident.id, { incident, fingerprint });
      yield;
    }
    return new Map([...this.#last].map(([id, { fingerprint }]) => [id, fingerprint]));
  }
}
