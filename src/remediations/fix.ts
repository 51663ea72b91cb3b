import type { PodRecord } from '../cluster/records/pods.ts';
import type { WorkloadRecord } from '../cluster/records/workloads.ts';
import type { View } from '../cluster/view.ts';
import { isNodeReady, OUT_OF_SERVICE } from '../diagnosis/nodes/nodes.ts';
import type { Plan, Progress } from '../model/plan.ts';
import type { Ref } from '../model/ref.ts';
import type { PlanContext } from './hooks.ts';

/** One rule of a ClusterRole. */
export interface Rule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
}

/** The keys that lead to a field. In a list, `*` is every item, and `key=value` is the items that have that value. */
export type FieldPath = readonly string[];

/** One kind of write. The chart's RBAC and its admission policy are generated from these. */
export type Write = Rule & {
  /** Its objects have no namespace, but its plans do, so a role with `namespaces` needs it too. */
  readonly forNamespaces?: true;
} & (
    | { readonly verbs: readonly ['create' | 'delete'] }
    /** The admission policy refuses a patch that changes any other field. */
    | { readonly verbs: readonly ['patch']; readonly fields: readonly FieldPath[] }
  );

/** Whether a fix that picks several targets may pick this one. After a request, only those in it may be picked. */
export type InScope = (object: { readonly uid: string }) => boolean;

/** A plan as a fix writes it. The shared guards then add to it, or withhold it. */
export interface Draft
  extends Pick<Plan, 'risk' | 'label' | 'title' | 'summary' | 'mitigation' | 'steps' | 'vouch' | 'proof' | 'successor'>,
    Partial<
      Pick<
        Plan,
        | 'why'
        | 'needsPerson'
        | 'awaits'
        | 'unblocks'
        | 'harms'
        | 'successors'
        | 'displaces'
        | 'warnings'
        | 'loss'
        | 'namespaces'
      >
    > {
  /** The pods that go as a result of its steps. One that a step deletes, or whose owner it deletes, need not be listed. */
  readonly removes?: readonly PodRecord[];
  /** The revision that their successors would have, where that is not their own. Its `ready` counts its own pods. */
  readonly revision?: WorkloadRecord;
  /** It takes them off a node that is being drained, so they are judged as evicted pods are. */
  readonly drains?: true;
}

/** What a fix is told of an incident. */
export interface Suited {
  readonly cause: Ref;
  /** The objects at its root. */
  readonly subjects: readonly Ref[];
  /** The objects that its evidence fits equally. Empty where it singles one out. */
  readonly suspects: readonly Ref[];
}

export const itsCause = ({ cause }: Suited): Ref[] => [cause];

export interface Fix {
  readonly id: string;
  /** The kinds that a person may ask for it on, since many kinds can share a name. Without it, any kind. */
  readonly takes?: readonly string[];
  /** By incident type, what to plan it for. Its guards then decide whether it is offered. */
  readonly suits: Readonly<Record<string, (incident: Suited, context: PlanContext) => readonly Ref[]>>;
  /** A type in `suits` that it relieves whatever the cause, so it is also offered where a deeper incident absorbs that. */
  readonly relieves?: string;
  /** For the reference page, in Markdown. Only a custom fix has none. */
  readonly reference?: {
    readonly risk: string;
    readonly does: string;
    readonly onlyIf: string;
    readonly workedWhen: string;
  };
  /** Set where `fixes: ["*"]` leaves it out, so that an upgrade grants no such write. It says what may name it. */
  readonly optIn?: 'role' | 'role-or-policy';
  /** Set where only its guards can tell that it is safe, so no scanner advises it. Its offer then leads the advice. */
  readonly leadsAdvice?: true;
  /** For a fix that undoes others: a role that has one of those has this one too. */
  readonly comesWith?: readonly string[];
  /** The write permissions that its steps need. */
  readonly rules: readonly Write[];
  /** How long after its last write it is watched for success, in milliseconds. */
  readonly deadline: number;
  /** Set on a fix whose purpose may be to let a deleted claim go. It turns high risk where others are withheld. */
  readonly finishesDeletions?: true;
  /** Throws a `GuardFailed` unless every guard holds. Gives nothing when the fix is beside the point. */
  plan(context: PlanContext, subject: Ref, inScope: InScope): Draft | undefined;
  worked(view: View, plan: Plan): Progress;
  /** For a step made with `once` that waits for more than the goals of those before it. `written` has only those. */
  readonly mayGoOn?: (view: View, written: Plan) => Progress;
  /** For a fix that undoes a temporary change: what `/stuck` says of it, and whether to run this now, with no click. */
  whileHeld?(context: PlanContext, subject: Ref): { readonly note: string; readonly isDue?: boolean };
}

export function patching(group: string, resources: readonly string[], ...fields: FieldPath[]): Write {
  return { apiGroups: [group], resources, verbs: ['patch'], fields };
}

export const CORDON_NODES = patching('', ['nodes'], ['spec', 'unschedulable']);
export const FENCE_NODES = patching('', ['nodes'], ['spec', 'taints', `key=${OUT_OF_SERVICE}`]);
export const DELETE_PODS: Write = { apiGroups: [''], resources: ['pods'], verbs: ['delete'] };

/** Nothing where the fault is shared by several nodes. */
export const itsNode = ({ cause }: Suited): Ref[] => (cause.kind === 'Node' ? [cause] : []);

export function noteReadiness({ view }: PlanContext, { name }: Ref): { note: string } {
  return { note: isNodeReady(view, name) ? 'Ready' : 'NotReady' };
}

export interface FixCandidate extends Partial<Pick<Suited, 'suspects'>> {
  readonly fix: Fix;
  readonly subject: Ref;
}
