import type { Kind } from '../../cluster/kind.ts';
import { Node, PersistentVolume, PersistentVolumeClaim, Pod, VolumeAttachment } from '../../cluster/kinds.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { ResourceRecord } from '../../cluster/records/resources.ts';
import type { ServiceRecord } from '../../cluster/records/services.ts';
import type { ClaimRecord } from '../../cluster/records/storage.ts';
import type { BudgetRecord } from '../../cluster/records/workloads.ts';
import type { View } from '../../cluster/view.ts';
import { distinct } from '../../lib/order.ts';
import { type Ref, shortName } from '../../model/ref.ts';
import { isTerminating, podTrouble, waitingSince } from '../pods/pods.ts';
import type { DriverCall } from '../volumes/drivers.ts';
import { askIntegrations, type Context, type FactHooks } from './context.ts';
import { errorsOf } from './statements.ts';
import type { Severity } from '../../model/incident.ts';

/** How an object is not as it was asked to be. A fault that is no wait, such as a crash loop, is `failing`. */
export interface State {
  readonly health: 'waiting' | 'failing';
  /** Follows the object's name, as in "cannot be scheduled". */
  readonly text: string;
  /** Absent when the cluster keeps no clock of it. */
  readonly since?: number;
  /** How long the same lasts in a healthy cluster, where nothing says that it is failing. */
  readonly usualTime?: number;
}

export function waiting(text: string, since?: number, usualTime?: number): State {
  return { health: 'waiting', text, since, usualTime };
}

export function failing(text: string, since?: number): State {
  return { health: 'failing', text, since };
}

/** What there is to say of an object to someone who asks. Its state, if it has one, comes first. */
export interface Status {
  /** Without it, the object is as well as its parts. */
  readonly health?: 'waiting' | 'failing' | 'unread' | 'unknown';
  readonly text: string;
  /** It is not fine unless these are, such as a workload's pods. */
  readonly parts?: readonly Ref[];
  /** It is as it was asked to be, though that looks like a fault. */
  readonly rule?: string;
}

/** One object waits on another. */
export interface Edge {
  readonly on: Ref;
  /** One link of a chain, as in "still attached to worker-2". */
  readonly reason: string;
  readonly since?: number;
}

/** Why a wait is no fault. */
export interface Expectation {
  /** A stable name, such as `parked-node`. */
  readonly rule: string;
  /** Follows the object's name, as in "is parked by its cloud". */
  readonly text: string;
  /** It excuses the object itself, but not what needs it: a webhook that is scaled to zero is still down. */
  readonly ownOnly?: true;
}

/** An object in the graph of who waits on what. */
export interface Vertex {
  readonly ref: Ref;
  /** Absent for what is gone, unread, or no object at all. */
  readonly object?: Meta;
  readonly kind?: Kind;
  readonly state?: State;
  /** By a rule of its own. `expectationOf` also follows its edges. */
  readonly expected?: Expectation;
  readonly edges: readonly Edge[];
}

export function nodeNamed(name: string): Ref {
  return { kind: 'Node', name };
}

/** As people call it: `shop/web-0` for a pod, `PVC shop/data`, `Deployment shop/web`. */
export function nameOf(ref: Ref): string {
  const kind =
    { Pod: '', Node: '', PersistentVolumeClaim: 'PVC', PersistentVolume: 'PV', PodDisruptionBudget: 'PDB' }[ref.kind] ??
    ref.kind;
  return `${kind} ${shortName(ref)}`.trim();
}

export function edgeToPod(pod: PodRecord): Edge {
  const state = isTerminating(pod) ? 'is still terminating' : podTrouble(pod);
  return { on: pod, reason: `${shortName(pod)} ${state}`, since: pod.deletedAt ?? waitingSince(pod) };
}

/** To the pods that should be serving or, where there is none, to the workload that should make them. */
export function edgesToServer(pods: readonly PodRecord[], workload: Ref | undefined): Edge[] {
  if (pods.length > 0) return pods.map(edgeToPod);
  return workload ? [{ on: workload, reason: `${nameOf(workload)} has no pod for it` }] : [];
}

/** What an outside project can tell the diagnosis. */
export interface ScanHooks extends FactHooks {
  expectsPod?(view: View, pod: PodRecord): Expectation | false | undefined;
  expectsClaim?(view: View, claim: ClaimRecord): Expectation | false | undefined;
  /** The pod that must be ready before this Pending one can start. */
  awaitedBy?(view: View, pod: PodRecord): PodRecord | false | undefined;
  /** Why its work on a waiting pod or PVC has failed. */
  errorOf?(view: View, object: Meta): string | undefined;
  /** Whether a Service gets its address only once this pod runs. */
  balances?(pod: PodRecord, service: ServiceRecord): boolean;
  backendFault?(view: View, call: DriverCall): BackendFault | false | undefined;
  /** What to do about each of its storage driver's well-known errors. */
  readonly driverErrors?: readonly (readonly [error: RegExp, advice: string])[];
  /** What to do about a PodDisruptionBudget that it manages. */
  budgetAdvice?(budget: BudgetRecord): string | false;
  /** Its kinds to read, of which it knows more than the conventions do. */
  readonly operated?: readonly Operated[];
  /** Node updates that it has given up on. */
  failedUpdates?(view: View): readonly FailedUpdate[];
}

/** What an operator's integration adds to the conventions, for a resource that is in trouble. */
export interface Operated {
  readonly kind: Kind;
  /** Whether it is worth a warning, though nothing in the cluster waits on it. */
  matters?(resource: ResourceRecord): boolean;
  /** Its controller does not try again by itself, so its error may be long out of date. */
  hasGivenUp?(resource: ResourceRecord): boolean;
  advice?(resource: ResourceRecord): string | false | undefined;
  readonly harm?: string;
  /** The label that has its name on its pods, where it does not own them. */
  readonly podLabel?: string;
}

/** Why a storage system cannot do what its driver was asked, by its own objects. */
export interface BackendFault {
  readonly object: Ref;
  /** What several such objects share, such as a disk's node. */
  readonly shared?: Ref;
  /** Follows the name of the object, as in "is faulted". */
  readonly state: string;
  readonly error?: string;
  readonly since?: number;
  readonly advice: string;
  readonly harm?: string;
  readonly waitsOn?: readonly Edge[];
}

export interface FailedUpdate {
  /** The Node, or else the pool that cannot be updated at all. */
  readonly cause: Ref;
  /** What is wrong, where that is not that the update of the cause has failed. */
  readonly title?: string;
  readonly severity?: Severity;
  /** The object that reports it. */
  readonly reportedBy?: Ref;
  readonly error?: string;
  readonly since?: number;
  readonly advice: string;
  readonly harm?: string;
}

/** What rules and scanners look at. */
export type Scan = Context<ScanHooks>;

/** How to examine the objects of one kind. It adds to the conventions, which hold for every kind. */
export interface KindRule<R extends Meta = Meta> {
  /** The other kinds that it reads. An incident about such an object cannot resolve while one of them is unread. */
  reads?(scan: Scan): readonly Kind[];
  /** Asked of every object in every scan, so it must be quick for one that is fine. */
  state?(scan: Scan, record: R): State | false | undefined;
  /** Only what is in its way now: a pod that has mounted its volume no longer waits on its PVC. */
  edges?(scan: Scan, record: R): readonly Edge[];
  expected?(scan: Scan, record: R): Expectation | false | undefined;
  status?(scan: Scan, record: R): Status;
}

/** The kinds through which one object is most often seen to wait on another. */
export const WAITING_KINDS: readonly Kind[] = [Node, Pod, PersistentVolumeClaim, PersistentVolume, VolumeAttachment];

/** What an integration knows of an object's trouble, and then all that the cluster says of it. */
export function errorsAbout(scan: Scan, object: Meta): string[] {
  return distinct([askIntegrations(scan, (each) => each.errorOf?.(scan.view, object)), ...errorsOf(scan.view, object)]);
}
