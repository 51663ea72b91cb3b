import type { Integration } from './integration.ts';

export const cloudNativePg: Integration = {
  name: 'CloudNativePG',
  budgetAdvice: ({ name, labels }) =>
    'cnpg.io/cluster' in labels &&
    name.endsWith('-primary') &&
    'CloudNativePG sets this PDB, and puts it back if it is changed. It moves the primary only to a healthy replica on another node, so add or repair one. If the database may be down for a while, set enablePDB: false on its Cluster.',
};
