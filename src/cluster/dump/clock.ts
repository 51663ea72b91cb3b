import { type Raw, isRaw } from './identify.ts';

/** The last moment that an object bears witness to. A deletionTimestamp is a deadline, often in the future, so never that. */
export function latestTimeIn(object: Raw): number {
  const { metadata, spec, status, series } = object;
  const times = [object.lastTimestamp, object.eventTime, object.deprecatedLastTimestamp];
  if (isRaw(metadata)) times.push(metadata.creationTimestamp);
  if (isRaw(series)) times.push(series.lastObservedTime);
  if (isRaw(spec)) times.push(spec.renewTime);
  if (isRaw(status)) {
    times.push(status.lastPhaseTransitionTime);
    for (const condition of Array.isArray(status.conditions) ? status.conditions : []) {
      // Few dumps have Leases, and a node's heartbeat is their older form.
      if (isRaw(condition)) times.push(condition.lastTransitionTime, condition.lastHeartbeatTime);
    }
  }
  return times.reduce<number>(
    (latest, time) => Math.max(latest, (typeof time === 'string' && Date.parse(time)) || 0),
    0,
  );
}
