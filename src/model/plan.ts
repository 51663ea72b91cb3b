import { NODE_LIST } from './drain.ts';
import type { PowerState } from './power.ts';
import type { Ref } from './ref.ts';

export const RISKS = ['low', 'medium', 'high'] as const;
export type Risk = (typeof RISKS)[number];

/** One incarnation of an object. Pods and attachments reuse names, so a name alone is never enough. */
export interface Target extends Ref {
  readonly uid: string;
  /** Only for a custom resource, whose kind does not say where it is. As kubectl takes it: `databases.acme.io`. */
  readonly resource?: string;
}

/** Part of a record: some of its fields, and some items of its lists. */
export type Pattern<T> = T extends readonly (infer Item)[]
  ? readonly Pattern<Item>[]
  : T extends object
    ? { readonly [Field in keyof T]?: Pattern<T[Field]> }
    : T;

/** What the cluster shows once a step has worked. With neither `has` nor `lacks`, the target is gone. */
export interface Goal<R = unknown> {
  /** Follows "is", as in "cordoned". */
  readonly text: string;
  readonly has?: Pattern<R>;
  /** A target that is gone lacks it too. */
  readonly lacks?: Pattern<R>;
}

export interface PatchOperation {
  readonly op: 'test' | 'add' | 'remove' | 'replace';
  readonly path: string;
  readonly value?: unknown;
}

interface StepBase {
  readonly target: Target;
  /** One plain line for the person who approves it. */
  readonly text: string;
  /** The command that a person would type to do the same. */
  readonly kubectl: string;
  readonly goal: Goal;
  /** What the audit log must keep after the object is gone, such as why a pod ended. */
  readonly note?: string;
  /** It is sent only once the steps before it have had their effect. Completes "waited until". */
  readonly after?: string;
}

interface PatchStep extends StepBase {
  readonly verb: 'patch';
  /** A name for the audit log and the budgets, such as `cordon`. */
  readonly change: string;
  readonly operations: readonly PatchOperation[];
  /** The patch also sets the target's pod template to this one. */
  readonly template?: TemplateSource;
}

/** Names a pod template without holding it, since it can contain secrets. Any edit raises the generation. */
export interface TemplateSource {
  /** Or a ControllerRevision. The key keeps this name because stored plans have it. */
  readonly replicaSet: Target;
  readonly generation?: number;
}

interface DeleteStep extends StepBase {
  readonly verb: 'delete';
  readonly gracePeriodSeconds?: number;
  readonly propagationPolicy?: 'Foreground';
}

export interface PowerStep extends StepBase {
  readonly verb: 'power';
  readonly state: PowerState;
  readonly providerId?: string;
  /** The agent and its options, so that an approval is for one machine. */
  readonly address: string;
}

/**
 * The executor has one runner for each verb but `drain`, which becomes a node's evictions at its turn. The digest covers
 * every field that a verb adds.
 */
export type Step = PatchStep | PowerStep | DeleteStep | (StepBase & { readonly verb: 'evict' | 'drain' });

export interface Displaced extends Target {
  /** For a pod whose replacement is worth waiting for: the controller that will make one. */
  readonly controller?: Ref;
}

/** How to recognize the pod that replaces a deleted one. */
export interface Successor {
  readonly controller: Ref;
  /** For a StatefulSet, which uses the name again. */
  readonly name?: string;
  /** For a DaemonSet. */
  readonly nodeName?: string;
  /** The uids of pods that would match, and were there before. */
  readonly except: readonly string[];
}

/** A workload that loses pods to a drain, and how many ready pods it had before. */
export interface AwaitedWorkload {
  readonly workload: Ref;
  readonly ready: number;
}

/** A disk whose data is erased as a result of a plan. */
export interface Disk {
  readonly claim: Ref;
  readonly volume: string;
  readonly size?: string;
}

/** Why nobody has to confirm that a machine is off. */
export interface Proof {
  /** A whole sentence. */
  readonly text: string;
  /** The node's last heartbeat. A later one voids the proof. */
  readonly lastSeen: number;
}

/** What a person must confirm, where stuckbot has no proof. */
export interface Confirmation {
  /** Such as "worker-2 is powered off". */
  readonly statement: string;
  /** The name that the person types, to show that they checked the right thing. */
  readonly name: string;
  readonly providerId?: string;
  /** Advice and then, on a line of its own, any command that shows it. */
  readonly howToCheck: string;
  /** The last sign of life. A later one voids the confirmation. */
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
  /** Why it should help, in one line, for the alert that leads with it. */
  readonly why?: string;
  /** What to change in Git so that it lasts, for that alert too. */
  readonly inGit?: string;
  /** It limits the damage and may leave the cause in place, so the alert still says what to do. */
  readonly mitigation?: boolean;
  readonly steps: readonly Step[];
  /** What Kubernetes removes as a result of the steps, such as the pods and attachments of a fenced node. */
  readonly displaces: readonly Displaced[];
  readonly successor?: Successor;
  /** For a plan that replaces several pods: each names the uid of the one that it replaces. */
  readonly successors?: readonly (Successor & { readonly replaces: string })[];
  readonly awaits?: readonly AwaitedWorkload[];
  /** Some of what waited when it was offered, and must go on for it to have worked. */
  readonly unblocks?: readonly Displaced[];
  /** For a plan whose pods are picked later: what their eviction may cost, such as `downtime Deployment/shop/web`. */
  readonly harms?: readonly string[];
  readonly endangered: readonly Disk[];
  /** What else could be lost, in plain lines. */
  readonly warnings: readonly string[];
  /** The data that it loses, besides disks, in sentences. Neither a policy nor `--yes` runs such a plan. */
  readonly loss?: string;
  /** A danger that only a person can weigh, in a sentence. No policy runs such a plan. */
  readonly needsPerson?: string;
  /** The pods whose work it stops, which a person must confirm. */
  readonly interrupts?: readonly Target[];
  /** No node could take the pods that it frees, so a recovery does not follow from it. */
  readonly restoresNothing?: true;
  /** The key keeps this name because stored plans and the audit log have it. */
  readonly vouch?: Confirmation;
  readonly proof?: Proof;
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

/** For a plan that depends on a machine being off: the last heartbeat of its node. */
export function lastHeartbeat({ vouch, proof }: Pick<Plan, 'vouch' | 'proof'>): number | undefined {
  return (vouch ?? proof)?.lastSeen;
}

/** The steps that a dry run can try. A second patch of an object tests for what the first has written. */
export function testable(steps: readonly Step[]): Step[] {
  const first = new Map(steps.toReversed().flatMap((step) => (step.verb === 'patch' ? [[step.target.uid, step]] : [])));
  return steps.filter((step) => (step.verb === 'patch' ? first.get(step.target.uid) === step : step.verb !== 'drain'));
}

/** Whether it drains several nodes. */
export function isPool({ subject }: Pick<Plan, 'subject'>): boolean {
  return subject.kind === NODE_LIST;
}

export function isCordon(step: Step): boolean {
  return step.verb === 'patch' && step.change === 'cordon';
}
