import { customKind, operatorKind } from '../cluster/kinds.ts';
import type { Fields } from '../cluster/records/fields.ts';
import { type Condition, conditionOf } from '../cluster/records/meta.ts';
import { readStatus, type ResourceStatus } from '../cluster/records/resource-status.ts';
import { listed } from '../lib/words.ts';
import { DEPLOYED_KINDS } from '../remediations/drift.ts';
import {
  applicationOf,
  ApplicationSet,
  applicationSyncKind,
  type Deploying,
  readDeploying,
  TRACKING_ID,
} from './argo-cd-drift.ts';
import { readSync, type Sync, syncAgain } from './argo-cd-sync.ts';
import { HelmRelease, Kustomization } from './flux-drift.ts';
import type { Integration } from './integration.ts';

interface ApplicationRecord extends Deploying, Pick<ResourceStatus, 'conditions' | 'states'> {
  /** Some of what it has deployed, as `Kind name`. */
  readonly manages: readonly string[];
  readonly sync: Sync;
}

/** The last sync as a condition. One that failed is over once the Application is in sync all the same. */
function syncCondition(status: Fields): Condition[] {
  const operation = status.at('operationState');
  const reason = operation.word('phase') ?? '';
  const isUnderWay = /^(Running|Terminating)$/.test(reason);
  const hasFailed = /^(Failed|Error)$/.test(reason) && status.at('sync').word('status') !== 'Synced';
  if (!isUnderWay && !hasFailed) return [];
  const [message, since] = [operation.message('message'), operation.time('startedAt')];
  return [{ type: 'Synced', status: isUnderWay ? 'Unknown' : 'False', reason, message, since }];
}

function readHealth(object: Fields): Pick<ResourceStatus, 'conditions' | 'states'> {
  const { conditions, states } = readStatus(object);
  return {
    conditions: [...conditions, ...syncCondition(object.at('status'))],
    states: states.filter(({ path }) => path === 'health.status'),
  };
}

const Application = customKind<ApplicationRecord>('Application', 'applications.argoproj.io', (object) => ({
  ...readHealth(object),
  ...readDeploying(object),
  sync: readSync(object),
  manages: object
    .at('status')
    .list('resources')
    .slice(0, 20)
    .map((each) => `${each.text('kind')} ${each.text('name')}`),
}));

const applications = applicationSyncKind(Application);
const TRACKED = [...DEPLOYED_KINDS, ...[Application, Kustomization, HelmRelease].map(({ id }) => id)];

export const argoCd: Integration = {
  name: 'Argo CD',
  kinds: [ApplicationSet, operatorKind('Rollout', 'rollouts.argoproj.io')],
  operated: [
    {
      kind: Application,
      // While one sync runs, no other starts.
      matters: (application) => conditionOf(application, 'Synced')?.status === 'Unknown',
      hasGivenUp: (application) => conditionOf(application, 'Synced')?.status === 'False',
      advice: (application) =>
        conditionOf(application, 'Synced')?.status === 'Unknown' &&
        `Correct what the sync waits for, then end it (argocd app terminate-op ${application.name}) and sync again. If it waits for a hook Job that is gone, raise or remove that Job's ttlSecondsAfterFinished.`,
      harm: 'Do not delete the Application: that can delete all that it has deployed.',
    },
  ],
  annotations: Object.fromEntries(TRACKED.map((kind) => [kind, [TRACKING_ID]])),
  retries: [syncAgain(Application)],
  syncKinds: [applications],
  deployerOf: (view, object) => applicationOf(view, applications, object),
  finalizers: [
    {
      name: 'resources-finalizer.argocd.argoproj.io*',
      on: ['AppProject'],
      controller: /application-controller$/,
      does: () => "waits until the project's Applications are gone, and deletes none of them",
    },
    {
      name: 'resources-finalizer.argocd.argoproj.io*',
      controller: /application-controller$/,
      does(object) {
        const { manages = [] } = object as Partial<ApplicationRecord>;
        return `deletes everything that the Application has deployed${manages.length > 0 ? `: ${listed(manages)}` : ''}`;
      },
      destroys: () => true,
    },
  ],
};
