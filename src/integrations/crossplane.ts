import type { Meta } from '../cluster/records/meta.ts';
import type { ResourceRecord } from '../cluster/records/resources.ts';
import type { Integration } from './integration.ts';

const isOrphaned = (object: Meta): boolean => (object as ResourceRecord).deletionPolicy === 'Orphan';

export const crossplane: Integration = {
  name: 'Crossplane',
  finalizers: [
    {
      name: 'finalizer.managedresource.crossplane.io',
      does: (object) =>
        isOrphaned(object)
          ? 'leaves the real resource in the cloud (deletionPolicy: Orphan)'
          : 'has its provider delete the real resource in the cloud, with its data',
      destroys: (object) => !isOrphaned(object),
    },
    {
      name: '*.apiextensions.crossplane.io',
      controller: /^crossplane$/,
      does: () => 'deletes the resources that it is composed of',
      destroys: () => true,
    },
  ],
};
