import { isRaw, type Raw } from './identify.ts';

/** Finds when a dump was taken: the last moment that any of its objects bears witness to. */
export class Clock {
  /** Zero until a time has been seen. */
  latest = 0;
  #latestInUtc = '';

  /** A deletionTimestamp is a deadline, often in the future, so it is never looked at. */
  see(object: Raw): void {
    const { metadata, spec, status, series } = object;
    this.#note(object.lastTimestamp);
    this.#note(object.deprecatedLastTimestamp);
    this.#note(object.eventTime);
    if (isRaw(series)) this.#note(series.lastObservedTime);
    if (isRaw(metadata)) this.#note(metadata.creationTimestamp);
    if (isRaw(spec)) this.#note(spec.renewTime);
    if (!isRaw(status)) return;
    this.#note(status.lastPhaseTransitionTime);
    for (const condition of Array.isArray(status.conditions) ? status.conditions.filter(isRaw) : []) {
      this.#note(condition.lastTransitionTime);
      // Few dumps have Leases, and a node's heartbeat is their older form.
      this.#note(condition.lastHeartbeatTime);
    }
  }

  #note(text: unknown): void {
    if (typeof text !== 'string') return;
    // Times in UTC sort as text, which saves parsing nearly all of them.
    if (text[10] === 'T' && text.endsWith('Z') && text < this.#latestInUtc) return;
    const time = Date.parse(text);
    if (!(time > this.latest)) return;
    this.latest = time;
    this.#latestInUtc = new Date(time).toISOString().slice(0, -'.000Z'.length);
  }
}
