import { customKind } from '../cluster/kinds.ts';
import type { Meta } from '../cluster/records/meta.ts';
import { listed } from '../model/words.ts';
import type { Integration } from './integration.ts';

interface ApplicationRecord extends Meta {
  /** Some of what it has deployed, as `Kind name`. */
  readonly manages: readonly string[];
}

const Application = customKind<ApplicationRecord>('Application', 'applications.argoproj.io', (object) => ({
  manages: object
    .at('status')
    .list('resources')
    .slice(0, 20)
    .map((each) => `${each.text('kind')} ${each.text('name')}`),
}));

export const argoCd: Integration = {
  name: 'Argo CD',
  kinds: [Application],
  finalizers: [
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
