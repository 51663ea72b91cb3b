import type { Kind } from '../../cluster/kind.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import type { Evidence, Link, Severity, Topic } from '../../model/incident.ts';
import type { Ref } from '../../model/ref.ts';
import type { Scan } from './vertex.ts';
import type { Quote } from './wording.ts';

/** What a scanner makes of one object. What it leaves out is taken from the scanner, and from the object's state. */
export interface Symptom {
  /** Those with one type and cause make one incident. By default it is the object itself. */
  readonly cause?: Ref;
  /** Set where the evidence fits several objects equally. No fix is offered for one of them. */
  readonly suspects?: readonly Ref[];
  /** A stable word for what is wrong, where there is a finer one than the type. */
  readonly reason?: string;
  readonly severity?: Severity;
  readonly after?: number;
  /** Undefined when the cluster keeps no clock of it. */
  readonly since?: number;
  /** `since` comes from something that can come and go, such as a waiting pod, so an earlier sighting beats it. */
  readonly borrowedClock?: boolean;
  /** It happens all the time in a healthy cluster, so until it is due it displaces no other type. */
  readonly routine?: boolean;
  /** It comes just before this type in the order of precedence, and not where its own type does. */
  readonly outranks?: Scanner;
  /** No default threshold from the config makes it due sooner than this. */
  readonly usualTime?: number;
}

/** A symptom with all its parts. */
export type Root<R extends Ref = Ref, S extends Symptom = Symptom> = S & {
  readonly subject: R;
  readonly cause: Ref;
  readonly since?: number;
  readonly severity: Severity;
};

/** One fault is one incident, so the roots of a fault get the cause that they share. */
export interface Sharing<T = Root> {
  /** Roots with the same key have one fault. One with no key stands alone. */
  key(root: T, scan: Scan): string | false | undefined;
  /** What they share, or nothing if that is not one cause after all. Without it, the oldest stands for all. */
  cause?(group: Several<T>, scan: Scan): Ref | undefined;
  /** How many different causes it takes. */
  readonly fewest: number;
}

/** What a scanner has to say about one cause. See `Incident` for each field. */
export interface Story {
  readonly title: string;
  /** From the subject down to the root. The links above it are drawn from who waits on what. */
  readonly chain: readonly Link[];
  /** Sentences. Those that do not apply are left empty. */
  readonly explanation: readonly Optional<string | Quote>[];
  readonly advice: readonly Optional<string>[];
  readonly harm?: string;

  /** Beside its labelled quotes. */
  readonly evidence?: readonly Optional<Evidence>[];
  /** By default, to describe the oldest root. */
  readonly commands?: readonly string[];
  /** What is hurt without waiting on it. */
  readonly affected?: readonly Ref[];
}

export type Optional<T> = T | undefined | false | '';

export type Several<T> = readonly [T, ...T[]];

/** One incident type. */
export interface Scanner<R extends Ref = Ref, S extends Symptom = Symptom> {
  readonly type: string;
  readonly topic: Topic;
  readonly severity: Severity;
  /** How long it must last by default, in milliseconds. */
  readonly after: number;
  /** Its entry on the reference page, in Markdown. `after` and `severity` are for a type whose symptoms differ in them. */
  readonly reference: {
    readonly when: string;
    readonly cause: string;
    readonly after?: string;
    readonly severity?: string;
    readonly reasons?: readonly string[];
  };
  /** The kinds that it classifies. Without them it is shown every vertex, also that of an object which is missing. */
  readonly kinds?: readonly Kind<R & Meta>[];
  /** It counts as unchecked while one of these is unread, or all of its `kinds`, or all that it `wants`. */
  readonly needs?: readonly Kind[];
  wants?(scan: Scan): readonly Kind[];
  /** In a circle of waits it is the root, since it is what the rest of the cluster waits on. */
  readonly breaksCircles?: true;
  /** It is asked only of what is in the graph: an object in a state, or one that such an object waits on. */
  classify(scan: Scan, subject: R): Optional<S | readonly S[]>;
  /** Applied in turn, to the roots that nothing deeper explains. */
  readonly shares?: readonly Sharing<Root<R, NoInfer<S>>>[];
  /** The roots have one cause, and come oldest first. */
  explain(scan: Scan, roots: Several<Root<R, NoInfer<S>>>): Story;
  /** Goes before the advice of an incident that absorbs this one, where following that could lose data. */
  precaution?(scan: Scan, roots: Several<Root<R, NoInfer<S>>>): Optional<string>;
}

/** Lets the compiler carry what `classify` has found out to `explain`. */
export function scanner<R extends Ref = Ref, S extends Symptom = Symptom>(type: Scanner<R, S>): Scanner {
  return type as unknown as Scanner;
}

export const WHOLE_CLUSTER: Ref = { kind: 'Cluster', name: 'all' };

export function driverNamed(name: string | undefined): Ref | undefined {
  return name ? { kind: 'CSIDriver', name } : undefined;
}
