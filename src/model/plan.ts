import type { Ref } from './ref.ts';

export const RISKS = ['low', 'medium', 'high'] as const;
export type Risk = (typeof RISKS)[number];

/** One incarnation of an object. Pods and attachments reuse names, so a name alone is never enough. */
export interface Target extends Ref {
  readonly kind: 'Node' | 'Pod' | 'PersistentVolume' | 'VolumeAttachment';
  readonly uid: string;
}

/** What a patch means. This is what people approve: its operations hold list positions and times, which drift. */
export type Change =
  | { readonly type: 'add-taint' | 'remove-taint'; readonly key: string }
  | { readonly type: 'cordon' | 'uncordon' | 'retain' }
  | { readonly type: 'remove-finalizer'; readonly finalizer: string };

export interface PatchOperation {
  readonly op: 'test' | 'add' | 'remove' | 'replace';
  readonly path: string;
  readonly value?: unknown;
}

interface StepBase {
  readonly target: Target;
  /** One plain line for the person who approves it. */
  readonly text: string;
  /** What must outlive the object in the audit log, such as why a pod ended. */
  readonly note?: string;
}

export type Step =
  | (StepBase & { readonly verb: 'patch'; readonly change: Change; readonly operations: readonly PatchOperation[] })
  | (StepBase & { readonly verb: 'delete'; readonly gracePeriodSeconds?: number })
  | (StepBase & { readonly verb: 'evict' });

export interface Displaced extends Target {
  /** For a pod whose replacement is worth waiting for: the controller that will make one. */
  readonly controller?: Ref;
}

/** A disk whose data is erased as a result of a plan. */
export interface Disk {
  readonly claim: Ref;
  readonly volume: string;
  readonly size?: string;
}

/** What no API can prove, so a person must. */
export interface Vouch {
  /** Such as "worker-2 is powered off". */
  readonly statement: string;
  /** The name that the person types, to show that they checked the right thing. */
  readonly name: string;
  readonly providerId?: string;
  /** Advice and then, on a line of its own, any command that shows it. */
  readonly howToCheck: string;
  /** The last sign of life. A later one voids the vouch. */
  readonly lastSeen?: number;
}

export interface Plan {
  readonly fix: string;
  readonly risk: Risk;
  /** What the fix was planned for. Only one request may be live for it. */
  readonly subject: Ref;
  /** For the button, such as "Fence node". */
  readonly label: string;
  /** Such as "Fence worker-2". */
  readonly title: string;
  /** What will happen, in a sentence or two. */
  readonly summary: string;
  readonly steps: readonly Step[];
  /** What Kubernetes removes as a result of the steps, such as the pods and attachments of a fenced node. */
  readonly displaces: readonly Displaced[];
  readonly endangered: readonly Disk[];
  /** What else could be lost, in plain lines. */
  readonly warnings: readonly string[];
  readonly vouch?: Vouch;
  /** Every namespace that it touches. Empty when it acts on the cluster as a whole, as any write to a node does. */
  readonly namespaces: readonly string[];
  /** People were told that nothing would be written, so nothing is, whatever the config says by the time it runs. */
  readonly dryRun?: true;
}

/** A fix that suits an incident, but whose guards do not hold. */
export interface Withheld {
  readonly fix: string;
  readonly subject: Ref;
  readonly reason: string;
  /** Nothing is unsafe: there is just nothing left to do. */
  readonly needless?: boolean;
}

/** How far a plan that has been written has got, by what the cluster shows. */
export interface Progress {
  readonly worked: boolean;
  /** Only what is seen to have happened counts as done. */
  readonly done: number;
  readonly total: number;
  /** What was seen, such as "shop/postgres-0 is running on worker-3". */
  readonly seen: readonly string[];
  /** What has not happened yet. */
  readonly pending: readonly string[];
  /** Whether more good news may follow success, as replacements start after a fence. */
  readonly settling: boolean;
}
