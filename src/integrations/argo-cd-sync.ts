import type { Kind } from '../cluster/kind.ts';
import { Job } from '../cluster/kinds.ts';
import type { Fields } from '../cluster/records/fields.ts';
import type { Meta } from '../cluster/records/meta.ts';
import type { View } from '../cluster/view.ts';
import { recoveredWebhookOf } from '../diagnosis/cluster/admission.ts';
import { nameOf } from '../diagnosis/engine/vertex.ts';
import { listed } from '../lib/words.ts';
import type { Ref } from '../model/ref.ts';
import { read, withhold } from '../remediations/guard.ts';
import type { Nudge } from '../remediations/hooks.ts';
import { TRANSIENT, unlessAsked } from '../remediations/nudges.ts';
import { expecting } from '../remediations/steps.ts';

/** An Application's last sync, and how it is set to sync. */
export interface Sync {
  /** It has an `operation`, which Argo CD removes when the sync has ended. */
  readonly requested: boolean;
  readonly phase?: string;
  readonly message?: string;
  readonly inSync: boolean;
  readonly automated: boolean;
  readonly options: readonly string[];
  /** It deploys to the cluster that it is in. */
  readonly isLocal: boolean;
  /** The hooks that Argo CD takes to be running. */
  readonly hooks: readonly Ref[];
}

export function readSync(object: Fields): Sync {
  const policy = object.at('spec').at('syncPolicy');
  const destination = object.at('spec').at('destination');
  const state = object.at('status').at('operationState');
  return {
    requested: object.has('operation'),
    phase: state.word('phase'),
    message: state.message('message'),
    inSync: object.at('status').at('sync').word('status') === 'Synced',
    automated: policy.has('automated') && policy.at('automated').flag('enabled') !== false,
    options: policy.texts('syncOptions'),
    isLocal:
      destination.word('name') === 'in-cluster' ||
      destination.part('server', (url) => /^https:\/\/kubernetes\.default\.svc/.exec(url)?.[0]) !== undefined,
    hooks: state
      .at('syncResult')
      .list('resources')
      .filter((each) => each.has('hookType') && each.word('hookPhase') === 'Running')
      .map((each) => ({
        kind: each.word('kind') ?? '',
        namespace: each.word('namespace'),
        name: each.word('name') ?? '',
      })),
  };
}

type Application = Meta & { readonly sync: Sync };

const PHASE = '/status/operationState/phase';
const HOOKS_RUN_AGAIN = 'Its hooks run again, such as a database migration. Nothing is pruned.';

/** Terminating a sync deletes its running hooks, so only one whose hook Jobs are all gone may be ended. */
function checkHooksAreGone(view: View, { hooks, isLocal }: Sync): void {
  if (!isLocal) withhold('It deploys to another cluster, so stuckbot cannot see whether its hook still runs.');
  const there = hooks.find(
    (hook) => hook.kind !== Job.name || read(view.get(Job, hook.name, hook.namespace), nameOf(hook)) !== 'absent',
  );
  if (there) withhold(`Its hook ${nameOf(there)} may still be at work, and ending the sync would delete it.`);
}

/** What `argocd app terminate-op` and `argocd app sync` write. Auto-sync never repeats a revision that failed. */
export function syncAgain(kind: Kind<Application>): Nudge<Application> {
  return {
    kind,
    label: 'Sync again',
    risk: 'medium',
    does: 'Syncs an automated Argo CD Application again, after ending a sync whose hook is gone.',
    // With no revision, source or manifests among these, it can deploy only what the Application's spec names.
    fields: [
      ['status', 'operationState', 'phase'],
      ['operation', 'initiatedBy'],
      ['operation', 'sync', 'syncOptions'],
    ],

    check(context, application) {
      const { sync, deletedAt } = application;
      const { phase, requested, hooks, message = '' } = sync;
      const isHung = requested && phase === 'Running' && hooks.length > 0;
      const hasEnded = !requested && (phase === 'Failed' || phase === 'Error');
      const wasEnded = hasEnded && Boolean(context.written?.length);
      if (deletedAt !== undefined || !(isHung || wasEnded || (hasEnded && !sync.inSync))) return undefined;
      if (!sync.automated)
        withhold('It is synced by hand, so a sync could deploy commits that nobody meant to release.');
      // As an automated sync, it obeys the same sync windows.
      const value = { initiatedBy: { username: 'stuckbot', automated: true }, sync: { syncOptions: sync.options } };
      const operations = [expecting('/operation', null), { op: 'add', path: '/operation', value } as const];
      if (!isHung) {
        const why =
          wasEnded || TRANSIENT.test(message) || recoveredWebhookOf(context, application)
            ? 'Its error can pass, and Argo CD does not try that revision again.'
            : unlessAsked(context, 'The sync would fail in the same way, or someone ended it.');
        return { why, operations, warnings: [HOOKS_RUN_AGAIN] };
      }
      checkHooksAreGone(context.view, sync);
      return {
        why: `It waits for ${listed(hooks.map(nameOf))}, which no longer exists.`,
        operations,
        warnings: [HOOKS_RUN_AGAIN, "It can hang again until the hook's ttlSecondsAfterFinished is raised or removed."],
        first: {
          change: 'terminate-sync',
          text: 'End the running sync',
          operations: [expecting(PHASE, 'Running'), { op: 'replace', path: PHASE, value: 'Terminating' }],
          goal: { text: 'no longer syncing', has: { sync: { requested: false } } },
        },
      };
    },

    hasWorked: (application) =>
      application !== 'absent' && !application.sync.requested && application.sync.phase === 'Succeeded',
  };
}
