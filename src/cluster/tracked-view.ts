import { isDeepStrictEqual } from 'node:util';
import { MINUTE, SECOND } from '../lib/duration.ts';
import { isSame } from '../lib/same.ts';
import type { Unread } from '../model/diagnosis.ts';
import { podsInState } from './indexes.ts';
import type { Index, Kind } from './kind.ts';
import { Pod } from './kinds.ts';
import type { Meta } from './records/meta.ts';
import type { LeaseRecord } from './records/nodes.ts';
import type { PodRecord } from './records/pods.ts';
import type { Reading, Snapshot } from './snapshot.ts';
import { known, type Listing, type Lookup, type Question, type View } from './view.ts';

/**
 * Pods that run well count only towards replicas and room, and a large cluster replaces some all the time. A diagnosis
 * lags behind them by a second for each this many pods, so only a cluster whose scan is costly ever skips one.
 */
const PODS_PER_SECOND = 3000;

/** Notes what one scan asks of a snapshot, and then follows its tables, to tell whether every answer still holds. */
export class TrackedView implements View {
  readonly kinds: readonly Kind[];
  readonly #view: Snapshot;
  readonly #reads = new Map<string, Reads>();
  readonly #polled = new Map<Question<never, unknown>, Map<unknown, unknown>>();
  /** The first time at which the clock gives another answer. */
  #expiresAt = Infinity;
  /** For how long settled pods may come and go unnoticed. */
  readonly #patience: number;

  /** It takes the tables over from any earlier one. */
  constructor(view: Snapshot) {
    this.#view = view;
    this.kinds = view.kinds;
    this.#patience = Math.min(MINUTE, (known(view.list(Pod)).length / PODS_PER_SECOND) * SECOND);
    for (const kind of view.kinds) {
      const [reading, reads] = [view.reading(kind), new Reads()];
      this.#reads.set(kind.id, reads);
      if (reading?.state === 'read') reading.table.onChange = (before, after) => reads.noteChange(before, after);
    }
  }

  get now(): number {
    this.#expiresAt = -Infinity;
    return this.#view.now;
  }

  isPast(time: number): boolean {
    return !this.isFuture(Math.floor(time) + 1) && this.#view.isPast(time);
  }

  isFuture(time: number): boolean {
    const isFuture = this.#view.isFuture(time);
    if (isFuture) this.#expiresAt = Math.min(this.#expiresAt, time);
    return isFuture;
  }

  timestamp(): number {
    return this.#view.now;
  }

  get<R extends Meta>(kind: Kind<R>, name: string, namespace?: string): Lookup<R> {
    this.#reads.get(kind.id)?.names.add(name);
    return this.#view.get(kind, name, namespace);
  }

  list<R extends Meta>(kind: Kind<R>): Listing<R> {
    const reads = this.#reads.get(kind.id);
    if (reads) reads.isListed = true;
    return this.#view.list(kind);
  }

  find<R extends Meta>(index: Index<R>, key: string): Listing<R> {
    const keys = this.#reads.get(index.kind.id)?.keys;
    if (!keys?.get(index)?.add(key)) keys?.set(index, new Set([key]));
    return this.#view.find(index, key);
  }

  poll<S, A>(question: Question<S, A>, subject: S): A {
    const answers = this.#polled.get(question) ?? new Map<unknown, unknown>();
    if (!answers.has(subject)) this.#polled.set(question, answers.set(subject, question(this.#view, subject)));
    return answers.get(subject) as A;
  }

  unread(): readonly Unread[] {
    return this.#view.unread();
  }

  /** Whether a later snapshot of the same cluster gives the same answer to all that was asked. */
  holdsFor(later: Snapshot): boolean {
    const isSameKind = (kind: Kind, at: number): boolean =>
      later.kinds[at]?.id === kind.id &&
      isSameReading(this.#view.reading(kind), later.reading(kind)) &&
      !this.#reads.get(kind.id)?.isOutdated(later.now - this.#view.now < this.#patience);
    return (
      later.now >= this.#view.now &&
      later.now < this.#expiresAt &&
      later.kinds.length === this.kinds.length &&
      this.kinds.every(isSameKind) &&
      [...this.#polled].every(([question, answers]) =>
        [...answers].every(([subject, answer]) => question(later, subject as never) === answer),
      )
    );
  }
}

/** A kind that is not watched has a new table at each scan. */
function isSameReading(a: Reading | undefined, b: Reading | undefined): boolean {
  if (a?.state !== 'read' || b?.state !== 'read') return isDeepStrictEqual(a, b);
  const contents = ({ table }: typeof a): unknown => [table.all(), table.malformed()];
  return (
    isDeepStrictEqual(a.namespaces, b.namespaces) &&
    (a.table === b.table || isDeepStrictEqual(contents(a), contents(b)))
  );
}

/** What was asked about one kind. */
class Reads {
  isListed = false;
  readonly names = new Set<string>();
  readonly keys = new Map<Index, Set<string>>();
  /** Judged only at the next scan, since a new pod is unsettled at first. */
  readonly #added = new Set<Meta>();
  #hasChanged = false;
  #hasLostSettledPod = false;

  noteChange(before?: Meta, after?: Meta): void {
    if (this.#hasChanged || (before && after && this.#isRenewal(before, after))) return;
    if (before && !this.#added.delete(before) && this.#wasRead(before)) {
      if (this.#isSettledPod(before)) this.#hasLostSettledPod = true;
      else this.#hasChanged = true;
    }
    if (after) this.#added.add(after);
    else if (!before) this.#hasChanged = true;
  }

  isOutdated(ignoreSettledPods: boolean): boolean {
    const counts = (record: Meta): boolean =>
      !(ignoreSettledPods && this.#isSettledPod(record)) && this.#wasRead(record);
    return this.#hasChanged || (this.#hasLostSettledPod && !ignoreSettledPods) || [...this.#added].some(counts);
  }

  /** Not one that was asked for by name, since that may be part of an incident. */
  #isSettledPod(record: Meta): boolean {
    return (
      record.kind === Pod.name && !this.names.has(record.name) && podsInState.keys(record as PodRecord).length === 0
    );
  }

  /** Of a Lease that was only listed. One that comes back after a silence is a change. */
  #isRenewal(before: LeaseRecord, after: LeaseRecord): boolean {
    const [{ name, renewedAt: last }, { renewedAt, resourceVersion }] = [before, after];
    if (!last || !renewedAt || renewedAt - last > MINUTE || this.names.has(name) || this.#added.has(before))
      return false;
    return isSame({ ...before, renewedAt, resourceVersion }, after);
  }

  #wasRead(record: Meta): boolean {
    if (this.isListed || this.names.has(record.name)) return true;
    for (const [index, keys] of this.keys) if (index.keys(record).some((key) => keys.has(key))) return true;
    return false;
  }
}
