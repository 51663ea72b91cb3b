import { isDeepStrictEqual } from 'node:util';
import type { Snapshot } from '../cluster/snapshot.ts';
import { TrackedView } from '../cluster/tracked-view.ts';
import { MINUTE } from '../lib/duration.ts';
import type { Diagnosis, Memory, ScanSettings } from '../model/diagnosis.ts';
import type { Incident } from '../model/incident.ts';
import { diagnoseWithPauses } from './diagnose.ts';

/** Bounds the delay from a change that the tracking misses. */
const KEPT_FOR = 5 * MINUTE;

interface Kept {
  readonly view: TrackedView;
  readonly settings: ScanSettings;
  readonly diagnosis: Diagnosis;
}

/** Diagnoses one watched cluster again and again, and keeps the last diagnosis while all that it read holds. */
export class Diagnoser {
  #kept: Kept | undefined;
  #incidents: readonly Incident[] = [];

  async diagnose(snapshot: Snapshot, settings: ScanSettings): Promise<Diagnosis> {
    const kept = this.#reuse(snapshot, settings);
    if (kept) return kept;
    this.#kept = undefined;
    const view = new TrackedView(snapshot);
    const diagnosis = await diagnoseWithPauses(view, settings, this.#incidents);
    this.#incidents = diagnosis.incidents;
    // A scan that has started or stopped a clock gives the next one something new to go on.
    if (isSameMemory(settings.memory, diagnosis.memory)) this.#kept = { view, settings, diagnosis };
    return diagnosis;
  }

  #reuse(snapshot: Snapshot, { memory, ...settings }: ScanSettings): Diagnosis | undefined {
    if (!this.#kept) return undefined;
    const { view, diagnosis } = this.#kept;
    const { now: at } = snapshot;
    const holds =
      at < diagnosis.at + KEPT_FOR &&
      view.holdsFor(snapshot) &&
      isSameMemory(memory, diagnosis.memory) &&
      isDeepStrictEqual({ ...this.#kept.settings, memory }, { ...settings, memory });
    if (!holds) return undefined;
    const { nodes } = diagnosis.memory;
    const areNodesRead = nodes?.at === diagnosis.at;
    return { ...diagnosis, at, memory: { ...diagnosis.memory, nodes: areNodesRead ? { ...nodes, at } : nodes } };
  }
}

/** Compared as it is stored, without the time of the scan. */
function isSameMemory(a: Memory | undefined, b: Memory): boolean {
  const stored = (memory?: Memory): string => JSON.stringify({ ...memory, nodes: { ...memory?.nodes, at: 0 } });
  return stored(a) === stored(b);
}
