import { MINUTE, SECOND } from '../../lib/duration.ts';
import { NONE } from '../../lib/order.ts';
import { END_OF_TIME } from '../records/fields.ts';
import { isRaw, type Raw, textOf } from './identify.ts';

/** A kubelet renews its Lease every 10 seconds and its Node's status every 5 minutes. Saving a dump takes time too. */
const MAX_LEASE_AGE = 2 * MINUTE;
const MAX_STATUS_AGE = 7 * MINUTE;
/** Two times that are this close confirm each other. */
const AGREEMENT = 2 * MINUTE;
/** A time that this many sources agree on is never an outlier. */
const QUORUM = 3;
const MAX_SAMPLES = 32;

/** The latest time from one source. All that one node's clock wrote is one source, and any other object is its own. */
interface Sample {
  readonly source: string;
  readonly time: number;
}

export interface DumpTime {
  readonly time: number;
  /** No node's heartbeat confirms it, so the dump may have been saved later. */
  readonly isGuess: boolean;
  /** The latest time that was ignored. */
  readonly outlier?: number;
}

/** Estimates when a dump was saved: the latest time in it that is not an outlier. */
export class DumpClock {
  /** Latest first. */
  #samples: Sample[] = [];
  /** Times in UTC sort as text, so those before the oldest sample need no parsing. */
  #floor = '';
  readonly #leases = new Map<string, number>();
  /** Each Ready node's last status update, or 0. */
  readonly #readyNodes = new Map<string, number>();

  see(kind: string, object: Raw): void {
    const { metadata, spec, status } = object;
    const { name, namespace } = fieldsOf(metadata);
    const isNodeLease = kind === 'Lease' && namespace === 'kube-node-lease';
    if (isNodeLease) keepLatest(this.#leases, String(name), parse(fieldsOf(spec).renewTime));
    const ready = kind === 'Node' && itemsOf(fieldsOf(status).conditions).map(fieldsOf).find(isReady);
    if (ready) keepLatest(this.#readyNodes, String(name), parse(ready.lastHeartbeatTime));

    const time = Math.max(this.#serverTime(fieldsOf(metadata)), this.#reportedTime(object));
    if (time <= (this.#samples[MAX_SAMPLES - 1]?.time ?? 0)) return;
    const node = kind === 'Node' || isNodeLease ? name : (fieldsOf(spec).nodeName ?? fieldsOf(object.source).host);
    this.#add({ source: textOf(node) ?? [kind, textOf(namespace), textOf(name)].join('/'), time });
  }

  estimate(wallClock: number): DumpTime {
    const heartbeats = this.#heartbeats();
    const samples = [...this.#samples, ...heartbeats].sort((a, b) => b.time - a.time);
    const isPlausible = ({ time }: Sample): boolean => {
      const agreeing = samples.filter((other) => Math.abs(other.time - time) <= AGREEMENT);
      const against = heartbeats.filter(({ until }) => until < time).length + Number(time > wallClock + AGREEMENT);
      return new Set(agreeing.map(({ source }) => source)).size > Math.min(against, QUORUM - 1);
    };
    const [latest] = samples;
    const { time } = samples.find(isPlausible) ?? latest ?? { time: wallClock };
    const outlier = latest && latest.time > time ? latest.time : undefined;
    return { time, outlier, isGuess: !heartbeats.some(({ until }) => time <= until) };
  }

  /** Other times say only that the dump is no older. A Ready node's heartbeat also says that it is not much newer. */
  #heartbeats(): (Sample & { readonly until: number })[] {
    return [...this.#readyNodes].flatMap(([source, updatedAt]) => {
      const renewedAt = this.#leases.get(source) ?? 0;
      const time = Math.max(renewedAt, updatedAt);
      return time > 0 ? { source, time, until: time + (renewedAt ? MAX_LEASE_AGE : MAX_STATUS_AGE) } : [];
    });
  }

  /** A deletionTimestamp is a deadline. Less the grace period, it is when the delete was asked for. */
  #serverTime(metadata: Raw): number {
    const { creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds: grace, managedFields } = metadata;
    const deletedAt = typeof grace === 'number' && grace >= 0 ? parse(deletionTimestamp) - grace * SECOND : 0;
    let time = Math.max(deletedAt, this.#parse(creationTimestamp));
    for (const entry of itemsOf(managedFields)) time = Math.max(time, this.#parse(fieldsOf(entry).time));
    return time;
  }

  #reportedTime(object: Raw): number {
    const status = fieldsOf(object.status);
    let time = Math.max(
      this.#parse(object.lastTimestamp ?? object.deprecatedLastTimestamp),
      this.#parse(object.eventTime),
      this.#parse(fieldsOf(object.series).lastObservedTime),
      this.#parse(fieldsOf(object.spec).renewTime),
      this.#parse(status.lastPhaseTransitionTime),
      this.#containerTime(status.initContainerStatuses),
      this.#containerTime(status.containerStatuses),
    );
    for (const condition of itemsOf(status.conditions)) {
      const { lastTransitionTime, lastHeartbeatTime } = fieldsOf(condition);
      time = Math.max(time, this.#parse(lastTransitionTime), this.#parse(lastHeartbeatTime));
    }
    return time;
  }

  #containerTime(statuses: unknown): number {
    let time = 0;
    for (const status of itemsOf(statuses)) {
      const { state, lastState } = fieldsOf(status);
      const { running, terminated = fieldsOf(lastState).terminated } = fieldsOf(state);
      time = Math.max(time, this.#parse(fieldsOf(running).startedAt ?? fieldsOf(terminated).finishedAt));
    }
    return time;
  }

  #parse(text: unknown): number {
    if (typeof text !== 'string') return 0;
    return text[10] === 'T' && text.endsWith('Z') && text <= this.#floor ? 0 : parse(text);
  }

  #add(sample: Sample): void {
    if (this.#samples.some(({ source, time }) => source === sample.source && time >= sample.time)) return;
    const others = this.#samples.filter(({ source }) => source !== sample.source);
    this.#samples = [...others, sample].sort((a, b) => b.time - a.time).slice(0, MAX_SAMPLES);
    const oldest = this.#samples[MAX_SAMPLES - 1];
    // A whole second sorts after its fractions, which are then too close to matter.
    if (oldest) this.#floor = new Date(oldest.time).toISOString().replace(/\.\d+Z$/, 'Z');
  }
}

const NO_FIELDS: Raw = {};

function fieldsOf(value: unknown): Raw {
  return isRaw(value) ? value : NO_FIELDS;
}

function itemsOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : NONE;
}

function isReady({ type, status }: Raw): boolean {
  return type === 'Ready' && (status === 'True' || status === true);
}

/** 0 for what is not a time. */
function parse(text: unknown): number {
  const time = typeof text === 'string' ? Date.parse(text) : 0;
  return time < END_OF_TIME ? time : 0;
}

function keepLatest(times: Map<string, number>, key: string, time: number): void {
  times.set(key, Math.max(time, times.get(key) ?? 0));
}
